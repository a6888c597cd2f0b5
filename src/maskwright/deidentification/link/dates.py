"""The dates of one row, read together: its full dates give the others their year, and show which "3/7" is a date."""

import datetime
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import regex

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.find.dates import SCORE, counts_something, is_noun
from maskwright.deidentification.find.patterns import has_unit
from maskwright.deidentification.words.dates import PAIR, PAIR_CUE, WEEKDAY_AFTER, WEEKDAY_BEFORE, weekday_number
from maskwright.deidentification.words.days import DateContext, dates_in, numbers_of, read_dates
from maskwright.result import Finding
from maskwright.text.languages import Language
from maskwright.text.splice import RangeSet

NEAR_DAYS, _NEAR_DAYS_OF_A_SCORE = 31, 10
_BIRTH = regex.compile(r"(?ir)(?:\b|_)(?:born|d\.?o\.?b|birth ?(?:date|day)?|b\.)(?: on| in)?\W{1,6}")
_MONTH_AND_YEAR = regex.compile(r"0\d/\d\d|\d\d?/0\d")  # as "03/07" may be
_NO_DATE_BEFORE = regex.compile(
    r"(?ir)(?:\b(?:bp|pressure|ratio|page|step|part|size|epoch|attempt|retry|gcs|apgars?|mmse|moca|vision|score[ds]?"
    r"|for|x|an?|about)[ :]{1,2}|[\p{L}#]|= ?)"
)
_NO_DATE_AFTER = regex.compile(r"(?i)\p{L}|[ \-](?:history|hx|ago)\b")
_WHOLE_NUMBER_BEFORE = regex.compile(r"(?r)(?<![\w/:\-])\d{1,2}[ \-]")  # "2 3/4"
_SCALE_WORDS = regex.compile(
    r"(?i)\b(?:pain\w*|ache|headache|rate[sd]?|rating|sever\w+|intensity|scale|score[sd]?|grade[sd]?|murmur|strength|power"
    r"|pupils?|dtrs?|grip|motor|reflex\w*|pulses|bilateral\w*|recall\w*|positive|stars?|open|available|[RL][UL]E|tak(?:e|es|ing)|took|gave)\b"
)
_CLAUSE_BEFORE, _CLAUSE_AFTER = regex.compile(r"(?r)[^.;\n]{0,50}"), regex.compile(r"[^.;,\n]{0,16}\w{0,12}")
_DATE_CUE = regex.compile(r"(?ir)\b(?:from|by|through|before|after|mon|tue|wed|thu|fri|sat|sun|\w+day),? |(?:^|\n)")
_DAY_ALONE = regex.compile(
    r"(?i)\b(?:on|until|till|by|since) the \K(?:3[01]|[12]\d|[1-9])(?:st|nd|rd|th)\b(?! (?-i:\p{Lu}\p{Ll}))"
)
_NEXT_WORD = regex.compile(r" (\p{Ll}++)")


class Place(NamedTuple):
    """Where a mention is in its row."""

    field: int
    start: int


class DateMention(NamedTuple):
    place: Place
    text: str
    context: DateContext  # without an order or the dates near it
    weekday: int | None  # that is written beside it

    def days(self, day_first: bool | None, near: Sequence[datetime.date] = ()) -> list[datetime.date]:
        """The days that it names in one order. A month or a year alone names none."""
        read = read_dates(self.text, self.context._replace(day_first=day_first, near=tuple(near)))
        return [days[0] for written, days in read if written.has_day and not written.is_day_alone]


class RowDates:
    def __init__(self, texts: Sequence[str], found: Sequence[Sequence[Finding]]) -> None:
        """Reads the dates of a row. `found` has, for each text, the findings that are dates."""
        self._texts = texts
        listed = (_mention(texts[field], field, finding) for field, own in enumerate(found) for finding in own)
        self.mentions = sorted(listed, key=lambda mention: mention.place)
        # "03/07" is March 2007, unless a cue or the row's other dates show a day and a month.
        unsure = [index for index, mention in enumerate(self.mentions) if not mention.context.with_pairs]
        calendar = self._calendar() if unsure else {}
        for index in unsure:
            if _is_near(self.mentions[index].text, calendar):
                self.mentions[index] = self.mentions[index]._replace(context=DateContext())

    def find_partial(self, marked: Sequence[Sequence[Finding]], language: Language) -> dict[int, list[Finding]]:
        """By the index of its text, each unmarked "3/7" or "the 9th" that the row's dates show to be one."""
        found = {}
        for field, text in enumerate(self._texts):
            if matches := [*self._pairs(text, language), *_days_alone(text, language)]:
                taken = RangeSet(len(text), ((span.start, span.end) for span in marked[field]))
                free = (match for match in matches if not taken.touches(*match.span()))
                found[field] = [Finding(*match.span(), kinds.DATE_TIME, 1.0, "date_without_year") for match in free]
        return found

    def _pairs(self, text: str, language: Language) -> Iterator["regex.Match[str]"]:
        """The pairs near one of the row's dates that are no score. Several out of five or ten are an examination."""
        pairs = list(PAIR.finditer(text)) if "/" in text else []
        calendar = cache(self._calendar)
        scales = Counter(pair["second"] for pair in pairs if SCORE.fullmatch(pair[0]))
        for pair in pairs:
            is_score = bool(SCORE.fullmatch(pair[0])) and not _DATE_CUE.match(text, 0, pair.start())
            if (is_score and scales[pair["second"]] > 1) or _is_measure(text, pair, language):
                continue
            if _is_near(pair[0], calendar(_NEAR_DAYS_OF_A_SCORE if is_score else NEAR_DAYS)):
                yield pair

    def contexts(self, day_first: bool | None, with_dots: bool | None) -> dict[Place, DateContext]:
        """The context of each mention, given the row's order of day and month, and that of its dates with dots."""
        contexts, full = {}, list[tuple[Place, datetime.date]]()
        for place, text, context, _ in self.mentions:
            written = dates_in(text, context.with_pairs)
            order = with_dots if any(date.mark == "." for date in written) else day_first
            contexts[place] = context._replace(day_first=order)
            if any(date.year and (date.month or date.has_day) for date in written) and not context.is_birth:
                full += [(place, days[0]) for date, days in read_dates(text, contexts[place]) if date.year]
        for place, text, context, _ in self.mentions if full else ():
            if not all(date.year for date in dates_in(text, context.with_pairs)):
                index = bisect_left(full, place, key=lambda entry: entry[0])
                near = tuple(day for _, day in full[max(0, index - 1) : index + 1])
                contexts[place] = contexts[place]._replace(near=near)
        return contexts

    def shown_orders(self) -> Iterator[tuple[bool, bool]]:
        """For each date with a number over 12: whether its day comes first, and whether it has a year."""
        for mention in self.mentions:
            for date in dates_in(mention.text, mention.context.with_pairs):
                first, second = numbers_of(mention.text, date.unordered) if date.unordered else (0, 0)
                if (first > 12) != (second > 12) and (date.year or (first, second) != (24, 7)):
                    yield first > 12, bool(date.year)

    def _calendar(self, within: int = NEAR_DAYS) -> dict[bool, RangeSet]:
        """For each order that the row allows, the days of the year that lie near one of its dates."""
        orders = {day_first for day_first, has_year in self.shown_orders() if has_year} or {False, True}
        mentions = [mention for mention in self.mentions if not mention.context.is_birth]
        return {order: near_days([day for m in mentions for day in m.days(order)], within) for order in orders}


def near_days(days: Sequence[datetime.date], within: int = NEAR_DAYS) -> RangeSet:
    """The numbers of the days of the year that lie near one of these, across New Year too."""
    numbers = {day.timetuple().tm_yday + turn for day in days for turn in (-365, 0, 365)}
    ranges = ((max(0, number - within), min(367, number + within + 1)) for number in numbers)
    return RangeSet(367, ((start, end) for start, end in ranges if start < end))


def is_among(day: datetime.date, near: RangeSet) -> bool:
    number = day.timetuple().tm_yday
    return near.touches(number, number + 1)


def _days_alone(text: str, language: Language) -> Iterator["regex.Match[str]"]:
    for match in _DAY_ALONE.finditer(text):
        following = _NEXT_WORD.match(text, match.end())
        if not (following and (following[1] == "of" or is_noun(following[1], language))):  # "on the 5th floor"
            yield match


def _is_near(pair: str, calendar: dict[bool, RangeSet]) -> bool:
    first, second = map(int, pair.split("/"))
    return any(
        is_among(read_dates(pair, DateContext(day_first))[0].days[0], near)
        for day_first, near in calendar.items()
        if (second if day_first else first) <= 12
    )


def _is_measure(text: str, pair: "regex.Match[str]", language: Language) -> bool:
    start, end = pair.span()
    if _NO_DATE_BEFORE.match(text, 0, start) or _NO_DATE_AFTER.match(text, end) or counts_something(text, end):
        return True
    if has_unit(text, end, language):
        return True
    if not SCORE.fullmatch(pair[0]):
        return False
    if _WHOLE_NUMBER_BEFORE.match(text, 0, start):
        return True
    before, after = _CLAUSE_BEFORE.match(text, 0, start), _CLAUSE_AFTER.match(text, end)
    following = _NEXT_WORD.match(text, end)
    is_on_scale = any(clause and _SCALE_WORDS.search(clause[0]) for clause in (before, after))
    return is_on_scale or pair[0] == "24/7" or bool(following and is_noun(following[1], language))


def _mention(text: str, field: int, finding: Finding) -> DateMention:
    start, written = finding.start, text[finding.start : finding.end]
    is_unsure = PAIR.fullmatch(written) and _MONTH_AND_YEAR.fullmatch(written) and not PAIR_CUE.match(text, 0, start)
    context = DateContext(with_pairs=not is_unsure, is_birth=bool(_BIRTH.match(text, 0, start)))
    first = next(iter(dates_in(written, context.with_pairs)), None)
    weekday = first and (
        WEEKDAY_BEFORE.match(text, 0, start + first.start) or WEEKDAY_AFTER.match(text, start + first.end)
    )
    return DateMention(Place(field, start), written, context, weekday_number(weekday["weekday"]) if weekday else None)
