"""The profile `safe-harbor`."""

import re
from functools import partial

import pytest

import maskwright
from maskwright.cli import main
from tests.files import jsonl, read_jsonl

deidentify = partial(maskwright.deidentify, detector="none", profile="safe-harbor")


def written(result):
    """The text, with an underscore for each label."""
    return re.sub(r"\[[A-Z_]+_\d+\]", "_", result.text)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("seen 14 March 2019, as in 2015", "seen 2019, as in 2015"),
        ("admitted 03/04/2019; left 02/05/19", "admitted 2019; left 2019"),
        ("from 28 December to 3 January 2020", "from 2019 to 2020"),
        ("seen 14 March 2019 and on 3/7", "seen 2019 and on _"),
        ("fell on Christmas Eve; rang at 10:00:01", "fell on _; rang at _"),
        ("2025-03-14T10:00:01.5+01:00; 2025-03-14 10:00; Fri Mar 14 10:00:01 2025", "2025; 2025; 2025"),
        ("a 67-year-old, born 03/12/1961", "a 67-year-old, born 1961"),
        ("a 94-year-old, born 03/12/1925", "a 90+ year-old, born _"),
        ("born in 1925; DOB 03/12/25", "born in _; DOB _"),
        ("lives in Leeds; moved to Florida from Norway", "lives in _; moved to Florida from Norway"),
        ("lives in Boston, Massachusetts", "lives in _, Massachusetts"),
        ("lives in North Carolina", "lives in North Carolina"),
        ("lives in Lebanon, Ohio", "lives in _, Ohio"),
        ("lives in Kansas City", "lives in _"),
        ("lives in New York; works in Washington", "lives in _; works in _"),
        ("in New York, but born in New York State", "in _, but born in New York State"),
        ("Virginia rang, and Mrs. Georgia came", "_ rang, and Mrs. _ came"),
        ("at Ohio Valley Clinic, and lives in Ohio", "at _, and lives in Ohio"),
        ("12 Alder Road, Dayton, OH 45402", "_"),
        ("Mr. Zwolak, MRN 00482913, 415-555-2671, paid $120", "Mr. _, MRN _, _, paid _"),
    ],
)
def test_what_stays(old, new):
    assert written(deidentify(old)) == new


def test_no_other_option_weakens_it():
    assert deidentify("Mr. Zwolak, 14 March 2019", surrogates="realistic").text == "Mr. [PERSON_1], 2019"
    assert written(deidentify("lives in Ohio", redact_regex="Ohio")) == "lives in _"
    with pytest.raises(maskwright.OptionError, match="hide would spare some"):
        deidentify("text", hide="PERSON")


def test_detect_share_and_the_commands_take_it(writer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, new = "Mr. Zwolak, aged 67, was in Ohio on 14 March 2019.", "Mr. [PERSON_1], aged 67, was in Ohio on 2019."
    assert writer.rewrite(text, goal="share", rate=0, detector="none", profile="safe-harbor").text == new
    (tmp_path / "in.jsonl").write_text(jsonl([{"text": text}]))
    for name in ("deidentify", "detect"):
        assert main(f"{name} in.jsonl -o {name}.jsonl --detector none --profile safe-harbor".split()) == 0
    assert read_jsonl(tmp_path / "deidentify.jsonl") == [{"text": new}]
    listed = read_jsonl(tmp_path / "detect.jsonl")[0]["identifiers"]
    assert [entry["text"] for entry in listed] == ["Zwolak", "14 March 2019"]
