"""Aligns a text with one that was written anew, to give the edits between them."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

import regex

from maskwright.result import Edit, Span
from maskwright.text.characters import LETTER
from maskwright.text.splice import merge_spans, shifted

WORD_OR_MARK = regex.compile(rf"(?:(?={LETTER})\X)++|(?!\s)\X", regex.V1)
TOKEN = regex.compile(r"\S++")

Unit = regex.Pattern[str]  # matches the pieces that an edit never splits
Range = tuple[int, int]


class _Match(NamedTuple):
    """A part that the two texts share."""

    old: Range
    new: Range


def word_edits(old: str, new: str, unit: Unit = WORD_OR_MARK) -> list[Edit]:
    """Returns edits that turn one text into the other.

    Each replaces whole words by whole words, so that every format can tell which tokens, sentence or turn it belongs
    to. A word that is only added or dropped therefore shares an edit with its neighbour.
    """
    before, after = list(unit.finditer(old)), list(unit.finditer(new))
    matcher = SequenceMatcher(None, [own[0] for own in before], [own[0] for own in after], autojunk=False)
    kept, end = [_Match((0, 0), (0, 0))], _Match((len(old),) * 2, (len(new),) * 2)
    for first, other, size in matcher.get_matching_blocks():
        for offset in range(size):
            match = _Match(before[first + offset].span(), after[other + offset].span())
            if _can_replace(*_between(old, new, kept[-1], match)):
                kept.append(match)
    if len(kept) > 1 and not _can_replace(*_between(old, new, kept[-1], end)):
        kept.pop()
    gaps = ((left.old[1], *_between(old, new, left, right)) for left, right in pairwise([*kept, end]))
    return [_trimmed(*gap) for gap in gaps if gap[1] != gap[2]]


def edits_around(old: str, new: str, fixed: Iterable[Range], unit: Unit = WORD_OR_MARK) -> list[Edit] | None:
    """Returns edits that touch none of the old text's `fixed` ranges, or None if there are no such edits.

    Those parts must be in the new text exactly, as often, and in the same order.
    """
    matches = _find_again(old, new, fixed, unit)
    if matches is None or any(left.new[1] > right.new[0] for left, right in pairwise(matches)):
        return None
    edits = []
    for left, right in pairwise([_Match((0, 0), (0, 0)), *matches, _Match((len(old),) * 2, (len(new),) * 2)]):
        if not _can_replace(*(gap := _between(old, new, left, right))):
            return None
        edits += shifted(word_edits(*gap, unit), left.old[1])
    return edits


def has_same_parts(old: str, new: str, parts: Iterable[Range], unit: Unit = WORD_OR_MARK) -> bool:
    """Returns whether these ranges of the old text are in the new one exactly and as often, in any order."""
    return all(_find_again(old, new, [part], unit) is not None for part in parts)


def _find_again(old: str, new: str, parts: Iterable[Range], unit: Unit) -> list[_Match] | None:
    """Widens each part to whole words. The second place that has its text matches the second in the new text."""
    before, after = ([own.span() for own in unit.finditer(text)] for text in (old, new))
    touched = (Span(*word) for start, end in parts for word in _widened(before, start, end))
    matches = []
    for span in merge_spans(touched):
        text = old[span.start : span.end]
        places, new_places = _places(text, old, before), _places(text, new, after)
        if len(places) != len(new_places):
            return None
        matches.append(_Match((span.start, span.end), new_places[places.index((span.start, span.end))]))
    return matches


def _widened(words: Sequence[Range], start: int, end: int) -> list[Range]:
    inside = [word for word in words if word[0] < end and start < word[1]]
    return [(inside[0][0], inside[-1][1])] if inside else []


def _places(part: str, text: str, words: Sequence[Range]) -> list[Range]:
    ends = {end for _, end in words}
    return [(at, at + len(part)) for at, _ in words if text.startswith(part, at) and at + len(part) in ends]


def _between(old: str, new: str, left: _Match, right: _Match) -> tuple[str, str]:
    return old[left.old[1] : right.old[0]], new[left.new[1] : right.new[0]]


def _can_replace(old: str, new: str) -> bool:
    return old == new or bool(old.strip() and new.strip())


def _trimmed(start: int, old: str, new: str) -> Edit:
    """Returns the edit without the white space that both sides start or end with."""
    while old[:1].isspace() and old[0] == new[:1]:
        start, old, new = start + 1, old[1:], new[1:]
    while old[-1:].isspace() and old[-1] == new[-1:]:
        old, new = old[:-1], new[:-1]
    return Edit(start, start + len(old), old, new)
