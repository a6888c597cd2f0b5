"""Telephone numbers, codes after a cue, and the last digits of a hidden number."""

import ipaddress
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskwright.deidentification.link.people import People, _has_initials_of, _is_shorter_form
from maskwright.deidentification.replace.table import SurrogateTable
from maskwright.text.languages import get_language
from tests.deidentification.test_secrets import found, hide

pytestmark = pytest.mark.filterwarnings("ignore:A text does not look like")


def marked(text, label):
    """The text without its angle brackets, and what they enclose."""
    return re.sub("[«»]", "", text), [(value, label) for value in re.findall("«(.*?)»", text)]


@pytest.mark.parametrize(
    "text",
    [
        "He drove his truck, plate «HJK 4821».",
        "License plate «022 DYB» is mine, and his plate is «hjk 4821» I think.",
        "license plate «GOBEARS» was seen",
        "PsyD, Lic. «35.087214»",
        "DEA# «AB1234563», VIN «1HGCM82633A004352», badge «482», serial no. «C02 X41 J9»",
        "NHS number «943 476 5919» and national insurance number «QQ 12 34 56 C»",
        "MRN «48213» 67 times, MRN: «00482913» DOB unknown",
        '{"mrn": "«48213»", "customerId": «4821», "status_code": 404} patient_id=«77»',
        "pager «4821», ext. «12», extension «204», bleep #«1234»",
        "last four «6789»; the last 4 digits of my card are «1111»; it ends in «4242»",
        "card ****«1111», XXX-XX-«6789», •••• «4242»",
        "a plate 3.5 mm wide, a plate 6-hole, serial 12-lead ECGs, extension 120 degrees",
        "order 500 mg, the last four days, the last 4 1000 mg doses, license MIT",
        "BP 120/80 130/85, values 12.50 13.25 14.75, pi 3.141592653, steps 1 2 3 4 5 6 7 8 9 10",
        "the run «4821 7730 12 994 2210 33 7781» failed",
    ],
)
def test_codes(text):
    plain, expected = marked(text, "ID")
    assert found(plain) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Please call «415-555-26 71» or «415/555-2680».",
        "«555.123.4567», «(123) 456-7890», «555-0199» and «1-800-555-0199»",
        "«+44 (0)20 7946 0321», «07700 900123», «+999 123 456 789», «06.12.34.56.78»",
        "«+1-484-657-8317x4564» or «001-880-271-5451x68087» or «415-555-2671 ext. 12»",
        "«415-555-2671» «415-555-2680», open 24/7",
        "«415-555-2671/2672», or «4 1 5 5 5 5 2 6 7 1»",
        "12,«415-555-2671»,3,«+48 513 732 338»",
        "«0141 496 0687» 10:30, «01 80 21 17 87» 10 mg, «6495 2998» 10 mg",
        "«415 555 2671» 10 mg, fax «4155552671»",
    ],
)
def test_phone_numbers(text):
    plain, expected = marked(text, "PHONE_NUMBER")
    assert found(plain) == expected


def test_a_phone_number_beside_a_date():
    assert found("14 March 2019 415 555 2671") == [("14 March 2019", "DATE_TIME"), ("415 555 2671", "PHONE_NUMBER")]


@pytest.mark.parametrize(
    ("whole", "part", "length"),
    [
        ("SSN 123-45-6789", "last four 6789", 4),
        ("SSN 123-45-6789", "the one with 6789", 4),
        ("card 4111 1111 1111 1234", "****1234", 4),
        ("card 4111111111111111", "ending 1111", 4),
        ("account 00482913", "ending in 2913", 4),
        ("call 415-555-2671", "or 555-2671", 7),
        ("call +44 20 7946 1321", "or 020 7946 1321", 10),
    ],
)
def test_part_of_a_number_follows_its_surrogate(whole, part, length, tmp_path):
    def ending(text):
        return re.sub(r"\D", "", text)[-length:]

    (key := tmp_path / "key").write_text("correct horse battery")
    rows = [new.split(";") for new in hide([f"{whole}; {part}", f"{part}; {whole}"], key_file=key)]
    if "the one" not in part:  # without a cue, four digits are a part only in the row of the whole
        rows.append(hide([part, whole], subjects=["a", "a"], key_file=key))
    for first, second in rows:
        assert ending(first) == ending(second) != ending(whole)
    assert ending(part)[-4:] not in hide([f"{whole}; {part}"], surrogates="label")[0]


def test_a_dose_stays_although_it_equals_a_code():
    assert hide(["Badge 250 and SSN 123-45-1250 took 250 mg and 1250 mg."])[0].endswith("took 250 mg and 1250 mg.")


def test_surrogates_stay_distinct_when_the_reserved_ones_run_out():
    table, many = SurrogateTable(b"key", get_language("en"), []), range(1100)
    addresses = {table.ip_address(f"10.0.{n // 250}.{n % 250}") for n in many}
    assert len(addresses) == len(many)
    assert not any(ipaddress.ip_address(address).is_global for address in addresses)
    assert len({table.host(f"host{n}.org") for n in many}) == len(many)
    assert len({table.code(str(8670000 + n), "PHONE_NUMBER") for n in many[:300]}) == 300


def test_addresses_with_the_same_digits_get_different_labels():
    assert hide(["10.4.2.17 and 10.42.1.7"], surrogates="label") == ["[IP_ADDRESS_1] and [IP_ADDRESS_2]"]


@given(
    st.lists(st.lists(st.sampled_from(["i", "o", "ida", "ivo", "omar", "brandt"]), min_size=1, max_size=3).map(tuple))
)
def test_the_index_of_people_agrees_with_a_plain_search(names):
    people = People(names)
    for words in names:
        fuller = [name for name in names if set(words) <= set(name) or _has_initials_of(words, name)]
        longest = [name for name in fuller if not any(_is_shorter_form(name, other) for other in fuller)]
        assert set(people.fullest(words)) == set(longest[0] if len(set(map(frozenset, longest))) == 1 else words)
