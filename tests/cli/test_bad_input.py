"""Bad input exits 2 with one message, before the model loads, and leaves nothing behind."""

import gzip
import os
import sys
from pathlib import Path

import pytest

from tests.files import jsonl
from tests.io.samples import workbook

GOOD = '{"text": "the old mill"}\n'
SPAN = {"start": 4, "end": 7, "label": "X"}
MB = 1 << 20

CASES = {
    "cut-off line": ("a.jsonl", GOOD * 300 + '{"text": "the ol', [], ["a.jsonl, line 301", "cut off"]),
    "not JSON": ("a.jsonl", GOOD + "{text: 1}\n", [], ["line 2", "not valid JSON"]),
    "not an object": ("a.jsonl", GOOD + "[1]\n", [], ["line 2", "JSON object"]),
    "repeated key": ("a.jsonl", '{"text": "a", "text": "b"}', [], ["line 1", "'text' occurs twice"]),
    "cut-off array": ("a.json", '[\n{"text": "a"},\n{"text": "b"}', [], ["line 3", "cut off"]),
    "not a string": ("a.jsonl", GOOD + '{"text": 42}', [], ["line 2", "must be a string; got 42"]),
    "missing column": ("a.csv", "id,body\n1,a\n", [], ["no column 'text'", "'id', 'body'", "--text-column"]),
    "missing key": ("a.jsonl", GOOD + '{"body": "a"}', [], ["line 2", "no column 'text'", "'body'"]),
    "missing spans": ("a.jsonl", GOOD, ["--spans-column", "ents"], ["no column 'ents'"]),
    "unclosed quote": ("a.csv", 'id,text\n1,a\n2,"b\n3,c\n', [], ["a.csv, line 3", "quote is not closed"]),
    "ragged row": ("a.csv", 'id,text\n1,"a\nb"\n2,b,c\n3,d\n', [], ["line 4", "3 cells", "header has 2"]),
    "ragged CoNLL": ("a.conll", "a O\nb O\n\nc\n", [], ["line 4", "1 columns"]),
    "two delimiters": ("a.csv", "text,a;text\n1,2;3\n", [], ["--delimiter"]),
    "two text columns": ("a.csv", "text,text\na,b\n", [], ["two columns named 'text'"]),
    "span outside": (
        "a.jsonl",
        jsonl([{"text": "old", "s": [SPAN]}]),
        ["--spans-column", "s"],
        ["line 1", "from 4 to 7"],
    ),
    "missed mention": (
        "a.jsonl",
        jsonl([{"text": "the old", "s": {"text": ["old"], "answer_start": [3]}}]),
        ["--spans-column", "s"],
        ["holds ' ol'"],
    ),
    "stale spans": (
        "a.jsonl",
        jsonl([{"text": "a", "s": []}, {"text": "the old", "s": [SPAN]}]),
        [],
        ["--spans-column s "],
    ),
    "stale cell": ("a.csv", "text,s\nthe old,\"[(4, 7, 'X')]\"\n", [], ["--spans-column s "]),
    "stale pair": ("a.csv", "text,start,end\nthe old,4,7\n", [], ["--spans-column start:end", "--copy-column start"]),
    "NumPy's list": ("a.csv", "tokens,ner_tags\n['a' 'b'],[0]\n", [], ["not a list in JSON"]),
    "too few tags": ("a.jsonl", jsonl([{"tokens": ["a", "b"], "ner_tags": [0]}]), [], ["2 tokens but 1 tags"]),
    "unknown outside tag": (
        "a.jsonl",
        jsonl([{"tokens": ["a"] * 30, "ner_tags": [8] * 29 + [0]}]),
        [],
        ["--outside-tag"],
    ),
    "added column": ("a.csv", "text,score\na,1\n", ["--details"], ["'score'", "--column-prefix"]),
    "binary": ("a.csv", bytes(range(256)) * 9, [], ["binary file"]),
    "false Parquet": ("a.parquet", GOOD, [], ["cannot be read as Parquet"]),
    "false workbook": ("a.xlsx", GOOD, [], ["cannot be read as an xlsx"]),
    "cut-off gzip": ("a.jsonl.gz", gzip.compress(GOOD.encode() * 99)[:-9], [], ["gzip"]),
    "damaged UTF-8": ("a.txt", "café\n".encode() + b"caf\xe9\n", [], ["line 2", "--encoding"]),
    "Cyrillic": ("a.txt", "старая мельница\n".encode("cp1251"), [], ["--encoding"]),
    "Mac Roman": ("a.txt", "un café était là\n".encode("mac-roman"), [], ["--encoding"]),
    "empty": ("a.jsonl", "", [], ["no rows"]),
    "only a header": ("a.csv", "text\n", [], ["no rows"]),
    "all bad": ("a.jsonl", '{"text": 1}', ["--skip-bad"], ["no rows", "line 1"]),
    "unnamed table": ("a", "id,body\n1,old\n", [], ["no column 'text'"]),
    "unnamed JSON under a comment": ("a", "// notes\n" + GOOD, [], ["line 1", "not valid JSON"]),
    "unknown format": ("a.xyz", "words", [], ["--input-format"]),
    "long text": ("a.txt", "a" * 1_000_001, [], ["line 1", "1,000,000"]),
    "deep JSON": ("a.jsonl", '{"text": "", "a": ' + "[" * 100 + "]" * 100 + "}", [], ["100 levels"]),
    "very deep JSON": ("a.json", '[{"a": ' + "[" * 100_000, [], ["100 levels"]),
    "n": ("a.jsonl", GOOD, ["-n", 1001], ["1,000", "1001"]),
    "rate": ("a.jsonl", GOOD, ["--rate", 2], ["rate", "2"]),
    "not a number": ("a.jsonl", GOOD, ["--rate", "much"], ["'much'"]),
    "unknown flag": ("a.jsonl", GOOD, ["--rat", 1], ["--rat"]),
    "pattern": ("a.jsonl", GOOD, ["--protect-regex", "[a"], ["'[a'"]),
    "protect file": ("a.jsonl", GOOD, ["--protect-file", "none.txt"], ["none.txt cannot be read"]),
    "encoding": ("a.jsonl", GOOD, ["--encoding", "nope"], ["'nope'"]),
    "lost column": ("a.csv", "text,label\na,1\n", ["-o", "b.txt"], ["'label' would be lost", "--columns text"]),
    "line break": ("a.jsonl", '{"text": "a\\nb"}', ["-o", "b.txt"], ["line 1", "line break"]),
    "mixed types": ("a.jsonl", '{"text": "", "x": 1}\n{"text": "", "x": "a"}', ["-o", "b.parquet"], ["column 'x'"]),
    "wide integer": ("a.jsonl", jsonl([{"text": "", "x": 2**70}]), ["-o", "b.parquet"], ["column 'x'"]),
    "long cell": ("a.txt", "a" * 40_000, ["-o", "b.xlsx"], ["32,767"]),
    "text as CoNLL": ("a.jsonl", GOOD, ["-o", "b.conll"], ["tokens and tags"]),
    "unknown output": ("a.jsonl", GOOD, ["-o", "b.docx"], ["'b.docx'"]),
    "no such folder": ("a.jsonl", GOOD, ["-o", "nowhere/b.jsonl"], ["does not exist"]),
    "input as output": ("a.jsonl", GOOD, ["-o", "./a.jsonl", "--force"], ["overwrite"]),
    "folder around the input": ("a.txt", "old", ["-o", "./", "--force"], ["overwrite"]),
}


@pytest.fixture(autouse=True)
def no_model(monkeypatch):
    monkeypatch.setattr("maskwright.model.resources.load_model", lambda settings: pytest.fail("the model was loaded"))


@pytest.mark.parametrize("case", CASES)
def test_the_message_names_the_cause(refusal, case):
    name, content, flags, parts = CASES[case]
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    message = refusal("synth", name, "-o", "out.jsonl", *flags)
    assert all(part in message for part in parts), message


@pytest.mark.parametrize(
    ("name", "start", "filler"),
    [
        ("a.jsonl.gz", b'{"text": "', b"a"),
        ("a.json.gz", b'[{"text": "', b"a"),
        ("a.csv.gz", b"text\n", b"a"),
        ("a.tsv.gz", b'id\ttext\n1\t"', b"a" * 1023 + b"\n"),
        ("a.txt.gz", b"", b"a"),
        ("a.conll.gz", b"", b"a" * 1021 + b" O\n"),
    ],
)
def test_a_huge_gzipped_row_is_refused_without_being_read_whole(refusal, name, start, filler):
    block = gzip.compress(filler * (MB // len(filler)))
    Path(name).write_bytes(gzip.compress(start) + block * 300 + b"damage that is never reached")
    assert "limit of 16 MB" in refusal("synth", name, "-o", "out.jsonl")


def test_an_existing_output_needs_force_and_a_link_to_the_input_is_the_input(refusal):
    Path("a.jsonl").write_text(GOOD)
    Path("b.jsonl").write_text("mine")
    os.link("a.jsonl", "c.jsonl")
    Path("mine").mkdir()
    Path("mine/a.txt").write_text("old")
    assert "overwrite" in refusal("synth", "mine", "-o", "mine/a.txt", "--columns", "text", "--force")
    assert "--force" in refusal("synth", "a.jsonl", "-o", "b.jsonl")
    assert "overwrite" in refusal("synth", "a.jsonl", "-o", "c.jsonl", "--force")
    assert "did not write" in refusal("synth", "a.jsonl", "-o", "mine/", "--force")
    assert Path("b.jsonl").read_text() == "mine"


def test_two_sheets_with_the_column_need_a_flag(refusal):
    workbook("a.xlsx", [["text"], ["old"]], [["text"], ["mill"]])
    assert "--sheet" in refusal("synth", "a.xlsx", "-o", "b.csv")


def test_a_missing_extra_gives_the_install_command(refusal, monkeypatch):
    for module in ("arrow", "parquet"):
        monkeypatch.delitem(sys.modules, f"maskwright.io.formats.{module}", raising=False)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    Path("a.jsonl").write_text(GOOD)
    assert 'pip install "maskwright[data]"' in refusal("synth", "a.jsonl", "-o", "b.parquet")


@pytest.mark.parametrize("bad", ['{"text": 1}\n', "text\n"])
@pytest.mark.parametrize("good", [GOOD, ""])
def test_skipping_is_suggested_only_if_some_row_is_good(refusal, bad, good):
    Path("a.jsonl").write_text(bad * 3 + good)
    assert ("--skip-bad" in refusal("synth", "a.jsonl", "-o", "b.jsonl")) == bool(good)
