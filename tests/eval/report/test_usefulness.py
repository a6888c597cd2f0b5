"""`report --test`."""

from functools import partial

import pytest

from maskwright.eval.learners import Learner
from tests import tiny
from tests.eval.report.conftest import ROWS
from tests.files import jsonl, labelled_rows


@pytest.mark.parametrize("task", ["classification", "tagging"])
def test_a_learner_shows_that_wrong_labels_are_worthless(report, tmp_path, task, monkeypatch):
    monkeypatch.setattr("maskwright.eval.report.usefulness.Learner", partial(Learner, learning_rate=0.01))
    test = labelled_rows(30, seed=1)
    (tmp_path / "test.jsonl").write_text(jsonl(test))
    wrong = [
        row | {"label": {"cold": "warm", "warm": "cold"}[row["label"]], "entities": [[0, 3, "LOC"]]} for row in ROWS
    ]
    flags = ["--spans-column", "entities"] if task == "tagging" else []
    learner = "--learner", tiny.save(tmp_path / "learner", "distilbert", spread=0.05)
    found = report(ROWS, wrong, "--test", "test.jsonl", "--max-steps", 60, "--seeds", 1, *learner, *flags)["test"]
    assert found["task"] == task
    assert found["real"]["value"] > 90 > 10 > found["synthetic"]["value"]
    # Looking up the five places is as good as the tagger, so no conclusion is possible.
    assert found["verdict"] == ("none" if task == "tagging" else "harms")


@pytest.mark.parametrize("task", ["classification", "tagging"])
def test_the_default_learner_is_linear_and_finds_rows_that_help(report, tmp_path, task):
    """Few real rows have the words that tell the class, and none labels "Market"."""
    (tmp_path / "test.jsonl").write_text(jsonl(labelled_rows(200, seed=1)))
    real = [row | {"text": row["text"].replace("summer", "spring").replace("winter", "autumn")} for row in ROWS[:20]]
    real = [row | {"entities": [] if "Market" in row["text"] else row["entities"]} for row in real + ROWS[20:22]]
    flags = ["--spans-column", "entities"] if task == "tagging" else []
    (tmp_path / "out.jsonl.meta.json").write_text('{"settings": {"goal": "train"}}')
    figures = report(
        real, [row | {"source_row": 0} for row in labelled_rows(110, seed=2)], "--test", "test.jsonl", *flags
    )
    assert figures["signatures"]["test"].startswith("learner:linear")
    assert figures["test"]["synthetic"]["value"] == 100
    assert figures["test"]["gain"]["low"] > 0
    assert "meaning" not in figures
