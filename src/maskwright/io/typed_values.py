"""Numbers, dates and bytes as text, and a changed text as a value of the old one's type."""

import datetime
import math
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

from maskwright.io.jsontext import Number, as_text

_TIME_NAME = re.compile(r"\b(?:at|ts|date|time|datetime|timestamp|epoch|created|updated|modified|dob)\b")
_SECONDS = re.compile(r"([1-9]\d{8}|[12]\d{9})((?:\d{3}){0,3}|\.\d+)")  # since 1970, with any finer units
_PANDAS_DATE = re.compile(r"1\d{9}000")
_DAY = r"\d{4}-\d\d-\d\d"
_MIDNIGHT = re.compile(rf"({_DAY})([T ]00:00:00(?:\.0+)?(?:Z|[+\-]\d\d:\d\d)?)")
_DURATION = re.compile(r"-?\d+ days?,? \+?\d\d?:[\d:.]+")  # as pandas writes one
_INTEGER_LIMITS = [2**bits for bits in (7, 8, 15, 16, 31, 32, 63, 64)]
_EPOCH = datetime.datetime(1970, 1, 1)


def text_of(value: Any, name: str) -> str:
    """The text in which a value's identifiers are looked for. It is empty for a value that cannot hold one.

    A number that counts seconds since 1970, as its `name` shows, is read as a date and a time. Midnight is no
    time, but how most programs store a date alone.
    """
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return ""
    if isinstance(value, bool | datetime.timedelta) or (isinstance(value, float) and not math.isfinite(value)):
        return ""
    if _DURATION.fullmatch(text := as_text(value)):
        return ""
    if count := _count_of_seconds(text, name):
        text = (_EPOCH + datetime.timedelta(seconds=int(count[1]))).isoformat()
    return day[1] if (day := _MIDNIGHT.fullmatch(text)) else text


def value_like(old: Any, name: str, text: str, is_strict: bool) -> Any:
    """The value for `text`, which is the `text_of` the `old` value with surrogates in it.

    If the old type cannot hold it, as a number cannot hold a label, the result is the text. In a column whose type
    `is_strict`, that raises `ValueError`, a year alone stands for its first day, and 90 for "90+".
    """
    with suppress(ValueError, ArithmeticError):
        return _converted(old, name, text, is_strict)
    if is_strict and not isinstance(old, str):
        raise ValueError("The type cannot hold the text.")
    return text


def _converted(old: Any, name: str, text: str, is_strict: bool) -> Any:
    if count := _count_of_seconds(as_text(old), name):
        text = f"{(_moment(text, is_strict) - _EPOCH) // datetime.timedelta(seconds=1)}{count[2]}"
    elif (day := _MIDNIGHT.fullmatch(as_text(old))) and re.fullmatch(_DAY, text):
        text += day[2]
    if is_strict and isinstance(old, int | float | Decimal):
        text = text.removesuffix("+")  # of the age "90+"
    match old:
        case bytes():
            return text.encode()
        case datetime.datetime():
            return _moment(text, is_strict)
        case datetime.date():
            return _moment(text, is_strict).date()
        case datetime.time():
            return datetime.time.fromisoformat(text)
        case int():
            number = int(text)
            return (
                number % next(limit for limit in _INTEGER_LIMITS if limit > old) if is_strict and number > 0 else number
            )
        case Decimal() if is_strict and Decimal(text).adjusted() > old.adjusted():
            return 2 * old - Decimal(text)  # its column may have no room for another digit, so it moves the other way
        case float() | Decimal():
            spelling = str(Decimal(text))
            return Number(spelling) if isinstance(old, Number) else type(old)(spelling)
    return text


def _moment(text: str, may_be_year: bool) -> datetime.datetime:
    year = re.fullmatch(r"(\d{4})\D*(?:\[\w+\]\S*)?", text) if may_be_year else None
    return datetime.datetime(int(year[1]), 1, 1) if year else datetime.datetime.fromisoformat(text)


def _count_of_seconds(text: str, name: str) -> re.Match[str] | None:
    count = _SECONDS.fullmatch(text)
    return count if count and (_TIME_NAME.search(name) or _PANDAS_DATE.fullmatch(text)) else None
