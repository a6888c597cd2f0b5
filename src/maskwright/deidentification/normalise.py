"""The normalise stage: the plain reading of a text, which the other stages work on, with a map to the original."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from typing import TypeVar

import regex

from maskwright.result import Edit, Span

S = TypeVar("S", bound=Span)

_INVISIBLE = regex.compile(r"\p{Cf}")
# An invisible character counts as a space where it alone seems to part two words, as before a capital or a number.
_PARTING = r"\p{Cf}(?<=(?<!\S)[^\s\p{Cf}]*\p{Ll}[^\xad])(?=[\p{Lu}\d][^\s\p{Cf}]*+(?!\S))"
_SPACE = regex.compile(rf"[\p{{Zs}}-- ]|{_PARTING}", regex.V1)
# An en dash that is not inside one number parts two numbers or phrases.
_HYPHEN = regex.compile(r"[‐‑‒−]|–(?<=\d–)(?<!-\d+–)(?=\d++(?!-))")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}


class PlainText:
    """A text without invisible characters, and with ASCII for its other spaces, hyphens and full-width forms."""

    def __init__(self, original: str) -> None:
        self.original = self.text = original
        self.structure: list[tuple[int, int]] = []  # the ranges of `text` that must stay, such as keys
        self._removed: list[int] = []  # the offsets of the invisible characters in the original
        if not original.isascii():
            spaced = _SPACE.sub(" ", original)
            self._removed = [match.start() for match in _INVISIBLE.finditer(spaced)]
            self.text = _HYPHEN.sub("-", _INVISIBLE.sub("", spaced).translate(_FULL_WIDTH))
        self._gaps = [offset - count for count, offset in enumerate(self._removed)]  # where they were, in `text`

    def plain_span(self, span: S) -> S:
        """A span of the original, at its offsets in the plain reading."""
        start, end = (offset - bisect_left(self._removed, offset) for offset in (span.start, span.end))
        return replace(span, start=start, end=end) if self._removed else span

    def original_span(self, span: S) -> S:
        """A span of the plain reading, at its offsets in the original. Invisible characters around it stay outside."""
        start = span.start + bisect_right(self._gaps, span.start)
        end = max(start, span.end + bisect_left(self._gaps, span.end))
        return replace(span, start=start, end=end) if self._removed else span

    def original_edits(self, edit: Edit) -> list[Edit]:
        """An edit of the plain reading as one of the original, written with the spaces and marks of the old text."""
        span = self.original_span(Span(edit.start, edit.end))
        places = (at + bisect_right(self._gaps, at) for at in range(edit.start, edit.end))
        pairs = zip(self.text[edit.start : edit.end], places, strict=True)
        marks = {ord(plain): self.original[at] for plain, at in pairs if not plain.isalnum()}
        return [Edit(span.start, span.end, edit.old, edit.new.translate(marks))]
