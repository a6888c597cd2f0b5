"""Columns that hold character offsets into a text: reading them, updating them, and detecting them."""

import ast
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from maskwright.errors import InputError, quote
from maskwright.io import jsontext
from maskwright.result import Span
from maskwright.text.splice import check_spans, check_text

_OFFSET_KEYS = (
    ("start", "end"),
    ("start_offset", "end_offset"),
    ("start_char", "end_char"),
    ("begin", "end"),
    ("startOffset", "endOffset"),
)
_STRING_LITERAL = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_LISTED_LABELS = re.compile(r"""\[(?:['"\]]|\d+(?:, ?\d+)*\]$)""")
_MENTION_KEYS = ("text", "mention")
_LABEL_KEYS = ("label", "type", "entity", "entity_type", "entity_group", "tag", "labels")
_START_COLUMN = re.compile(r"(?i)(.*[_ ]|)(start|begin)(_\w+|\d*)")


def parse_cell(value: Any) -> tuple[Any, Callable[[Any], Any]]:
    """The list or object in a cell, and a function that serialises a new one in the same notation.

    A table stores these as strings: either JSON, or the Python literals that pandas writes.
    """
    if not isinstance(value, str):
        return value, lambda new: new
    if not value.strip():
        return None, lambda new: value
    try:
        return jsontext.parse(value), jsontext.dump
    except json.JSONDecodeError:
        pass
    # NumPy prints lists without commas, and Python would concatenate their strings.
    if len(value) < 1 << 20 and not re.search(r"\0\s*\0", _STRING_LITERAL.sub("\0", value)):
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            return ast.literal_eval(value.strip()), repr
    raise InputError(f"{quote(value)} is not a list in JSON. Save the column as JSON.")


def label_cell(value: Any) -> Any:
    """A row's class or classes. A table stores a list of them as a string."""
    return parse_cell(value)[0] if isinstance(value, str) and _LISTED_LABELS.match(value) else value


@dataclass(frozen=True)
class SpanList:
    """One column: objects with a start and an end, `[start, end, label]` lists, or SQuAD's answers."""

    column: str

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def read(self, values: Mapping[str, Any], text: str) -> tuple[Span, ...]:
        stored = parse_cell(values[self.column])[0]
        if _is_squad_answers(stored):
            if len(stored["text"]) != len(stored["answer_start"]):
                raise InputError(
                    "The answers have different numbers of texts and starts. Give one start for each text."
                )
            stored = [
                {"text": t, "answer_start": s} for t, s in zip(stored["text"], stored["answer_start"], strict=True)
            ]
        return check_spans([_as_span(item) for item in stored] if isinstance(stored, list | tuple) else stored, text)

    def further_labels(self, values: Mapping[str, Any], text: str) -> Iterator[Span]:
        """`read` gives each span its first label. This gives it again with each of its others."""
        stored = parse_cell(values[self.column])[0]
        if isinstance(stored, list | tuple):
            for item, span in zip(stored, self.read(values, text), strict=True):
                yield from (Span(span.start, span.end, label) for label in _labels_of(item)[1:])

    def write(self, values: dict[str, Any], spans: Sequence[Span], text: str) -> None:
        stored, pack = parse_cell(values[self.column])
        if _is_squad_answers(stored):
            mentions = [text[span.start : span.end] for span in spans]
            moved: Any = {**stored, "text": mentions, "answer_start": [span.start for span in spans]}
        else:
            moved = [_move_entry(item, span, text) for item, span in zip(stored or (), spans, strict=True)]
        if spans and moved != stored:
            values[self.column] = pack(moved)


@dataclass(frozen=True)
class SpanPair:
    """Two columns: a start, and either an end or the mention itself."""

    start: str
    other: str

    @property
    def columns(self) -> tuple[str, ...]:
        return self.start, self.other

    def read(self, values: Mapping[str, Any], text: str) -> tuple[Span, ...]:
        start, other = _parse_integer(values[self.start]), values[self.other]
        if start in (None, "", -1):
            return ()
        if self._has_end():
            return check_spans([{"start": start, "end": _parse_integer(other)}], text)
        return check_spans([_as_span({"answer_start": start, "text": jsontext.as_text(other)})], text)

    def write(self, values: dict[str, Any], spans: Sequence[Span], text: str) -> None:
        for span in spans:
            offsets, mention = {self.start: span.start}, text[span.start : span.end]
            if self._has_end():
                offsets[self.other] = span.end
            elif jsontext.as_text(values[self.other]) != mention:
                values[self.other] = _parse_integer(mention) if type(values[self.other]) is int else mention
            for column, offset in offsets.items():
                if offset != _parse_integer(values[column]):
                    values[column] = str(offset) if isinstance(values[column], str) else offset

    def _has_end(self) -> bool:
        return bool(re.search(r"(?i)(?<![a-z])(?:end|stop)(?![a-z])|(?-i:End)", self.other))


def find_offsets(values: Mapping[str, Any], columns: Sequence[str]) -> Iterator[SpanList | SpanPair]:
    """The columns of a row, among `columns`, that look like offsets."""
    for column in columns:
        value = values.get(column)
        if isinstance(value, str) and re.match(r"\s*(?:\[\s*[\[({]|\{)", value):
            try:
                value = parse_cell(value)[0]
            except InputError:
                continue
        if _is_squad_answers(value) or (isinstance(value, list) and value and _is_span(value[0])):
            yield SpanList(column)
        elif isinstance(_parse_integer(value), int) and (name := _START_COLUMN.fullmatch(column)):
            partners = [f"{name[1]}end{name[3]}".lower(), name[1].rstrip("_ ").lower(), f"{name[1]}text".lower()]
            for other in (known for partner in partners for known in columns if known.lower() == partner):
                if other in values:
                    yield SpanPair(column, other)
                    break


def salvage_mentions(cell: Any, text: Any) -> Iterator[tuple[str, Any]]:
    """Each mention and label that can be read from a list of spans, although others in it may be bad."""
    stored = parse_cell(cell)[0]
    for item in stored if isinstance(stored, list | tuple) else ():
        mentions = (
            [item[key] for key in _MENTION_KEYS if isinstance(item.get(key), str)] if isinstance(item, dict) else []
        )
        with suppress(InputError):
            mentions += [text[s.start : s.end] for s in check_spans([_as_span(item)], check_text(text))]
        yield from ((mention, label) for mention in mentions for label in _labels_of(item))


def _is_squad_answers(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(value.get(key), list) for key in ("text", "answer_start"))


def _is_span(item: Any) -> bool:
    if isinstance(item, dict):
        return any(type(item.get(start)) is int for start in ("answer_start", *(start for start, _ in _OFFSET_KEYS)))
    return isinstance(item, list | tuple) and len(item) == 3 and [type(part) for part in item[:2]] == [int, int]


def _as_span(item: Any) -> Any:
    """Convert an entry to the form that `check_spans` takes. An answer is not an entity mention, so it has no label."""
    if isinstance(item, list | tuple) and len(item) >= 2:
        return [item[0], item[1], _first_label(item)]
    if not isinstance(item, dict):
        return item
    mention = next((item[key] for key in _MENTION_KEYS if isinstance(item.get(key), str)), None)
    for start, end in _OFFSET_KEYS:
        if start in item and end in item:
            label = _first_label(item)
            return {"start": item[start], "end": item[end], "text": mention, "label": label}
    if type(offset := item.get("answer_start")) is int and mention is not None:
        return {"start": offset, "end": offset + len(mention), "text": mention}
    return item


def _first_label(item: Any) -> Any:
    """True for a mention that has none."""
    return next(iter(_labels_of(item)), True)


def _labels_of(item: Any) -> list[Any]:
    values = (
        [item.get(key) for key in _LABEL_KEYS]
        if isinstance(item, dict)
        else item[2:3]
        if isinstance(item, list | tuple)
        else []
    )
    labels = (label for value in values for label in (value if isinstance(value, list) else [value]))
    return [label for label in labels if isinstance(label, str | int)]


def _move_entry(item: Any, span: Span, text: str) -> Any:
    if not isinstance(item, dict):
        return type(item)([span.start, span.end, *item[2:]])
    keys = [key for key in _MENTION_KEYS if isinstance(item.get(key), str)]
    moved = item | {key: text[span.start : span.end] for key in keys if item[key] == item[keys[0]]}
    for start, end in _OFFSET_KEYS:
        if start in item and end in item:
            return moved | {start: span.start, end: span.end}
    if "answer_end" in item:  # inclusive in some files, so shift it instead of setting it
        moved["answer_end"] += span.end - _as_span(item)["end"]
    return moved | {"answer_start": span.start}


def new_entry(example: Any, span: Span, text: str) -> Any:
    """An entry like this one, which has the span's label, without what belongs to that mention alone, such as an id."""
    if not isinstance(example, dict):
        return _move_entry(example[:3], span, text)
    keys = {*_MENTION_KEYS, *_LABEL_KEYS, *(key for pair in _OFFSET_KEYS for key in pair)}
    return _move_entry({key: value for key, value in example.items() if key in keys}, span, text)


def _parse_integer(value: Any) -> Any:
    return int(value) if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,9}", value.strip()) else value
