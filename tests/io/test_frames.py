"""DataFrames, Datasets and the folders of `save_to_disk`."""

import datasets
import numpy as np
import pandas as pd
import pytest

import maskwright
from tests.files import TEXTS, labelled_rows, read_jsonl

pytestmark = pytest.mark.filterwarnings("ignore::maskwright.MaskwrightWarning")
OPTIONS = {"goal": "free", "n": 2, "spans_column": "entities", "rate": 1, "novelty": 1}


@pytest.fixture
def dataset():
    return datasets.Dataset.from_list(labelled_rows(4)).class_encode_column("label")


def check(new, old):
    assert (new.features["label"], new["label"][:]) == (old.features["label"], list(np.repeat(old["label"], 2)))
    for row, source in zip(new, old.select(np.repeat(range(len(old)), 2)), strict=True):
        assert row["text"] != source["text"]
        assert source["text"].endswith(row["text"][row["entities"][0]["start"] : row["entities"][0]["end"]] + ".")


def test_a_dataset_gives_a_dataset(writer, dataset):
    chosen = dataset.select([3, 0])
    check(maskwright.synthesize(chosen, writer=writer, **OPTIONS), chosen)


@pytest.mark.parametrize("split", [None, "train"])
def test_a_saved_dataset_loads_again(synth, tmp_path, dataset, split):
    saved = datasets.DatasetDict({split: dataset}) if split else dataset
    saved.save_to_disk(str(tmp_path / "saved"), **{} if split else {"num_shards": 2})
    new = datasets.load_from_disk(str(synth("saved", None, "copy", details=True, **OPTIONS)))
    check(new[split] if split else new, dataset)


def test_of_several_splits_one_must_be_named(synth, tmp_path, dataset):
    datasets.DatasetDict(train=dataset, test=dataset).save_to_disk(str(tmp_path / "saved"))
    with pytest.raises(maskwright.InputError, match=r"Name one: .*saved.train"):
        synth("saved", None, "copy")


def test_a_dataframe_keeps_its_types_and_index(writer, tmp_path):
    columns = {
        "text": [TEXTS[0], None],
        "entities": [[(8, 12, "X")], []],
        "level": pd.Categorical(["high", "low"], ["low", "medium", "high"], ordered=True),
        "when": pd.to_datetime(["2020-01-01 10:00:00.123456789", None]),
        "count": pd.array([1, None], "Int8"),
        7: [np.ones(2), np.zeros(3)],
    }
    frame = pd.DataFrame(columns, index=pd.Index(["a", "b"], name="key"))
    new = maskwright.synthesize(frame, writer=writer, details=True, **OPTIONS)
    pd.testing.assert_frame_equal(new.iloc[:, 2:6], frame.iloc[[0, 0, 1, 1], 2:], check_column_type=False)
    assert [text[slice(*spans[0][:2])] for text, spans in new[["text", "entities"]].to_numpy()[:2]] == ["mill"] * 2
    assert (new["text"].dtype, new["text"].isna().tolist()) == (frame["text"].dtype, [False, False, True, True])
    assert TEXTS[0] not in list(new["text"])
    assert list(maskwright.synthesize(frame, writer=writer, goal="free", columns="text")) == ["text"]
    assert maskwright.synthesize(frame, tmp_path / "out.jsonl", writer=writer, **OPTIONS).rows_out == 4
    assert [row["text"] for row in read_jsonl(tmp_path / "out.jsonl")[:2]] == list(new["text"][:2])


@pytest.mark.parametrize(("given", "cause"), [("in.csv", "Name the output"), (TEXTS, "got a list")])
def test_only_a_frame_is_returned(writer, given, cause):
    with pytest.raises(maskwright.MaskwrightError, match=cause):
        maskwright.synthesize(given, writer=writer)
