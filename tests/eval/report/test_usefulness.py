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
