"""Detecting columns of offsets that no flag names, which would go stale when the text is rewritten."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from maskwright.errors import InputError
from maskwright.io.addresses import nested_strings
from maskwright.io.cells import parse_cell
from maskwright.io.entries import USUAL_KEYS, as_integer, find_entries, offset_keys
from maskwright.io.jsontext import from_arrow
from maskwright.io.offsets import SpanColumns, SpanList, SpanPair, read_offsets
from maskwright.text.units import Units

_STRUCTURED = re.compile(r"\s*(?:\[\s*[\[({\d]|[{(])")


def find_offsets(
    values: Mapping[str, Any], columns: Sequence[str], texts: Sequence[str] | None = None
) -> Iterator[SpanColumns]:
    """Returns the `columns` that seem to point into one of the `texts`, or into any string of the row."""

    def others() -> list[str]:
        return [text for column in columns for _, text in nested_strings(values.get(column))]

    for found, is_usual in _candidates(values, columns):
        if _points_into(found, values, others() if texts is None else texts, is_usual):
            yield found
        elif is_usual and isinstance(found, SpanList):  # its offsets are wrong, unless they are another text's
            strings = [value for column, value in values.items() if isinstance(value, str) and column != found.column]
            if texts is None or not _points_into(found, values, [*strings, *others()], True):
                yield found


def _candidates(values: Mapping[str, Any], columns: Sequence[str]) -> Iterator[tuple[SpanColumns, bool]]:
    """Yields columns that may be offsets, each with whether its shape is so usual that it needs no other sign."""
    present = {column.lower(): column for column in columns if column in values}
    for column in present.values():
        value = _parsed(values[column])
        try:
            if isinstance(value, dict | list | tuple) and next(find_entries(value, column), None):
                yield SpanList(column), _is_usual(value)
        except InputError:  # its lists differ in length
            yield SpanList(column), _is_usual(value)
    for start, end, length in offset_keys(tuple(present.values()), True):
        prefix = re.split("start|begin|offset", start.lower())[0]
        other = end or length or present.get(prefix.rstrip("_ ")) or present.get(f"{prefix}text")
        value = _parsed(values[start])
        if other and (type(as_integer(value)) is int or isinstance(value, list)):
            is_usual = not isinstance(value, list | float) and re.fullmatch(
                r"(?i)(.*[_ ])?(start|begin)(_\w+|\d*)", start
            )
            yield SpanPair(start, other), bool(is_usual and not length)


def _parsed(value: Any) -> Any:
    try:
        return parse_cell(value)[0] if isinstance(value, str) and _STRUCTURED.match(value) else from_arrow(value)
    except InputError:
        return None


def _is_usual(value: Any) -> bool:
    if isinstance(value, dict):
        return isinstance(value.get("answer_start"), list)
    if isinstance(value[0], dict):
        return any(type(value[0].get(key)) is int for key in ("answer_start", *(start for start, _ in USUAL_KEYS)))
    return isinstance(value[0], list | tuple) and [*map(type, value[0][:2]), len(value[0])] == [int, int, 3]


def _points_into(found: SpanColumns, values: Mapping[str, Any], texts: Iterable[str], is_usual: bool) -> bool:
    """Returns whether the offsets fit a text. An unusual shape needs a mention, a label or whole words too."""
    try:
        stored, entries = found.entries(values)
    except InputError:
        return False
    for text in texts:
        wide = Units(text, True)
        for units in [Units(text, False), *[wide] * wide.differ] if entries else ():
            read = [read_offsets(stored, entry, units) for entry in entries]
            fits = [own.fit(text) for own in read]
            inside = [
                fit
                or (
                    own.mention is None
                    and type(own.start) is type(own.end) is int
                    and 0 <= own.start <= own.end <= len(text)
                )
                for own, fit in zip(read, fits, strict=True)
            ]
            described = (
                is_inside
                and own.start < own.end
                and (own.mention or any(isinstance(name, str) for name in entry.labels))
                for entry, own, is_inside in zip(entries, read, inside, strict=True)
            )
            if all(inside) if is_usual else all(fits) or any(described):
                return True
    return False
