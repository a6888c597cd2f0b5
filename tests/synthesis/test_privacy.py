"""What the writer sees of the identifiers, what the filter lets out, and `--epsilon`."""

import json
import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from opacus.accountants import PRVAccountant

from maskwright import InputError
from maskwright.synthesis import filtering, job, privacy, sampling
from maskwright.synthesis.corpus import TextRow
from maskwright.synthesis.objective import WritingRows
from maskwright.synthesis.real_rows import RealRow
from maskwright.train import private
from tests.files import labelled_rows, read_jsonl
from tests.synthesis.conftest import ROWS

EMAIL = "k.zwolak@harbour-mail.org"
WITH_EMAIL = [*ROWS, {"text": f"write to {EMAIL} in winter", "label": "cold", "entities": []}]
MANY = labelled_rows(600)


def test_the_writer_sees_another_surrogate_in_each_epoch_and_never_the_identifier(new, monkeypatch):
    seen, example_of = [], WritingRows._example_of
    monkeypatch.setattr(
        WritingRows, "_example_of", lambda self, pair, rng: seen.append(pair[1]) or example_of(self, pair, rng)
    )
    new(WITH_EMAIL, rows=2)
    addresses = [text for text in seen if "@" in text]
    assert len(set(addresses)) == len(addresses) > 1
    assert not any("zwolak" in text.lower() for text in seen)


def test_rows_that_hold_something_real_are_refused_whatever_the_model_writes(new, monkeypatch):
    sample = sampling.RowSampler.sample
    bad = [
        ROWS[0]["text"].upper(),
        ROWS[0]["text"] + " Again.",
        f"my address is {EMAIL.upper()}",
        "the the end",
        "once",
        "Once.",
    ]

    def write_bad_rows_first(self, draws, fault_of):
        rows = zip(draws, sample(self, draws, fault_of), strict=True)
        return [
            [TextRow(bad[d.number], (), d.label)] if d.number < len(bad) and d.label == ("cold",) else row
            for d, row in rows
        ]

    monkeypatch.setattr(sampling.RowSampler, "sample", write_bad_rows_first)
    summary = new(WITH_EMAIL, rows=20)
    assert set(bad) & {row["text"] for row in read_jsonl(Path("out.jsonl"))} == {"once"}
    assert summary.filtered.keys() >= {"copy", "identifier", "ill_formed", "repeat"}


def test_with_epsilon_nothing_but_training_reads_the_rows_and_the_meta_file_states_the_guarantee(new, monkeypatch):
    monkeypatch.setattr(job, "RealCorpus", pytest.fail)
    monkeypatch.setattr(filtering, "leak_in", pytest.fail)
    rare = {"text": "a letter in winter", "label": "Zwolak's illness", "entities": []}
    summary = new([*MANY, rare], epsilon=8, max_minutes=0.2, rows=20, save_model="writer")
    meta = json.loads(Path("out.jsonl.meta.json").read_text())
    stated, plan = meta["privacy"], meta["privacy"]["training"]
    assert (stated["epsilon"], stated["delta"], stated["record"], summary.rows_out) == (8, 1e-6, "row", 20)
    assert (meta["input"], meta["counts"].keys()) == ({}, {"rows_out", "filtered", "short_classes"})
    assert "best_loss" not in meta["model"]["training"]
    accountant = PRVAccountant()
    accountant.history = [(plan["noise_multiplier"], plan["sample_rate"], plan["steps"])]
    assert 7.5 < accountant.get_epsilon(stated["delta"] / 2) + stated["epsilon_for_counts"] <= 8
    assert not any(b"Zwolak" in path.read_bytes() for path in [*Path().glob("out.*"), *Path("writer").iterdir()])
    assert "differential privacy" in Path("writer/README.md").read_text()
    assert new(MANY, "more.jsonl", model="writer", rows=5).privacy == stated


def test_a_subject_is_one_record(new):
    with pytest.raises(InputError, match="too few subjects for epsilon 8"):
        new([row | {"who": number % 50} for number, row in enumerate(MANY)], epsilon=8, subject_column="who")


def test_counts_have_the_noise_of_their_budget_and_a_subject_counts_once():
    records, rng = [[RealRow(TextRow("text", (), ("a",)))] * 3] * 100, np.random.default_rng(0)
    noise = Counter(privacy.noisy_counts(records, 8, rng)[("a",)] - 100 for _ in range(3000))
    assert [math.log(noise[0] / noise[off]) for off in (-1, 1)] == pytest.approx([0.8, 0.8], abs=0.15)


def gradient(records, noise):
    """The gradient of one step on all the records, for a model whose loss is a record's value times its weights."""
    model = torch.nn.Linear(2000, 1, bias=False)

    def row_losses(model, examples):
        return model(torch.tensor([[example["value"]] * 2000 for example in examples]))[:, 0]

    plan = private.PrivatePlan(1, 1.0, 1, noise)
    steps = private.ClippedGradients(plan, records, lambda value, _: {"input_ids": [0], "value": value}, row_losses)
    with steps.attached(model):
        steps.compute(model)
    return model.weight.grad


def test_no_record_moves_a_step_by_more_than_the_bound_that_the_noise_is_scaled_to():
    assert float((gradient([1.0] * 70 + [-1e6], 0) - gradient([1.0] * 70, 0)).norm()) == pytest.approx(1, abs=1e-3)
    assert float(gradient([], 0.7).std()) == pytest.approx(0.7, rel=0.1)
    assert not torch.equal(*(torch.manual_seed(0) and gradient([], 0.7) for _ in range(2)))
