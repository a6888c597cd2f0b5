"""The mentions that `replace` draws from."""

import random
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import regex

from maskwright.errors import MaskwrightWarning, quote
from maskwright.result import Span
from maskwright.text.characters import FORMULA_STARTS, UNSPACED, fold
from maskwright.text.splice import RangeSet

_PIECE = regex.compile(rf"({UNSPACED})|[[^ ]--{UNSPACED}]+", regex.V1)


class Mentions:
    """The distinct mentions of the labels that are to be replaced."""

    def __init__(self, labels: Collection[str], given: Mapping[str, Sequence[str]], of_any_label: bool = False) -> None:
        self._of_any_label = of_any_label
        self._labels, self._given = {label.casefold(): label for label in labels}, given
        self._found: dict[str, set[str]] = defaultdict(set, {label: set(names) for label, names in given.items()})
        self._sorted: dict[tuple[str, str], list[str]] = {}
        self.same_length = False  # the number of tokens must stay, since other columns have an entry for each

    def swappable(self, text: str, spans: Sequence[Span], fixed: RangeSet) -> list[Span]:
        """The spans of those labels, except those that overlap another span or a fixed range."""
        distinct = {(s.start, s.end, s.label if s.label is None else str(s.label)) for s in spans if s.end > s.start}
        ordered, furthest_end, found = sorted(distinct, key=lambda span: span[:2]), 0, []
        for (start, end, label), following in zip(ordered, [*ordered[1:], (len(text), 0, None)], strict=False):
            is_alone = furthest_end <= start and end <= following[0] and not fixed.touches(start, end)
            if is_alone and label and (name := self.name(label)) and text[start:end].strip():
                found.append(Span(start, end, name))
            furthest_end = max(furthest_end, end)
        return found

    def add(self, text: str, spans: Iterable[Span]) -> None:
        for span in spans:
            if span.label not in self._given:
                self._found[span.label].add(text[span.start : span.end].strip())

    def grows(self, label: str) -> bool:
        """Whether invented mentions may join those of this label. A list that the user gave stays as it is."""
        return (name := self.name(label)) is not None and name not in self._given

    def extend(self, label: str, mentions: Iterable[str]) -> None:
        self._found[self.name(label) or label].update(mentions)

    def name(self, label: str) -> str | None:
        """The label as the user named it, or None if its mentions stay."""
        return label if self._of_any_label else self._labels.get(label.casefold())

    def discard(self, unwanted: Collection[str]) -> None:
        for names in self._found.values():
            names.difference_update(unwanted)

    def __iter__(self) -> Iterator[str]:
        return (name for names in self._found.values() for name in names)

    def of(self, label: str) -> Collection[str]:
        return self._found[label]

    def can_replace(self, old: str, new: str, starts_text: bool) -> bool:
        fits = not self.same_length or _layout(new) == _layout(old)
        return fits and fold(new) != fold(old) and not (starts_text and new.startswith(FORMULA_STARTS))

    def another(self, label: str, old: str, starts_text: bool, draw: random.Random) -> str | None:
        """A random mention of this label that differs from the old one, or None with a warning."""
        layout = _layout(old) if self.same_length else ""
        if (label, layout) not in self._sorted:
            fitting = (name for name in self._found[label] if not self.same_length or _layout(name) == layout)
            self._sorted[label, layout] = sorted(fitting)
        names = self._sorted[label, layout]
        first = int(draw.random() * len(names))
        for index in range(len(names)):
            name = names[(first + index) % len(names)]
            if self.can_replace(old, name, starts_text):
                return name
        length = " of the same number of tokens" if self.same_length else ""
        if self._of_any_label:  # the user did not ask for this label
            return None
        warnings.warn(
            f"Some mentions of {quote(label)} stay, as there is no other{length} to take. Give more with mentions.",
            MaskwrightWarning,
            stacklevel=2,
        )
        return None


def _layout(mention: str) -> str:
    """The mention with "w" for each word and "c" for each character of a script without spaces."""
    return _PIECE.sub(lambda piece: "c" if piece[1] else "w", mention)
