"""A study's downstream tasks."""

import pytest

from tests import tiny
from tests.eval.study.conftest import STUDY, results


@pytest.mark.parametrize(
    ("use", "measure", "valid"),
    [
        ('use = "multi-label"', "Mean AUC", True),
        ('use = "tagging"\nteacher = "train.jsonl"\nspans_column = "entities"', "F1", False),  # a poor teacher
    ],
)
def test_a_downstream_task_must_beat_its_trivial_baseline(command, plan, tmp_path, monkeypatch, use, measure, valid):
    monkeypatch.setattr(
        "maskwright.eval.study.downstream.MultiLabel._EPOCHS", 60
    )  # a random encoder is slow to learn from
    monkeypatch.setattr("maskwright.eval.study.downstream.MultiLabel._SEEDS", 1)
    encoder = tiny.save(tmp_path / "encoder", "distilbert", spread=0.05)  # its states still tell the words apart
    text = STUDY.replace("texts = 12", "texts = 50").replace("encoder = '{model}'", f"encoder = '{encoder}'")
    assert command(*plan(text, use), "--only", "stock/random-0.25")[0] == 0
    assert results(tmp_path)["judge"][measure]["valid"] == valid
    assert (f"{measure} (unreliable)" in (tmp_path / "out" / "results.md").read_text(encoding="utf-8")) != valid
