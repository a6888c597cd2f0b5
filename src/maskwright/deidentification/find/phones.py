"""Finds telephone numbers with libphonenumber's matcher, and the runs of digits that it rejects."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import regex

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.find.patterns import Recognizer, has_unit
from maskwright.result import Finding
from maskwright.text.languages import Language

# Whose national formats a text in each language may use. A number with a country code is found in any language.
_REGIONS = {"en": ("US", "GB"), "de": ("DE", "US"), "es": ("ES", "US"), "fr": ("FR", "US"), "zh": ("CN", "US")}
_SHORTEST, _SHORTEST_NATIONAL, _LONGEST = 7, 9, 15  # digits
_EXTENSION = r"(?: ?(?:x|ext\.? ?)\d{1,6}+)?"
_DIGITS = rf"(?=(?:[ ()./\-+]{{0,3}}+\d){{{_SHORTEST}}})\(?\+?\d(?:[ ()./\-]{{0,3}}+\d)"
# The matcher is slow, so it reads only the stretches that have enough digits.
_STRETCH = regex.compile(rf"(?=[(+\d])(?<![\w+]|\d\.(?=\d)){_DIGITS}{{1,100}}+{_EXTENSION}")
_MEASURES = regex.compile(r"^(?![(+]|0\d)(?:\d++\.\d++$|.*?(?:(?<!\d)(?!^1\.\d{3}\.)\d\d?[./]|[./]\d\d?(?!\d)))")
_FULL_END = regex.compile(r"(?r)\d{4}(?: ?(?:x|ext\.? ?)\d+)?")  # a list of doses seldom ends so
_LAST_GROUP = regex.compile(
    r"(?:(?:^[(+0]|\d{3} \d{3} ).*|\d{3}\D\d{4})(?<=(?:\d\D{0,2}){7})(?P<last> \d{1,3}(?P<fraction>[./]\d\d?)?)$"
)
_MINUTES = regex.compile(r":\d\d")
_SECOND_LINE = regex.compile(r"[/\-]\d{1,6}+(?![./\-]?\d| \d{3})")  # as in "555-2671/2672"
_AFTER_CUE = Recognizer(
    "phone_cue",
    kinds.PHONE_NUMBER,
    r"(?i)(?=[cfmpt(+])"
    r"(?:\b(?:call|cell|fax|mobile|pager|tel|(?:tele)?phone)\b[^\d\n]{0,20}?|(?<![\w+])(?=\(?\+(?:\D{0,2}\d){8}))"
    rf"\K{_DIGITS}{{1,22}}+{_EXTENSION}",
)
_GROUPED = regex.compile(
    r"(?=[(\d])(?:(?<![\w/\-]|\d[.,])|(?<=[,/])(?=\d{3}\D\d{3}\D\d{4}))(?!(?:19|20)\d\d[ \-](?:19|20)\d\d)"
    r"(?:\(\d{2,5}\) ?\d{3,}+(?:[ .\-]\d{2,8}+)*|0\d{1,4}+(?:[ .\-]\d{2,8}+){2,}|\d{3}(?:[ .\-]\d{3,4}+){2,}(?<=\d{4})"
    r"|(?P<plain>\d{2,5}+(?:[ \-]\d{2,8}+)+)(?![\w/%]|[.,\-]\d))"
)


def find_phone_numbers(text: str, language: Language, international: bool) -> Iterator[Finding]:
    """The numbers that start with a country code, or else those that are written without one."""
    for stretch in _STRETCH.finditer(text) if "+" in text or not international else ():
        digits = text[stretch.start() : _end_before_measure(text, *stretch.span(), language)]
        if digits.lstrip("(").startswith("+") != international or digits.isdigit():
            continue
        for low, high in _matches(digits, _REGIONS.get(language.code, _REGIONS["en"])):
            start, end = stretch.start() + low, stretch.start() + high
            start += _opens_aside(text[start:end])
            is_dose = not (international or _FULL_END.match(text, start, end)) and has_unit(text, end, language)
            if not (is_dose or (international and low > 1)):
                second = _SECOND_LINE.match(text, end)
                yield Finding(start, second.end() if second else end, kinds.PHONE_NUMBER, 1.0, "phone_number")


def find_cued_numbers(text: str, language: Language) -> Iterator[Finding]:
    """The numbers after a word such as "fax" or after a plus sign, even if no country has them."""
    for found in _AFTER_CUE.find(text):
        end = _end_before_measure(text, found.start, found.end, language)
        if "+" in text[found.start : end] or not has_unit(text, end, language):
            yield replace(found, start=found.start + _opens_aside(text[found.start : end]), end=end)


def find_grouped_digits(text: str, language: Language) -> Iterator[Finding]:
    """Runs of digits in groups: mistyped or foreign telephone numbers, and codes."""
    for match in _GROUPED.finditer(text):
        number = text[match.start() : _end_before_measure(text, *match.span(), language)]
        if has_unit(text, match.start() + len(number), language) and not regex.search(r"\d{3}\D\d{3}\D\d{4}$", number):
            continue
        digits = sum(map(str.isdigit, number))
        if digits >= _SHORTEST or (not match["plain"] and not regex.fullmatch(r"\(\d+\) ?\d{3,4}", number)):
            label = kinds.PHONE_NUMBER if digits <= _LONGEST else kinds.ID
            yield Finding(match.start(), match.start() + len(number), label, 1.0, "grouped_digits")


def _opens_aside(number: str) -> bool:
    """Whether a number starts with a bracket that is around all of it, and not around its area code."""
    return number.startswith("(") and ")" not in number


def _end_before_measure(text: str, start: int, end: int, language: Language) -> int:
    """Where a number ends if its last group is a dose or starts a time, as in "020 7946 0321 10:30"."""
    last = _LAST_GROUP.search(text[start:end][-40:])
    is_dose = has_unit(text, end, language) and "+" not in text[start:end]
    is_measure = last and (last["fraction"] or _MINUTES.match(text, end) or is_dose)
    return end - len(last["last"]) if last and is_measure else end


@lru_cache(maxsize=1 << 12)
def _matches(stretch: str, regions: tuple[str, ...]) -> list[tuple[int, int]]:
    """Where a stretch has numbers of a possible length. Invalid ones count, since people mistype and invent numbers."""
    try:
        from phonenumbers import Leniency, PhoneNumberMatcher, is_valid_number
    except ImportError:  # labels are written without the `share` extra too, and then the rules above find the numbers
        return []
    found = []
    for region in regions:
        for match in PhoneNumberMatcher(stretch, region, Leniency.POSSIBLE, min_candidate_length=_SHORTEST):
            groups = regex.findall(r"\d+", regex.sub(r"(?:x|ext).*", "", match.raw_string))
            if "+" in match.raw_string:
                is_number = sum(map(len, groups)) > _SHORTEST
            else:
                # Lists of small numbers have a possible length too. Only a number that is read out has single digits.
                is_read_out = max(map(len, groups)) == 1 and is_valid_number(match.number)
                is_grouped = (len(groups) > 1 and min(map(len, groups[1:])) > 1) or groups[0].startswith("00")
                is_number = sum(map(len, groups)) >= _SHORTEST_NATIONAL and (is_grouped or is_read_out)
            # Of a run of groups with only spaces between them, the matcher may take any part and leave the rest.
            is_cut = match.raw_string != stretch and regex.fullmatch(r"[\d ]++", match.raw_string)
            if is_number and not (is_cut or _MEASURES.match(match.raw_string)):
                found.append((match.start, match.end))
        if (0, len(stretch)) in found:
            break
    return sorted(found, key=lambda span: span[0] - span[1])  # of two that overlap, the longer counts
