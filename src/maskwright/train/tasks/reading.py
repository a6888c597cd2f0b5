"""Reading a task's file: its rows, where each came from, and which columns held them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from maskwright.config.corpus import CorpusSettings
from maskwright.config.training import TaskColumns
from maskwright.errors import InputError
from maskwright.io.cells import label_cell, parse_cell
from maskwright.io.columns import Columns
from maskwright.io.corpus import ParsedRow, no_rows_error
from maskwright.io.fields import TokenField
from maskwright.io.provenance import Meta, source_column
from maskwright.io.records import open_corpus, open_reader
from maskwright.io.rows import Source, path_of
from maskwright.io.tables import RowValues, first_rows, read_table
from maskwright.io.unnamed_offsets import find_offsets
from maskwright.model.task_record import TaskRecord
from maskwright.text.classes import read_label
from maskwright.text.tagging import mentions_of
from maskwright.text.tokens import check_named
from maskwright.train.tasks.rows import TaskRow, find_columns, parser
from maskwright.train.tasks.split import SourcedRow


class TaskFile(NamedTuple):
    rows: list[SourcedRow]
    skipped: int
    record: TaskRecord


def read_task(
    name: Source, reading: CorpusSettings, kind: str, named: TaskColumns, classes: Collection[str] | None
) -> TaskFile:
    """Reads a task's rows. For a validation file, `classes` has those of the training rows."""
    reading = replace(reading, selection="questions" if kind == "span" else "accepted")
    found = _read_tagged(name, reading, named) if kind == "tag" else _read_table(name, reading, kind, named, classes)
    if named.group_column:
        return found
    if any(entry.source for entry in found.rows):
        return found._replace(rows=_with_real_rows(found.rows))
    return found._replace(rows=_from_meta(found.rows, Meta.beside(str(path_of(name)))))


def _with_real_rows(rows: list[SourcedRow]) -> list[SourcedRow]:
    """Gives each real row its place as its source, in a file that joins the real rows to synthetic ones."""
    places = map(str, count())
    return [row if row.source or row.is_original is False else SourcedRow(row.row, next(places), True) for row in rows]


def _from_meta(rows: list[SourcedRow], meta: Meta) -> list[SourcedRow]:
    if not (sources := meta.sources(len(rows))):
        return rows
    has_originals = meta.settings["include_original"]
    return [
        SourcedRow(entry.row, None if own is None else str(own), has_originals and own is not None and own != previous)
        for entry, own, previous in zip(rows, sources, [None, *sources], strict=False)
    ]


def _sourcing(named: TaskColumns, columns: Columns) -> Callable[[TaskRow, Mapping[str, Any]], SourcedRow]:
    column = named.group_column and columns.require(named.group_column, "--group-column")

    def sourced(row: TaskRow, values: Mapping[str, Any]) -> SourcedRow:
        added = source_column(values) or ""
        source = " ".join(read_label(values.get(column or added))) if column or added else ""
        variant = added.removesuffix("source_row") + "variant"
        return SourcedRow(row, source or None, values[variant] in (None, "") if added and variant in values else None)

    return sourced


def _read_table(
    name: Source, reading: CorpusSettings, kind: str, named: TaskColumns, classes: Collection[str] | None
) -> TaskFile:
    record, values = TaskRecord(), dict[str, Any]()

    def parser_for(columns: Columns) -> Callable[[RowValues], SourcedRow]:
        nonlocal record
        texts, label = find_columns(kind, named, columns)
        record = TaskRecord(texts, label, values=values)
        parse, sourced = parser(kind, named, classes, columns), _sourcing(named, columns)

        def parse_row(cells: RowValues) -> SourcedRow:
            row, cell = parse(cells), label_cell(cells.values[label])
            for value in (cell if isinstance(cell, list) else [cell]) if kind == "classify" else ():
                if isinstance(value, int | float):
                    values.update(dict.fromkeys(read_label(value), value))
            return sourced(row, cells.values)

        return parse_row

    return TaskFile(*read_table(name, reading, parser_for), record)


def _read_tagged(name: Source, reading: CorpusSettings, named: TaskColumns) -> TaskFile:
    if not (reading.spans_column or reading.tokens_column or reading.tags_column):
        with open_reader(name, reading) as reader:
            names, sample = first_rows(reader)
        found = {":".join(each.columns) for row in sample for each in find_offsets(row.values, names)}
        reading = replace(reading, spans_column=tuple(found) if len(found) == 1 and not reader.layout_of_tool else ())
    with open_corpus(name, reading) as corpus:
        field, sourced, rows, bad = corpus.fields[0], _sourcing(named, corpus.columns), [], []
        if not field.columns[1:]:
            raise InputError(
                f"--kind tag needs labelled spans. Name their column in {name} with --spans-column or --tags-column."
            )
        for item in corpus.parsed_rows():
            if not isinstance(item, ParsedRow):
                bad.append(item)
                continue
            if isinstance(field, TokenField):
                check_named(parse_cell(item.row.values[field.tags[0]])[0], "--kind tag")
            text, marked = item.passages[0]
            label = tuple((span.start, span.end, span.label) for span in mentions_of(marked))
            rows.append(sourced(TaskRow((text,), label), item.row.values))
        if not rows:
            raise no_rows_error(corpus.reader, bad)
    texts = [] if isinstance(field, TokenField) else [field.column]
    spans = reading.spans_column or ([] if isinstance(field, TokenField) else field.columns[1:])
    return TaskFile(rows, len(bad), TaskRecord(texts, None, spans))
