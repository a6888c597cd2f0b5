"""Which parts of a corpus's row are its other cells: columns, details of its annotations, and comments."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from maskwright.errors import InputError
from maskwright.io.addresses import Address, value_at
from maskwright.io.cells import is_list_cell, parse_cell
from maskwright.io.corpus import Corpus, ParsedRow
from maskwright.io.fields import TextField, TokenField, ToolField
from maskwright.io.formats.plain import FolderReader
from maskwright.io.offsets import SpanList
from maskwright.io.other_cells import Cell, Place, Use, Visit, visit_cells, words_of
from maskwright.io.rows import Row


class RowCells:
    def __init__(self, corpus: Corpus, spared: Collection[str | None]) -> None:
        """Takes the corpus's columns, of which those that are `spared` have no cells."""
        self._corpus, self._spared, first = corpus, spared, corpus.fields[0]
        self._tokens = first if isinstance(first, TokenField) else None
        self._of_fields = {column for field in corpus.fields for column in (*field.columns, *field.further_columns)}
        self._fixed = {corpus.label_column, *(self._tokens.tags if self._tokens else ())}
        self._spans = {
            spans.column: (index, spans)
            for index, field in enumerate(corpus.fields)
            if isinstance(field, TextField)
            for spans in (*field.span_columns, *(field.further_spans if isinstance(field, ToolField) else ()))
            if isinstance(spans, SpanList)
        }

    def visit(self, item: ParsedRow, visit: Visit) -> Row:
        """Calls `visit` with each cell that is written, in order, and returns the row with what it gave."""
        values, reader = dict(item.row.values), self._corpus.reader
        for column, value in item.row.values.items():
            if column not in self._spared and self._corpus.writes_column(column):
                place = self._place(column, item)
                values[column] = visit_cells(value, place, visit) if place else value
        use, count = Use.FIXED if reader.shares_comments else Use.VALUE, 0

        def comment(name: str, text: str) -> str:
            nonlocal count
            count += 1
            return str(visit(Cell(f"comment {count}", "", words_of(name), text, use), text))

        return reader.with_comments(replace(item.row, values=values), comment)

    def follow_tokens(self, item: ParsedRow, new: dict[str, Any]) -> None:
        """Gives each changed token's new spelling to the columns that repeat it, as a lemma often does."""
        if not self._tokens:
            return
        old = item.row.values
        for column in (name for name in new if name in old and self._is_per_token(name, old)):
            before, after = (parse_cell(values[self._tokens.column])[0] for values in (old, new))
            (was, pack), now = parse_cell(old[column]), parse_cell(new[column])[0]
            if len(before) == len(after):
                entries = zip(before, after, was, now, strict=True)
                followed = [b if a != b and str(a).lower() == str(c).lower() else d for a, b, c, d in entries]
                new[column] = pack(followed) if followed != now else new[column]

    def _place(self, column: str, item: ParsedRow) -> Place | None:
        values = item.row.values
        if column in self._fixed:
            return Place.of_column(column, Use.FIXED)
        if column in self._spans:
            index, spans = self._spans[column]
            return Place.of_column(column, Use.NAME, _mentions(spans, values, item.passages[index].text))
        is_joined_tokens = self._tokens and column.lower() in ("text", "sentence")
        if column in self._of_fields or (is_joined_tokens and values[column] == item.passages[0].text):
            return None  # its field rewrites it
        if column == "file" and isinstance(self._corpus.reader, FolderReader):
            return Place.of_column(column, Use.PATH)
        return Place.of_column(column, Use.TOKEN if self._is_per_token(column, values) else Use.VALUE)

    def _is_per_token(self, column: str, values: Mapping[str, Any]) -> bool:
        if self._tokens and column not in (*self._of_fields, *self._spared) and is_list_cell(values[column]):
            with suppress(InputError):
                return len(parse_cell(values[column])[0]) == len(parse_cell(values[self._tokens.column])[0])
        return False


def _mentions(spans: SpanList, values: Mapping[str, Any], text: str) -> set[Address]:
    """Where a column of spans has the copies of the text that move with it."""
    stored, entries = spans.entries(values)
    found = {at for entry in entries for at in entry.mentions[:1]}
    for entry in entries:
        with suppress(TypeError):  # its offsets are strings, so its further copies are cells
            mention = value_at(stored, entry.mentions[0]) if entry.mentions else None
            if mention is None and entry.end:
                mention = text[value_at(stored, entry.start) : value_at(stored, entry.end)]
            found.update(at for at in (*entry.mentions[1:], *entry.echoes) if value_at(stored, at) == mention)
    return found
