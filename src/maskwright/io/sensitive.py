"""A corpus with text to hide. It reads each row's other cells, subject and reviewed identifiers, and quotes no cell."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from maskwright.errors import InputError, OptionError, located, quote, quoting_only
from maskwright.io.cells import parse_cell
from maskwright.io.corpus import Corpus, ParsedRow, Variant
from maskwright.io.fields import TextField
from maskwright.io.formats.plain import FolderReader, LinesReader, is_log
from maskwright.io.jsontext import from_arrow
from maskwright.io.offsets import SpanList
from maskwright.io.other_cells import Cell, Use
from maskwright.io.reviews import is_reviewed, read_review
from maskwright.io.row_cells import RowCells
from maskwright.io.rows import BadRow, Reader, Row, Sink
from maskwright.io.typed_values import value_like
from maskwright.result import Span
from maskwright.text.classes import read_label
from maskwright.text.splice import apply_edits
from maskwright.text.tokens import TaggedSentence

_WHOLE_FILE = "-"  # the subject of the lines of a log or a plain text


class Search(NamedTuple):
    """What reading a row needs to know of the search for identifiers."""

    may_identify: Callable[[Cell], bool]
    check_text: Callable[[str], object]  # raises `InputError` for a text that cannot be searched
    is_redacted: Callable[[object], bool] | None = None  # takes a label


class SensitiveCorpus(Corpus):
    subject_column: str | None
    identifiers_column: str | None
    pseudonym: Callable[[Any], Any]  # for a value of the subject column; set before a row is written

    def __init__(self, reader: Reader, sink: type[Sink], search: Search, unread: Collection[str] = ()) -> None:
        """Chooses the columns. `unread` has those that the run itself has added to the input."""
        self.subject_column = self.identifiers_column = None
        reader.nulls_are_empty = True
        self._may_identify, self._check_text, self._is_redacted = search
        self._named = {name for value in vars(reader.settings).values() for name in _strings_in(value)}
        if isinstance(reader, FolderReader):
            reader.withhold_names()
        with quoting_only(self._may_quote_header):
            super().__init__(reader, sink)
            subject, reviewed = self.settings.subject_column, self.settings.identifiers_column
            self.subject_column = subject and self.columns.require(subject, "--subject-column")
            self.identifiers_column = reviewed and self.columns.require(reviewed, "--identifiers-column")
            self.copied_columns = {self.columns.require(name, "--copy-column") for name in self.settings.copy_column}
        self._named |= {column for field in self.fields for column in field.columns}
        for column in filter(None, (self.subject_column, self.identifiers_column)):
            if any(column in field.columns for field in self.fields):
                raise OptionError(f"Column {quote(column)} is named twice. Name it once.")
        is_one_subject = isinstance(reader, LinesReader) or (is_log(reader.name) and not self.subject_column)
        self._subject_of_file = _WHOLE_FILE if is_one_subject else ""
        self._cells = RowCells(self, {*self.copied_columns, *unread, self.subject_column})

    def texts(self, item: ParsedRow) -> list[str]:
        return [*(text for text, _ in item.passages), *(cell.text for cell in item.cells)]

    def paths(self, item: ParsedRow) -> list[str]:
        """The names of a row's texts, and then of its other cells."""
        return [*self.rewritten_columns[: len(item.passages)], *(cell.path for cell in item.cells)]

    def writes_column(self, column: str) -> bool:
        """Whether a column is written. That of the identifiers never is, since it has the real ones."""
        return column != self.identifiers_column and super().writes_column(column)

    def parsed_rows(self) -> Iterator[ParsedRow | BadRow]:
        rows = super().parsed_rows()
        while True:
            with quoting_only(self._may_quote):
                item = next(rows, None)
            if item is None:
                return
            yield item

    def check_writable(self, item: ParsedRow, row: Row) -> ParsedRow | BadRow:
        with quoting_only(self._may_quote):
            return super().check_writable(item, row)

    def unwritten_mentions(self) -> Iterator[tuple[str, Any]]:
        """The labelled mentions that can be read from the bad rows, and from those past `limit`."""
        if not (self._is_redacted and (self.settings.skip_bad or self.settings.limit)):
            return
        with suppress(InputError):  # the file may be broken past the limit
            for index, row in enumerate(self.reader.rows()):
                if isinstance(row, Row) and (self.settings.skip_bad or index >= (self.settings.limit or 0)):
                    yield from self._mentions_in(row.values)

    def output_rows(self, item: ParsedRow, variants: Sequence[Variant]) -> list[Row]:
        rows = [
            row
            for row, variant in zip(super().output_rows(item, variants), variants, strict=True)
            if not variant.withheld
        ]
        if isinstance(self.reader, FolderReader):  # the style is the file's name
            rows = [replace(row, style=row.values.get("file")) for row in rows]
        return [replace(row, copy_index=index) for index, row in enumerate(rows)]

    def _output_row(self, item: ParsedRow, number: int | None, variant: Variant) -> Row:
        new = self._with_surrogates(item, variant) if variant.cell_edits else item.row
        row = super()._output_row(item._replace(row=new), number, variant)
        values = {column: value for column, value in row.values.items() if column != self.identifiers_column}
        self._cells.follow_tokens(item, values)
        if item.subject and self.subject_column in values.keys() - self.copied_columns:
            values[self.subject_column] = self.pseudonym(values[self.subject_column])
        return replace(row, values=values)

    def _with_surrogates(self, item: ParsedRow, variant: Variant) -> Row:
        """The row with the variant's edits to its other cells."""
        of_cells = iter(variant.all_edits(item)[len(item.passages) :])

        def replaced(cell: Cell, value: Any) -> Any:
            if cell.use is Use.FIXED or not self._may_identify(cell) or not (edits := next(of_cells)):
                return value
            try:
                return value_like(from_arrow(value), cell.name, apply_edits(cell.text, edits), self.sink.has_types)
            except ValueError:
                raise OptionError(
                    f"Column {quote(cell.column)} at {item.row.place} of {self.reader.name} holds an identifier, and "
                    "its type cannot hold a label. Write CSV or JSON Lines, or leave it out with --columns."
                ) from None

        return self._cells.visit(item, replaced)

    def _parse_row(self, index: int, row: Row) -> ParsedRow | BadRow:
        item = super()._parse_row(index, row)
        if isinstance(item, BadRow):
            return item
        try:
            item = self._with_cells(item)
            for text in self.texts(item):
                self._check_text(text)
            with located(f"column {quote(self.subject_column)}"):
                subject = " ".join(read_label(row.values.get(self.subject_column))) if self.subject_column else ""
            reviewed = self._reviewed(item)
            found = reviewed or [[] for _ in self.paths(item)]
            for place in range(len(self.fields)):
                found[place] += self._further(row, place)
        except InputError as error:
            return BadRow(row.place, str(error))
        subject = subject or self._subject_of_file
        return item._replace(identifiers=found, subject=subject, is_reviewed=bool(reviewed))

    def _with_cells(self, item: ParsedRow) -> ParsedRow:
        cells, fixed = list[Cell](), dict[tuple[str, str], Cell]()

        def collect(cell: Cell, value: Any) -> Any:
            if cell.use is Use.FIXED:
                fixed.setdefault((cell.column, cell.text), cell)
            elif self._may_identify(cell):
                cells.append(cell)
            return value

        self._cells.visit(item, collect)
        return item._replace(cells=cells, fixed=list(fixed.values()))

    def _reviewed(self, item: ParsedRow) -> list[list[Span]] | None:
        """The listed identifiers of each text and cell, or None for a row that nobody has reviewed."""
        values = item.row.values
        if not (self.identifiers_column and is_reviewed(value := values.get(self.identifiers_column))):
            return None
        unread = [
            name
            for name in values
            if name in (*self.copied_columns, self.subject_column) or not self.writes_column(name)
        ]
        with located(f"column {quote(self.identifiers_column)}"):
            return read_review(
                value, list(zip(self.paths(item), self.texts(item), strict=True)), [*unread, "file", "comment"]
            )

    def _further(self, row: Row, place: int) -> list[Span]:
        """The spans that are redacted for a label other than their first."""
        field = self.fields[place]
        if not (self._is_redacted and isinstance(field, TextField)):
            return []
        return [span for span in field.further_labels(row.values) if self._is_redacted(span.label)]

    def _mentions_in(self, values: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        for field in self.fields:
            with suppress(InputError, KeyError, TypeError):
                if isinstance(field, TextField):
                    for offsets in (own for own in field.span_columns if isinstance(own, SpanList)):
                        yield from offsets.salvage(values, values.get(field.column))
                    continue
                tokens = parse_cell(values[field.column])[0]
                for tags in (parse_cell(values[column])[0] for column in field.tags):
                    size = min(len(tokens), len(tags))
                    sentence = TaggedSentence.of(tokens[:size], tags[:size], field.outside)
                    yield from ((sentence.text[span.start : span.end], span.label) for span in sentence.spans)

    def _may_quote(self, value: object) -> bool:
        return isinstance(value, str) and value in self._named

    def _may_quote_header(self, value: object) -> bool:
        """Whether a column's name may be shown. Where a file has no header, its first row is taken for one."""
        return self._may_quote(value) or (isinstance(value, str) and _is_name(value, self.reader.holds_objects))


def _is_name(value: str, may_be_path: bool) -> bool:
    return (re.sub(r"\[\]|\.", "", value) if may_be_path else value).isidentifier()


def _strings_in(value: object) -> list[str]:
    return [value] if isinstance(value, str) else list(value) if isinstance(value, tuple) else []
