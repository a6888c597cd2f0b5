"""`train generator` and `train prefer`."""

import json
import math
import random

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file

import maskwright
from maskwright.config.model import ModelSettings
from maskwright.config.training import PreferSettings
from maskwright.model.hardware import has_native_bf16
from maskwright.train.conditional import Conditional
from maskwright.train.folder import RunFolder
from maskwright.train.pairs import TokenPair
from maskwright.train.preference import preference_loss
from tests import tiny
from tests.files import jsonl
from tests.train.test_adapt import logged

TARGETS = {"river": "water", "house": "quiet quiet garden", "shop": "the old market sells bright paper"}
ON_CPU = "--device", "cpu", "--precision", "fp32"
ANY = "--order", "any"


def toy_rows(count, seed=0):
    """One word of the source determines the target, and so its length. One target repeats a word."""
    draw, rows = random.Random(seed), []
    for word in list(TARGETS) * count:
        words = [*draw.sample(tiny.WORDS[:20], 3), word]
        draw.shuffle(words)
        rows.append({"source": " ".join(words), "target": TARGETS[word]})
    return rows


@pytest.fixture(autouse=True)
def corpus(tmp_path):
    (tmp_path / "in.jsonl").write_text(jsonl(toy_rows(50)))


def test_a_tiny_model_learns_a_task_whose_targets_differ_in_length(command, tmp_path):
    base = tiny.save(tmp_path / "base", "roberta", spread=0.05)
    flags = "--model", base, "--max-steps", 200, "--learning-rate", 0.01, "--batch-size", 16, *ANY
    assert command("train generator", "in.jsonl", "-o", "model", *flags, *ON_CPU)[0] == 0
    _, info = transformers.AutoModelForMaskedLM.from_pretrained(tmp_path / "model", output_loading_info=True)
    assert not any(info.values())
    rows, writer = toy_rows(5, seed=1), maskwright.load(tmp_path / "model")
    for options in ({"length_beam": 1}, {"length_beam": 1, "beams": 3}):
        results = writer.generate([row["source"] for row in rows], **options)
        assert [result.text for result in results] == [row["target"] for row in rows]
    assert len(logged(tmp_path / "model", "length_loss")) >= 10


def test_a_short_run_has_no_dropout_and_leaves_the_word_embeddings(command, folder_of, tmp_path):
    flags = *ANY, "--short-run", "--max-steps", 2, "--learning-rate", 0.01, *ON_CPU
    no_dropout = tiny.save(tmp_path / "base", "roberta", hidden_dropout_prob=0, attention_probs_dropout_prob=0)
    for output, base in {"one": folder_of("roberta"), "other": no_dropout}.items():
        assert command("train generator", "in.jsonl", "-o", output, "--model", base, *flags)[0] == 0
    base, one, other = (load_file(tmp_path / name / "model.safetensors") for name in ("base", "one", "other"))
    assert all(torch.equal(one[key], other[key]) for key in one)
    unchanged = [key for key in base if torch.equal(base[key], one[key])]
    assert unchanged == ["roberta.embeddings.word_embeddings.weight"]


def test_each_token_of_a_target_is_masked_in_it_or_in_its_twin(folder_of):
    objective, item = Conditional(ModelSettings(folder_of("roberta"))), TokenPair(np.arange(10, 13), np.arange(20, 24))
    labels = np.array([objective.example(item, np.random.default_rng(seed))["labels"] for seed in range(800)])
    first, twin = labels[:, 3:7], labels[:, 8:12]
    assert (np.maximum(first, twin) == item[1]).all()
    for copy in (first, twin):
        assert np.bincount((copy > 0).sum(1)) / 800 == pytest.approx([0, 0.25, 0.25, 0.25, 0.25], abs=0.05)


def test_lengths_follow_the_sources_from_the_first_step(command, tmp_path):
    rows = [
        {"source": "mill " * 2 * size + word, "target": "mill " * size} for size in range(4, 30) for word in TARGETS
    ]
    (tmp_path / "in.jsonl").write_text(jsonl(rows))
    assert command("train generator", "in.jsonl", "-o", "model", "--max-steps", 1, *ANY, *ON_CPU)[0] == 0
    writer = maskwright.load(tmp_path / "model")
    for row in rows[9::24]:
        length = len(tiny.byte_level().encode(row["target"])) - 2
        assert writer.generate(row["source"], policy="serial", length_beam=1).passes == pytest.approx(length, abs=2)


def test_empty_and_overlong_rows_are_counted(command, tmp_path):
    odd = [("a", ""), ("b", " "), ("", "water"), ("c", "water " * 9), ("mill " * 200, "water")]
    (tmp_path / "in.jsonl").write_text(jsonl([*toy_rows(5), *({"source": s, "target": t} for s, t in odd)]))
    status, _, message = command("train generator", "in.jsonl", "-o", "model", "--max-length", 8, "--max-steps", 1)
    assert status == 0
    assert [line.rpartition(": ")[2] for line in message.splitlines()[:3]] == ["3.", "1.", "1."]
    assert "max_length of 8" in json.loads((tmp_path / "model" / "training.json").read_text())["outcome"]["notes"][1]


@pytest.mark.parametrize("name", ["generator", "prefer"])
def test_a_stopped_run_resumes_to_the_same_weights(command, generator_of, tmp_path, monkeypatch, name):
    (tmp_path / "in.jsonl").write_text(jsonl(row | {"title": "a", "body": row["source"]} for row in toy_rows(10)))
    flags, mark = ("in.jsonl", "--max-steps", 10, "--model", generator_of("bert"), *ON_CPU), RunFolder.mark_complete
    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "mark_complete", lambda self, step, run: mark(self, step, run) if step < 5 else 1 / 0)
        assert command(f"train {name}", *flags, "-o", "broken")[0] == 1
    assert "Resumed after step 4" in command(f"train {name}", *flags, "-o", "broken")[2]
    assert command(f"train {name}", *flags, "-o", "whole")[0] == 0
    for file in ("model.safetensors", "length_head.safetensors"):
        broken, whole = (load_file(tmp_path / run / file) for run in ("broken", "whole"))
        assert all(torch.equal(broken[key], whole[key]) for key in whole)


def test_prefer_starts_with_the_rows_that_a_short_run_of_its_generator_did_not_see(command, tmp_path, monkeypatch):
    rows, seen, masked = (
        [{"source": f"mill {number}", "target": "water"} for number in range(99)],
        [],
        Conditional.masked,
    )
    (tmp_path / "in.jsonl").write_text(jsonl(rows))
    (tmp_path / "held.jsonl").write_text(jsonl([{"source": "mill", "target": "water"}]))
    monkeypatch.setattr(
        Conditional, "masked", lambda self, item, *at: seen[-1].add(tuple(item.source)) or masked(self, item, *at)
    )
    for name, flags in {"generator": ANY, "prefer": ("--model", "generator")}.items():
        seen.append(set())
        assert (
            command(f"train {name}", "in.jsonl", "-o", name, "--validation", "held.jsonl", "--max-steps", 5, *flags)[0]
            == 0
        )
    assert (len(seen[0]), len(seen[1]), len(seen[0] & seen[1])) == (41, 41, 1)  # both read the validation row


def test_the_preference_loss_by_hand():
    # Row 0 has two masks, and its second output is the better. Only its wrong tokens lost likelihood. Row 1 is a tie.
    ours = torch.tensor([[0.5, 0.25, 0.25], [0.2, 0.2, 0.6], [0.1, 0.1, 0.8]]).log()
    theirs = torch.tensor([[0.25, 0.5, 0.25], [0.2, 0.5, 0.3], [0.8, 0.1, 0.1]]).log()
    outputs, truth, rows = torch.tensor([[1, 0], [1, 2], [0, 1]]), torch.tensor([0, 2, 2]), torch.tensor([0, 0, 1])
    won, lost = math.log(2), (math.log(0.5) + math.log(0.4)) / 2
    mlm, dpo = -math.log(0.5 * 0.6 * 0.8) / 3, math.log(1 + math.exp(-0.1 * (won - lost))) / 2
    found = preference_loss(ours, theirs, outputs, truth, rows, PreferSettings())
    expected = {"loss": mlm + 0.5 * dpo, "mlm": mlm, "dpo": dpo, "penalty": 0}
    assert {name: part.item() for name, part in found.items()} == pytest.approx(expected)
    ties = preference_loss(ours, theirs, outputs[:, [0, 0]], truth, rows, PreferSettings())
    assert ties["loss"].item() == pytest.approx(mlm)
    # The other way round, the two correct tokens are half as likely as before.
    assert preference_loss(theirs, ours, outputs, truth, rows, PreferSettings())["penalty"] == pytest.approx(won / 2)


def test_no_part_of_the_preference_loss_pulls_towards_a_mistake_of_the_reference():
    # Both outputs have the wrong token 1 at the first mask, and the model has begun to unlearn it.
    logits = torch.tensor([[0.3, 0.6, 0.1], [0.4, 0.5, 0.1]]).log().requires_grad_()
    theirs = torch.tensor([[0.2, 0.7, 0.1], [0.4, 0.5, 0.1]]).log()
    outputs, zeros = torch.tensor([[1, 1], [0, 1]]), torch.tensor([0, 0])
    preference_loss(logits.log_softmax(1), theirs, outputs, zeros, zeros, PreferSettings())["loss"].backward()
    assert (logits.grad[:, 0] < 0).all()
    assert (logits.grad[:, 1] > 0).all()


@pytest.mark.skipif(not has_native_bf16(torch.device("cpu")), reason="needs a CPU with bf16")
def test_the_reference_runs_in_the_precision_of_the_model(command, generator_of, tmp_path, monkeypatch):
    (tmp_path / "in.jsonl").write_text(jsonl(row | {"title": "a", "body": row["source"]} for row in toy_rows(10)))
    differences = []

    def spy(policy, reference, *others):
        differences.append((policy - reference).abs().max().item())
        return preference_loss(policy, reference, *others)

    monkeypatch.setattr("maskwright.train.preference.preference_loss", spy)
    flags = "--max-steps", 1, "--model", generator_of("bert"), "--device", "cpu", "--precision", "bf16"
    assert command("train prefer", "in.jsonl", "-o", "model", *flags)[0] == 0
    assert differences[0] == 0


def test_prefer_learns_from_plain_text_and_logs_its_three_parts(command, tmp_path):
    draw = random.Random(0)
    rows = [{"text": "the " + " ".join(draw.choices(["old", "mill"], k=20))} for _ in range(80)]
    (tmp_path / "in.jsonl").write_text(jsonl(rows))
    # A random model that writes just these two words, so that two paths differ, and either may be right.
    base = tiny.save(tmp_path / "base", "roberta")
    model, words = transformers.AutoModelForMaskedLM.from_pretrained(base), tiny.byte_level().encode(" old mill")[1:-1]
    model.get_output_embeddings().bias.data[words] += 50
    model.save_pretrained(base)
    assert command("train prefer", "in.jsonl", "-o", "model", "--model", base, "--batch-size", 64, *ON_CPU)[0] == 0
    loss, mlm, dpo, penalty = (logged(tmp_path / "model", f"{p}loss") for p in ("", "mlm_", "dpo_", "penalty_"))
    pairs = 64 * dpo[1] / math.log(2)  # it starts as its reference, so each row that is no tie adds log 2
    assert (pairs, penalty[1]) == pytest.approx((max(round(pairs), 1), 0), abs=1e-3)
    assert loss == pytest.approx({step: mlm[step] + 0.5 * dpo[step] + 5 * penalty[step] for step in loss}, abs=1e-3)
    assert maskwright.load(tmp_path / "model").fill("the [MASK] teacher").passes == 1


def test_an_adapted_generator_is_no_longer_a_generator(command, generator_of, tmp_path):
    flags = "--text-column", "source", "--max-steps", 1, "--model", generator_of("bert")
    assert command("train adapt", "in.jsonl", "-o", "model", *flags)[0] == 0
    with pytest.raises(maskwright.ModelError, match="train generator"):
        maskwright.load(tmp_path / "model").generate("text")


@pytest.mark.parametrize(
    ("name", "flags", "cause"),
    [
        ("generator", "--target-column summary", "Name one with --target-column"),
        ("generator", "--source-column target", "named twice"),
        ("generator", "--limit 2", "too few rows"),
        ("generator", "--max-length 125", "no room for the source"),
        ("generator", "--model {electra}", "Start from BERT"),
        ("prefer", "--source-column source", "train generator"),
        ("generator", "--exemplar --order left-to-right", "--order any"),
        ("prefer", "--model {left_to_right}", "--order any"),
        ("prefer", "", "train generator"),
        ("prefer", "--model {generator} --text-column source", "needs pairs"),
    ],
)
def test_refusals(refusal, folder_of, generator_of, name, flags, cause):
    flags = flags.format(
        electra=folder_of("electra"),
        generator=generator_of("bert"),
        left_to_right=generator_of("bert", "left-to-right"),
    )
    assert cause in refusal(f"train {name}", "in.jsonl", "-o", "model", *flags.split())
