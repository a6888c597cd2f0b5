"""Surrogates that keep a relation to the real value: shifted dates, near ages and scaled amounts."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Self

import regex

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.link.entities import Mention
from maskwright.deidentification.replace.dates import like, ordinal_ending, shifted_dates
from maskwright.deidentification.replace.key import Draws
from maskwright.deidentification.words.days import USUAL_DAY, DateContext, read_dates
from maskwright.deidentification.words.numbers import (
    AMOUNT_IN_WORDS,
    NUMBER_NAMES,
    OLDEST_AGE,
    find_figures,
    great_ages,
    in_words,
    value_of_words,
    whole_numbers,
)
from maskwright.result import Edit
from maskwright.text.splice import apply_edits

__all__ = ["GREAT_AGE", "Shifts", "grouped_age", "like"]

GREAT_AGE = f"{OLDEST_AGE + 1}+"
_MIN_WEEKS, _MAX_WEEKS = 57, 308  # from one to six years
_SHIFTS_TRIED, _ADULT = 8, 18
_LEAP_YEAR = 2020
_AMOUNT_IN_WORDS = regex.compile(AMOUNT_IN_WORDS, regex.IGNORECASE)


@dataclass(frozen=True)
class Shifts:
    """What is added to the dates and ages of one row or one subject, and what its amounts are multiplied by."""

    days: int  # whole weeks, so that weekdays hold
    seconds: int
    years_of_age: int
    factor: float
    last_places: Mapping[Decimal, int]  # for each amount, the `last_place` of its least exact form
    usual_day: datetime.date  # gives the year to a date whose row has none
    context: DateContext = DateContext()  # noqa: RUF009

    @classmethod
    def draw(cls, draws: Draws, mentions: Sequence[Mention], avoid_real: bool) -> Self:
        """Draws the shifts for some mentions. With `avoid_real`, few of their dates land on another of them."""
        dates = {mention.text: mention.context for mention in mentions if mention.kind == kinds.DATE_TIME}
        figures = [figure for m in mentions if m.kind == kinds.MONEY for figure in find_figures(m.text)]
        places = {figure.value: figure.last_place for figure in sorted(figures, key=lambda each: each.last_place)}
        percent, sign = draws.between(8, 25), draws.one_of([-1, 1])
        age = draws.one_of([-2, -1, 1, 2])
        shifts = cls(0, draws.between(61, 3540), age, 1 + sign * percent / 100, places, _usual_day(dates))
        # A shift of nearly whole years would leave the month of a birthday as it was.
        weeks = [count for count in range(_MIN_WEEKS, _MAX_WEEKS) if 35 < 7 * count % 365.25 < 330]
        tried = [replace(shifts, days=-7 * draws.one_of(weeks)) for _ in range(_SHIFTS_TRIED if avoid_real else 1)]

        def landings(each: Self) -> int:
            return sum(apply_edits(text, each.within(context).date(text)) in dates for text, context in dates.items())

        return min(tried, key=landings) if avoid_real else tried[0]

    def within(self, context: DateContext) -> Self:
        """The same shifts, for the dates of one mention."""
        return replace(self, context=context)

    def date(self, text: str) -> list[Edit]:
        """Edits that shift each date in a text, and keep its format."""
        context = self.context._replace(near=self.context.near or (self.usual_day,))
        return shifted_dates(text, context, self.days, self.seconds)

    def age(self, text: str) -> list[Edit]:
        """The edit that moves an age. A child stays a child, an adult an adult, and nobody passes 89."""
        for start, end, old in whole_numbers(text):
            change = self.years_of_age if old > 12 else max(-1, min(1, self.years_of_age))
            is_crossing = (old < _ADULT) != (old + change < _ADULT) or old <= OLDEST_AGE < old + change
            is_crossing |= old + change < 1
            new = old - change if is_crossing and old - change > 0 else old + change if old + change > 0 else old + 1
            if text[end : end + 2].lower() == ordinal_ending(old):
                return [Edit(start, end + 2, "", f"{new}{like(text[end : end + 2], ordinal_ending(new))}")]
            return [Edit(start, end, "", _written_like(text[start:end], new))]
        return []

    def amount(self, text: str) -> list[Edit]:
        """The edits that scale an amount. A round amount stays round, and all forms of one amount agree."""
        edits = []
        for figure in find_figures(text):
            digits = str(self._scaled(figure.value, figure.last_place)).zfill(figure.decimals + 1)
            whole, cents = digits[: len(digits) - figure.decimals], digits[len(digits) - figure.decimals :]
            whole = f"{int(whole):,}".replace(",", figure.thousands_mark)
            edits.append(Edit(figure.start, figure.end, "", whole + figure.decimal_mark + cents))
        if not edits and (words := _AMOUNT_IN_WORDS.search(text)):
            value = Decimal(value_of_words(words[0]))
            if value in self.last_places or words[0].count(" ") > 1:  # "five hundred" alone keeps its form, below
                return [Edit(*words.span(), "", like(words[0], in_words(self._scaled(value, 0))))]
        spelled = [] if edits else list(whole_numbers(text))
        if len(spelled) == 1 and self.last_places.get(Decimal(spelled[0][2]), -1) == 0:
            start, end, old = spelled[0]
            return [Edit(start, end, "", _written_like(text[start:end], self._scaled(Decimal(old), 0)))]
        return edits or self.age(text)

    def _scaled(self, value: Decimal, last_place: int) -> int:
        """The new digits of an amount whose last digit counts this power of ten."""
        coarsest = max(last_place, self.last_places.get(value, last_place))
        old = str(int(value.scaleb(-coarsest)))
        step: int = 10 ** max(0, min(len(old) - len(old.rstrip("0")), len(old) - 2))
        new = round(int(old) * self.factor / step) * step
        return int((new if new != int(old) else new + step) * 10 ** (coarsest - last_place))


def grouped_age(text: str) -> list[Edit]:
    """The edits that write "90+" for each age over 89 in a mention. There are none for a younger age."""
    edits = []
    for match in great_ages(text):
        new = GREAT_AGE
        if match["decade"] and match[0] != match["decade"]:
            new = f"{like(match[0].split()[0], 'aged')} {new}"
        is_joined = text[match.end() : match.end() + 1] == "-"  # "90+ year-old" reads better than "90+-year-old"
        edits.append(Edit(match.start(), match.end() + is_joined, "", new + " " * is_joined))
    return edits


def _usual_day(dates: Mapping[str, DateContext]) -> datetime.date:
    """The latest of the dates. If none has a year, a day in a year that suits them."""
    leap = (USUAL_DAY.replace(year=_LEAP_YEAR),)
    read = [date for text, context in dates.items() for date in read_dates(text, context._replace(near=leap))]
    if dated := [(days[0].year, written.has_day, days[0]) for written, days in read if written.year]:
        return max(dated)[2]
    days = {(days[0].month, days[0].day) for _, days in read}
    months, year = {month for month, _ in days}, _LEAP_YEAR if (2, 29) in days else USUAL_DAY.year
    spans_new_year = {12, 1} <= months and not months & {6, 7}
    return datetime.date(year, 1, 1) if spans_new_year else USUAL_DAY.replace(year=year)


def _written_like(old: str, number: int) -> str:
    return str(number) if old[0].isdigit() or number >= len(NUMBER_NAMES) else like(old, NUMBER_NAMES[number])
