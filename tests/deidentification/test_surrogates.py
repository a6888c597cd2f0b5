"""Surrogates are of their kind and format, consistent, distinct, and follow from the key."""

import datetime
import ipaddress
import re
import subprocess
import sys

import phonenumbers
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum import iban, luhn
from stdnum.us import ssn

import maskwright
from maskwright.deidentification.words import gazetteer
from maskwright.deidentification.words.lexicon import plain

FORMATS = ["%Y-%m-%d", "%m/%d/%Y", "%d.%m.%Y", "%d %B %Y", "%B %d, %Y", "%d-%b-%Y", "%Y%m%d", "%A, %d %B %Y", "%d%b%Y"]
DATES = st.dates(datetime.date(1930, 1, 1), datetime.date(2035, 1, 1))


def surrogates(*mentions, label=None, **options):
    """What `deidentify` writes for each of these, in one row. With a label, they are handed in and not detected."""
    text, spans = "", []
    for mention in mentions:
        spans.append((len(text) + 4, len(text) + 4 + len(mention), label))
        text += f"and {mention} ; "
    unlabelled = [(start, end, None) for start, end, _ in spans]
    result = maskwright.deidentify(text, spans=unlabelled, identifiers=spans if label else None, **options)
    return [result.text[span.start : span.end] for span in result.spans]


@given(DATES, DATES, st.sampled_from(FORMATS), st.sampled_from(FORMATS))
def test_dates_keep_their_format_weekday_and_interval(first, second, form, other):
    if {form, other} == {"%m/%d/%Y", "%d.%m.%Y"}:
        other = form  # a row writes days and months in one order
    order = "mdy" if "%m/%d/%Y" in (form, other) else "dmy"
    new = surrogates(first.strftime(form), second.strftime(other), date_order=order)
    moved = [datetime.datetime.strptime(text, f).date() for text, f in zip(new, (form, other), strict=True)]
    assert moved[1] - moved[0] == second - first
    assert moved[0].weekday() == first.weekday()
    assert 365 < (first - moved[0]).days < 6 * 366
    assert moved[0].month != first.month


@pytest.mark.parametrize(
    ("old", "pattern"),
    [
        ("3rd of May 2019", r"(?:\d?(?:1st|2nd|3rd)|\d+th) of [A-Z][a-z]+ 201\d"),
        ("MARCH 2019", r"(?!MARCH)[A-Z]+ 201[2-8]"),
        ("14. März 2019", r"\d+\. \w+ 201[2-8]"),
        ("in 1944", r"in 19(?:3[89]|4[0-3])"),
        ("2019-03-04 11:34:35", r"201\d-\d\d-\d\d 1[12]:(?!34:35)\d\d:\d\d"),
        ("a 67-year-old", r"a 6[5689]-year-old"),
        ("aged seventeen", r"aged (?:fif|six)teen"),
        ("$1,250.50", r"\$(?!1,250)(?:1,\d{3}|9\d\d)\.\d\d"),
        ("EUR 40,000", r"EUR (?!40)\d\d,000"),
        ("415-555-2671", r"\d{3}-555-01\d\d"),
        ("+44 7911 123456", r"\+44 7700 900\d{3}"),
        ("h.lang@hospital.org", r"[a-z]\.(?!lang@)[a-z]+@example\.(?:com|org|net)"),
        ("https://clinic.io/u/4471?ref=ab", r"https://example\.(?:com|org|net)/\w/(?!4471)\d{4}\?\w{3}=\w\w"),
        ("MRN 00482913", r"MRN 0(?!0482913)\d{7}"),
        ("INV-20417", r"INV-(?!20417)\d{5}"),
        ("12 Alder Road, Apt 3B", r"(?!12)\d\d (?!Alder)[A-Z]\w+ Road, Apt \d[A-Z]"),
        ("Harrowgate General Hospital", r"(?!Harrowgate)[A-Z]\w+ General Hospital"),
        ("Иван Петров", r"(?!Иван)[А-ЯЁ][а-яё]+ (?!Петров\b)[А-ЯЁ][а-яё]+"),
    ],
)
def test_formats(old, pattern):
    for _ in range(10):  # each call has a new key
        assert re.fullmatch(pattern, surrogates(old)[0])


@pytest.mark.parametrize(
    ("old", "is_valid"),
    [
        ("4111 1111 1111 1111", lambda new: luhn.is_valid(new.replace(" ", "")) and new[0] == "4"),
        ("GB82 WEST 1234 5698 7654 32", lambda new: iban.is_valid(new) and new[:2] == "GB"),
        ("460-89-9847", ssn.is_valid),
        ("+49 30 901820", lambda new: phonenumbers.is_valid_number(phonenumbers.parse(new))),
        ("106.31.73.20", lambda new: not ipaddress.ip_address(new).is_global),
        ("Norway", lambda new: new in gazetteer.regions("countries")),
        ("Marguerite", lambda new: plain(new) in gazetteer.known_names("first_names_female")),
        ("Mr Zwoq Zwolak", lambda new: plain(new.split()[1]) in gazetteer.known_names("first_names_male")),
        ("Dr. Hollis", lambda new: plain(new.removeprefix("Dr. ")) in gazetteer.known_names("last_names")),
    ],
)
def test_a_surrogate_is_a_valid_one_of_its_kind(old, is_valid):
    for _ in range(10):
        (new,) = surrogates(old)
        assert new != old
        assert is_valid(new)


def test_no_two_share_a_surrogate_and_none_is_a_real_name_even_when_the_lists_run_out():
    names = gazetteer.names_to_write("last_names", "en", "LATIN")
    new = surrogates(*names, label="PERSON")
    assert len(set(new)) == len({plain(name) for name in names})
    assert not {plain(name) for name in new} & {plain(name) for name in names}


def test_a_joined_name_that_was_found_by_itself_is_the_same_person():
    full, joined, humped = surrogates("Ida Zwolak", "idazwolak", "IdaZwolak", label="PERSON")
    assert (joined, humped) == (full.replace(" ", "").lower(), full.replace(" ", ""))


def test_a_name_inside_an_amount_or_a_date_is_replaced_too():
    group, amount = surrogates("Polish", "40 Polish zlotys")
    assert re.fullmatch(rf"\d\d {group} zlotys", amount)
    assert not re.search("Zwolak|4471", surrogates("Zwolak 14 March 2019 #4471", label="date")[0])


def test_a_date_that_moves_into_a_month_that_is_someone_s_name_is_no_leak():
    texts = ["Mrs. May came."] + [f"We met in October, row {number}." for number in range(80)]
    written = [result.text for result in maskwright.deidentify(texts)]
    assert all(written)
    assert "May" not in written[0]


def test_labels_are_numbered_by_entity():
    mentions = "Ida Brandt", "Omar Brandt", "Ida", "I. Brandt", "Brandt, Omar", "Omar's"
    expected = ["[PERSON_1]", "[PERSON_2]", "[PERSON_1]", "[PERSON_1]", "[PERSON_2]", "[PERSON_2]'s"]
    assert surrogates(*mentions, label="PER", surrogates="label") == expected


def test_a_label_never_stands_for_tokens_with_different_tags(writer):
    tokens, tags = ["to", "Harrowgate", "General", "Hospital", "now"], ["O", "B-X", "O", "O", "O"]
    result = writer.rewrite(tokens=tokens, tags=tags, goal="share", rate=0, surrogates="label")
    assert (result.tokens, result.tags) == (["to", *["[ORGANIZATION_1]"] * 2, "now"], ["O", "B-X", "O", "O"])


def test_surrogates_follow_from_the_key_and_a_file_saved_on_windows_is_the_same_key(tmp_path):
    mentions, key, saved_on_windows = (
        ("Marguerite Ellery", "14 March 2019", "MRN 00482913"),
        tmp_path / "a",
        tmp_path / "b",
    )
    key.write_text("correct horse battery")
    saved_on_windows.write_bytes(b"\xef\xbb\xbfcorrect horse battery\r\n")
    assert surrogates(*mentions) != surrogates(*mentions)
    assert surrogates(*mentions, key_file=key) == surrogates(*mentions, key_file=saved_on_windows)
    key.write_text(" \n")
    for path, cause in ((key, "empty or short"), (tmp_path / "none", "Cannot read the key file")):
        with pytest.raises(maskwright.OptionError, match=cause):
            surrogates(*mentions, key_file=path)


def test_the_random_key_is_new_in_each_process():
    program = "from maskwright.deidentification.replace.key import make_key; print(make_key(None).hex())"
    assert len({subprocess.check_output([sys.executable, "-c", program]) for _ in range(2)}) == 2


def test_a_subject_keeps_its_surrogates_and_its_shift_across_rows():
    texts = [
        "Marguerite Ellery came on 2019-03-14.",
        "Mrs. Ellery came on 2019-03-28.",
        "Mr. Ellery came on 2019-03-14.",
    ]
    first, second, other = (r.text for r in maskwright.deidentify(texts, subjects=["a", "a", "b"]))
    assert first.split()[1] == second.split()[1] != "Ellery"
    dates = [datetime.date.fromisoformat(text[-11:-1]) for text in (first, second)]
    assert (dates[1] - dates[0]).days == 14
    assert other.split()[1:] != first.split()[1:]


def test_redacted_patterns_get_surrogates_of_the_kind_that_they_look_like(writer):
    text = "Dr. Hollis saw her on 14 March 2019. DOB: 03/12/1961. Write to h.lang@example.org."
    patterns = ["Hollis", r"\d+ March \d+", r"\d+/\d+/\d+", r"\S+@\S+org"]
    new = writer.rewrite(text, redact_regex=patterns, rate=0, date_order="mdy").text
    match = re.fullmatch(r"Dr\. (\w+) saw her on (.+)\. DOB: (.+)\. Write to \w\.\w+@example\.(?:com|net)\.", new)
    seen, born = datetime.datetime.strptime(match[2], "%d %B %Y"), datetime.datetime.strptime(match[3], "%m/%d/%Y")
    assert seen - born == datetime.date(2019, 3, 14) - datetime.date(1961, 3, 12)
    assert plain(match[1]) in gazetteer.known_names("last_names") - {"hollis"}


@pytest.mark.filterwarnings("ignore:A text does not look like")
@given(
    st.text("aÉ中И19 0.-/@:$'’\n٣²ßǆ😀_#", min_size=1, max_size=14),
    st.sampled_from(maskwright.deidentification.labels.IDENTIFIER_KINDS),
)
def test_any_mention_of_any_kind_is_replaced(mention, kind):
    (new,) = surrogates(mention, label=kind)
    assert new != mention or not mention.strip()
