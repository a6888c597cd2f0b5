"""Ranges of a string: edits applied to it, spans moved along with them, and sets of ranges."""

import numbers
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any, TypeVar

from maskwright.config.limits import MAX_TEXT_CHARACTERS
from maskwright.errors import InputError, quote
from maskwright.result import Edit, Span

S = TypeVar("S", bound=Span)


def check_text(text: object) -> str:
    if not isinstance(text, str):
        raise InputError(f"A text must be a string; got {quote(text)}.")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(f"A text has {len(text):,} characters, past the limit of {MAX_TEXT_CHARACTERS:,}. Split it.")
    return str(text)


def check_spans(spans: object, text: str) -> tuple[Span, ...]:
    """Converts spans, mappings or `[start, end, label]` to `Span`s, and checks that each is inside the text."""
    if spans is None:
        return ()
    if isinstance(spans, str | bytes | Mapping) or not isinstance(spans, Iterable):
        raise InputError(f"The spans of a text must be a list; got {quote(spans)}.")
    return tuple(_check_span(span, text) for span in spans)


def _check_span(span: Any, text: str) -> Span:
    match span:
        case Span(start, end, label) | [start, end, label]:
            pass
        case {"start": start, "end": end}:
            label = span.get("label", span.get("labels"))
        case _:
            raise InputError(f"A span needs 'start', 'end' and 'label'; got {quote(span)}.")
    if not all(isinstance(x, numbers.Integral) and not isinstance(x, bool) for x in (start, end)):
        raise InputError(f"A span's start and end must be whole numbers; got {quote(start)} and {quote(end)}.")
    if not 0 <= start <= end <= len(text):
        raise InputError(
            f"The span from {start} to {end} does not lie in its text of {len(text)} characters. "
            "Offsets count characters from 0, and the end is exclusive."
        )
    mention = span.get("text") if isinstance(span, Mapping) else None
    if isinstance(mention, str) and mention != text[start:end]:
        raise InputError(
            f"The span from {start} to {end} holds {quote(text[start:end])}, not its mention {quote(mention)}. "
            "Offsets count characters, not bytes or tokens."
        )
    return Span(int(start), int(end), label)


def apply_edits(text: str, edits: Sequence[Edit]) -> str:
    parts, cursor = [], 0
    for edit in edits:
        parts += [text[cursor : edit.start], edit.new]
        cursor = edit.end
    return "".join(parts) + text[cursor:]


def shifted(edits: Iterable[Edit], offset: int) -> list[Edit]:
    """Returns the edits with this added to their offsets."""
    return [replace(edit, start=edit.start + offset, end=edit.end + offset) for edit in edits]


def move_spans(spans: Iterable[Span], edits: Sequence[Edit]) -> tuple[Span, ...]:
    """Returns the spans at their offsets after the edits. One that ends inside an edit covers all of its new text."""
    ends, shifts = [edit.end for edit in edits], _shifts(edits)

    def move(offset: int, is_end: bool) -> int:
        index = bisect_right(ends, offset)
        if index < len(edits) and edits[index].start < offset:
            return edits[index].start + shifts[index] + (len(edits[index].new) if is_end else 0)
        return offset + shifts[index]

    return tuple(Span(move(s.start, False), move(s.end, s.end > s.start), s.label) for s in spans)


def compose(first: Sequence[Edit], second: Sequence[Edit]) -> list[Edit]:
    """Returns edits equal to `first` and then `second`. Each later edit must cover exactly one earlier one, or none."""
    ranges, shifts = new_ranges(first), _shifts(first)
    ends, edits = [end for _, end in ranges], dict(zip(ranges, first, strict=True))
    for edit in second:
        shift = shifts[bisect_right(ends, edit.start)]
        earlier = edits.get((edit.start, edit.end)) or replace(edit, start=edit.start - shift, end=edit.end - shift)
        edits[edit.start, edit.end] = replace(earlier, new=edit.new)
    return [edits[place] for place in sorted(edits)]


def new_ranges(edits: Sequence[Edit]) -> list[tuple[int, int]]:
    """Returns where each edit's new text lies after all the edits."""
    starts = (edit.start + shift for edit, shift in zip(edits, _shifts(edits), strict=False))
    return [(start, start + len(edit.new)) for start, edit in zip(starts, edits, strict=True)]


def merge_spans(spans: Iterable[S]) -> list[S]:
    """Returns the spans in order, with overlapping ones joined. The first, or else the longer, gives the label."""
    merged: list[S] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if merged and span.start < merged[-1].end:
            merged[-1] = replace(merged[-1], end=max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged


def without_ranges(text: str, spans: Iterable[S], ranges: Iterable[tuple[int, int]]) -> list[S]:
    """Returns the spans that have a character outside the ranges, not counting spaces."""
    covered = RangeSet(len(text), ranges)
    return [
        s for s in spans if any(not (text[i].isspace() or covered.touches(i, i + 1)) for i in range(s.start, s.end))
    ]


def _shifts(edits: Sequence[Edit]) -> list[int]:
    """Returns how far text has moved after the first 0, 1, 2, ... edits."""
    return list(accumulate((len(edit.new) - (edit.end - edit.start) for edit in edits), initial=0))


class RangeSet:
    """The characters of a text that some ranges cover. An empty range covers the point between two characters."""

    def __init__(self, length: int, ranges: Iterable[tuple[int, int]] = ()) -> None:
        self._marks = bytearray(2 * length + 1)  # points at even indices, characters at odd ones
        self.add(ranges)

    def add(self, ranges: Iterable[tuple[int, int]]) -> None:
        for start, end in ranges:
            low, high = (2 * start + 1, 2 * end) if end > start else (2 * start, 2 * start + 1)
            self._marks[low:high] = b"\1" * (high - low)

    def touches(self, start: int, end: int) -> bool:
        return self._marks.find(1, 2 * start + 1, 2 * end) >= 0
