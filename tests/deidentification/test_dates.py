"""Dates move together, however each is written, and the order of day and month is never guessed where it matters."""

import datetime
import re
import subprocess
import sys
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import maskwright
from maskwright.cli import main
from tests.files import jsonl

deidentify = partial(maskwright.deidentify, detector="none")
OPEN = "Admitted 03/04/2019, discharged 02/05/2019 from the NHS ward in Leeds"
FULL_DATE = r"\d+[/.]\d+[/.]\d{4}"
few = settings(max_examples=30, derandomize=True, deadline=None)


def found(text):
    return [text[span.start : span.end] for span in maskwright.detect(text, detector="none")]


def interval(text, form):
    first, second = (datetime.datetime.strptime(date, form) for date in re.findall(FULL_DATE, text)[:2])
    return (second - first).days


def test_a_date_without_its_year_moves_with_the_stay():
    new = deidentify("ADMIT: 03/04/2024 DISCH: 03/09/2024. Foley removed on 3/7.").text
    third = datetime.datetime.strptime(re.search(FULL_DATE, new)[0], "%m/%d/%Y") + datetime.timedelta(3)
    assert interval(new, "%m/%d/%Y") == 5
    assert new.endswith(f" on {third.month}/{third.day}.")


@few
@given(
    st.sampled_from([datetime.date(2023, 12, 30), datetime.date(2024, 1, 2), datetime.date(2024, 2, 27)]),
    st.integers(-9, 9),
    st.sampled_from(["on {0.month}/{0.day}", "{0.month}/{0.day}", "{0:%m/%d}", "on {0:%B} {0.day}"]),
)
def test_a_missing_year_is_that_of_the_nearest_date(full, days, form):
    text = f"DOB 1961-01-03. Admitted {full}. Drain out {form.format(full + datetime.timedelta(days))}."
    _, admitted, drain = deidentify(text, date_order="mdy").text.split(". ")
    moved = datetime.date.fromisoformat(admitted[-10:]) + datetime.timedelta(days)
    assert re.sub(r"\b0", "", drain) == re.sub(r"\b0", "", f"Drain out {form.format(moved)}.")


@pytest.mark.parametrize(
    "measure",
    [
        *("BP 120/80", "pain 3/10", "pain fell to 3/10", "1/2 tablet", "on 3/4 tablet", "5/5 strength", "open 24/7"),
        *("on 24/7 oxygen", "3/6 systolic murmur", "unwell for 3/7", "3/12 lymph nodes", "2 3/4", "page 3/12"),
    ],
)
def test_a_score_or_a_fraction_is_no_date(measure):
    dates = ["2024-01-20", "2024-03-14", "2024-05-01", "2024-07-20"]
    assert found(f"{'; '.join(dates)}; {measure}.") == dates


def test_a_pair_far_from_the_rows_dates_stays_and_one_after_on_never_does():
    assert found("Seen 2024-03-14. It went 9/17, and on 3/4 dose was halved.") == ["2024-03-14", "3/4"]


@pytest.mark.parametrize(
    ("texts", "options", "form", "days"),
    [
        ([OPEN], {"date_order": "dmy"}, "%d/%m/%Y", 29),
        ([OPEN, "seen 25/03/2019"], {"date_order": "mdy"}, "%m/%d/%Y", -27),
        ([OPEN, "seen 25/03/2019"], {}, "%d/%m/%Y", 29),
        ([OPEN, "seen 03/25/2019"], {}, "%m/%d/%Y", -27),
        ([OPEN, "seen on 25/3"], {}, "%d/%m/%Y", 29),
        ([f"{OPEN}; 25/05/2019", *["seen 03/25/2019"] * 20], {}, "%d/%m/%Y", 29),
        ([OPEN, "25/05/2019", "03/25/2019"], {"subjects": "a a b".split()}, "%d/%m/%Y", 29),  # noqa: SIM905
        (["Wednesday 03/04/2019; 02/05/2019"], {}, "%d/%m/%Y", 29),
        (["03/04/2019; 02/05/2019 (2 May 2019)"], {}, "%d/%m/%Y", 29),
        (["03.04.2019; 02.05.2019", "seen 03/25/2019"], {}, "%d.%m.%Y", 29),
        (["vom 03/04/2019 bis 02/05/2019"], {"language": "de"}, "%d/%m/%Y", 29),
    ],
)
def test_what_shows_the_order(texts, options, form, days):
    assert interval(deidentify(texts, **options)[0].text, form) == days


@pytest.mark.parametrize(
    ("texts", "subjects"),
    [
        ([OPEN], None),
        ([OPEN, "25/03/2019", "03/25/2019"], None),
        (["seen 03/04/2019", "seen 02/05/2019"], ["a", "a"]),
        (["seen 03/04/2019; left 20 May 2019"], None),
        (["due 01/02/2019; due 01/03/2019; due 1/4"], None),
    ],
)
def test_an_open_order_is_asked_for(texts, subjects):
    with pytest.raises(maskwright.OptionError, match="--date-order") as caught:
        deidentify(texts, subjects=subjects)
    assert "2019" not in str(caught.value)
    assert all(result.text for result in deidentify(texts, subjects=subjects, surrogates="label"))


def test_nothing_is_asked_where_no_interval_depends_on_the_order():
    texts = ["seen 03/04/2019 and again 03/04/2019, as in 2015", "seen 02/05/2019", "03/03/2019; 04/04/2019"]
    assert not {result.text for result in deidentify(texts)} & {"", *texts}


def test_the_command_asks_before_it_writes_and_learns_from_its_last_row(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    source, line = tmp_path / "in.jsonl", "deidentify in.jsonl -o out.jsonl --detector none --force".split()  # noqa: SIM905
    source.write_text(jsonl([{"text": OPEN}]))
    assert (main(line), "--date-order" in capfd.readouterr().err) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]
    assert main([*line, "--date-order", "mdy"]) == 0
    assert interval((tmp_path / "out.jsonl").read_text(), "%m/%d/%Y") == -27
    source.write_text(jsonl([{"text": text} for text in [OPEN, *["nothing"] * 250, "seen 25/03/2019"]]))
    assert main(line) == 0
    assert interval((tmp_path / "out.jsonl").read_text(), "%d/%m/%Y") == 29


def test_share_and_redact_take_the_order_and_no_other_goal_does(writer):
    for options in ({"goal": "share", "detector": "none"}, {"redact_regex": FULL_DATE}):
        assert interval(writer.rewrite(OPEN, rate=0, date_order="dmy", **options).text, "%d/%m/%Y") == 29
    with pytest.raises(maskwright.OptionError, match="date_order is only for"):
        writer.rewrite(OPEN, date_order="dmy")


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%dT%H:%M:%S.%f+01:00", "%Y-%m-%d %H:%M:%S,123 W"),
        *("[%d/%b/%Y:%H:%M:%S +0100]", "%a %b %d %H:%M:%S %Y", "%a, %d %b %Y %H:%M:%S GMT", "%b %d %H:%M:%S:"),
        *("%m/%d/%Y %I:%M:%S %p", "%H:%M:%S on %d %B %Y"),
    ],
)
@pytest.mark.parametrize("start", ["2025-03-14 23:59:58", "2025-05-14 11:59:58", "2024-12-31 23:59:58"])
def test_two_lines_of_a_log_stay_five_seconds_apart(form, start, tmp_path):
    (tmp_path / "key").write_text("a secret of some length")
    first = datetime.datetime.fromisoformat(start).replace(microsecond=123456 * ("%f" in form))
    lines = [f"{time:{form}} ok" for time in (first, first + datetime.timedelta(seconds=5))]
    new = [result.text for result in deidentify(lines, subjects=["log"] * 2, key_file=tmp_path / "key")]
    year = "" if "%Y" in form else "%Y "
    times = [datetime.datetime.strptime(year.replace("%Y", "2000") + line, f"{year}{form} ok") for line in new]
    assert (times[1] - times[0], times[0].microsecond) == (datetime.timedelta(seconds=5), first.microsecond)
    assert times[0].time() != first.time()
    assert "%a" not in form or [line[:3] for line in new] == [f"{time:%a}" for time in times]


@pytest.mark.parametrize(
    ("written", "preposition", "days"),
    [
        ("on Christmas Eve", "on", -3),
        ("on xmas eve", "on", -3),
        ("at Christmas", "on", -2),
        ("on New Year’s Day", "on", 5),
        ("on New Years Eve", "on", 4),
        ("over Thanksgiving", "around", -34),
        ("on St. Patrick's Day", "on", 81),
        ("after Easter", "after", 95),
    ],
)
def test_a_holiday_becomes_a_date_at_the_same_interval(written, preposition, days):
    seen, fell = deidentify(f"2023-12-27; he fell {written}.").text.split("; ")
    day = datetime.date.fromisoformat(seen) + datetime.timedelta(days)
    assert fell.lower() == f"he fell {preposition} {day:%B} {day.day}.".lower()


def test_a_holiday_alone_or_with_its_year():
    assert re.fullmatch(r"He fell on [A-Z][a-z]+ \d+\.", deidentify("He fell on Christmas Eve.").text)
    assert datetime.datetime.strptime(deidentify("Easter 2019").text, "%B %d, %Y").strftime("%A") == "Sunday"


@pytest.mark.parametrize(
    "text",
    ["on the Christmas tree", "of Christmas disease", "on Easter Island", "have a good Friday", "for Easter presents"],
)
def test_what_is_only_named_after_a_holiday_is_no_date(text):
    assert "DATE_TIME" not in [span.label for span in maskwright.detect(text, detector="none")]


def test_dates_are_read_without_the_library_of_holidays():
    program = (
        "import sys; sys.modules['holidays'] = None\n"
        "from maskwright.deidentification.words.dates import find_dates\n"
        "assert len(find_dates('Christmas Eve, or 14 March 2019')) == 1"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
