"""A corpus with text to hide. Its errors quote no cell, and it reads the columns of identifiers and subjects."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from maskwright.errors import InputError, OptionError, located, quote, quoting_only
from maskwright.io.cells import parse_cell
from maskwright.io.corpus import Corpus, ParsedRow, Variant
from maskwright.io.fields import TextField
from maskwright.io.formats.plain import FolderReader
from maskwright.io.offsets import SpanList
from maskwright.io.rows import BadRow, Reader, Row, Sink
from maskwright.result import Span
from maskwright.text.classes import read_label
from maskwright.text.tokens import TaggedSentence


class SensitiveCorpus(Corpus):
    subject_column: str | None
    identifiers_column: str | None
    pseudonym: Callable[[Any], Any]  # for a value of the subject column; set before a row is written

    def __init__(self, reader: Reader, sink: type[Sink], labels: Collection[str]) -> None:
        """Chooses the columns. `labels` are those that are redacted."""
        self.subject_column = self.identifiers_column = None
        self._labels = {label.casefold() for label in labels}
        self._named = {name for value in vars(reader.settings).values() for name in _strings_in(value)}
        if isinstance(reader, FolderReader):
            reader.withhold_names()
        with quoting_only(self._may_quote_header):
            super().__init__(reader, sink)
            subject, reviewed = self.settings.subject_column, self.settings.identifiers_column
            self.subject_column = subject and self.columns.require(subject, "--subject-column")
            self.identifiers_column = reviewed and self.columns.require(reviewed, "--identifiers-column")
        self._named |= {column for field in self.fields for column in field.columns}
        for column in filter(None, (self.subject_column, self.identifiers_column)):
            if any(column in field.columns for field in self.fields):
                raise OptionError(f"Column {quote(column)} is named twice. Name it once.")
        self._keeps_subjects = self.subject_column in map(self.columns.get, self.settings.copy_column)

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
        if not (self._labels and (self.settings.skip_bad or self.settings.limit)):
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
        hides_names = isinstance(self.reader, FolderReader) and not self.writes_column("file")
        return [replace(row, copy_index=i, style=None if hides_names else row.style) for i, row in enumerate(rows)]

    def _output_values(self, item: ParsedRow, number: int | None, variant: Variant) -> dict[str, Any]:
        values = super()._output_values(item, number, variant)
        values = {column: value for column, value in values.items() if column != self.identifiers_column}
        if item.subject and self.subject_column in values and not self._keeps_subjects:
            values[self.subject_column] = self.pseudonym(values[self.subject_column])
        return values

    def _parse_row(self, index: int, row: Row) -> ParsedRow | BadRow:
        item = super()._parse_row(index, row)
        if isinstance(item, BadRow):
            return item
        try:
            with located(f"column {quote(self.subject_column)}"):
                subject = " ".join(read_label(row.values.get(self.subject_column))) if self.subject_column else ""
            found = [
                [*self._reviewed(row, place, text), *self._further(row, place)]
                for place, (text, _) in enumerate(item.passages)
            ]
        except InputError as error:
            return BadRow(row.place, str(error))
        return item._replace(identifiers=found, subject=subject, comments=list(self.reader.comments(row)))

    def _reviewed(self, row: Row, place: int, text: str) -> list[Span]:
        """The entries of the identifiers' column that are about one field."""
        if not (column := self.identifiers_column):
            return []
        with located(f"column {quote(column)}"):
            if column not in row.values:
                raise InputError("The row lacks it. For a row without identifiers, write [].")
            entries = parse_cell(row.values[column])[0]
            if isinstance(entries, list):
                owners = [
                    (e.get("column") if isinstance(e, dict) else None) or self.rewritten_columns[0] for e in entries
                ]
                if any(owner not in self.rewritten_columns for owner in owners):
                    raise InputError("An entry is about a column that is not rewritten. Name that with --text-column.")
                entries = [
                    e for e, owner in zip(entries, owners, strict=True) if owner == self.rewritten_columns[place]
                ]
                entries = [_with_offsets(entry, text) for entry in entries]
            spans = SpanList(column, unit="characters").read({column: entries}, text)
        return [replace(span, label="MISC" if span.label in (None, True) else span.label) for span in spans]

    def _further(self, row: Row, place: int) -> list[Span]:
        """The spans that are redacted for a label other than their first."""
        field = self.fields[place]
        if not (self._labels and isinstance(field, TextField)):
            return []
        return [span for span in field.further_labels(row.values) if str(span.label).casefold() in self._labels]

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


def _with_offsets(entry: Any, text: str) -> Any:
    """The entry with offsets, since one that a person typed may have only its text. Linking finds its other places."""
    if not isinstance(entry, dict) or "start" in entry or not isinstance(mention := entry.get("text"), str):
        return entry
    if not (match := re.search(rf"(?<!\w){re.escape(mention)}(?!\w)", text) or re.search(re.escape(mention), text)):
        raise InputError("An entry has no offsets, and its text is not in the row. Copy the text exactly.")
    return entry | {"start": match.start(), "end": match.end()}


def _is_name(value: str, may_be_path: bool) -> bool:
    return (re.sub(r"\[\]|\.", "", value) if may_be_path else value).isidentifier()


def _strings_in(value: object) -> list[str]:
    return [value] if isinstance(value, str) else list(value) if isinstance(value, tuple) else []
