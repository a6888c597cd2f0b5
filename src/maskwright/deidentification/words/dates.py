"""Dates as people write them: where they are in a text, and the day, month and year of each."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from maskwright.deidentification.words.lexicon import plain

MONTHS = {
    "en": "january february march april may june july august september october november december",
    "en, short": "jan feb mar apr may jun jul aug sep oct nov dec",
    "de": "januar februar märz april mai juni juli august september oktober november dezember",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
}
MONTH_NUMBERS = {plain(name): n for names in MONTHS.values() for n, name in enumerate(names.split(), 1)} | {"sept": 9}
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
ORDINALS = _ORDINALS.split()
ORDINALS += [*(f"twenty-{word}" for word in ORDINALS[:9]), "thirtieth", "thirty-first"]

_NAMES = "|".join(sorted({*" ".join(MONTHS.values()).split(), *MONTH_NUMBERS}, key=lambda name: (-len(name), name)))
_MONTH = rf"(?<!\p{{L}})(?P<month>{_NAMES})(?!\p{{L}})"
_NUMBER = r"(?:3[01]|[12]\d|0?[1-9])"
_DAY = rf"(?P<day>{_NUMBER}(?:st|nd|rd|th|er)?(?!\d)|(?:{'|'.join(reversed(ORDINALS))})\b)"
_FULL_YEAR = r"(?:1[6-9]|20)\d\d"
_YEAR = rf"(?P<year>{_FULL_YEAR})(?!\d)"
_ANY_YEAR = rf"(?P<year>{_FULL_YEAR}|\d\d)(?!\d)"
_LATER_YEAR = rf"(?:\.?(?:\s?,\s*|\s+(?:of |de )?|[\-/]|){_YEAR}|(?:[\-/]|,? ['’]){_ANY_YEAR})"
_DAYS = rf"{_DAY}(?:\.?(?:\s?[,&\-–]\s?|,? (?:and|to|or) ){_DAY}){{0,6}}"
_START, _END = r"(?<!\d|\d[.,:/])", r"(?![.,:/]?\d)"
# Of two that overlap, the earlier in this list counts.
_FORMS = [
    regex.compile(form, regex.IGNORECASE)
    for form in (
        rf"{_START}{_YEAR}(?P<mark>[\-/._])(?P<month>1[0-2]|0?[1-9])(?P=mark)(?P<day>{_NUMBER})(?!\d)",
        rf"{_START}(?P<first>{_NUMBER})(?P<mark>[\-/.]| / )(?P<second>{_NUMBER})(?P=mark){_ANY_YEAR}(?![./]\d)",
        r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<month>1[0-2]|0[1-9])(?P<day>3[01]|[12]\d|0[1-9])(?!\d)",
        rf"(?<!\d){_YEAR}年(?:(?P<month>1[0-2]|0?[1-9])月(?:(?P<day>{_NUMBER})[日号])?)?",
        rf"{_START}\b{_DAYS}(?:\.?\s?|[\-/]| (?:day )?of | de ){_MONTH}"
        rf"(?:{_LATER_YEAR}|(?<=\d\p{{L}}{{3}}){_ANY_YEAR})?",
        rf"{_MONTH}\.?\s?(?:the )?{_DAY}(?:(?:\s?[&\-–]\s?| (?:and|to|or) ){_DAY})?{_LATER_YEAR}?{_END}",
        rf"{_MONTH}{_LATER_YEAR}",
        rf"{_START}(?P<month>1[0-2]|0?[1-9])[/\-]{_YEAR}",
        rf"{_START}{_YEAR}-(?P<month>1[0-2]|0[1-9])(?![\d\-])",
        rf"(?<=\b(?:on|since|until|dated|dob|due|date):? )(?P<first>{_NUMBER})(?P<mark>/)(?P<second>{_NUMBER}){_END}",
        rf"{_START}(?P<month>0[1-9](?=/)|(?:1[0-2]|[1-9])(?=/[07-9]))/(?P<year>\d\d){_END}",
        r"(?<=\b(?:in|since|of) ['’])(?P<year>\d\d)\b",
        _MONTH,
        rf"{_START}{_YEAR}(?![.,:]\d)",
    )
]
TIME_WITH_SECONDS = regex.compile(r"(?<![\d:])([01]?\d|2[0-3]):([0-5]\d):([0-5]\d)(?![\d:])")

Range = tuple[int, int]


class WrittenDate(NamedTuple):
    start: int
    end: int
    days: list[Range]  # several in "1 and 2 July"
    month: Range | None
    year: Range | None
    unordered: tuple[Range, Range] | None  # a day and a month in an unknown order, as in 03/12/1961
    mark: str  # between those two


def find_dates(text: str) -> list[WrittenDate]:
    """Everything that has the form of a date, in order. That includes "may" and "2000" in any sense."""
    taken, found = bytearray(len(text)), []
    for match in (match for form in _FORMS for match in form.finditer(text)):
        start, end = match.span()
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            parts = {name: match.spans(name) for name in match.re.groupindex}
            month, year = (next(iter(parts.get(name, ())), None) for name in ("month", "year"))
            unordered = (parts["first"][0], parts["second"][0]) if "first" in parts else None
            mark = match["mark"].strip() if unordered else ""
            found.append(WrittenDate(start, end, parts.get("day", []), month, year, unordered, mark))
    return sorted(found)


def days_come_first(text: str) -> Iterator[bool]:
    """For each date in figures that shows its order: whether the day is before the month."""
    for date in find_dates(text):
        if date.unordered:
            first, second = (int(text[start:end]) for start, end in date.unordered)
            if (first > 12) != (second > 12):
                yield first > 12
