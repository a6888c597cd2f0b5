"""Identifiers in the forms that notes, calls and logs give them, and harmless text that resembles those."""

import datetime
import json
import re
from urllib.parse import unquote

import pytest

import maskwright
from maskwright.deidentification.words.numbers import in_words, value_of_words


def hide(text, **options):
    return maskwright.deidentify(text, detector="none", **options).text


@pytest.mark.parametrize(
    ("text", "labelled"),
    [
        ("the password was changed to Xk9#mPq2", "the password was changed to [SECRET_1]"),
        ("redis-cli -a Wint3rPw; ls", "redis-cli -a [SECRET_1]; ls"),
        ("my card is 4 5 3 9 1 4 8 8 0 3 4 3 6 4 6 7 ok", "my card is [CREDIT_CARD_1] ok"),
        ("my ssn is 5 3 6 2 2 8 7 4 1", "my ssn is [ID_1]"),
        ("last four 4 8 2 1, cvv one two three", "last four [ID_1], cvv [ID_2]"),
        ("the code is 482 913", "the code is [ID_1]"),
        ("call four one five, uh, two eight three, um, two six seven one", "call [PHONE_NUMBER_1]"),
        ("Mother died at 94\nFather alive", "Mother died at [AGE_1]\nFather alive"),
        ("Mother died at 94, father at 91.", "Mother died at [AGE_1], father at [AGE_2]."),
        ("Admitted 3/14-16/2024.", "Admitted [DATE_TIME_1]."),
        ("Left on the 9th. March 3, 2024.", "Left on the [DATE_TIME_1]. [DATE_TIME_2]."),
        ("/map?lat=42.35843&lon=-71.05977", "/map?lat=[LOCATION_1]&lon=[LOCATION_2]"),
        ("john dot smith 84 at hotmail dot com", "[EMAIL_ADDRESS_1]"),
        ("B-R-A-N-D-T, Mrs. Brandt", "[PERSON_1], Mrs. [PERSON_1]"),
        (r"CORP\rsmith logged in", r"CORP\[USERNAME_1] logged in"),
        ("Hello#012Ida Brandt#012bye", "Hello#012[PERSON_1]#012bye"),
        ("Dear Jos=C3=A9 M=C3=BCller,", "Dear [PERSON_1],"),
        ("To: rose baker <rb@web.de>", "To: [PERSON_1] <[EMAIL_ADDRESS_1]>"),
        ("12 Alder Road, Springfield, IL 62704. Seen today.", "[STREET_ADDRESS_1]. Seen today."),
    ],
)
def test_the_whole_identifier_goes_and_the_rest_stays(text, labelled):
    assert hide(text, surrogates="label") == labelled


@pytest.mark.parametrize(
    "text",
    [
        "pupils 4/4 decreasing to 2/2 in light",
        "biceps 4/5, triceps 5/5",
        "rated 1 2 3 4 5, rows 0 1 0 0 1 1 0 1",
        "on the 5th floor, a-b-c-d",
        "#auth #spec-#women",
        "see issue#012.",
    ],
)
def test_what_only_resembles_one_stays(text):
    assert hide(f"Seen 4/14/1995; {text}", surrogates="label") == f"Seen [DATE_TIME_1]; {text}"


def test_a_number_in_a_class_does_not_stay():
    assert "2832671" not in hide('<p class="u-4152832671">call 415-283-2671</p>').replace("-", "")


def test_a_day_alone_moves_with_the_date_before_it():
    new = hide("Admitted March 30, 2024; on the 31st he worsened; discharged on the 4th.")
    admitted = datetime.datetime.strptime(re.search(r"\w+ \d+, \d{4}", new)[0], "%B %d, %Y")
    assert list(map(int, re.findall(r"the (\d+)", new))) == [(admitted + datetime.timedelta(n)).day for n in (1, 5)]


def test_spaced_digits_stay_spaced_and_a_spoken_secret_gets_a_plain_surrogate():
    assert re.fullmatch(r"my ssn is (?:\d ){8}\d", hide("my ssn is 5 3 6 2 2 8 7 4 1"))
    assert hide("my PIN is four eight two one") == "my PIN is REDACTED-SECRET-1"


def test_a_secret_in_encoded_json_ends_with_its_line():
    new = hide("GET /p?d=%7B%22m%22%3A%20%22password%3A%20hunter2%5Cnthanks%22%7D")
    assert json.loads(unquote(new.partition("=")[2])) == {"m": "password: REDACTED-SECRET-1\nthanks"}


@pytest.mark.parametrize("amount", [500, 1250, 2_000_000, 31_415])
def test_an_amount_in_words_agrees_with_its_figures(amount):
    words, figures = re.fullmatch(
        r"pay (.*) dollars \(\$(.*)\)", hide(f"pay {in_words(amount)} dollars (${amount})")
    ).groups()
    assert value_of_words(words) == int(figures) != amount
