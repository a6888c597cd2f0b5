"""Reads the column of identifiers that `detect` wrote and a person has reviewed."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from maskwright.errors import InputError
from maskwright.io.cells import parse_cell
from maskwright.io.offsets import SpanList
from maskwright.result import Span
from maskwright.text.patterns import is_missing_value


def is_reviewed(value: Any) -> bool:
    """Whether a cell lists a row's identifiers. Only an empty list says that there are none."""
    is_nan = isinstance(value, float) and value != value
    return not (value is None or is_nan or (isinstance(value, str) and (not value.strip() or is_missing_value(value))))


def read_review(value: Any, texts: Sequence[tuple[str, str]], may_drop: Sequence[str]) -> list[list[Span]]:
    """The listed spans of each text, which is given with its path. An entry that names none is about the first.

    `may_drop` has the columns that are left out or copied, whose entries do not count.
    """
    entries, owned = parse_cell(value)[0], defaultdict[str, list[Any]](list)
    if not isinstance(entries, list):
        return [_spans(entries, texts[0][1]), *([] for _ in texts[1:])]
    for entry in entries:
        owned[str((entry.get("column") if isinstance(entry, dict) else None) or texts[0][0])].append(entry)
    for path in owned.keys() - dict(texts).keys():
        if not any(re.match(rf"{re.escape(column)}(?:$|[.\[ ])", path) for column in may_drop):
            raise InputError("An entry's 'column' names no text of the row. Pass the --text-column that detect had.")
    return [_spans([_with_offsets(entry, text) for entry in owned[path]], text) for path, text in texts]


def _spans(entries: Any, text: str) -> list[Span]:
    spans = SpanList("", unit="characters").read({"": entries}, text) if entries != [] else ()
    return [replace(span, label="MISC" if span.label in (None, True) else span.label) for span in spans]


def _with_offsets(entry: Any, text: str) -> Any:
    """The entry with offsets, since one that a person typed may have only its text. Linking finds its other places."""
    if not isinstance(entry, dict) or "start" in entry or not isinstance(mention := entry.get("text"), str):
        return entry
    if not (match := re.search(rf"(?<!\w){re.escape(mention)}(?!\w)", text) or re.search(re.escape(mention), text)):
        raise InputError("An entry has no offsets, and its text is not in the row. Copy the text exactly.")
    return entry | {"start": match.start(), "end": match.end()}
