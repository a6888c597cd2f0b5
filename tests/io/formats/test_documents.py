"""Word files, PDFs and e-mails as the input of a run."""

import gzip
import json
import sys
from pathlib import Path

import pytest

from maskwright import InputError, MaskwrightError, OptionError
from maskwright.cli import main
from maskwright.eval.report.pairs import read_pairs
from maskwright.io import documents
from maskwright.io.documents import cache
from tests.files import read_jsonl
from tests.io.documents.made import FULL_PICTURE, document, mail, pdf_file

pytestmark = pytest.mark.filterwarnings("ignore::maskwright.MaskwrightWarning")
KINDS = ["docx", "pdf", "eml"]
LINES = ["The old mill, text", "stood by the river."]
TEXT = "\n".join(LINES)


def folder_of_files(path, files):
    path.mkdir()
    for name, content in files.items():
        (path / name).write_bytes(content)


@pytest.mark.parametrize("kind", KINDS)
def test_a_document_is_one_row_and_is_written_as_text(synth, tmp_path, kind):
    assert read_jsonl(synth(f"in.{kind}", document(kind, *LINES), "out.jsonl", rate=0)) == [{"text": TEXT}]
    output = synth(f"in.{kind.upper()}.gz", gzip.compress(document(kind, *LINES)), "out.txt", rate=0)
    assert output.read_text() == f"{TEXT}\n"
    pairs = read_pairs(str(tmp_path / f"in.{kind}"), str(output), None, {})
    assert pairs.synthetic.rows == pairs.original.rows
    with pytest.raises(OptionError, match="hidden content"):
        synth(f"in.{kind}", None, f"out.{kind}")
    with pytest.raises(OptionError, match="several variants"):
        synth(f"in.{kind}", None, "out.txt", n=2)


@pytest.mark.parametrize("kind", KINDS)
def test_identifiers_are_hidden_in_a_document_from_a_pipe(capfd, monkeypatch, tmp_path, kind):
    sender = b"From: a@example.com\n" * (kind == "eml")
    (tmp_path / "in").write_bytes(sender + document(kind, "Write to zwolak@mail.org", "at once."))
    with (tmp_path / "in").open() as stream:
        monkeypatch.setattr("sys.stdin", stream)
        assert main(["deidentify", "-", "-o", "-", "--detector", "none", "--surrogates", "label"]) == 0
    assert capfd.readouterr().out.endswith(f"Write to [EMAIL_ADDRESS_{1 + bool(sender)}]\nat once.\n")


def test_detect_pipes_a_document_as_json_lines(capfd, tmp_path):
    (tmp_path / "in.pdf").write_bytes(document("pdf", "Write to zwolak@mail.org"))
    assert main(["detect", str(tmp_path / "in.pdf"), "-o", "-", "--detector", "none"]) == 0
    assert [entry["text"] for entry in json.loads(capfd.readouterr().out)["identifiers"]] == ["zwolak@mail.org"]


@pytest.mark.parametrize(("kind", "name"), [("pdf", "a.docx"), ("docx", "a.doc"), ("pdf", "a.txt"), ("docx", "a.pdf")])
def test_the_content_wins_over_the_extension(synth, kind, name):
    assert synth(name, document(kind, *LINES), "out.txt", rate=0).read_text() == f"{TEXT}\n"


@pytest.mark.parametrize(
    ("name", "cause"), [("a.doc", "Save as .docx"), ("a.msg", "Save as .eml"), ("~$a.docx", "lock file")]
)
def test_other_files_of_office_say_what_to_do(synth, name, cause):
    with pytest.raises(InputError, match=cause):
        synth(name, b"\xd0\xcf\x11\xe0" + bytes(99), "out.txt")


def test_a_huge_document_is_refused(synth, monkeypatch):
    monkeypatch.setattr(documents, "MAX_DOCUMENT_BYTES", 1000)
    with pytest.raises(InputError, match="past the limit"):
        synth("a.eml.gz", gzip.compress(bytes(2000)), "out.txt")


@pytest.mark.parametrize(("kind", "library", "module"), [("docx", "docx", "word"), ("pdf", "pypdf", "pdf")])
def test_a_missing_extra_is_named(synth, monkeypatch, kind, library, module):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"maskwright.io.documents.{module}", raising=False)
    with pytest.raises(MaskwrightError, match=r"maskwright\[data\]"):
        synth(f"in.{kind}", document(kind, "Text"), "out.txt")


def test_a_folder_of_documents(synth, tmp_path, monkeypatch):
    parsed, read = [], cache.read_document
    monkeypatch.setattr(cache, "read_document", lambda path, *rest: parsed.append(path.name) or read(path, *rest))
    message = mail("Mail")
    message.add_attachment("Secret", filename="brandt.txt")
    files = {"a.docx": document("docx", "Word"), "a.pdf": document("pdf", "PDF"), "a.txt": b"Plain", "~$a.docx": b"x"}
    files |= {"b.eml": message.as_bytes(), "b.log": b"Log", "c.doc": b"x"}
    folder_of_files(tmp_path / "in", files)
    output = synth("in", None, "out", rate=0)
    expected = {"a.docx.txt": "Word", "a.pdf.txt": "PDF", "a.txt": "Plain", "b.txt": "Subject: Visit\n\nMail"}
    assert {path.name: path.read_text() for path in output.iterdir()} == expected | {"b.log": "Log"}
    assert parsed == ["a.docx", "a.pdf", "b.eml"]
    assert synth.summary.notes == [
        "Files that are not text are not copied: 1, such as 'c.doc'.",
        ".doc files are not read. Save as .docx first.",
        "Attachments left out: 1.",
    ]
    pairs = read_pairs(str(tmp_path / "in"), str(output), None, {})  # b.txt sorts after b.log, and b.eml before
    assert [pairs.original.rows[source].text for source in pairs.sources] == [row.text for row in pairs.synthetic.rows]
    assert {"a.1.docx.txt", "a.1.txt", "b.1.txt"} < {path.name for path in synth("in", None, "out", n=2).iterdir()}


def test_a_scan_in_a_folder_is_a_bad_row(synth, tmp_path):
    folder_of_files(tmp_path / "in", {"a.pdf": pdf_file(FULL_PICTURE), "b.txt": b"Plain"})
    with pytest.raises(InputError, match=r"file a\.pdf: .* scan"):
        synth("in", None, "out.jsonl")
    output = synth("in", None, "out.jsonl", rate=0, skip_bad=True)
    assert read_jsonl(output) == [{"file": "b.txt", "text": "Plain"}]
    assert [entry["place"] for entry in read_jsonl(Path(f"{output}.skipped.jsonl"))] == ["file a.pdf"]


def test_a_brat_folder_leaves_out_the_sources_of_its_texts(synth, tmp_path):
    files = {"a.txt": b"Oslo", "a.ann": b"T1\tLOC 0 4\tOslo\n"}
    folder_of_files(tmp_path / "in", files | {"a.pdf": document("pdf", "Oslo")})
    assert {path.name: path.read_bytes() for path in synth("in", None, "out", rate=0).iterdir()} == files
