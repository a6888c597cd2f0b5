"""An identifier is found and replaced however its spaces, hyphens and letters are spelt."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import maskwright
from maskwright import Span
from maskwright.deidentification.normalise import PlainText

NOTE = "Call Mr. Zwolak on 415-555-2671 about 14 March 2019."
SPELLINGS = {
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "typographic hyphens": lambda text: text.replace("-", "‑"),
    "en dashes": lambda text: text.replace("-", "–"),
    "invisible characters": "\u200b".join,
    "full width": lambda text: "".join(chr(ord(c) + 0xFEE0) if c.isalnum() else c for c in text),
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_a_spelling_hides_what_the_plain_text_hides(spell, tmp_path):
    (key := tmp_path / "key").write_text("a secret of some length")
    plain, spelt = (maskwright.deidentify(text, key_file=key, subjects=1).text for text in (NOTE, spell(NOTE)))
    assert PlainText(spelt).text == plain
    assert not {"Zwolak", "415-555-2671", "2019."} & set(plain.split())
    assert spelt.startswith(spell("Call Mr."))


def test_a_surrogate_is_written_with_the_old_text_s_marks():
    assert maskwright.deidentify("It cost €1\u202f250\u202f000.").text.count("\u202f") >= 1


@given(st.text("ab \xa0\u200b\xadａ‑"), st.data())
def test_a_span_of_the_plain_reading_covers_the_same_characters_of_the_original(text, data):
    reading = PlainText(text)
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(reading.text))] * 2)))
    original = reading.original_span(Span(start, end))
    assert PlainText(text[original.start : original.end]).text == reading.text[start:end]
    assert reading.plain_span(original) == Span(start, end)


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("Ring 415-555-2671–415-555-2672", "Ring [PHONE_NUMBER_1]–[PHONE_NUMBER_2]"),
        ("Seen 14 March 2019–415-555-2671", "Seen [DATE_TIME_1]–[PHONE_NUMBER_1]"),
        ("SSN 123-45-6789–987-65-4321", "SSN [US_SSN_1]–[US_SSN_2]"),
        ("seen on\u200e14 March 2019", "seen on\u200e[DATE_TIME_1]"),
        ("call\u200b415-555-2671", "call\u200b[PHONE_NUMBER_1]"),
        ("he i\u200bs\u200b67 years old", "he i\u200bs\u200b[AGE_1]"),
    ],
)
def test_a_dash_or_an_invisible_character_between_two_words_still_parts_them(text, hidden):
    assert maskwright.deidentify(text, surrogates="label").text == hidden
