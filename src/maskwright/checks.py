"""How the value of an option is checked and brought into one form."""

import difflib
import math
import numbers
import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import fields
from typing import Any, Self

import regex

from maskwright.errors import OptionError, quote

MAX_SENTENCE_CHARACTERS = 1000  # of an exemplar, and of a text that takes its shape


class Settings:
    @classmethod
    def from_options(cls, options: Mapping[str, Any], also: Iterable[str] = ()) -> Self:
        """`also` has options that the caller took out, to be offered for a misspelt name."""
        known = [field.name for field in fields(cls)]  # type: ignore[arg-type]
        for name in options:
            if name not in known:
                way_out = suggest(name, [*known, *also]) or f"The options are {', '.join(known)}."
                if name in ("model", "device", "precision", "speed"):
                    way_out = "Give it to maskwright.load."
                raise OptionError(f"Unknown option {quote(name)}. {way_out}")
        return cls(**options)

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)


def suggest(name: str, known: Iterable[str]) -> str:
    near = difflib.get_close_matches(name, list(known), n=1)
    return f"Did you mean {near[0]!r}?" if near else ""


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise OptionError(f"{name} must be one of {', '.join(choices)}; got {quote(value)}.")


def check_integer(name: str, value: object, low: int, high: int | None = None) -> int:
    whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    number = int(value) if whole else None  # type: ignore[call-overload]
    if number is None or number < low or (high is not None and number > high):
        bounds = f"of at least {low}" if high is None else f"from {low} to {high:,}"
        raise OptionError(f"{name} must be a whole number {bounds}; got {quote(value)}.")
    return int(number)


def check_number(name: str, value: object, low: float, high: float) -> float:
    number = float(value) if isinstance(value, numbers.Real) and not isinstance(value, bool) else math.nan
    if not low <= number <= high:
        raise OptionError(f"{name} must be a number from {low:g} to {high:g}; got {quote(value)}.")
    return number


def check_exemplar(value: object) -> str:
    if not isinstance(value, str) or not any(map(str.isalnum, value)) or len(value) > MAX_SENTENCE_CHARACTERS:
        raise OptionError(
            f"exemplar must be a sentence of up to {MAX_SENTENCE_CHARACTERS:,} characters; got {quote(value)}."
        )
    return value


def as_model_name(option: str, value: object) -> str:
    """A hub name as it is, or a folder as an absolute path, so that a worker in another directory finds it."""
    if not isinstance(value, str | os.PathLike):
        raise OptionError(f"{option} must be a model's name or folder; got {quote(value)}.")
    name = os.path.expanduser(value)
    return os.path.abspath(name) if os.path.exists(name) else name


def as_tuple(name: str, value: object) -> tuple[Any, ...]:
    if value is None:
        return ()
    if isinstance(value, str | re.Pattern | regex.Pattern):
        return (value,)
    if not isinstance(value, Iterable):
        raise OptionError(f"{name} must be a string or a list of strings; got {quote(value)}.")
    return tuple(value)


def as_strings(name: str, value: object) -> tuple[str, ...]:
    items = as_tuple(name, value)
    for item in items:
        if not isinstance(item, str):
            raise OptionError(f"{name} takes strings; got {quote(item)}.")
    return items


def as_patterns(name: str, value: object) -> tuple["regex.Pattern[str]", ...]:
    return tuple(_pattern(name, item) for item in as_tuple(name, value))


def _pattern(name: str, value: object) -> "regex.Pattern[str]":
    if isinstance(value, regex.Pattern):
        return value
    if isinstance(value, re.Pattern):  # the two modules number their flags differently
        flags = "".join(letter for letter in "aimsx" if value.flags & getattr(re, letter.upper()))
        value = f"(?{flags}){value.pattern}" if flags else value.pattern
    if not isinstance(value, str):
        raise OptionError(f"{name} takes patterns; got {quote(value)}.")
    try:
        return regex.compile(value)
    except regex.error as error:
        way_out = " For plain phrases, use protect." * (name == "protect_regex")
        raise OptionError(f"{name} {quote(value)} is not a valid pattern: {error}.{way_out}") from error


def as_names(name: str, value: object) -> tuple[str, ...]:
    """Names that are given one by one, or with commas between them."""
    parts = (part.strip() for item in as_strings(name, value) for part in item.split(","))
    return tuple(sorted({part for part in parts if part}))
