"""Finds dates, times and ages."""

from collections.abc import Iterator
from dataclasses import replace

import regex

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.find.patterns import SPELLED, Recognizer, has_unit
from maskwright.deidentification.words.dates import TIME_WITH_SECONDS, WrittenDate, find_dates
from maskwright.result import Finding
from maskwright.text.languages import Language

_AGE = rf"(?:\d{{1,3}}(?:\.\d|-1/2)?|{SPELLED})"
_DASH = r"\s?[\-‐‑–]?\s?"
_TIME_BEFORE = regex.compile(
    r"(?ir)\b(?:in|since|until|till|from|to|of|by|during|before|after|last|next|this|early|late|mid|between|and|born"
    r"|around|circa|year|spring|summer|autumn|fall|winter|en|im|seit|depuis|desde)[ \-]"
)
_DATE_JOINT = regex.compile(r"(?i),? (?:and|to|until|or)(?: on)? |, (?:on )?| ?[\-–] ?")
_RANGE_OPENING = regex.compile(r"(?ir)\b(?:between|(?:beginning|end|spring|summer|autumn|winter)(?: of)?) ")

AGES_AND_TIMES = [
    Recognizer(
        "age_with_unit",
        kinds.AGE,
        rf"(?i)(?<![\w.,]){_AGE}{_DASH}(?:(?:years?|yrs?|months?|weeks?){_DASH}(?:old|of age)|y/?o|y\.o)\b",
    ),
    Recognizer(
        "age_cue",
        kinds.AGE,
        rf"(?i)\b(?:age[ds]?(?: of| is|:)?|turn(?:ed|ing|s)?|(?:I ?['’]? ?m|I am|s?he is|s?he['’]s|when \w++ was)) "
        rf"\K{_AGE}\b(?![:/%']|[.,]\d| of\b)",
    ),
    Recognizer(
        "age_short_form",
        kinds.AGE,
        r"(?i)\b\d{1,3}(?= (?:años|ans|Jahre alt)\b|-jährig|岁|(?:st|nd|rd|th) birthday)"
        r"|(?-i:\b[1-9]\d(?=[MF] (?:with|w/|presents?)))",
    ),
    Recognizer("time_with_seconds", kinds.DATE_TIME, TIME_WITH_SECONDS.pattern),
]


def find_dates_and_years(text: str, language: Language, is_medical: bool) -> tuple[list[Finding], list[Finding]]:
    """The dates that have a month, and the years that stand alone, which may yet be part of another number."""
    found = [date for date in find_dates(text) if _is_date(text, date, language)]
    dates = [Finding(d.start, d.end, kinds.DATE_TIME, 1.0, "date") for d in found if d.month or d.unordered]
    return dates, [Finding(date.start, date.end, kinds.DATE_TIME, 1.0, "year") for date in found]


def _is_date(text: str, date: WrittenDate, language: Language) -> bool:
    """Whether something in the form of a date is one, as "may", "march 5 miles" and "2000 mg" are not."""
    written, follows_preposition = text[date.start : date.end], bool(_TIME_BEFORE.match(text, 0, date.start))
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
        if last and is_date and last.label == span.label and _DATE_JOINT.fullmatch(text, last.end, span.start):
            last = replace(last, end=span.end)
            continue
        if last:
            yield last
        opening = is_date and _RANGE_OPENING.match(text, last.end if last else 0, span.start)
        last = replace(span, start=opening.start()) if opening else span
    if last:
        yield last
