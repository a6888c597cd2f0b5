"""Lossless JSON: numbers keep their digits, and duplicate keys and very deep nesting are refused."""

import base64
import datetime
import json
from collections import Counter
from decimal import Decimal
from typing import Any

from maskwright.config.limits import MAX_JSON_DEPTH
from maskwright.errors import InputError, quote

_TOO_DEEP = f"Its JSON is nested past the limit of {MAX_JSON_DEPTH} levels. Flatten it."


class Number(float):
    """A float that remembers how it was written, such as 1e5, 1.10, or more digits than a float holds."""

    spelling: str

    def __new__(cls, spelling: str) -> "Number":
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number


def _object_without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"The key {quote(key)} occurs twice in one object, so a value would be lost. Rename one.")
    return values


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object_without_duplicates,
    parse_float=Number,
    # `int` refuses more than 4,300 digits, and drops the sign of -0.
    parse_int=lambda digits: int(digits) if len(digits) < 4000 and digits != "-0" else Number(digits),
    strict=False,  # allows raw tabs and line breaks in strings
)
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def parse_at(text: str, start: int) -> tuple[Any, int]:
    """Returns the value at `start`, and the offset after it. Bad syntax raises `json.JSONDecodeError`."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    if text.count("[", start, end) + text.count("{", start, end) > MAX_JSON_DEPTH:
        level = [value]
        for _ in range(MAX_JSON_DEPTH):
            inner = (item.values() if isinstance(item, dict) else item for item in level)
            level = [item for items in inner for item in items if isinstance(item, dict | list)]
        if level:
            raise InputError(_TOO_DEEP)
    return value, end


def parse(text: str) -> Any:
    value, end = parse_at(text, len(text) - len(text.lstrip()))
    if text[end:].strip():
        raise json.JSONDecodeError("Extra data", text, end)
    return value


def dump(value: Any) -> str:
    """Returns one line of JSON. Dates, times and bytes, which JSON lacks, become strings."""
    value = from_arrow(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{dump(str(key))}: {dump(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(dump, value)) + "]"
    if isinstance(value, Number) or (isinstance(value, Decimal) and value.is_finite()):
        return as_text(value)
    if value is None or isinstance(value, int | float):
        return _ENCODER.encode(value)
    return _ENCODER.encode(as_text(value)).encode(errors="backslashreplace").decode()  # escapes lone surrogates


def as_text(value: Any) -> str:
    """Returns the value as a string, for formats such as CSV whose cells have no types."""
    match from_arrow(value):
        case None:
            return ""
        case str() as text:
            return text
        case Number() as number:
            return number.spelling
        case dict() | list() | tuple() | int() | float() as other:
            return dump(other)
        case datetime.date() | datetime.time() as moment:
            return moment.isoformat()
        case bytes() as data:
            return base64.b64encode(data).decode()
        case other:
            return str(other)


def from_arrow(value: Any) -> Any:
    """Convert an Arrow scalar from the Parquet reader to a Python value. Other values are returned unchanged."""
    if not hasattr(value, "as_py"):
        return value
    try:
        return value.as_py()
    except (ValueError, OverflowError):  # nanoseconds, or a year outside Python's range
        return value.cast("string").as_py()
