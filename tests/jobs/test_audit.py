"""The audit table, and the report of withheld rows."""

import csv
import json
from pathlib import Path

import pytest

import maskwright
from maskwright.cli import main
from maskwright.deidentification.replace.replacer import Replacer
from maskwright.jobs import deidentify
from tests.files import jsonl, read_jsonl

ROWS = [
    {"text": "Mr. Zwolak saw the old teacher. Call +44 161 496 0321.", "doctor": "Ida Brandt", "Zwolak's score": 1},
    {"text": "Nothing here."},
    {"text": "Write to nora@mailhost.org."},
]
COLUMNS = ["row", "column", "original", "replacement", "label", "score", "recognizer"]


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("in.jsonl").write_text(jsonl(ROWS))
    Path("key.csv").write_text("a secret of some length")

    def run(flags, status=0):
        found = main(f"deidentify in.jsonl -o out.jsonl --detector none --key-file key.csv {flags}".split())
        message = capfd.readouterr().err
        assert found == status, message
        return message

    return run


def test_the_audit_is_private_and_has_each_identifier_with_what_was_written(run):
    assert "holds the real identifiers" in run("--audit audit.jsonl")
    entries, written = read_jsonl(Path("audit.jsonl")), read_jsonl(Path("out.jsonl"))
    assert [(e["row"], e["column"], e["original"], e["label"]) for e in entries] == [
        (None, "header", "Zwolak", "PERSON"),
        (0, "text", "Zwolak", "PERSON"),
        (0, "text", "+44 161 496 0321", "PHONE_NUMBER"),
        (0, "doctor", "Ida Brandt", "PERSON"),
        (2, "text", "nora@mailhost.org", "EMAIL_ADDRESS"),
    ]
    assert f"{entries[0]['replacement']}'s score" in written[0]
    for entry in entries[1:]:
        old, new = (rows[entry["row"]][entry["column"]] for rows in (ROWS, written))
        assert (entry["original"] in old, entry["replacement"] in new, list(entry)) == (True, True, COLUMNS)
    assert Path("audit.jsonl").stat().st_mode & 0o777 == 0o600
    assert "audit" not in Path("out.jsonl.meta.json").read_text()


def test_a_spreadsheet_does_not_run_an_entry(run):
    run("--audit audit.csv")
    header, *entries = csv.reader(Path("audit.csv").read_text().splitlines())
    assert (header, entries[2][2]) == (COLUMNS, "'+44 161 496 0321")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("in.jsonl", "overwrite"), ("key.csv", "overwrite"), ("out.jsonl", "part of the output"), ("a.xlsx", ".csv")],
)
def test_an_audit_never_replaces_a_file_of_the_run(run, name, cause):
    assert cause in run(f"--audit {name} --force", 2)
    assert sorted(path.name for path in Path().iterdir()) == ["in.jsonl", "key.csv"]


def test_an_earlier_audit_is_replaced_only_by_force(run):
    Path("audit.csv").write_text("earlier")
    assert "--force" in run("--audit audit.csv", 2)
    run("--audit audit.csv --force")
    assert "Zwolak" in Path("audit.csv").read_text()


def test_a_resumed_run_writes_the_whole_audit_and_the_same_cells(run, monkeypatch):
    run("--audit whole.csv")
    whole, variant = Path("out.jsonl").rename("whole.jsonl"), deidentify.DeidentifyJob.variant_of

    def stop_at_the_last_row(job, item, row):
        if item.number == 2:
            raise KeyboardInterrupt
        return variant(job, item, row)

    with monkeypatch.context() as stopped:
        stopped.setattr(deidentify, "_CHUNK_CHARACTERS", 1)
        stopped.setattr(deidentify.DeidentifyJob, "variant_of", stop_at_the_last_row)
        run("--audit audit.csv", 130)
    assert not list(Path().glob("audit*"))
    assert "Resumed after 2 rows" in run("--audit audit.csv")
    assert Path("audit.csv").read_text() == Path("whole.csv").read_text()
    assert Path("out.jsonl").read_text() == whole.read_text()


def test_share_and_python_write_it_too(synth, tmp_path):
    written = read_jsonl(synth("in.jsonl", jsonl(ROWS[:1]), goal="share", n=2, audit=tmp_path / "share.jsonl"))
    names = [e["replacement"] for e in read_jsonl(tmp_path / "share.jsonl") if e["column"] == "doctor"]
    assert names == [row["doctor"] for row in written]
    result = maskwright.deidentify("Mr. Zwolak came.", detector="none", audit=tmp_path / "python.jsonl")
    assert [f"Mr. {e['replacement']} came." for e in read_jsonl(tmp_path / "python.jsonl")] == [result.text]
    with pytest.raises(maskwright.OptionError, match="audit is only for"):
        synth("in.jsonl", None, audit=tmp_path / "free.csv")


def test_a_withheld_row_is_reported_with_its_file_its_place_and_the_label(run, monkeypatch):
    edits = Replacer.edits
    monkeypatch.setattr(Replacer, "edits", lambda r, row, n=0: [[]] if "@" in str(row.record) else edits(r, row, n))
    assert "Withheld: in.jsonl, line 3, for EMAIL_ADDRESS." in run("--audit audit.jsonl")
    counts = json.loads(Path("out.jsonl.meta.json").read_text())["counts"]
    assert (counts["withheld_rows"], counts["withheld_labels"]) == ([2], ["EMAIL_ADDRESS"])
    assert read_jsonl(Path("audit.jsonl"))[-1]["replacement"] is None
