"""Checks of an option's value. Each takes the option's name and value, and returns the value in its usual form."""

import difflib
import numbers
import os
import re
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Annotated, Any, Literal

import regex
from pydantic import BeforeValidator, Field, InstanceOf, TypeAdapter, ValidationError

from maskwright.errors import OptionError, quote

Check = Callable[[str, Any], Any]


def of_type(annotation: Any, expected: str) -> Check:
    """Returns a check by pydantic. `expected` completes the message "NAME must be ..."."""
    adapter = cache(lambda: TypeAdapter(annotation))  # built on first use, to keep imports fast

    def check(name: str, value: Any) -> Any:
        try:
            return adapter().validate_python(value)
        except ValidationError as error:
            first = error.errors()[0]
            wrong = first["input"] if first["loc"] else value  # in a list, the item at fault
            raise OptionError(f"{name} must be {expected}; got {quote(wrong)}.") from None

    return check


def _builtin_number(value: Any) -> Any:
    """Convert NumPy's numbers, which pydantic's strict mode refuses. Its lax mode would accept "3" and True."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return value
    return int(value) if isinstance(value, numbers.Integral) else float(value)


def _as_tuple(value: Any) -> Any:
    if isinstance(value, str | re.Pattern | regex.Pattern):
        return (value,)
    return () if value is None else tuple(value) if isinstance(value, Iterable) else value


@cache
def integer(low: int, high: int | None = None) -> Check:
    bounds = f"of at least {low}" if high is None else f"from {low} to {high:,}"
    annotation = Annotated[int, Field(strict=True, ge=low, le=high), BeforeValidator(_builtin_number)]
    return of_type(annotation, f"a whole number {bounds}")


@cache
def number(low: float, high: float) -> Check:
    annotation = Annotated[float, Field(strict=True, ge=low, le=high), BeforeValidator(_builtin_number)]
    return of_type(annotation, f"a number from {low:g} to {high:g}")


def choice(choices: Collection[str]) -> Check:
    return of_type(Literal[tuple(choices)], f"one of {', '.join(choices)}")


positive = of_type(
    Annotated[float, Field(strict=True, gt=0, le=1e30), BeforeValidator(_builtin_number)], "above 0 and at most 1e+30"
)
strings = of_type(Annotated[tuple[InstanceOf[str], ...], BeforeValidator(_as_tuple)], "a string or a list of strings")
_list = of_type(Annotated[tuple[Any, ...], BeforeValidator(_as_tuple)], "a pattern or a list of patterns")


def names(choices: Collection[str] = ()) -> Check:
    """Returns a check of names, which are given one by one or with commas between, and come back sorted."""
    known = choice(choices) if choices else None

    def check(name: str, value: Any) -> tuple[str, ...]:
        given = sorted({part.strip() for item in strings(name, value) for part in item.split(",")} - {""})
        return tuple(known(name, item) if known else item for item in given)

    return check


def patterns(name: str, value: Any) -> tuple["regex.Pattern[str]", ...]:
    return tuple(_compile(name, item) for item in _list(name, value))


def _compile(name: str, pattern: Any) -> "regex.Pattern[str]":
    if isinstance(pattern, re.Pattern):  # `re` and `regex` number their flags differently
        flags = "".join(letter for letter in "aimsx" if pattern.flags & getattr(re, letter.upper()))
        pattern = f"(?{flags}){pattern.pattern}" if flags else pattern.pattern
    if not isinstance(pattern, str | regex.Pattern):
        raise OptionError(f"{name} takes patterns; got {quote(pattern)}.")
    try:
        return regex.compile(pattern)
    except regex.error as error:
        hint = " For plain phrases, use protect." if name == "protect_regex" else ""
        raise OptionError(f"{name} {quote(pattern)} is not a valid pattern: {error}.{hint}") from error


def model_name(name: str, value: Any) -> str:
    """Returns a hub name as it is, and a folder as an absolute path, which a worker in any directory finds."""
    if not isinstance(value, str | os.PathLike):
        raise OptionError(f"{name} must be a model's name or folder; got {quote(value)}.")
    path = os.path.expanduser(value)
    return os.path.abspath(path) if os.path.exists(path) else path


def path(name: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise OptionError(f"{name} must be the path of a file; got {quote(value)}.")
    return os.path.expanduser(value)


def paths(name: str, value: Any) -> tuple[str, ...]:
    given = _as_tuple(value)
    return tuple(path(name, item) for item in (given if isinstance(given, tuple) else [given]))


def check_integer(name: str, value: object, low: int, high: int | None = None) -> int:
    """Checks a whole number that is not a declared option, and returns it."""
    return int(integer(low, high)(name, value))


def suggest(name: str, known: Iterable[str]) -> str:
    near = difflib.get_close_matches(name, list(known), n=1)
    return f"Did you mean {near[0]!r}?" if near else ""
