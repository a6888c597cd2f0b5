"""Columns that hold offsets into a text: reading them, and moving them with the text."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from maskwright.errors import InputError, OptionError
from maskwright.io import jsontext
from maskwright.io.addresses import Address, replaced, value_at
from maskwright.io.cells import is_list_cell, parse_cell
from maskwright.io.entries import LABEL_KEYS, MENTION_KEYS, USUAL_KEYS, Entry, as_integer, find_entries, labels_of
from maskwright.result import Span
from maskwright.text.splice import check_spans, check_text
from maskwright.text.units import Units, is_whole_words


class Utf16Error(OptionError):
    """The offsets count UTF-16 units. It is no `InputError`, since skipping rows would not mend the file."""


class Offsets(NamedTuple):
    """An entry's values, in characters. They have not been checked."""

    start: Any
    end: Any
    mention: str | None

    def fit(self, text: str) -> bool:
        """Returns whether the offsets select the mention or, if there is none, whole words."""
        if not (type(self.start) is type(self.end) is int and 0 <= self.start < self.end <= len(text)):
            return False
        found = text[self.start : self.end]
        return is_whole_words(text, self.start, self.end) if self.mention is None else found == self.mention


def read_offsets(stored: Any, entry: Entry, units: Units) -> Offsets:
    start, mention = as_integer(value_at(stored, entry.start)), None
    if entry.mentions and isinstance(mention := value_at(stored, entry.mentions[0]), str) and "\\n" in mention:
        mention = mention if mention in units.text else mention.replace("\\n", "\n")  # as Label Studio writes it
    if type(start) is not int or not (entry.end or entry.length):
        first = units.to_characters(start)
        return Offsets(
            first, first + len(mention) if type(start) is int and isinstance(mention, str) else first, mention
        )
    end = as_integer(value_at(stored, entry.end or entry.length or ()))
    end = start + end if entry.length and type(end) is int else end
    return Offsets(units.to_characters(start), units.to_characters(end), mention)


@dataclass(frozen=True)
class SpanColumns(ABC):
    unit: str | None = field(default=None, kw_only=True)  # None is characters, unless they look like UTF-16

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]: ...

    @abstractmethod
    def entries(self, values: Mapping[str, Any]) -> tuple[Any, list[Entry]]:
        """Returns the stored spans, and where each one's parts are in them."""

    @abstractmethod
    def _store(self, values: dict[str, Any], moved: Any) -> None: ...

    def read(self, values: Mapping[str, Any], text: str) -> tuple[Span, ...]:
        (stored, entries), units = self.entries(values), Units(text, self.unit == "utf-16")
        self._refuse_other_items(stored, entries, text)
        found = [read_offsets(stored, entry, units) for entry in entries]
        if self.unit is None and found and (wide := Units(text, True)).differ:
            wrong = [entry for entry, own in zip(entries, found, strict=True) if not own.fit(text)]
            if wrong and all(read_offsets(stored, entry, wide).fit(text) for entry in wrong):
                raise Utf16Error(
                    "Its offsets seem to count UTF-16 units, as a browser does, in which an emoji is two. "
                    "Pass --offset-unit utf-16 or, if they do count characters, --offset-unit characters."
                )
        spans = [
            {"start": start, "end": end, "text": mention, "label": self._label(entry)}
            for entry, (start, end, mention) in zip(entries, found, strict=True)
        ]
        return check_spans(spans, text)

    def write(self, values: dict[str, Any], old_text: str, spans: Sequence[Span], text: str) -> None:
        """Stores the spans that `read` gave, after they were moved into the new `text`."""
        (stored, entries), is_wide = self.entries(values), self.unit == "utf-16"
        before, after, changes = Units(old_text, is_wide), Units(text, is_wide), dict[Address, Any]()
        for entry, span in zip(entries, spans, strict=True):
            old = read_offsets(stored, entry, before)
            start, end = after.from_characters(span.start), after.from_characters(span.end)
            numbers = {entry.start: start, entry.end: end, entry.length: end - start}
            if entry.is_answer and not entry.end and type(last := _answer_end(stored, entry)) is int:
                numbers[*entry.start[:-1], "answer_end"] = last + end - before.from_characters(old.end)
            for at, number in numbers.items():
                if at and as_integer(was := value_at(stored, at)) != number:
                    changes[at] = str(number) if isinstance(was, str) else number
            if (new := text[span.start : span.end]) != (was := old_text[old.start : old.end]):
                copies = (at for at in (*entry.mentions[1:], *entry.echoes) if value_at(stored, at) == was)
                changes |= dict.fromkeys([*entry.mentions[:1], *copies], new)
        if changes:
            self._store(values, replaced(stored, changes))

    def _refuse_other_items(self, stored: Any, entries: Sequence[Entry], text: str) -> None:  # noqa: B027
        """Raise `InputError` for what is stored among the spans and is none."""

    def _label(self, entry: Entry) -> Any:
        """Returns an entry's first label, or True for a mention that has none."""
        return None if entry.is_answer else next(iter(entry.labels), True)


def _answer_end(stored: Any, entry: Entry) -> Any:
    parent = value_at(stored, entry.start[:-1])
    return parent.get("answer_end") if isinstance(parent, dict) else None


@dataclass(frozen=True)
class SpanList(SpanColumns):
    """One column, with spans at any depth."""

    column: str
    is_strict: bool = field(default=True, compare=False)  # whether an item that holds no span is an error

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def entries(self, values: Mapping[str, Any]) -> tuple[Any, list[Entry]]:
        stored = parse_cell(values.get(self.column))[0]
        return stored, list(find_entries(stored))

    def _refuse_other_items(self, stored: Any, entries: Sequence[Entry], text: str) -> None:
        if not self.is_strict:
            return
        if not isinstance(stored, list | tuple):
            check_spans(None if entries or _may_hold_spans(stored) else stored, text)
        elif len(holders := {entry.start[0] for entry in entries}) < len(stored):
            others = (item for index, item in enumerate(stored) if index not in holders and not _may_hold_spans(item))
            check_spans(() if entries and len(entries[0].start) == 1 else list(others), text)

    def further_labels(self, values: Mapping[str, Any], text: str) -> Iterator[Span]:
        """Yields each span again with each of its labels but the first, which `read` gives."""
        for entry, span in zip(self.entries(values)[1], self.read(values, text), strict=True):
            yield from (Span(span.start, span.end, label) for label in entry.labels[1:])

    def salvage(self, values: Mapping[str, Any], text: Any) -> Iterator[tuple[str, Any]]:
        """Yields each mention and label that can be read, although other spans may be bad."""
        stored, entries = self.entries(values)
        for entry in entries:
            with suppress(InputError):
                offsets = read_offsets(stored, entry, Units(check_text(text), self.unit == "utf-16"))
                (span,) = check_spans([[offsets.start, offsets.end, None]], text)
                if offsets.mention is None:
                    yield from ((text[span.start : span.end], label) for label in entry.labels)
            for mention in (value_at(stored, at) for at in entry.mentions):
                yield from ((mention, label) for label in entry.labels if isinstance(mention, str))
        for item in stored if isinstance(stored, list) else ():  # one may have lost its offsets
            mentions = [item.get(key) for key in MENTION_KEYS] if isinstance(item, dict) else []
            yield from ((own, label) for own in mentions if isinstance(own, str) for label in labels_of(item))

    def _store(self, values: dict[str, Any], moved: Any) -> None:
        values[self.column] = parse_cell(values[self.column])[1](moved)


def _may_hold_spans(item: Any) -> bool:
    """Returns whether a value without spans is a container that happens to have none, and not a bad span."""
    if not isinstance(item, dict):
        return item is None or (isinstance(item, list | tuple) and all(map(_may_hold_spans, item)))
    if {"start", "end", "labels"} & item.keys():
        return isinstance(item.get("start"), list)
    return not item or any(isinstance(inner, dict | list | None) for inner in item.values())


@dataclass(frozen=True)
class SpanPair(SpanColumns):
    """Two columns: a start, and an end, a length or the mention itself. Each may be a list."""

    start: str
    other: str

    @property
    def columns(self) -> tuple[str, ...]:
        return self.start, self.other

    def entries(self, values: Mapping[str, Any]) -> tuple[Any, list[Entry]]:
        start, other, key = values[self.start], values[self.other], self._other_key()
        if is_list_cell(start):
            stored = {"start": parse_cell(start)[0], key: parse_cell(other)[0]}
            return stored, list(find_entries(stored))
        stored, at = {"start": start, key: jsontext.as_text(other) if key == "text" else other}, (key,)
        entry = Entry(("start",), at if key == "end" else None, at if key == "length" else None, [at] * (key == "text"))
        return stored, [] if as_integer(start) in (None, "", -1) else [entry]

    def _store(self, values: dict[str, Any], moved: Any) -> None:
        stored = self.entries(values)[0]
        for column, key in ((self.start, "start"), (self.other, self._other_key())):
            if (new := moved[key]) != stored[key]:
                is_number = type(values[column]) is int
                values[column] = parse_cell(values[column])[1](new) if isinstance(new, list) else new
                values[column] = as_integer(new) if is_number else values[column]

    def _label(self, entry: Entry) -> Any:
        return None

    def _other_key(self) -> str:
        if re.search(r"(?i)(?<![a-z])(?:ends?|stop)(?-i:(?![a-z]))|(?-i:End)|^to$", self.other):
            return "end"
        return "length" if re.search(r"(?i)(?<![a-z])len(?:gth)?$", self.other) else "text"


def new_entry(example: Any, span: Span, text: str, unit: str | None) -> Any:
    """Returns a copy of an entry with the span's label, without what is that mention's alone, such as an id."""
    (entry, *_), units = find_entries([example]), Units(text, unit == "utf-16")
    start, end = units.from_characters(span.start), units.from_characters(span.end)
    numbers = {entry.start: start, entry.end: end, entry.length: end - start}
    changes = {at: number for at, number in numbers.items() if at}
    moved = replaced([example], changes | dict.fromkeys(entry.mentions, text[span.start : span.end]))[0]
    if not isinstance(moved, dict):
        return moved[:3]
    keys = {*MENTION_KEYS, *LABEL_KEYS, *(key for pair in USUAL_KEYS for key in pair), *(at[1] for at in changes)}
    return {key: value for key, value in moved.items() if key in keys}
