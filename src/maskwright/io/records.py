"""Reading a corpus for training and evaluation, where nothing is written back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError
from maskwright.io import formats
from maskwright.io.corpus import Corpus, Item, no_rows
from maskwright.io.fields import TokenField
from maskwright.io.paths import open_input
from maskwright.io.rows import Reader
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


def read_records(name: str, settings: CorpusSettings) -> Records:
    with opened(name, settings) as corpus:
        rows = [_to_record(item) for item in corpus.items() if isinstance(item, Item)]
        if not rows:
            raise no_rows(corpus.reader, [])
        has_spans = any(field.tags if isinstance(field, TokenField) else field.span_columns for field in corpus.fields)
        return Records(corpus.reader.name, rows, corpus.rewritten, has_spans)


def read_texts(name: str, settings: CorpusSettings) -> list[str]:
    """The text of each row and text column."""
    with opened(name, settings) as corpus:
        return list(texts_of(corpus))


def texts_of(corpus: Corpus) -> Iterator[str]:
    return (passage.text for item in corpus.items() if isinstance(item, Item) for passage in item.passages)


def read_pairs(name: str, settings: CorpusSettings, sources: Sequence[str], target: str) -> list[tuple[str, ...]]:
    """For each row, its source texts followed by its target text."""
    flags = ["--source-column" for _ in sources] + ["--target-column"]
    with opened(name, replace(settings, text_column=(*sources, target)), flags) as corpus:
        return [tuple(text for text, _ in item.passages) for item in corpus.items() if isinstance(item, Item)]


@contextmanager
def opened(name: str, settings: CorpusSettings, flags: Sequence[str] = ()) -> Iterator[Corpus]:
    with reader_of(name, settings) as reader:
        yield Corpus(reader, formats.sink_class("jsonl"), flags)


@contextmanager
def reader_of(name: str, settings: CorpusSettings) -> Iterator[Reader]:
    try:
        with open_input(name) as location:
            yield formats.reader_class(formats.input_format(location, settings))(location, settings)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error


def _to_record(item: Item) -> Record:
    spans, shift = [], 0
    for text, found in item.passages:
        spans += [Span(s.start + shift, s.end + shift, str(s.label)) for s in found if s.label is not None]
        shift += len(text) + 1
    return Record("\n".join(text for text, _ in item.passages), tuple(spans), item.label, item.number, item.row.values)
