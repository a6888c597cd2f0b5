"""The options for reading a corpus and writing a new one."""

import hashlib
import os
from dataclasses import dataclass
from functools import partial
from typing import Any

from maskwright.config.checks import choice, integer, path, strings
from maskwright.config.limits import MAX_VARIANTS
from maskwright.config.option import COLUMNS, HIDING, OUTPUT, Settings, declared, option
from maskwright.errors import OptionError, quote

FORMATS: tuple[str, ...] = ("csv", "tsv", "jsonl", "json", "parquet", "xlsx", "conll", "text", "folder")
FORMATS += ("fasttext", "brat", "rasa", "squad", "spacy", "dataset")
_INPUT_FORMATS = (*FORMATS, "docx", "pdf", "eml")
_INPUT = "Reading the input"
_column = partial(option, panel=COLUMNS)
_output = partial(option, panel=OUTPUT)
_hiding = partial(option, panel=HIDING)
_input = partial(option, panel=_INPUT)


def _check_encoding(name: str, value: Any) -> Any:
    try:
        "a".encode(value)
    except (LookupError, TypeError, ValueError):
        raise OptionError(f"Unknown {name} {quote(value)}. Try utf-8, utf-16 or cp1252.") from None
    return value


def _check_delimiter(name: str, value: object) -> str:
    delimiter = "\t" if value in ("tab", "\\t") else value
    if not isinstance(delimiter, str) or len(delimiter) != 1 or delimiter in '"\r\n':
        raise OptionError(f"{name} must be one character, or 'tab'; got {quote(value)}.")
    return delimiter


def _check_file(name: str, value: object) -> str:
    if not os.path.isfile(found := path(name, value)):
        raise OptionError(f"{name} must be a file; there is none at {quote(found, 200)}.")
    return found


def _file_hash(name: str | None) -> str | None:
    """A run must not resume after the file has changed."""
    if name is None:
        return None
    with open(name, "rb") as file:
        return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"


@dataclass(frozen=True)
class CorpusSettings(Settings):
    """What `synth` reads, and what it writes beside the new text. Other commands take some of these."""

    n: int = option(1, "New rows for each row.", integer(1, MAX_VARIANTS))
    text_column: tuple[str, ...] = _column(
        (), "The column to rewrite, or a path such as data.text. May repeat.", strings, shown_default="text"
    )
    spans_column: tuple[str, ...] = _column((), "Offsets to keep right: COLUMN or START:END. May repeat.", strings)
    tokens_column: str | None = _column(None, "A list of tokens. In CoNLL, the column's number.")
    tags_column: tuple[str, ...] = _column(
        (), "The tokens' tags. In CoNLL, the column's number.", strings, shown_default="ner_tags"
    )
    outside_tag: str | int | None = _column(None, "The tag of unlabelled tokens.", shown_default="O, or 0")
    label_column: str | None = _column(None, "The class of each row. The words that signal it tend to stay.")
    copy_column: tuple[str, ...] = _column(
        (), "Copy this column as it is, although it holds identifiers or looks like offsets.", strings
    )
    columns: tuple[str, ...] = _output((), "The input's columns to write, with commas between.", strings)
    column_prefix: str = _output("", "Put this before the names of added columns.")
    details: bool = _output(
        False, "Add source_row, variant, changed and score; for train, confidence and label_changed."
    )
    edits: bool = _output(False, "Add the edits, which hold original words.")
    include_original: bool = _output(False, "Write each row before its variants.")
    limit: int | None = _input(None, "Read only the first N rows.", integer(1), metavar="N")
    skip_bad: bool = _input(False, "Leave out bad rows.")
    escape_formulas: bool = _output(False, "In CSV, put ' before cells that are formulas.")
    input_format: str | None = _input(None, f"{', '.join(_INPUT_FORMATS)}.", choice(_INPUT_FORMATS))
    output_format: str | None = _output(None, f"{', '.join(FORMATS)}.", choice(FORMATS))
    encoding: str | None = _input(None, "Such as cp1251. UTF-8, UTF-16 and Windows-1252 are detected.", _check_encoding)
    delimiter: str | None = _input(None, "The character between cells, or 'tab'.", _check_delimiter)
    header_row: int | None = _input(None, "The header's line, from 1.", integer(1))
    sheet: str | None = _input(None, "The sheet of a workbook.")
    offset_unit: str | None = _input(
        None,
        "What offsets count: characters, or utf-16 as a browser does.",
        choice(["characters", "utf-16"]),
    )
    identifiers_column: str | None = _hiding(None, "What `detect` wrote, after your review. An empty cell is detected.")
    subject_column: str | None = _hiding(None, "Rows with one value here share their surrogates and date shift.")
    audit: str | None = _hiding(
        None,
        "Write a private table of each identifier and its replacement: .csv, .tsv or .jsonl.",
        path,
        metavar="FILE",
        record=None,
    )
    per_class: int | None = _output(
        None, "Add new rows to the real ones until each class has N. For new: write N of each.", integer(1), metavar="N"
    )
    unlabelled: str | None = option(
        None, "Also write these real texts, labelled by the teacher.", _check_file, metavar="FILE", record=_file_hash
    )
    # Not an option. To learn from a tool's file: its "accepted" rows, or a row for each of its "questions".
    selection: str = "all"
    # Not an option. Whether identifiers are to be found or hidden in the input.
    is_sensitive: bool = False
    # Not an option. Whether the output has no row of the input, and must not copy its metadata either.
    only_new_rows: bool = False


@dataclass(frozen=True)
class SourceSettings(CorpusSettings):
    """What `generate` reads. Its sources are the `text_column`."""

    reference_column: str | None = _column(None, "Print ROUGE, BLEU and METEOR against this column.")


# Every command that reads a corpus takes these.
READING = [name for name, declaration in declared(CorpusSettings).items() if declaration.panel == _INPUT]
