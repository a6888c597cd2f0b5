"""What `synth` writes, and what the commands say."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

import pytest

import maskwright
from tests.files import TEXTS, applied, jsonl, read_jsonl

ROWS = [{"id": i, "text": text, "summary": "what the text was about"} for i, text in enumerate(TEXTS)]


def test_n_rows_for_each_in_order_with_details(synth, writer):
    rows = read_jsonl(synth("in.jsonl", jsonl(ROWS), n=3, details=True, edits=True, novelty=1))
    assert list(rows[0]) == ["id", "text", "summary", "source_row", "variant", "changed", "score", "edits"]
    assert [(row["id"], row["source_row"], row["variant"]) for row in rows] == [
        (i, i, v) for i in range(3) for v in range(3)
    ]
    for row in rows:
        source = TEXTS[row["id"]]
        result = writer.rewrite(source, goal="free", variant=row["variant"], novelty=1)
        assert row["text"] == result.text == applied(source, [maskwright.Edit(**edit) for edit in row["edits"]])
        assert (row["changed"], row["score"]) == pytest.approx(
            (len(row["edits"]) / len(source.split()), result.score), abs=1e-4
        )


def test_variants_differ_or_are_counted(synth):
    texts = ["mill", "", "12, not."]
    lines = synth("in.txt", "\n".join(texts), n=12, temperature=0, novelty=0).read_text().splitlines()
    assert len({"mill", *lines[:12]}) == 13
    assert lines[12:] == [""] * 12 + ["12, not."] * 12
    assert (synth.summary.unchanged, synth.summary.empty, synth.summary.rows_out) == (24, 1, 36)


def test_columns_prefix_original_and_limit(synth):
    options = {"columns": "text,ID", "column_prefix": "s_", "details": True, "include_original": True, "limit": 2}
    rows = read_jsonl(synth("in.jsonl", jsonl(ROWS) + "{broken", **options))
    assert list(rows[0]) == ["text", "id", "s_source_row", "s_variant", "s_changed", "s_score"]
    assert [(row["text"] in TEXTS, row["s_variant"]) for row in rows] == [(True, None), (False, 0)] * 2
    assert synth.summary.copied_text_columns == []


def test_the_meta_file_says_what_made_the_output_and_hides_protected_phrases(synth, writer, tmp_path):
    synth("in.jsonl", jsonl(ROWS), "out.jsonl", rate=0.5, protect="Maria Silva", protect_regex="Silva", avoid="Maria")
    text = (tmp_path / "out.jsonl.meta.json").read_text()
    meta = json.loads(text)
    assert (meta["format_version"], meta["package_version"]) == (2, maskwright.__version__)
    assert meta["input"]["sha256"] == hashlib.sha256(jsonl(ROWS).encode()).hexdigest()
    assert (meta["model"]["name"], meta["model"]["precision"], meta["settings"]["rate"]) == (writer.model, "fp32", 0.5)
    assert meta["model"]["revision"].startswith("sha256:")
    assert "Maria" not in text
    assert "Silva" not in text
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.jsonl", "out.jsonl.meta.json"]


def test_skip_bad_goes_on_and_lists_what_it_skipped(synth, tmp_path):
    content = 'id,text\n0,the mill\n1,"not closed\n2,old,mill\n3,"the, river"\n'
    rows = read_jsonl(synth("in.csv", content, "out.jsonl", skip_bad=True, details=True))
    assert [(row["id"], row["source_row"]) for row in rows] == [("0", 0), ("3", 3)]
    skipped = read_jsonl(tmp_path / "out.jsonl.skipped.jsonl")
    assert [(entry["place"], entry["cause"][:16]) for entry in skipped] == [
        ("line 3", "A quote is not c"),
        ("line 4", "The row has 3 ce"),
    ]


def test_the_closing_summary(command):
    Path("in.jsonl").write_text(jsonl(ROWS))
    Path("keep.txt").write_text("\ufeffold mill\r\n\r\nletter\r\n", encoding="utf-8")
    status, out, said = command(
        "synth",
        "in.jsonl",
        "-o",
        "out.jsonl",
        "-n",
        2,
        "--rate",
        1,
        "--novelty",
        1,
        "--protect-file",
        "keep.txt",
        "--goal",
        "free",
    )
    assert (status, out) == (0, "")
    assert said.startswith("Wrote 6 rows from 3 to out.jsonl: 85% of the words changed, ")
    assert "words a second" in said
    assert "may hold original text: 'summary'" in said
    assert "old mill" in read_jsonl(Path("out.jsonl"))[1]["text"]


def test_preview_shows_a_diff_and_writes_nothing(command, tmp_path):
    Path("in.txt").write_text("[bold]12\x1b[2J mill\nsecond\nthird\n")
    status, out, said = command(
        "synth", "in.txt", "--preview", 1, "--novelty", 1, "--protect", "bold", "--goal", "free"
    )
    assert status == 0
    assert out.startswith("line 1: [bold]12\\x1b[2J [-mill-]{+")
    assert "second" not in out
    assert "The whole run, 3 rows, would take about" in said
    assert [path.name for path in tmp_path.iterdir()] == ["in.txt"]


def test_standard_input_to_standard_output(synth, folder_of):
    content = "id;text\r\n007;The old mill.\r\n"
    arguments = ["synth", "-", "-o", "-", "--model", folder_of("roberta"), "--precision", "fp32", "--device", "cpu"]
    arguments += ["--goal", "free"]
    done = subprocess.run(
        [sys.executable, "-m", "maskwright", *arguments], input=content.encode(), capture_output=True, check=True
    )
    assert done.stdout == synth("in.csv", content).read_bytes() != content.encode()


def test_fill_prints_text_alternatives_or_json(command, writer):
    expected = writer.fill("The [MASK] mill.", top=2)
    exact = ("--precision", "fp32", "--device", "cpu")
    assert command("fill", "The [MASK] mill.", *exact) == (0, expected.text + "\n", "")
    lines = command("fill", "The [MASK] mill.", "--top", 2, *exact)[1].splitlines()
    assert lines == [f"{other.score:.2f}\t{other.text}" for other in expected.alternatives]
    printed = json.loads(command("fill", "The [MASK] mill.", "--top", 2, "--json", *exact)[1])
    assert printed["edits"] == [{"start": 4, "end": 10, "old": "[MASK]", "new": expected.edits[0].new}]
    assert [other["text"] for other in printed["alternatives"]] == [other.text for other in expected.alternatives]


def test_fill_reads_lines_from_standard_input(command, writer, monkeypatch):
    Path("lines").write_bytes(b"A [MASK] day.\r\n\r\nNo blank.")
    with open("lines") as lines:
        monkeypatch.setattr(sys, "stdin", lines)
        status, out, _ = command("fill", "--precision", "fp32", "--device", "cpu")
    assert (status, out) == (0, writer.fill("A [MASK] day.").text + "\n\nNo blank.\n")


def test_debug_shows_the_traceback(command):
    with pytest.raises(maskwright.OptionError):
        command("fill", "A [MASK].", "--top", 0, "--debug")
