"""Mentions of a label, and swapping one for another."""

import random
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import regex

from maskwright.errors import MaskwrightWarning, quote
from maskwright.result import Edit, Span
from maskwright.text.characters import FORMULA_STARTS, UNSPACED, fold
from maskwright.text.ranges import RangeSet

_PIECE = regex.compile(rf"({UNSPACED})|[[^ ]--{UNSPACED}]+", regex.V1)


class Mentions:
    """The distinct mentions of the labels that are to be replaced."""

    def __init__(self, labels: Collection[str], given: Mapping[str, Sequence[str]]) -> None:
        self._labels, self._given = labels, given
        self._found: dict[str, set[str]] = defaultdict(set, {label: set(names) for label, names in given.items()})
        self._sorted: dict[tuple[str, str], list[str]] = {}
        self.same_length = False  # for rows with more columns that have an entry for each token

    def swappable(self, text: str, spans: Sequence[Span], fixed: RangeSet) -> list[Span]:
        """The spans of those labels, but for any that shares text with another span or with what is fixed."""
        distinct = {(s.start, s.end, s.label if s.label is None else str(s.label)) for s in spans if s.end > s.start}
        ordered, reach, found = sorted(distinct, key=lambda span: span[:2]), 0, []
        for (start, end, label), following in zip(ordered, [*ordered[1:], (len(text), 0, None)], strict=False):
            alone = reach <= start and end <= following[0] and not fixed.touches(start, end)
            if alone and label in self._labels and text[start:end].strip():
                found.append(Span(start, end, label))
            reach = max(reach, end)
        return found

    def add(self, text: str, spans: Iterable[Span]) -> None:
        for span in spans:
            if span.label not in self._given:
                self._found[span.label].add(text[span.start : span.end].strip())

    def discard(self, unwanted: Collection[str]) -> None:
        for names in self._found.values():
            names.difference_update(unwanted)

    def __iter__(self) -> Iterator[str]:
        return (name for names in self._found.values() for name in names)

    def swap(self, text: str, spans: Iterable[Span], key: int) -> list[Edit]:
        """An edit for each span. Within a text, one mention always becomes the same other one."""
        draw, chosen, edits = random.Random(key), dict[tuple[str, str], str | None](), []
        for span in spans:
            padded = text[span.start : span.end]
            old, start = padded.strip(), span.end - len(padded.lstrip())
            if (span.label, fold(old)) not in chosen:
                chosen[span.label, fold(old)] = self._other(span.label, old, not text[:start].strip(), draw)
            if new := chosen[span.label, fold(old)]:
                edits.append(Edit(start, start + len(old), old, new))
        return edits

    def _other(self, label: str, old: str, opens_text: bool, draw: random.Random) -> str | None:
        layout = _layout(old) if self.same_length else ""
        if (label, layout) not in self._sorted:
            fitting = (name for name in self._found[label] if not self.same_length or _layout(name) == layout)
            self._sorted[label, layout] = sorted(fitting)
        names = self._sorted[label, layout]
        first = int(draw.random() * len(names))
        for index in range(len(names)):
            name = names[(first + index) % len(names)]
            if fold(name) != fold(old) and not (opens_text and name.startswith(FORMULA_STARTS)):
                return name
        length = " of the same number of tokens" * self.same_length
        warnings.warn(
            f"Some mentions of {quote(label)} stay, as there is no other{length} to take. Give more with mentions.",
            MaskwrightWarning,
            stacklevel=2,
        )
        return None


def _layout(mention: str) -> str:
    return _PIECE.sub(lambda piece: "c" if piece[1] else "w", mention)
