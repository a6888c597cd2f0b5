"""A small study for the tests."""

import json

import pytest

from tests.files import jsonl, labelled_rows

STUDY = """
texts = 12
tokens = 16
rates = [0.25, 0.75]
learner_steps = 3
teacher_steps = 6
encoder = '{model}'

[[corpora]]
name = "notes"
train = "train.jsonl"
test = "test.jsonl"
{use}

[[models]]
name = "stock"
model = '{model}'
"""


@pytest.fixture
def plan(tmp_path, folder_of, monkeypatch):
    monkeypatch.setattr("maskwright.eval.metrics.intervals.DRAWS", 100)
    (tmp_path / "train.jsonl").write_text(jsonl(labelled_rows(60)))
    (tmp_path / "test.jsonl").write_text(jsonl(labelled_rows(30, seed=1)))

    def write(text=STUDY, use="", **values):
        (tmp_path / "study.toml").write_text(text.format(model=folder_of("roberta"), use=use, **values))
        return "study", "study.toml", "-o", "out"

    return write


def results(tmp_path):
    return json.loads((tmp_path / "out" / "results.json").read_text(), parse_constant=pytest.fail)["corpora"]["notes"]
