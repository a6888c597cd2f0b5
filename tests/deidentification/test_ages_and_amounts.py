"""Ages without a unit and over 89, and amounts that are written twice."""

import re
from decimal import Decimal
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import maskwright
from maskwright.deidentification.link.entities import Entities
from maskwright.deidentification.record import Record
from maskwright.deidentification.settings import DeidentifySettings

deidentify = partial(maskwright.deidentify, detector="none")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Walter Graves, 91M, fell. He will be 92 next week.", ", 90+M, fell. He will be 90+ next week."),
        ("mother died at 94.", "mother died at 90+."),
        ("she died of a stroke at 101 in her sleep", "at 90+ in her sleep"),
        ("a 94-year-old man", "a 90+ year-old man"),
        ("aged 95 years", "aged 90+ years"),
        ("a woman in her late 90s", "a woman aged 90+"),
        ("he is ninety-four", "he is 90+"),
        ("one hundred and two years old", "90+ years old"),
        ("his 91st birthday", "his 90+ birthday"),
        ('{"age": 93}', '{"age": "90+"}'),
        ('{"age": "93"}', '{"age": "90+"}'),
        ("93yoF", "90+yoF"),
    ],
)
def test_an_age_over_89_is_grouped(old, new):
    assert deidentify(old).text.endswith(new)


@pytest.mark.parametrize(
    "form", ["{}F with a cough", "{} y/o M", "Age: {} Sex: F", "my wife ({}f) left", "died at {}."]
)
def test_a_younger_age_moves_and_never_past_89(form):
    new = {result.text for result in deidentify([form.format(89)] * 20, subjects=range(20))}
    assert new <= {form.format(87), form.format(88)}


def test_weeks_are_not_years_and_an_ordinal_keeps_a_right_ending():
    assert re.fullmatch(r"9\d weeks old", deidentify("94 weeks old").text)
    assert deidentify("her 41st birthday").text.split()[1] in ("39th", "40th", "42nd", "43rd")


@pytest.mark.parametrize(
    "text",
    [
        *("placed a 16F foley", "a 101F fever", "temp: 99F.", "they raised 45M.", "she was 94 kg", "steady at 94 bpm"),
        *(
            "it will be 92 next week",
            "ran 45m, then sat",
            "the patient died at 10:30",
            "page 62",
            "the cache is aged 60 days",
        ),
    ],
)
def test_a_measure_is_no_age(text):
    assert deidentify(text).text == text


def test_an_amount_agrees_with_its_bare_number():
    new = deidentify('Refund $120. {"amount": 120} for 120 mg in room 120').text
    assert re.fullmatch(r'Refund \$(?!120)(\d+)\. \{"amount": \1\} for 120 mg in room 120', new)


def test_a_label_for_a_number_keeps_json_valid():
    assert deidentify('$120 {"amount": 120}', surrogates="label").text == '[MONEY_1] {"amount": "[MONEY_1]"}'


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(1, 99999), st.sampled_from([0, 50, 99]), st.sampled_from([None, ["a", "a"]]))
def test_all_forms_of_an_amount_agree_in_a_row_or_a_subject(whole, cents, subjects):
    amount = whole + Decimal(cents) / 100
    texts = [f"paid ${amount:,.2f}", f"total={amount}"]
    new = " ; ".join(
        result.text for result in deidentify(texts if subjects else [" ; ".join(texts)], subjects=subjects)
    )
    first, second = (Decimal(figure.replace(",", "")) for figure in re.findall(r"\d[\d,.]*", new))
    assert first == second != amount


def test_thousands_agree_with_their_short_form():
    short, full = re.findall(r"\d+", deidentify("$5k; price: 5000").text)
    assert int(short) * 1000 == int(full) != 5000


def test_a_cell_that_repeats_an_amount_is_money_and_another_row_is_not():
    row = Record([("paid $120", ()), ("120.0", ()), ("121", ())], [[maskwright.Span(5, 9, "MONEY")], [], []], cells=2)
    other = Record([("total 120", ())])
    entities = Entities(DeidentifySettings(detector="none"), [row, other])
    assert [[span.label for span in own] for own in entities.link(row).findings] == [["MONEY"], ["MONEY"], []]
    assert entities.link(other).findings == [[]]
