"""Surrogates that keep a relation to the real value: shifted dates, near ages and scaled amounts."""

import calendar
import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import regex

from maskwright.deidentification.replace.key import Draws
from maskwright.deidentification.words import dates
from maskwright.deidentification.words.dates import WrittenDate, find_dates
from maskwright.deidentification.words.lexicon import plain
from maskwright.result import Edit
from maskwright.text.splice import apply_edits

_MIN_WEEKS, _MAX_WEEKS = 57, 308  # from one to six years
_SHIFTS_TRIED, _ADULT = 8, 18
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()  # noqa: E501, SIM905 # fmt: skip
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_SPELLED = [*_SMALL, *(f"{tens}-{unit}" if unit else tens for tens in _TENS for unit in ["", *_SMALL[1:10]])]
_SPELLED_NUMBER = regex.compile(rf"(?i)\b(?:{'|'.join(reversed(_SPELLED)).replace('-', '[ -]')})\b")
_FIGURE = regex.compile(r"(?P<whole>\d++(?:[.,'’ \xa0\u202f]\d{3}(?!\d))*+)(?:[.,](?P<cents>\d{1,2}))?")


@dataclass(frozen=True)
class Shifts:
    """What is added to the dates and ages of one row or one subject, and what its amounts are multiplied by."""

    days: int  # whole weeks, so that weekdays hold
    seconds: int
    years_of_age: int
    factor: float
    day_first: bool | None  # in a date such as 03/12/1961; None if the mark between the numbers must decide
    usual_year: int  # for a date that has none

    @classmethod
    def draw(cls, draws: Draws, written: Sequence[str], language: str, avoid_real: bool) -> Self:
        """Draws the shifts for the dates in `written`. With `avoid_real`, few of those land on another of them."""
        orders = [day_first for text in written for day_first in dates.days_come_first(text)]
        day_first = sum(orders) * 2 >= len(orders) if orders else None if language == "en" else True
        years = [
            int(t[slice(*d.year)]) for t in written for d in find_dates(t) if d.year and d.year[1] - d.year[0] == 4
        ]
        percent, sign = draws.between(8, 25), draws.one_of([-1, 1])
        age = draws.one_of([-2, -1, 1, 2])
        shifts = cls(0, draws.between(61, 3540), age, 1 + sign * percent / 100, day_first, max(years, default=2021))
        # A shift of nearly whole years would leave the month of a birthday as it was.
        weeks = [count for count in range(_MIN_WEEKS, _MAX_WEEKS) if 35 < 7 * count % 365.25 < 330]
        tried = [replace(shifts, days=-7 * draws.one_of(weeks)) for _ in range(_SHIFTS_TRIED if avoid_real else 1)]
        real = set(written)
        return min(tried, key=lambda each: sum(apply_edits(text, each.date(text)) in real for text in real))

    def date(self, text: str) -> list[Edit]:
        """Edits that shift each date in a text, and keep its format."""
        found, edits, year = find_dates(text), list[Edit](), self.usual_year
        for date in reversed(found):  # in "3 May and 8 June 2019", the last one has the year
            year = _year_of(text[slice(*date.year)]) if date.year else year
            edits += self._shifted(text, date, year)
        for match in dates.TIME_WITH_SECONDS.finditer(text):
            hours, minutes, seconds = map(int, match.groups())
            total = (3600 * hours + 60 * minutes + seconds + self.seconds) % 86400
            new = f"{total // 3600:0{len(match[1])}}:{total // 60 % 60:02}:{total % 60:02}"
            edits.append(Edit(*match.span(), "", new))
        return sorted(edits, key=lambda edit: edit.start)

    def age(self, text: str) -> list[Edit]:
        """The edit that moves an age. A child stays a child, and an adult an adult."""
        edits = []
        for start, end, old in _whole_numbers(text):
            change = self.years_of_age if old > 12 else max(-1, min(1, self.years_of_age))
            is_crossing = (old < _ADULT) != (old + change < _ADULT) or old + change < 1
            new = old - change if is_crossing and old - change > 0 else old + change if old + change > 0 else old + 1
            edits.append(Edit(start, end, "", _written_like(text[start:end], new)))
        return edits[:1]

    def amount(self, text: str) -> list[Edit]:
        """The edits that scale an amount. A round amount stays round."""
        edits = []
        for match in _FIGURE.finditer(text):
            old = regex.sub(r"\D", "", match["whole"])[:30] + (match["cents"] or "")
            step = 10 ** max(0, min(len(old) - len(old.rstrip("0")), len(old.lstrip("0")) - 2))
            new = round(int(old) * self.factor / step) * step
            digits = str(new if new != int(old) else new + step).zfill(len(match["cents"] or "") + 1)
            whole, cents = (
                (digits[: -len(match["cents"])], digits[-len(match["cents"]) :]) if match["cents"] else (digits, "")
            )
            mark = regex.search(r"\D", match["whole"])
            whole = f"{int(whole):,}".replace(",", mark[0] if mark else "")
            edits.append(Edit(*match.span(), "", whole + match[0][len(match["whole"]) :][:1] + cents))
        return edits or self.age(text)

    def _shifted(self, text: str, date: WrittenDate, year: int) -> Iterator[Edit]:
        days, month_at = date.days, date.month
        if date.unordered:
            first, second = (int(text[start:end]) for start, end in date.unordered)
            day_first = date.mark != "/" if self.day_first is None else self.day_first
            day_at, month_at = date.unordered if first > 12 or (day_first and second <= 12) else date.unordered[::-1]
            days = [day_at]
        written = text[slice(*month_at)] if month_at else "7"  # a year alone counts from its middle
        month = min(12, int(written)) if written.isdigit() else dates.MONTH_NUMBERS[plain(written)]
        numbers = [_day_of(text[start:end]) for start, end in days] or [15]
        last = calendar.monthrange(year, month)[1]
        moved = [datetime.date(year, month, min(day, last)) + datetime.timedelta(self.days) for day in numbers]
        # "12/11/2019" does not show whether it is padded, and a date with a month's name seldom is.
        in_figures = [text[start:end] for start, end in [*days, *filter(None, [month_at])]]
        is_padded = all(len(part) == 2 for part in in_figures) or any(part[0] == "0" for part in in_figures)
        anchor = moved[-1] if month_at and days and month_at[0] > days[0][0] else moved[0]
        for (start, end), new in zip(days, moved, strict=False):
            day = _day_like(text[start:end], new.day, is_padded)
            if new.month != anchor.month:  # "30 and 31 May" may now lie in two months
                other = _month_like(written, new.month, is_padded)
                day = f"{day} {other}" if anchor is moved[-1] else f"{other} {day}"
            yield Edit(start, end, "", day)
        if month_at:
            # "May" does not show whether it is short, but the rest of "03-May-2019" does.
            is_short = plain(written) == "may" and text[month_at[0] - 1 : month_at[0]].strip() not in ("", "(")
            yield Edit(
                *month_at, "", _month_like(like(written, "jun") if is_short else written, anchor.month, is_padded)
            )
        if date.year:
            yield Edit(*date.year, "", str(anchor.year)[date.year[0] - date.year[1] :])


def _year_of(written: str) -> int:
    return int(written) if len(written) == 4 else int(written) + (2000 if int(written) < 40 else 1900)


def _day_of(written: str) -> int:
    return int(regex.sub(r"\D", "", written)) if written[0].isdigit() else dates.ORDINALS.index(plain(written)) + 1


def _day_like(old: str, day: int, is_padded: bool) -> str:
    if not old[0].isdigit():
        return like(old, dates.ORDINALS[day - 1])
    ending = old.lstrip("0123456789")
    if ending and ending.lower() != "er":
        new = "th" if 11 <= day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")
        return f"{day}{like(ending, new)}"
    return f"{day:0{2 if is_padded else 1}}"


def _month_like(old: str, month: int, is_padded: bool) -> str:
    if old.isdigit():
        return f"{month:0{2 if is_padded else 1}}"
    lists = (names.split() for names in dates.MONTHS.values() if plain(old) in plain(names).split())
    return like(old, next(lists, dates.MONTHS["en, short"].split())[month - 1])


def _whole_numbers(text: str) -> Iterator[tuple[int, int, int]]:
    yield from ((*match.span(), int(match[0])) for match in regex.finditer(r"\d{1,3}", text))
    for match in _SPELLED_NUMBER.finditer(text):
        yield *match.span(), _SPELLED.index(plain(match[0]).replace(" ", "-"))


def _written_like(old: str, number: int) -> str:
    return str(number) if old[0].isdigit() or number >= len(_SPELLED) else like(old, _SPELLED[number])


def like(old: str, new: str) -> str:
    """Returns `new` in the letter case of `old`."""
    if old.isupper() and len(old) > 1:
        return new.upper()
    return new.lower() if old.islower() else new[:1].upper() + new[1:]
