"""Offsets move with the text, and keep their notation."""

import ast
import json
import re

import pytest

from tests.files import jsonl, read_jsonl, read_table, table
from tests.io.samples import CHANGE_ALL, TEXT


@pytest.mark.parametrize(
    ("spans", "offsets"),
    [
        (
            [{"id": 4, "start": 32, "end": 43, "label": "PER", "text": "Maria Silva"}],
            lambda s: (s[0]["start"], s[0]["end"]),
        ),
        ([[32, 43, "PER"]], lambda s: s[0][:2]),
        ([{"start_offset": 32, "end_offset": 43, "label": 1}], lambda s: (s[0]["start_offset"], s[0]["end_offset"])),
        ({"text": ["Maria Silva"], "answer_start": [32]}, lambda s: (s["answer_start"][0], s["answer_start"][0] + 11)),
        ([{"answer_start": 32, "text": "Maria Silva"}], lambda s: (s[0]["answer_start"], s[0]["answer_start"] + 11)),
    ],
)
def test_spans_move_and_keep_their_form(synth, spans, offsets):
    rows = read_jsonl(synth("in.jsonl", jsonl([{"text": TEXT, "s": spans}]), n=4, spans_column="s", **CHANGE_ALL))
    assert any(row["s"] != spans for row in rows)
    for row in rows:
        assert row["text"][slice(*offsets(row["s"]))] == "Maria Silva"
        assert re.sub(r"\d\d", "", json.dumps(row["s"])) == re.sub(r"\d\d", "", json.dumps(spans))


@pytest.mark.parametrize(("write", "read"), [(json.dumps, json.loads), (repr, ast.literal_eval)])
def test_spans_in_a_cell_keep_their_notation(synth, write, read):
    content = table([["text", "s"], [TEXT, write([{"start": 32, "end": 43, "label": "PER"}])], ["the mill", ""]])
    _, (text, cell), (_, empty) = read_table(synth("in.csv", content, spans_column="s", **CHANGE_ALL))
    [span] = read(cell)
    assert (text[span["start"] : span["end"]], write([span]), empty) == ("Maria Silva", cell, "")


def test_offsets_in_plain_columns(synth):
    content = table([["text", "answer", "answer_start", "start1", "end1"], [TEXT, "warfarin", 44, 32, 37]])
    _, (text, _, at, start, end) = read_table(
        synth("in.csv", content, spans_column=["answer_start:answer", "start1:end1"], **CHANGE_ALL)
    )
    assert (text[int(at) :][:8], text[int(start) : int(end)]) == ("warfarin", "Maria")
    assert text != TEXT
