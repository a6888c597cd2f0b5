"""Finds dates, times and ages."""

from collections.abc import Iterator
from dataclasses import replace

import regex

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.find.ages import AGES, find_ages_in_context
from maskwright.deidentification.find.patterns import NEXT_WORD, Recognizer, has_unit
from maskwright.deidentification.words.dates import (
    HOLIDAY_PREPOSITION,
    TIME_WITH_SECONDS,
    WEEKDAY_BEFORE,
    ZONE_NAME,
    WrittenDate,
    find_dates,
)
from maskwright.result import Finding
from maskwright.text.inflection import readings
from maskwright.text.languages import Language

_TIME_BEFORE = regex.compile(
    r"(?ir)\b(?:in|since|until|till|from|to|of|by|during|before|after|last|next|this|early|late|mid|between|and|born"
    r"|around|circa|year|spring|summer|autumn|fall|winter|en|im|seit|depuis|desde)[ \-]"
)
DATE_JOINT = regex.compile(r"(?i),? (?:and|to|until|or)(?: on)? |, (?:on )?| ?[\-–] ?")
_RANGE_OPENING = regex.compile(r"(?ir)\b(?:between|(?:beginning|end|spring|summer|autumn|winter)(?: of)?) ")

_HOLIDAY_CUE = regex.compile(
    r"(?ir)\b(?:(?P<weak>on|at|for|of|in|by|to|from|over|this|and|an|zu|à|en)|since|until|till|during|before|after|last"
    r"|next|around|between|through|seit|vor|nach|depuis|desde|hasta)(?: the)? "
)
_PART_OF_HOLIDAY = regex.compile(
    r"(?i) (?:morning|afternoon|evening|night|weekend|week|break|holidays?|vacation|time|dinner|lunch|party)\b"
)
_NAMED_AFTER_HOLIDAY = regex.compile(
    r" (?:(?i:islands?|trees?|disease|factor|eggs?|cards?|lights|resolutions?|road|street|hospital)\b"
    r"|(?!(?:I|The|Mrs?|Ms|Dr)\b)\p{Lu}\p{Ll})"
)
_GREETING = regex.compile(r"(?ir)\b(?:happy|merry|an?) ")
SCORE = regex.compile(r"[1-5]/[2-6]|(?:\d|10)/10|[1357]/8|24/7")  # the usual scores and fractions
_COUNTED_AFTER = regex.compile(
    r"(?i)(?:[ \-](?:tab(?:let)?s?|pills?|cap(?:sule)?s?|doses?|packs?|ppd|strength|power|(?:\w++ ){0,2}murmur|scale"
    r"|views|occasions|bottles|stars|normal saline|NS|(?:lymph )?nodes|cores|patients|cases|tests"
    r"|of (?!(?:the )?(?:this|last|next|that|same) |\d))|(?<=24/7) (?:care|oxygen|support|supervision|basis))\b"
    r"(?! (?:was|were|is|are|\w+ed)\b)"
)
_DATE_TO_TIME = regex.compile(r"[T_:]|,? {1,2}(?:at |[@\-|] )?|[,;\t]")
_TIME_TO_DATE = regex.compile(
    r"(?r)(?<![\d:])\d?\d:\d\d:\d\d(?:\.\d{1,9})?(?: ?[AaPp][Mm])?(?: [A-Z]{3,4})?,? (?:on )?"
)
_FRACTION_AND_ZONE = regex.compile(
    r"(?:\.\d{1,9}+|[,:]\d{3}(?= ))?"
    rf"(?:Z\b| {ZONE_NAME}|(?:[+\-]\d\d:?| [+\-](?:0\d|1[0-4]))(?:00|30|45)\b)?"
)

AGES_AND_TIMES = [*AGES, Recognizer("time_with_seconds", kinds.DATE_TIME, TIME_WITH_SECONDS.pattern)]


def find_dates_and_years(text: str, language: Language, is_medical: bool) -> tuple[list[Finding], list[Finding]]:
    """The dates that have a month, and the years and ages that stand alone, which may yet be part of another number."""
    found, dates = [date for date in find_dates(text) if _is_date(text, date, language)], list[Finding]()
    for date in found:
        if date.month or date.has_day:
            start, end = _extent(text, date, dates[-1].end if dates else 0)
            dates.append(Finding(start, end, kinds.DATE_TIME, 1.0, "holiday" if date.holiday else "date"))
    years = [Finding(date.start, date.end, kinds.DATE_TIME, 1.0, "year") for date in found]
    return dates, [*years, *find_ages_in_context(text, language)]


def _extent(text: str, date: WrittenDate, earliest: int) -> tuple[int, int]:
    """The range of a date with what may have to change with it: its time and weekday, or the "at" of "at Easter"."""
    if date.holiday:
        preposition = HOLIDAY_PREPOSITION.match(text, earliest, date.start)
        return (preposition.start() if preposition else date.start), date.end
    start, end = date.start, date.end
    joint = _DATE_TO_TIME.match(text, end)
    if date.has_day and joint and (time := TIME_WITH_SECONDS.match(text, joint.end())):
        rest = _FRACTION_AND_ZONE.match(text, time.end())
        end = rest.end() if rest else time.end()
    weekday = WEEKDAY_BEFORE.match(text, earliest, start)
    opening = weekday.start() if weekday else start
    if TIME_WITH_SECONDS.search(text, start, end):
        return opening, end
    before = _TIME_TO_DATE.match(text, earliest, opening) if date.has_day else None
    return (before.start() if before else start), end


def _is_holiday(text: str, date: WrittenDate, language: Language) -> bool:
    """Whether the name of a holiday stands for its day, as it does not in "Christmas tree" or "a good Friday"."""
    assert date.holiday
    (start, end), holiday = date.holiday
    name, cue = text[start:end], _HOLIDAY_CUE.match(text, 0, start)
    if date.year:
        return True
    if holiday.language not in ("en", language.code):
        return False
    if _PART_OF_HOLIDAY.match(text, end):
        return bool(cue) or not name.islower() or " " not in name
    if _NAMED_AFTER_HOLIDAY.match(text, end) and language.code != "de" and not name.lower().endswith((" eve", " day")):
        return False
    if name.lower() == "new year" and (name.islower() or text[start - 4 : start].lower() == "the "):
        return False
    if " " in name and not name.lower().endswith(("year", "year's", "year’s")):
        is_capitalised = name[0].isupper() and name.split()[-1][0].isupper()
        return bool(cue) or name.lower().endswith(" eve") or (is_capitalised and not _GREETING.match(text, 0, start))
    following = NEXT_WORD.match(text, end)
    return bool(cue) and not (cue and cue["weak"] and following and is_noun(following[1], language))


def counts_something(text: str, end: int) -> bool:
    """Whether the word after two numbers shows a score or a fraction, as in "1/2 tablet" and "5/5 strength"."""
    return bool(_COUNTED_AFTER.match(text, end))


def is_noun(word: str, language: Language) -> bool:
    """Whether an English word is most likely a noun, so that a number or a name before it only describes it."""
    parts = {reading.part for reading in readings(word.lower())}
    is_past = word.lower().endswith("ed")
    return language.code == "en" and "NOUN" in parts and not is_past and word.lower() not in language.stopwords


def _is_date(text: str, date: WrittenDate, language: Language) -> bool:
    """Whether something in the form of a date is one, as "may", "march 5 miles" and "2000 mg" are not."""
    written, follows_preposition = text[date.start : date.end], bool(_TIME_BEFORE.match(text, 0, date.start))
    if date.holiday:
        return _is_holiday(text, date, language)
    if date.unordered and not date.year and SCORE.fullmatch(written) and counts_something(text, date.end):
        return False
    if date.year and (date.month or date.unordered):
        return len(written) > 5 or not has_unit(text, date.end, language)  # "10/80 mg"
    if written[-1].isdigit() and has_unit(text, date.end, language) and not (date.month and follows_preposition):
        return False
    if date.year:
        return len(written) == 2 or written[:2] in ("19", "20") or follows_preposition
    month = text[slice(*date.month)] if date.month else ""
    if not month.isalpha():
        return True
    if month.lower() in ("may", "march", "mar", "mars") and month.islower():  # also ordinary words
        before = text[max(0, date.start - 6) : date.start].lower()
        return " of " in written or before.endswith((" in ", " on ", "since ", "until ")) or language.code == "fr"
    if date.days:
        return True
    # Alone, a short month or "June" is more often a name or an abbreviation.
    is_ambiguous = len(month) <= 4 or month.lower() in ("april", "august", "march", "julio", "mayo")
    return month.lower() == "july" or not is_ambiguous or (follows_preposition and not month.isupper())


def join_dates(text: str, spans: list[Finding]) -> Iterator[Finding]:
    """Makes one identifier of a list or range of dates, since in "3 May and 8 June 2019" they share the year."""
    last: Finding | None = None
    for span in spans:
        is_date = span.label == kinds.DATE_TIME
        if last and is_date and last.label == span.label and DATE_JOINT.fullmatch(text, last.end, span.start):
            last = replace(last, end=span.end)
            continue
        if last:
            yield last
        opening = is_date and _RANGE_OPENING.match(text, last.end if last else 0, span.start)
        last = replace(span, start=opening.start()) if opening else span
    if last:
        yield last
