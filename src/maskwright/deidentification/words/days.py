"""The days of the calendar that a written date stands for. What it leaves unsaid comes from its context."""

import calendar
import datetime
from functools import lru_cache
from typing import NamedTuple

import regex

from maskwright.deidentification.words.dates import MONTH_NUMBERS, ORDINALS, Range, WrittenDate, find_dates
from maskwright.deidentification.words.lexicon import plain

# For dates of which nothing shows the year. The surrogates of stored keys depend on this year.
USUAL_DAY = datetime.date(2021, 7, 1)
_ACROSS_NEW_YEAR = 150  # days; a date without a year is put in the next or the last year only if that is so near
_HALF_YEAR = 183


class DateContext(NamedTuple):
    """What the row and the corpus say about the dates in one mention."""

    day_first: bool | None = None  # in 03/12/1961; None if the mark between the numbers must decide
    near: tuple[datetime.date, ...] = ()  # the row's full dates before and after it, which give a missing year
    with_pairs: bool = True  # "03/07" is a day and a month, and not a month and a year
    is_birth: bool = False


class ReadDate(NamedTuple):
    written: WrittenDate  # with its day and month in their order
    days: list[datetime.date]  # at least one: a month or a year alone counts from its middle


@lru_cache(maxsize=1 << 12)
def dates_in(mention: str, with_pairs: bool = True) -> tuple[WrittenDate, ...]:
    return tuple(find_dates(mention, with_pairs))


def read_dates(mention: str, context: DateContext) -> list[ReadDate]:
    """The dates of a mention, in order."""
    read, later = list[ReadDate](), None
    for date in reversed(dates_in(mention, context.with_pairs)):
        date = _in_order(mention, date, context.day_first)
        if date.year:
            days = _days_in(year_of(mention[slice(*date.year)]), mention, date)
            later = days[0]
        elif later:  # in "3 May and 8 June 2019", the last one has the year
            days = _days_in(later.year, mention, date)
            days = _days_in(later.year - 1, mention, date) if (days[0] - later).days > _HALF_YEAR else days
        else:
            days = _days_near(context.near or (USUAL_DAY,), mention, date)
        read.append(ReadDate(date, days))
    return read[::-1]


def year_of(written: str) -> int:
    return int(written) if len(written) == 4 else int(written) + (2000 if int(written) < 40 else 1900)


def numbers_of(mention: str, unordered: tuple[Range, Range]) -> tuple[int, int]:
    return int(mention[slice(*unordered[0])]), int(mention[slice(*unordered[1])])


def _in_order(mention: str, date: WrittenDate, day_first: bool | None) -> WrittenDate:
    if not date.unordered:
        return date
    first, second = numbers_of(mention, date.unordered)
    day_first = date.mark != "/" if day_first is None else day_first
    day, month = date.unordered if first > 12 or (day_first and second <= 12) else date.unordered[::-1]
    return date._replace(days=[day], month=month)


def _days_near(near: tuple[datetime.date, ...], mention: str, date: WrittenDate) -> list[datetime.date]:
    """The days of a date without a year, in the year that puts it nearest to one of the dates around it."""
    if date.is_day_alone:  # it is in the month of the date before it, or in the next if it comes much earlier there
        before, day = near[0], _day_of(mention[slice(*date.days[0])])
        month = before.replace(day=28) + datetime.timedelta(4) if day < before.day - 14 else before
        return [month.replace(day=min(day, calendar.monthrange(month.year, month.month)[1]))]
    choices = []
    for other in near:
        for year in (other.year, other.year - 1, other.year + 1):
            days = _days_in(year, mention, date)
            distance = abs((days[0] - other).days)
            if year == other.year or distance <= _ACROSS_NEW_YEAR:
                choices.append((distance, days))
    return min(choices)[1]


def _days_in(year: int, mention: str, date: WrittenDate) -> list[datetime.date]:
    if date.holiday:
        return [date.holiday[1].day_in(year)]
    written = mention[slice(*date.month)] if date.month else "7"
    month = min(12, int(written)) if written.isdigit() else MONTH_NUMBERS[plain(written)]
    numbers = [_day_of(mention[start:end]) for start, end in date.days] or [15]
    return [datetime.date(year, month, min(day, calendar.monthrange(year, month)[1])) for day in numbers]


def _day_of(written: str) -> int:
    return int(regex.sub(r"\D", "", written)) if written[0].isdigit() else ORDINALS.index(plain(written)) + 1
