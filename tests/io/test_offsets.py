"""Offsets move with the text, and keep their notation."""

import ast
import json
import re

import pytest

from maskwright import InputError, OptionError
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


def shapes(start, end):
    """The same span in each shape."""
    mention = {"text": "Maria Silva"}
    return [
        {
            "annotations": [
                {"result": [{"value": {"start": start, "end": end, "labels": ["PER"], **mention}}]},
                {"result": []},
            ]
        },
        {"annotation": {"entities": [[start, end, "PER"]]}},
        {"entities": {"start": [start], "end": [end], "label": ["PER"]}},
        {"entities": [[start, end]]},
        {"entities": [["PER", start, end]]},
        {"span": [start, end]},
        {"entities": {"PER": [[start, end]]}},
        {"entity": {"start": start, "end": end}},
        {"entities": [{"start_position": start, "end_position": end}]},
        {"entities": [{"BeginOffset": start, "EndOffset": end, "Type": "PER"}]},
        {"entities": [{"offset": start, "length": end - start, **mention}]},
        {"entities": [{"offsets": [[start, end]], "text": ["Maria Silva"], "type": "PER"}]},
        {"entities": [{"from": str(start), "to": str(end)}]},
        {"relations": [{"head": {"start": start, "end": end}, "token_span": [6, 8]}]},
        {"start_position": start, "end_position": end},
        {"startIndex": start, "endIndex": end},
        {"start": [start], "end": [end]},
        {"word_start": start, "word_end": end},
        {"entities": [{"candidate_start": start, "candidate_end": end}]},
    ]


@pytest.mark.parametrize("shape", range(len(shapes(0, 0))))
@pytest.mark.parametrize("lead", ["", "🎉🎉🎉 "])
def test_offsets_of_any_shape_are_refused_until_named_and_then_move(synth, shape, lead):
    def offsets(text):
        start = len(text[: text.index("Maria Silva")].encode("utf-16-le")) // 2
        return shapes(start, start + 11)[shape]

    content, options = jsonl([{"text": lead + TEXT, **offsets(lead + TEXT)}]), dict(CHANGE_ALL)
    with pytest.raises(OptionError, match="go stale") as refusal:
        synth("in.jsonl", content)
    options["spans_column"] = re.search(r"--spans-column (\S+)", str(refusal.value))[1]
    if lead:
        with pytest.raises(OptionError, match=r"line 1: .*UTF-16.*--offset-unit utf-16"):
            synth("in.jsonl", content, skip_bad=True, **options)
        options["offset_unit"] = "utf-16"
    rows = read_jsonl(synth("in.jsonl", content, n=3, **options))
    assert rows == [{"text": row["text"], **offsets(row["text"])} for row in rows]
    assert any(offsets(row["text"]) != offsets(lead + TEXT) for row in rows)


@pytest.mark.parametrize(
    "other",
    [
        {"labels": [0, 9]},
        {"startPrice": 2, "endPrice": 5},
        {"size": [10, 13]},
        {"boxes": [[1, 2], [3, 4]]},
        {"audio": {"start": 1, "end": 5}},
        {"period": {"start": "2020-01-01", "end": "2020-02-01"}},
        {"clip": {"start_time": 0, "end_time": 9}},
        {"quote": {"text": "far away", "spans": [{"start": 0, "end": 3, "text": "far"}]}},
    ],
)
def test_other_numbers_are_copied(synth, other):
    (row,) = read_jsonl(synth("in.jsonl", jsonl([{"text": TEXT, **other}])))
    assert row == {"text": row["text"], **other}


def test_characters_after_an_emoji_need_no_flag(synth):
    (row,) = read_jsonl(
        synth("in.jsonl", jsonl([{"text": f"🎉 {TEXT}", "s": [[34, 45, "PER"]]}]), spans_column="s", **CHANGE_ALL)
    )
    assert row["text"][slice(*row["s"][0][:2])] == "Maria Silva"


def test_paths_name_nested_texts_and_their_spans(synth):
    part = {"body": TEXT, "marks": [[32, 43, "PER"]]}
    content = jsonl([{"doc": {"parts": [{"body": "The old mill."}, part], "title": "the river"}}])
    with pytest.raises(InputError, match=re.escape("Texts inside them: 'doc.parts[].body'")):
        synth("in.jsonl", content)
    with pytest.raises(OptionError, match="go stale"):
        synth("in.jsonl", content, text_column="doc.parts[].body")
    (row,) = read_jsonl(
        synth("in.jsonl", content, text_column="doc.parts[].body", spans_column="doc.parts[].marks", **CHANGE_ALL)
    )
    first, second = row["doc"]["parts"]
    assert (list(first), row["doc"]["title"]) == (["body"], "the river")
    assert (second["body"][slice(*second["marks"][0][:2])], second["body"] != TEXT) == ("Maria Silva", True)


def test_a_real_column_wins_over_a_path(synth):
    (row,) = read_jsonl(synth("in.jsonl", jsonl([{"a.b": TEXT, "a": {"b": TEXT}}]), text_column="a.b"))
    assert row["a.b"] != row["a"]["b"] == TEXT
