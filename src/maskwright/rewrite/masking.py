"""Which units of a text are masked."""

import math
import random
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import regex

from maskwright.text.ranges import RangeSet
from maskwright.text.words import Word, WordShape, grapheme_starts, shape_of

_MID_SENTENCE = regex.compile(r"[\w,;] +$")


class Unit(NamedTuple):
    """A range that one mask can replace."""

    start: int
    end: int
    shape: WordShape | None  # None for a token, which any token may replace
    follows_number: bool = False


def word_units(text: str, words: Iterable[Word], fixed: RangeSet) -> list[Unit]:
    units = []
    for start, end, _, follows_number in words:
        if not fixed.touches(start, end) and (shape := shape_of(text[start:end])):
            if text[start:end] == "I" and _MID_SENTENCE.search(text[max(0, start - 8) : start]):
                shape = shape._replace(case="lower")  # its capital is its own, not the place's
            units.append(Unit(start, end, shape, follows_number))
    return units


def token_units(text: str, ranges: Sequence[tuple[int, int]], fixed: RangeSet) -> list[Unit]:
    """The tokens that are whole graphemes, and share none with another token."""
    trimmed = []
    for start, end in ranges:
        piece = text[start:end]
        if piece.strip():
            trimmed.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    boundaries = grapheme_starts(text)
    before, after = [(0, 0), *trimmed], [*trimmed[1:], (len(text), len(text))]
    return [
        Unit(start, end, None)
        for (_, left), (start, end), (right, _) in zip(before, trimmed, after, strict=False)
        if left <= start and end <= right and {start, end} <= boundaries and not fixed.touches(start, end)
    ]


def choose_units(units: Sequence[Unit], rate: float, key: int, reluctance: Sequence[float] = ()) -> list[Unit]:
    """A seeded share of the units, at least one unless the rate is 0. A higher rate adds to a lower one's choice.

    A unit's chance falls with e to the power of its reluctance.
    """
    count = max(1, int(rate * len(units) + 0.5)) if rate else 0
    draw = random.Random(key).random  # the one method whose sequence Python promises to keep
    waits = [-math.log1p(-draw()) * math.exp(min(extra, 50)) for extra in reluctance or [0] * len(units)]
    return sorted(units[index] for index in sorted(range(len(units)), key=waits.__getitem__)[:count])
