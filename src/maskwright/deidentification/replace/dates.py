"""Moves the dates and times of a mention, and writes each in the format that it had."""

import datetime
from collections.abc import Iterator

import regex

from maskwright.deidentification.words import dates
from maskwright.deidentification.words.dates import WrittenDate
from maskwright.deidentification.words.days import DateContext, read_dates
from maskwright.deidentification.words.lexicon import plain
from maskwright.result import Edit
from maskwright.text.splice import RangeSet

_SECONDS_IN_DAY = 86400
_DAY_AND_MONTH = {"en": "{day} {month}", "de": "{day}. {month}", "es": "{day} de {month}", "fr": "{day} {month}"}
_TIME_JOINT = 12  # the most characters between a date and its time
_AROUND_TIME = regex.compile(r"(?<=\d)[TZ](?!\p{L})|(?<=:\d\d[.,:])\d++|(?<=:\d\d(?:\.\d{1,9})? ?[+\-])\d{4}")
_APACHE_DATE = regex.compile(r"\d\d/\p{L}{3}/\d{4}:")
_IN_LOG = regex.compile(r" {1,2}\d{1,4} \d\d:\d\d:")  # after a month, which logs always shorten


def shifted_dates(text: str, context: DateContext, days: int, seconds: int) -> list[Edit]:
    """The edits that add days to each date and seconds to each time. A time that passes midnight moves its date on."""
    edits, times = list[Edit](), list(dates.TIME_WITH_SECONDS.finditer(text))
    late = RangeSet(len(text), (time.span() for time in times if _seconds_of(time) + seconds >= _SECONDS_IN_DAY))
    timed, read = RangeSet(len(text), (time.span() for time in times)), read_dates(text, context)
    for index, (date, real) in enumerate(read):
        limit = read[index + 1].written.start if index + 1 < len(read) else len(text)
        own_time = (date.start, min(limit, date.end + _TIME_JOINT))
        if not (index or timed.touches(*own_time)):  # "23:59:58 on 14 March"
            own_time = (0, date.start)
        carry = int(date.has_day and late.touches(*own_time))
        moved = [day + datetime.timedelta(days + carry) for day in real]
        edits += _holiday(text, date, moved[0], context) if date.holiday else _date(text, date, moved)
        if times and (weekday := dates.WEEKDAY_BEFORE.match(text, 0, date.start)):
            old = weekday["weekday"]
            new = dates.WEEKDAY_NAMES[(dates.weekday_number(old) + carry) % 7]
            new = like(old, new if old.lower().endswith("day") else new[:3]) if carry else old
            edits.append(Edit(*weekday.span("weekday"), "", new))
    for time in times:
        edits += _time(time, (_seconds_of(time) + seconds) % _SECONDS_IN_DAY)
    if times:  # a fraction and a zone stay, and without an edit they would be replaced as unknown parts of a date
        edited = RangeSet(len(text), ((edit.start, edit.end) for edit in edits))
        edits += [Edit(*m.span(), "", m[0]) for m in _AROUND_TIME.finditer(text) if not edited.touches(*m.span())]
    return sorted(edits, key=lambda edit: edit.start)


def _seconds_of(time: "regex.Match[str]") -> int:
    hours = int(time["hours"])
    if time["half"] and hours <= 12:
        hours = hours % 12 + 12 * (time["half"] in "Pp")
    return 3600 * hours + 60 * int(time["minutes"]) + int(time["seconds"])


def _time(time: "regex.Match[str]", total: int) -> Iterator[Edit]:
    hours = total // 3600
    if half := time["half"]:
        new = "ap"[hours >= 12]
        yield Edit(*time.span("half"), "", new.upper() if half.isupper() else new)
        hours = (hours - 1) % 12 + 1 if int(time["hours"]) <= 12 else hours
    yield Edit(
        time.start(), time.end("seconds"), "", f"{hours:0{len(time['hours'])}}:{total // 60 % 60:02}:{total % 60:02}"
    )


def _holiday(text: str, date: WrittenDate, new: datetime.date, context: DateContext) -> Iterator[Edit]:
    """The edits that write a day and a month for the name of a holiday, which would show the real day."""
    assert date.holiday
    (start, end), language = date.holiday[0], date.holiday[1].language
    month = dates.MONTHS[language].split()[new.month - 1]
    form = "{month} {day}" if language == "en" and not context.day_first else _DAY_AND_MONTH[language]
    if language in ("en", "de"):
        month = like(text[start:end], month)
    if preposition := dates.HOLIDAY_PREPOSITION.match(text, 0, start):
        word = preposition["word"]
        yield Edit(*preposition.span("word"), "", like(word, "on" if word.lower() == "at" else "around"))
    written = form.format(day=new.day, month=month)
    if date.year:
        joint = ", " if form.endswith("{day}") else " de " if language == "es" else " "
        written += f"{joint}{new.year}"
    yield Edit(start, date.end, "", written)


def _date(text: str, date: WrittenDate, moved: list[datetime.date]) -> Iterator[Edit]:
    days, month_at = date.days, date.month
    written = text[slice(*month_at)] if month_at else ""
    # "12/11/2019" does not show whether it is padded, and a date with a month's name seldom is.
    in_figures = [text[start:end] for start, end in [*days, *filter(None, [month_at])]]
    is_padded = all(len(part) == 2 for part in in_figures) or any(part[0] == "0" for part in in_figures)
    is_padded |= bool(_APACHE_DATE.match(text, date.start))
    anchor = moved[-1] if month_at and days and month_at[0] > days[0][0] else moved[0]
    for (start, end), new in zip(days, moved, strict=False):
        day = _day_like(text[start:end], new.day, is_padded)
        if new.month != anchor.month:  # "30 and 31 May" may now lie in two months
            other = _month_like(written, new.month, is_padded)
            joint = "/" if written.isdigit() else " "
            day = joint.join([day, other] if anchor is moved[-1] else [other, day])
        if text.endswith("  ", 0, start) and end - start == 1:  # syslog pads with a space
            start, day = start - 1, f"{new.day:2}"
        yield Edit(start, end, "", day)
    if month_at:
        # "May" does not show whether it is short, but the rest of "03-May-2019" does.
        is_short = plain(written) == "may" and text[month_at[0] - 1 : month_at[0]].strip() not in ("", "(")
        is_short |= plain(written) == "may" and bool(_IN_LOG.match(text, month_at[1]))
        yield Edit(*month_at, "", _month_like(like(written, "jun") if is_short else written, anchor.month, is_padded))
    if date.year:
        yield Edit(*date.year, "", str(anchor.year)[date.year[0] - date.year[1] :])


def _day_like(old: str, day: int, is_padded: bool) -> str:
    if not old[0].isdigit():
        return like(old, dates.ORDINALS[day - 1])
    ending = old.lstrip("0123456789")
    if ending and ending.lower() != "er":
        return f"{day}{like(ending, ordinal_ending(day))}"
    return f"{day:0{2 if is_padded else 1}}"


def ordinal_ending(number: int) -> str:
    return "th" if 11 <= number % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")


def _month_like(old: str, month: int, is_padded: bool) -> str:
    if old.isdigit():
        return f"{month:0{2 if is_padded else 1}}"
    lists = (names.split() for names in dates.MONTHS.values() if plain(old) in plain(names).split())
    return like(old, next(lists, dates.MONTHS["en, short"].split())[month - 1])


def like(old: str, new: str) -> str:
    """Returns `new` in the letter case of `old`."""
    if old.isupper() and len(old) > 1:
        return new.upper()
    return new.lower() if old.islower() else new[:1].upper() + new[1:]
