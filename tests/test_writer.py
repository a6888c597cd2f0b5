"""The library inside other people's programs."""

import functools
import multiprocessing
import pickle
import random
import subprocess
import sys

import datasets
import numpy as np
import pandas as pd
import pytest
import torch

import maskwright
from tests.files import TEXTS


def test_it_prints_nothing_and_leaves_global_state_alone(folder_of, capfd):
    folder = folder_of("bert")

    def state():
        return (
            random.getstate(),
            np.random.get_state()[1].tolist(),
            torch.get_rng_state().tolist(),
            torch.is_grad_enabled(),
        )

    capfd.readouterr()
    before = state()
    writer = maskwright.load(folder)
    writer.rewrite(TEXTS, seed=None, goal="free")
    writer.fill("A [MASK:1-3] day.", temperature=1, policy="random", top=2)
    assert state() == before
    assert capfd.readouterr() == ("", "")


def test_a_writer_pickles_as_its_settings_and_loads_on_first_use(writer):
    data = pickle.dumps(writer)
    copy = pickle.loads(data)
    assert len(data) < 1000
    assert copy._resources._model is None
    assert copy.rewrite(TEXTS, goal="free") == writer.rewrite(TEXTS, goal="free")


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_writer_works_in_dataloader_workers(writer, start):
    rewrite = functools.partial(writer.rewrite, goal="free")
    loader = torch.utils.data.DataLoader(
        TEXTS, batch_size=2, collate_fn=rewrite, num_workers=1, multiprocessing_context=start, timeout=120
    )
    assert [result.text for batch in loader for result in batch] == [result.text for result in rewrite(TEXTS)]


def test_a_forked_worker_does_not_wait_for_its_parent_s_threads(writer):
    texts = [" ".join(TEXTS * 4)] * 16
    torch.set_num_threads(2)
    try:
        expected = writer.rewrite(texts, goal="free")
        with multiprocessing.get_context("fork").Pool(1) as pool:
            results = pool.apply_async(writer.rewrite, [texts], {"goal": "free"}).get(60)
    finally:
        torch.set_num_threads(1)
    assert [result.text for result in results] == [result.text for result in expected]


def test_a_pandas_column_goes_by_position(writer):
    frame = pd.DataFrame({"text": TEXTS, "spans": [np.array([{"start": np.int64(0), "end": 1}])] * 3}, index=[7, 3, 5])
    expected = writer.rewrite(TEXTS, spans=[[(0, 1, None)]] * 3, variant=[7, 3, 5], goal="free")
    assert writer.rewrite(frame["text"], spans=frame["spans"], variant=frame.index, goal="free") == expected
    with pytest.raises(maskwright.InputError, match="DataFrame"):
        writer.rewrite(frame)


@pytest.mark.parametrize("processes", [None, 2])
def test_inside_datasets_map(writer, processes):
    def rewrite(batch):
        return {"text": [result.text for result in writer.rewrite(batch["text"], goal="free")]}

    mapped = datasets.Dataset.from_dict({"text": TEXTS}).map(rewrite, batched=True, num_proc=processes)
    assert list(mapped["text"]) == [result.text for result in writer.rewrite(TEXTS, goal="free")]


def test_help_and_refusals_import_no_torch(tmp_path):
    (tmp_path / "bad.jsonl").write_text('{"text": "a"}\n{"text": ')
    program = """
import sys
from maskwright.cli import main
lines = ["synth bad.jsonl -o out.csv", "fill [MASK:0]", "report bad.jsonl bad.jsonl", "train adapt bad.jsonl -o out"]
lines += [f"train {name} bad.jsonl -o out" for name in ("task", "fewshot")]
statuses = [main(line.split()) for line in ["--help", *lines, "study bad.jsonl -o out"]]
assert statuses == [0, *[2] * 7] and not {"torch", "transformers"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True, capture_output=True)
