"""Rows and a runner for the tests of `report`."""

import json

import pytest

from tests.files import jsonl, labelled_rows

ROWS = labelled_rows(40)

PLAIN = [{"text": row["text"]} for row in ROWS]


@pytest.fixture
def report(command, causal_folder, tmp_path):
    """Writes the files that are given as rows, and returns the report's JSON."""

    def run(original, synthetic, *flags):
        names = []
        for name, rows in (("in.jsonl", original), ("out.jsonl", synthetic)):
            names.append(rows if isinstance(rows, str) else name)
            if not isinstance(rows, str):
                (tmp_path / name).write_text(jsonl(rows))
        status, out, message = command("report", *names, "--json", "--fluency-model", causal_folder, *flags)
        assert status == 0, message
        return json.loads(out, parse_constant=pytest.fail)

    return run
