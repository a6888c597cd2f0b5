"""Dates as people write them: where they are in a text, and the day, month and year of each."""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import regex

from maskwright.deidentification.words.holidays import Holiday, find_holidays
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
_PAIR = rf"(?P<first>{_NUMBER})(?P<mark>/)(?P<second>{_NUMBER}){_END}"
_PAIR_CUE = r"\b(?:on|since|until|till|dated|dob|due|date|admitted|discharged|as of):? "
# Of two that overlap, the earlier in this list counts.
_FORMS = [
    regex.compile(form, regex.IGNORECASE)
    for form in (
        rf"{_MONTH} {{1,2}}{_DAY} \d\d:\d\d:\d\d(?:\.\d{{1,9}})?(?: (?-i:[A-Z]{{2,5}})| [+\-]\d{{4}})? "
        r"(?P<year>(?:19[7-9]|20[0-3])\d)(?![\w.,:/\-]?\w)",  # as C's ctime writes it
        rf"{_MONTH}  {_DAY}(?= \d\d:\d\d)",  # syslog pads the day with a space
        rf"{_START}{_YEAR}(?P<mark>[\-/._])(?P<month>1[0-2]|0?[1-9])(?P=mark)(?P<day>{_NUMBER})(?!\d)",
        rf"{_START}(?P<month>1[0-2]|0?[1-9])/(?P<day>{_NUMBER})-(?P<day>{_NUMBER})/{_ANY_YEAR}(?![./]\d)",  # 3/14-16/24
        rf"{_START}(?<!-)(?P<day>{_NUMBER})-(?P<day>{_NUMBER})/(?P<month>1[0-2]|0?[1-9])/{_ANY_YEAR}(?![./]\d)",
        rf"{_START}(?P<first>{_NUMBER})(?P<mark>[\-/.]| / )(?P<second>{_NUMBER})(?P=mark){_ANY_YEAR}(?![./]\d)",
        r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<month>1[0-2]|0[1-9])(?P<day>3[01]|[12]\d|0[1-9])(?!\d)",
        rf"(?<!\d){_YEAR}年(?:(?P<month>1[0-2]|0?[1-9])月(?:(?P<day>{_NUMBER})[日号])?)?",
        rf"{_START}\b{_DAYS}(?:(?:(?<=\d)\.)?\s?|[\-/]| (?:day )?of | de ){_MONTH}"
        rf"(?:{_LATER_YEAR}|(?<=\d\p{{L}}{{3}}){_ANY_YEAR})?",
        rf"{_MONTH}\.?\s?(?:the )?{_DAY}(?:(?:\s?[&\-–]\s?| (?:and|to|or) ){_DAY})?{_LATER_YEAR}?{_END}",
        rf"{_MONTH}{_LATER_YEAR}",
        rf"{_START}(?P<month>1[0-2]|0?[1-9])[/\-]{_YEAR}",
        rf"{_START}{_YEAR}-(?P<month>1[0-2]|0[1-9])(?![\d\-])",
        rf"(?<={_PAIR_CUE}){_PAIR}",
        rf"{_START}(?P<month>0[1-9](?=/)|(?:1[0-2]|[1-9])(?=/[07-9]))/(?P<year>\d\d){_END}",
        r"(?<=\b(?:in|since|of) ['’])(?P<year>\d\d)\b",
        _MONTH,
        rf"{_START}{_YEAR}(?![.,:]\d)",
    )
]
PAIR = regex.compile(rf"{_START}{_PAIR}")  # a day and a month, or else a score or a fraction
_DAY_ALONE = regex.compile(rf"(?i)^(?P<day>{_NUMBER}(?:st|nd|rd|th))$")
PAIR_CUE = regex.compile(rf"(?ir){_PAIR_CUE}")
_PAIR_FORM = next(index for index, form in enumerate(_FORMS) if _PAIR_CUE in form.pattern)
_YEAR_OF_HOLIDAY = regex.compile(rf"(?:,? | of | in ){_YEAR}{_END}|,? ['’]{_ANY_YEAR}")
HOLIDAY_PREPOSITION = regex.compile(r"(?ir)\b(?P<word>at|over)(?: the)? ")  # these do not go with a day and a month

_CLOCK = r"(?P<hours>[01]?\d|2[0-3]):(?P<minutes>[0-5]\d):(?P<seconds>[0-5]\d)"
_HALF_OF_DAY = r"(?: ?(?P<half>[AaPp])(?:[Mm]\b|\.[Mm]\.))"
TIME_WITH_SECONDS = regex.compile(
    rf"(?:(?<!\d:?)|(?<=\b\d{{4}}:)){_CLOCK}(?!\d|:\d(?!\d\d\b))(?:(?:\.\d{{1,9}})?{_HALF_OF_DAY})?"
)
ZONE_NAME = r"(?:UTC|GMT|BST|IST|JST|CES?T|AE[SD]T|[ECMP][SD]T)\b"
WEEKDAY_NAMES = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_WEEKDAY = rf"\b(?P<weekday>{'|'.join(WEEKDAY_NAMES)}|mon|tues?|wed|thu(?:rs?)?|fri|sat|sun)\b"
WEEKDAY_BEFORE = regex.compile(rf"(?ir){_WEEKDAY}\.?,? (?:the )?")
WEEKDAY_AFTER = regex.compile(rf"(?i) \({_WEEKDAY}\)")

Range = tuple[int, int]


class WrittenDate(NamedTuple):
    start: int
    end: int
    days: list[Range]  # several in "1 and 2 July"
    month: Range | None
    year: Range | None
    unordered: tuple[Range, Range] | None = None  # a day and a month in an unknown order, as in 03/12/1961
    mark: str = ""  # between those two
    holiday: tuple[Range, Holiday] | None = None

    @property
    def has_day(self) -> bool:
        return bool(self.days or self.unordered or self.holiday)

    @property
    def is_day_alone(self) -> bool:
        """Whether it has no month, as "the 9th" has not."""
        return bool(self.days) and not self.month


def find_dates(text: str, with_pairs: bool = False) -> list[WrittenDate]:
    """Everything that has the form of a date, in order. That includes "may" and "2000" in any sense.

    Two numbers such as "3/7" are a day and a month only after a word such as "on", or `with_pairs`.
    """
    forms = [*_FORMS[:_PAIR_FORM], PAIR, *_FORMS[_PAIR_FORM + 1 :], _DAY_ALONE] if with_pairs else _FORMS
    dates = [_written(match) for form in forms for match in form.finditer(text)]
    # A holiday takes its year, and the "May" of "May Day", but no part of a fuller date.
    is_fuller = [date.has_day or bool(date.month and date.year) for date in dates]
    candidates = [*compress(dates, is_fuller), *_holidays(text), *dates]
    taken, found = bytearray(len(text)), []
    for date in candidates:
        if taken.find(1, date.start, date.end) < 0:
            taken[date.start : date.end] = b"\1" * (date.end - date.start)
            found.append(date)
    return sorted(found, key=lambda date: date.start)


def weekday_number(written: str) -> int:
    """The number of a weekday's full or short name. Monday is 0."""
    return [name[:3] for name in WEEKDAY_NAMES].index(plain(written)[:3])


def _written(match: "regex.Match[str]") -> WrittenDate:
    parts = {name: match.spans(name) for name in match.re.groupindex}
    month, year = (next(iter(parts.get(name, ())), None) for name in ("month", "year"))
    unordered = (parts["first"][0], parts["second"][0]) if "first" in parts else None
    mark = match["mark"].strip() if unordered else ""
    return WrittenDate(*match.span(), parts.get("day", []), month, year, unordered, mark)


def _holidays(text: str) -> Iterator[WrittenDate]:
    for start, end, holiday in find_holidays(text):
        year = _YEAR_OF_HOLIDAY.match(text, end)
        year_at = year.span("year") if year else None
        yield WrittenDate(start, year.end() if year else end, [], None, year_at, holiday=((start, end), holiday))
