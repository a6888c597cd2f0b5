import json

import datasets
import numpy as np
import pandas
import pytest
import torch
import transformers

from maskwright.jobs import resumable
from maskwright.jobs.journal import Journal
from tests.files import TEXTS, jsonl, read_jsonl

ROWS = [{"id": number, "text": text} for number, text in enumerate([*TEXTS, " ", "A [MASK] or <s> is text."])]


@pytest.fixture(autouse=True)
def corpus(tmp_path):
    (tmp_path / "in.jsonl").write_text(jsonl(ROWS))


def plain_mean(folder, tokens):
    model, tokenizer = (
        transformers.AutoModel.from_pretrained(folder),
        transformers.AutoTokenizer.from_pretrained(folder),
    )
    with torch.no_grad():
        return model(torch.tensor([[tokenizer.cls_token_id, *tokens, tokenizer.sep_token_id]]))[0][0].mean(0).numpy()


@pytest.mark.parametrize("family", ["bert", "roberta", "modernbert", "electra"])
def test_a_vector_is_the_mean_state_and_a_long_text_is_read_whole(command, folder_of, tmp_path, family):
    texts, folder = [*TEXTS, "", "mill " * 100 + "river " * 100], folder_of(family)
    (tmp_path / "in.jsonl").write_text(jsonl({"text": text} for text in texts))
    status, _, message = command("embed", "in.jsonl", "-o", "out.npy", "--model", folder)
    assert (status, message.splitlines()[1]) == (0, "With no text, so all zeros: 1 row.")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    *short, _, long = tokenizer([text.strip() for text in texts], add_special_tokens=False).input_ids
    halves = [plain_mean(folder, half) for half in (long[:100], long[100:])]
    expected = [*(plain_mean(folder, tokens) for tokens in short), np.zeros(32), np.mean(halves, 0)]
    assert np.load(tmp_path / "out.npy") == pytest.approx(np.array(expected), abs=1e-4)


def test_numpy_pandas_and_datasets_read_the_same_vectors(command, tmp_path):
    for output in ("out.npy", "out.parquet", "out.jsonl", "out.csv"):
        assert command("embed", "in.jsonl", "-o", output)[0] == 0
    assert command("embed", "in.jsonl", "-o", "saved", "--output-format", "dataset")[0] == 0
    expected, frame = np.load(tmp_path / "out.npy"), pandas.read_parquet(tmp_path / "out.parquet")
    assert (expected.shape, expected.dtype) == ((5, 32), np.float32)
    assert frame.drop(columns="embedding").to_dict("records") == ROWS
    for column in (
        frame["embedding"],
        pandas.read_json(tmp_path / "out.jsonl", lines=True)["embedding"],
        pandas.read_csv(tmp_path / "out.csv", converters={"embedding": json.loads})["embedding"],
        datasets.load_from_disk(str(tmp_path / "saved"))["embedding"],
        datasets.Dataset.from_parquet(str(tmp_path / "out.parquet"), cache_dir=str(tmp_path / "cache"))["embedding"],
    ):
        assert np.stack(list(column)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("suffix", [".jsonl", ".npy"])
def test_a_stopped_run_resumes_to_the_same_bytes(command, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(resumable, "_CHUNK_WORK", 1)
    save, saved = Journal.save_rows, []
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "save_rows", lambda *both: saved.append(save(*both)) if len(saved) < 2 else 1 / 0)
        assert command("embed", "in.jsonl", "-o", f"broken{suffix}")[0] == 1
    assert not (tmp_path / f"broken{suffix}").exists()
    assert "Done by an earlier run: 2 rows." in command("embed", "in.jsonl", "-o", f"broken{suffix}")[2]
    assert command("embed", "in.jsonl", "-o", f"whole{suffix}")[0] == 0
    assert (tmp_path / f"broken{suffix}").read_bytes() == (tmp_path / f"whole{suffix}").read_bytes()


def test_lines_of_text_go_to_standard_output_as_json(command, tmp_path):
    (tmp_path / "in.txt").write_text("\n".join(TEXTS))
    rows = list(map(json.loads, command("embed", "in.txt", "-o", "-")[1].splitlines()))
    assert [(row["text"], len(row["embedding"])) for row in rows] == [(text, 32) for text in TEXTS]


def test_a_second_vector_needs_a_prefix(command, refusal, tmp_path):
    assert command("embed", "in.jsonl", "-o", "one.jsonl")[0] == 0
    assert "--column-prefix" in refusal("embed", "one.jsonl", "-o", "two.jsonl")
    assert command("embed", "one.jsonl", "-o", "two.jsonl", "--column-prefix", "new_")[0] == 0
    assert list(read_jsonl(tmp_path / "two.jsonl")[0]) == ["id", "text", "embedding", "new_embedding"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-o out.txt", "cannot hold vectors"),
        ("-o out.conll", "cannot hold vectors"),
        ("-o out.npy --precision int8", "not in 'int8'"),
        ("-o out.npy --text-column text --text-column body", "embed reads one column"),
        ("-o out.npy --model newer", "newer maskwright"),
    ],
)
def test_refusals(refusal, tmp_path, flags, cause):
    (tmp_path / "in.jsonl").write_text(jsonl(row | {"body": "a"} for row in ROWS))
    (tmp_path / "newer").mkdir()
    (tmp_path / "newer" / "config.json").write_text('{"maskwright_vgvae": {"format_version": 2}}')
    assert cause in refusal("embed", "in.jsonl", *flags.split())
