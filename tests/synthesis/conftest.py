"""A runner for the goal `new`, on a tiny model."""

import pytest

import maskwright
from tests.files import jsonl, labelled_rows

ROWS = labelled_rows(120)


@pytest.fixture
def new(fluent_folder, tmp_path, monkeypatch):
    """Runs the goal on rows, or on a file that is there, and gives the summary."""
    monkeypatch.chdir(tmp_path)

    def run(real=ROWS, output="out.jsonl", **options):
        if not isinstance(real, str):
            (tmp_path / "in.jsonl").write_text(jsonl(real))
        defaults = {"goal": "new", "model": fluent_folder, "precision": "fp32", "device": "cpu", "teacher": "none"}
        return maskwright.synthesize(real if isinstance(real, str) else "in.jsonl", output, **defaults | options)

    return run
