"""`train generator` in the order left-to-right, and the defaults that it chooses."""

import json

import pytest
import torch
import transformers
from safetensors.torch import load_file

import maskwright
from maskwright.config.model import ModelSettings
from maskwright.train.folder import RunFolder
from maskwright.train.generator_recipe import with_defaults
from maskwright.train.left_to_right import shortest_unrepeated_run
from tests import tiny
from tests.files import jsonl
from tests.train.test_generators import ON_CPU, toy_rows


@pytest.fixture(autouse=True)
def corpus(tmp_path):
    (tmp_path / "in.jsonl").write_text(jsonl(toy_rows(50)))


def stop_before_step_5(command, monkeypatch, *arguments):
    mark = RunFolder.mark_complete
    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "mark_complete", lambda self, step, run: mark(self, step, run) if step < 5 else 1 / 0)
        assert command(*arguments)[0] == 1


def test_a_tiny_model_learns_what_to_write_and_when_to_stop(command, tmp_path):
    base = tiny.save(tmp_path / "base", "roberta", spread=0.05)
    flags = "--model", base, "--max-steps", 200, "--learning-rate", 0.01, "--batch-size", 16, "--no-short-run"
    assert command("train generator", "in.jsonl", "-o", "model", *flags, *ON_CPU)[0] == 0
    rows, writer = toy_rows(5, seed=1), maskwright.load(tmp_path / "model")
    for beams in (1, 4):
        results = writer.generate([row["source"] for row in rows], beams=beams)
        assert [result.text for result in results] == [row["target"] for row in rows]


def test_a_short_run_resumes_to_the_same_whole_model_and_changes_only_linear_layers(
    command, folder_of, tmp_path, monkeypatch
):
    (tmp_path / "in.jsonl").write_text(jsonl(toy_rows(5)))
    arguments = "train generator", "in.jsonl", "--max-steps", 10, *ON_CPU
    stop_before_step_5(command, monkeypatch, *arguments, "-o", "broken")
    assert "Resumed after step 3" in command(*arguments, "-o", "broken")[2]
    assert command(*arguments, "-o", "whole")[0] == 0
    log = json.loads((tmp_path / "whole" / "trainer_state.json").read_text())["log_history"]
    assert [entry["step"] for entry in log if "eval_loss" in entry] == [0, 3, 6, 9, 10]  # once an epoch
    for file in ("target_marker.safetensors", "model.safetensors"):
        broken, whole = (load_file(tmp_path / run / file) for run in ("broken", "whole"))
        assert all(torch.equal(broken[key], whole[key]) for key in whole)
    base = load_file(f"{folder_of('roberta')}/model.safetensors")
    changed = {key for key in base if not torch.equal(base[key], whole[key])}
    assert changed == {key for key in base if base[key].dim() == 2 and "embeddings" not in key}
    _, info = transformers.AutoModelForMaskedLM.from_pretrained(tmp_path / "whole", output_loading_info=True)
    assert not any(info.values())


def test_a_stopped_run_that_records_no_order_goes_on_in_any_order(command, tmp_path, monkeypatch):
    (tmp_path / "in.jsonl").write_text(jsonl(toy_rows(5)))
    arguments = "train generator", "in.jsonl", "-o", "model", "--max-steps", 10, *ON_CPU
    stop_before_step_5(command, monkeypatch, *arguments, "--order", "any", "--no-short-run")
    stopped = json.loads((path := tmp_path / "model" / "resume.json").read_text())
    del stopped["settings"]["order"], stopped["settings"]["adapter"]
    path.write_text(json.dumps(stopped))
    assert "order was 'any'" in command(*arguments, "--order", "left-to-right")[2]
    assert "Resumed after step 4" in command(*arguments)[2]
    assert (tmp_path / "model" / "length_head.safetensors").exists()


@pytest.mark.parametrize(("before", "after"), [("any", "left-to-right"), ("left-to-right", "any")])
def test_a_generator_keeps_its_order_unless_another_is_asked_for(command, generator_of, tmp_path, before, after):
    flags = "in.jsonl", "--model", generator_of("bert", before), "--max-steps", 1, "--limit", 10
    for expected, asked in {before: (), after: ("--order", after)}.items():
        assert command("train generator", *flags, "-o", expected, *asked)[0] == 0
        assert maskwright.load(tmp_path / expected)._loaded().generator.layout.order == expected


@pytest.mark.parametrize(
    ("given", "rows", "expected"),
    [
        ({}, 1000, (True, True)),
        ({}, 100_000, (False, False)),
        ({"max_minutes": 10}, 100_000, (True, True)),
        ({"max_minutes": 1000}, 100_000, (False, False)),
        ({"max_minutes": 1000, "adapter": True}, 100_000, (False, True)),
        ({"max_minutes": 10, "order": "any"}, 100_000, (True, False)),
        ({"order": "any"}, 1000, (False, False)),
        ({"short_run": False}, 1000, (False, False)),
    ],
)
def test_the_run_is_short_if_the_rows_or_the_time_are(folder_of, given, rows, expected):
    model, pairs = ModelSettings(folder_of("bert"), "cpu"), [("a" * 200, "b" * 50)] * rows
    settings = with_defaults(given, {}, model, pairs)
    assert (settings.short_run, settings.is_low_rank) == expected
    assert (settings.learning_rate > 2e-4) == settings.is_low_rank
    assert with_defaults(given | {"learning_rate": 0.5}, {}, model, pairs).learning_rate == 0.5


@pytest.mark.parametrize(("characters", "batch_size"), [(50, 16), (200, 8), (600, 4)])
def test_longer_rows_get_smaller_batches_since_fewer_fit_in_the_time(folder_of, characters, batch_size):
    model, pairs = ModelSettings(folder_of("bert"), "cpu"), [("a" * characters, "b")] * 10
    assert with_defaults({"max_minutes": 30}, {}, model, pairs).batch_size == batch_size


@pytest.mark.parametrize(
    ("target", "size"), [([1, 2, 3, 1], 2), ([1, 2, 3, 1, 2], 3), ([1, 2, 3] * 2, 4), ([1, 2, 3] * 9, 0)]
)
def test_the_ban_is_on_the_shortest_run_that_targets_seldom_repeat(target, size):
    assert shortest_unrepeated_run([target] * 80 + [[1] * 20] * 20, lambda tokens: range(len(tokens))) == size
