"""A report's count of the identifiers that survive."""

import json
import re

from tests.files import jsonl

NOTE = {"text": "Patient: Marguerite Ellery. Seen with her son dmitri. Signed VASQUEZ. Apt 3B."}


def test_the_terminal_leads_with_every_surviving_name(command, causal_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    (tmp_path / "in.jsonl").write_text(jsonl([NOTE]))
    status, out, _ = command("report", "in.jsonl", "in.jsonl", "--fluency-model", causal_folder)
    assert (status, out.splitlines()[0]) == (0, "Identifiers")
    assert "Marguerite Ellery, dmitri, VASQUEZ, Apt 3B" in out.partition("Meaning")[0]


def test_a_part_of_a_name_survives_in_any_form_and_column(report):
    new = {"text": "Patient: Ann Lee. Seen with her son tom. Signed JONES. Apt 4C.", "file": "ELLERY_scan.pdf"}
    found = report([NOTE], [new])["identifiers"]
    assert (found["count"], found["of"], found["worst_rows"][0]["surviving"]) == (1, 4, ["Marguerite Ellery"])
    assert found["labels"] == {"PERSON": {"count": 1, "of": 3}, "STREET_ADDRESS": {"count": 0, "of": 1}}


def test_nothing_survives_share_and_its_rows_pair_although_one_was_withheld(report, command, tmp_path):
    rows = [{"text": f"{NOTE['text']} It was {word}."} for word in ("late", "cold", "quiet")]
    (tmp_path / "in.jsonl").write_text(jsonl(rows))
    assert command("synth", "in.jsonl", "-o", "out.jsonl", "--goal", "share", "--rate", 0)[0] == 0
    first, _, third = (tmp_path / "out.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "out.jsonl").write_text(first + third)
    meta = json.loads((path := tmp_path / "out.jsonl.meta.json").read_text())
    path.write_text(json.dumps(meta | {"counts": {"withheld_rows": [1]}}))
    found = report("in.jsonl", "out.jsonl")
    assert (found["identifiers"]["count"], found["identifiers"]["of"]) == (0, 8)
    assert (found["leakage"]["nearest_is_source"]["count"], found["meaning"]["changed_sentences_kept"]) == (2, None)


def test_without_quotes_no_output_has_a_word_of_the_rows(command, causal_folder, tmp_path):
    (tmp_path / "in.jsonl").write_text(jsonl([NOTE]))
    for flags in ([], ["--json"]):
        arguments = "in.jsonl", "in.jsonl", "-o", "page.html", "--no-quotes", "--fluency-model", causal_folder, *flags
        status, out, message = command("report", *arguments)
        page = re.sub(r"base64,[^\"]*", "", (tmp_path / "page.html").read_text())
        assert (status, "4 of 4" in page) == (0, True)
        assert not re.search("(?i)marguerite|ellery|dmitri|vasquez|signed", out + message + page)


def test_an_identifier_of_another_column_survives_under_an_escape_too(report):
    old = {"text": "The printer is broken.", "assignee": "Will Turner", "to": "nora@mailhost.org", "zip": "02139"}
    found = report([old], [old | {"to": "nora%40mailhost.org", "zip": "94110"}])["identifiers"]
    assert (found["of"], found["worst_rows"][0]["surviving"]) == (3, ["Will Turner", "nora@mailhost.org"])
