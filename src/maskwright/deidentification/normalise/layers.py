"""A layer is one spelling, undone once. It maps offsets both ways, and writes new text in that spelling."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

import regex

from maskwright.result import Edit

LABEL = regex.compile(r"\[\w+_\d+\]")  # a surrogate such as [PERSON_1]
_DIVISIBLE = regex.compile(r"[\w .:@\-]*")  # it has no escape, and is no label


class Piece(NamedTuple):
    """A range of a layer's source, and how it reads."""

    start: int
    end: int
    plain: str
    is_markup: bool = False  # it stays in the text when the words around it are replaced


class Escape(NamedTuple):
    """A piece as it is written, and as it reads."""

    written: str
    plain: str


class OldText(NamedTuple):
    """The text that a surrogate replaces, which shows how the surrogate must be spelt."""

    plain: str
    inside: list[Escape]
    near: list[Escape]  # those inside, and those that it touches

    @property
    def is_all_escaped(self) -> bool:
        """Whether even its ASCII letters and digits were all written as escapes."""
        escaped = [character for escape in self.inside for character in escape.plain if character.isalnum()]
        return any(map(str.isascii, escaped)) and len(escaped) == sum(map(str.isalnum, self.plain))

    def respell(self, new: str, encode: Callable[[str], str] = str) -> str:
        """Writes each space and mark of `new` as the old text wrote it, and each other character with `encode`."""
        marks = {plain: written for written, plain in self.inside if not plain.isalnum()}
        return "".join(marks.get(character) or encode(character) for character in new)


class Spelling(NamedTuple):
    name: str  # for messages
    read: Callable[["Source"], Iterable[Piece]]  # in order, and without overlaps
    write: Callable[[str, OldText], str] = lambda new, old: old.respell(new)


class Layer:
    """`source` with its pieces read, which gives `text`."""

    def __init__(self, spelling: Spelling, source: str, pieces: Sequence[Piece]) -> None:
        self.spelling, self._source, self._pieces = spelling, source, pieces
        self._source_starts, self._source_ends = [p.start for p in pieces], [p.end for p in pieces]
        between = [source[a:b] for a, b in zip([0, *self._source_ends], self._source_starts, strict=False)]
        parts = [part for gap, piece in zip(between, pieces, strict=True) for part in (gap, piece.plain)]
        offsets = list(accumulate(map(len, parts)))
        self._starts, self._ends = offsets[::2], offsets[1::2]  # of each piece in `text`
        self.text = "".join(parts) + source[pieces[-1].end :]

    def to_text(self, start: int, end: int) -> tuple[int, int]:
        """The range of `text` for a range of the source. A piece that it cuts is inside."""
        first, last = bisect_right(self._source_starts, start) - 1, bisect_left(self._source_starts, end) - 1
        if first >= 0:
            past = start - self._source_ends[first]
            low = self._ends[first] + past if past >= 0 else self._starts[first]
        else:
            low = start
        high = self._ends[last] + max(0, end - self._source_ends[last]) if last >= 0 else end
        return low, high if end > start else low

    def to_source(self, start: int, end: int) -> tuple[int, int]:
        """The range of the source for a range of `text`. A piece goes with the first character that it reads as."""
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, end) - 1
        if first >= 0 and self._starts[first] == start < self._ends[first]:
            low = self._source_starts[first]
        else:
            low = self._source_ends[first] + max(0, start - self._ends[first]) if first >= 0 else start
        high = self._source_ends[last] + max(0, end - self._ends[last]) if last >= 0 else end
        return low, max(low, high)

    def decodes(self, offset: int) -> bool:
        """Whether the character at this offset of `text` comes from a piece."""
        index = bisect_right(self._starts, offset) - 1
        return index >= 0 and offset < self._ends[index]

    def cues(self) -> list[tuple[int, int]]:
        """The ranges of `text` that are no text of the source, but say what markup stood there."""
        places = zip(self._pieces, self._starts, self._ends, strict=True)
        return [(start, end) for piece, start, end in places if piece.is_markup and piece.plain.strip()]

    def between_markup(self, start: int, end: int) -> list[tuple[int, int]]:
        """The parts of a range of `text` that are left when it is cut at each piece of markup."""
        parts = []
        for index in range(bisect_right(self._ends, start), bisect_left(self._starts, end)):
            if self._pieces[index].is_markup:
                parts.append((start, self._starts[index]))
                start = self._ends[index]
        return [(low, high) for low, high in [*parts, (start, end)] if low < high]

    def write(self, edit: Edit, context: tuple[int, int]) -> Iterator[Edit]:
        """An edit of `text` as edits of the source. `context` is a range of `text` that has it and its neighbours."""
        parts = self.between_markup(edit.start, edit.end)
        near = self._escapes(*context) if parts else []
        for (start, end), new in zip(parts, _divided(edit, parts), strict=False):
            old = OldText(self.text[start:end], self._escapes(start, end), near)
            yield Edit(*self.to_source(start, end), edit.old, self.spelling.write(new, old) if new else "")

    def _escapes(self, start: int, end: int) -> list[Escape]:
        pieces = self._pieces[bisect_right(self._ends, start) : bisect_left(self._starts, end)]
        return [Escape(self._source[p.start : p.end], p.plain) for p in pieces if not p.is_markup]


def _divided(edit: Edit, parts: Sequence[tuple[int, int]]) -> list[str]:
    """The new text for each part of an edit. What cannot be cut safely goes into the first."""
    if len(parts) < 2 or not _DIVISIBLE.fullmatch(edit.new):
        return [edit.new, *[""] * (len(parts) - 1)]
    cuts = [start - edit.start for start, _ in parts[1:]]
    return [edit.new[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


@dataclass
class Source:
    """A text while it is being read. Where a spelling is in doubt, a second reading makes each other choice."""

    text: str
    is_second_reading: bool = False
    has_doubts: bool = False
    layers: list[Layer] = field(default_factory=list)

    def guess(self, likelier: bool) -> bool:
        """Decides a doubtful case: as given in the first reading, and the other way in the second."""
        self.has_doubts = True
        return likelier != self.is_second_reading

    def gap(self, start: int, end: int) -> str:
        """How something that shows nothing reads: as nothing inside a word or a number, and as a space between two."""
        before, after = self.text[start - 1 : start], self.text[end : end + 1]
        if not (before.isalnum() and after.isalnum()):
            return ""
        is_inside = before.isdigit() == after.isdigit() and not (before.islower() and after.isupper())
        return "" if self.guess(is_inside) else " "

    def is_uncovered(self, offset: int, spelling: Spelling) -> bool:
        """Whether a spelling has not yet seen the character at this offset, since it was itself an escape."""
        for layer in reversed(self.layers):
            if layer.decodes(offset):
                return True
            if layer.spelling is spelling:
                return False
            offset = layer.to_source(offset, offset + 1)[0]
        return True


def decode_bytes(data: bytes, start: int, width: int) -> Iterator[tuple[Piece, bool]]:
    """The characters of a run of escaped bytes, each `width` long, and whether each is UTF-8. Others are Latin-1."""
    for character in data.decode(errors="surrogateescape"):
        raw = character.encode(errors="surrogateescape")
        is_utf8 = len(raw) > 1 or raw.isascii()
        yield Piece(start, start := start + width * len(raw), character if is_utf8 else chr(raw[0])), is_utf8
