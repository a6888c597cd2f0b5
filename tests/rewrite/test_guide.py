"""`guide` and labels."""

import numpy as np
import pytest
import torch
import transformers

import maskwright
from maskwright.decode.task import Slot
from maskwright.model.meaning import LabelProbe, WordVectors
from maskwright.rewrite.guide import Guide
from maskwright.text.classes import LabelledSample, LabelScheme, read_label
from tests.files import jsonl, labelled_rows, read_jsonl

# "good" and "bad" are near each other, as opposites are, and differ along the second axis alone.
GOOD, FINE, BAD, FILM, MOVIE, TABLE = range(6)
VECTORS = WordVectors(torch.tensor([[3, 1, 0], [2.5, 1, 0.5], [3, -1, 0], [-2, 0, 2], [-2, 0, 1.8], [-2, 0, -4.0]]))


def guide_for(labels):
    rows = [[word, thing] for thing in (FILM, MOVIE, TABLE) for word in (GOOD, BAD)] * 5
    return Guide(VECTORS, LabelProbe(VECTORS, rows, labels * 15))


def steered(guide, old, label, candidates):
    """The probabilities of candidates that were equally likely."""
    tokens, slot = torch.tensor([candidates]), Slot(0, None, steering=guide.targets([[old]], label)[0])
    return guide.steer(torch.zeros(tokens.shape), tokens, [slot], tokens == old)[0].softmax(0)


def test_the_nearest_new_word_wins_and_the_old_one_stays_where_none_is_near():
    old, near, far = steered(Guide(VECTORS, None, old_word_weight=0), FILM, (), [FILM, MOVIE, TABLE])
    assert (old, near, far) == pytest.approx((1 / 3, 2 / 3, 0), abs=1e-3)
    assert steered(Guide(VECTORS, None), FILM, (), [FILM, MOVIE])[0] < 0.01
    assert steered(Guide(VECTORS, None), FILM, (), [FILM, TABLE])[0] > 0.9


@pytest.mark.parametrize("labels", [[("yes",), ("no",)], [("a", "b"), ("b",)]])
def test_labels_bar_an_opposite_that_similarity_allows(labels):
    assert steered(Guide(VECTORS, None), GOOD, (), [FINE, BAD])[1] > 0.005
    assert steered(guide_for(labels), GOOD, labels[0], [FINE, BAD])[1] < 1e-5


def test_words_that_carry_the_row_s_label_are_masked_least():
    guide = guide_for([("yes",), ("no",)])
    good, bad, film = guide.mask_penalties([[GOOD], [BAD], [FILM]], ("yes",))
    assert good > 3
    assert (bad, film) == pytest.approx((good / 2, 0), abs=0.05)


@pytest.mark.parametrize("rate", [0, 0.3, 0.8, 1])
def test_a_fragile_label_gets_a_lower_rate_and_the_mean_stays(rate):
    rows = [[word] * count + [FILM] * (5 - count) for count in range(1, 6) for word in (GOOD, BAD)]
    labels = [("yes",), ("no",)] * 5
    guide = Guide(VECTORS, LabelProbe(VECTORS, rows, labels))
    rates = [guide.rate(rate, *row) for row in zip(rows, labels, strict=True)]
    assert rates[::2] == sorted(rates[::2])
    assert (rates[0] < rate < rates[-2]) == (0 < rate < 1)
    assert np.mean(rates) == pytest.approx(rate)


def test_contrast_words_stay_and_are_not_added(writer):
    text = "The mill is old but the river runs past it."
    results = writer.rewrite(
        [text] * 40, goal="free", variant=range(40), guide=True, rate=0.8, novelty=1, temperature=10
    )
    assert all(" but " in result.text for result in results)
    assert "but" not in {edit.new.lower() for result in results for edit in result.edits}


def test_the_word_that_tells_the_class_stays_and_its_opposite_is_not_written(any_writer):
    rows = labelled_rows(60)
    texts, labels = [row["text"] for row in rows], [row["label"] for row in rows]

    def lost(results):
        seasons = [[word for word in ("winter", "summer") if word in result.text] for result in results]
        return sum(found != [("winter", "summer")[index % 2]] for index, found in enumerate(seasons))

    guided = any_writer.rewrite(texts, labels=labels, goal="free")
    assert lost(guided) <= 2
    assert lost(any_writer.rewrite(texts, goal="free")) >= 10
    assert sum(len(result.edits) for result in guided) >= 2.5 * len(rows)


def test_label_column_is_labels_and_a_row_may_lack_one(command, writer, tmp_path):
    rows = [{"text": row["text"], "season": row["label"]} for row in labelled_rows(30)]
    rows[3]["season"] = None
    (tmp_path / "in.jsonl").write_text(jsonl(rows))
    assert (
        command(
            "synth", "in.jsonl", "-o", "out.jsonl", "--label-column", "season", "--speed", "exact", "--goal", "free"
        )[0]
        == 0
    )
    results = writer.rewrite([row["text"] for row in rows], labels=[row["season"] for row in rows], goal="free")
    assert read_jsonl(tmp_path / "out.jsonl") == [row | {"text": r.text} for row, r in zip(rows, results, strict=True)]


def test_labels_that_the_words_do_not_tell_get_a_warning(writer):
    with pytest.warns(maskwright.MaskwrightWarning, match="tell nothing of the label"):
        writer.rewrite(["the old mill", "a quiet morning"] * 10, labels=[0, 0, 1, 1] * 5, goal="free")


@pytest.mark.parametrize(
    ("labels", "column", "cause"),
    [
        (["a", "b"] * 15, "class", "'class'"),
        (["a"] * 30, "label", "only 'a'"),
        ([f"id{number}" for number in range(30)], "label", "No two rows share"),
        ([{"a": 1}, "b"] * 15, "label", "line 1"),
    ],
)
def test_a_column_that_cannot_be_a_label_is_refused(refusal, tmp_path, labels, column, cause):
    (tmp_path / "in.jsonl").write_text(jsonl({"text": "the old mill", "label": label} for label in labels))
    assert cause in refusal("synth", "in.jsonl", "-o", "out.jsonl", "--label-column", column)


def test_one_label_reads_alike_from_every_format():
    assert {read_label(value) for value in (1, 1.0, "1", " 1.0", np.int64(1), [1], np.array([1.0]))} == {("1",)}
    assert {read_label(value) for value in (None, float("nan"), "", [])} == {()}
    assert LabelScheme([(str(number / 7),) for number in range(30)]).quantity
    assert not LabelScheme([(str(number),) for number in range(77)]).quantity


def test_the_sample_to_learn_from_is_bounded_and_has_the_rare_class_of_a_sorted_file():
    sample = LabelledSample()
    for number in range(10_000):
        sample.add([("text", ())], ("rare" if number >= 9_997 else "common",))
    assert len(sample.rows) < 4_100
    assert [label for _, label in sample.rows].count(("rare",)) == 3


@pytest.mark.slow
def test_a_real_model_keeps_more_verdicts_with_labels():
    things = ["film", "meal", "hotel", "concert", "book", "service"]
    words = [["dreadful", "terrible", "boring", "poor", "awful"], ["wonderful", "great", "lovely", "superb", "fine"]]
    rows = [(f"It was a really {w} {t} last night.", n) for n, side in enumerate(words) for w in side for t in things]
    texts, labels = map(list, zip(*rows, strict=True))
    writer = maskwright.load()
    judge = transformers.pipeline("text-classification", "distilbert/distilbert-base-uncased-finetuned-sst-2-english")

    def flipped(results):
        verdicts = judge([result.text for result in results])
        return sum((found["label"] == "POSITIVE") != label for found, label in zip(verdicts, labels, strict=True))

    assert flipped(writer.rewrite(texts, labels=labels, goal="free")) <= 2
    assert flipped(writer.rewrite(texts, goal="free", novelty=0.99)) >= 6
