"""Reading texts where nothing is written back: a corpus for training and evaluation, or one text per line."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError, MaskwrightWarning
from maskwright.io import formats
from maskwright.io.corpus import Corpus, ParsedRow, no_rows_error
from maskwright.io.fields import TokenField
from maskwright.io.formats.documents import DocumentReader
from maskwright.io.paths import open_input
from maskwright.io.rows import Reader, Source
from maskwright.io.textfile import TextFile
from maskwright.result import Span
from maskwright.text.classes import Label


class Record(NamedTuple):
    """A row as one text with its labels."""

    text: str  # several text columns are joined with line breaks
    spans: tuple[Span, ...] = ()  # only those that have a label
    label: Label = ()
    number: int = 0  # the row's index in the file
    values: dict[str, Any] = {}  # noqa: RUF012


class Records(NamedTuple):
    name: str
    rows: list[Record]
    text_columns: list[str]
    has_spans: bool
    files: Sequence[Path] = ()  # the input, and each file that was read
    is_document: bool = False  # whether it is one Word file, PDF or e-mail
    field_columns: Sequence[str] = ()  # the text columns, and those of their spans, tags and tokens


def read_records(name: Source, settings: CorpusSettings) -> Records:
    with open_corpus(name, settings) as corpus:
        rows = [_to_record(item) for item in corpus.usable_rows()]
        if not rows:
            raise no_rows_error(corpus.reader, [])
        has_spans = any(field.tags if isinstance(field, TokenField) else field.span_columns for field in corpus.fields)
        reader = corpus.reader
        files, is_document = [reader.path, *reader.files()], isinstance(reader, DocumentReader)
        of_fields = [column for field in corpus.fields for column in (*field.columns, *field.further_columns)]
        return Records(reader.name, rows, corpus.rewritten_columns, has_spans, files, is_document, of_fields)


def read_texts(name: Source, settings: CorpusSettings) -> list[str]:
    """Returns the text of each row and text column."""
    with open_corpus(name, settings) as corpus:
        return list(iter_texts(corpus))


def iter_texts(corpus: Corpus) -> Iterator[str]:
    return (passage.text for item in corpus.usable_rows() for passage in item.passages)


def read_pairs(name: Source, settings: CorpusSettings, sources: Sequence[str], target: str) -> list[tuple[str, ...]]:
    """Returns, for each row, its source texts followed by its target text."""
    flags = ["--source-column" for _ in sources] + ["--target-column"]
    with open_corpus(name, replace(settings, text_column=(*sources, target)), flags) as corpus:
        return [tuple(text for text, _ in row.passages) for row in corpus.usable_rows()]


@contextmanager
def open_corpus(name: Source, settings: CorpusSettings, flags: Sequence[str] = ()) -> Iterator[Corpus]:
    with open_reader(name, settings) as reader:
        yield Corpus(reader, formats.sink_class("jsonl"), flags)


@contextmanager
def open_reader(name: Source, settings: CorpusSettings) -> Iterator[Reader]:
    try:
        with open_input(name) as location:
            if location.is_frame:  # these options describe the files that are read beside it
                settings = replace(
                    settings, input_format=None, encoding=None, delimiter=None, header_row=None, sheet=None
                )
            yield formats.make_reader(formats.input_format(location, settings), location, settings)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error


def _to_record(item: ParsedRow) -> Record:
    spans, shift = [], 0
    for text, found in item.passages:
        spans += [Span(s.start + shift, s.end + shift, str(s.label)) for s in found if s.label is not None]
        shift += len(text) + 1
    return Record("\n".join(text for text, _ in item.passages), tuple(spans), item.label, item.number, item.row.values)


def read_file_lines(path: Path, name: str) -> Iterator[str]:
    file = TextFile(path, name, advice="Save it as UTF-8")
    for note in file.notes:
        warnings.warn(f"{name}: {note}", MaskwrightWarning, stacklevel=2)
    for _, line in file.lines():
        if not isinstance(line, str):
            raise InputError(f"{name}, {line.place}: {line.cause}")
        yield line.rstrip("\r\n")


def read_phrases(path: Path) -> list[str]:
    """Returns the lines of a file that are not blank."""
    return [line.strip() for line in read_file_lines(path, str(path)) if line.strip()]


def read_stdin_lines(hint: str = "") -> list[str]:
    if sys.stdin.isatty():
        raise InputError(f"Give a text, or pipe in a text on each line. {hint}".strip())
    with open_input("-") as location:
        return list(read_file_lines(location.path, location.name))
