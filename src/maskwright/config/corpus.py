"""The options for reading a corpus and writing a new one."""

from dataclasses import dataclass
from typing import Any

from maskwright.config.checks import choice, integer, strings
from maskwright.config.limits import MAX_VARIANTS
from maskwright.config.option import COLUMNS, OUTPUT, Settings, declared, option
from maskwright.errors import OptionError, quote

FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "xlsx", "conll", "text", "folder")
_INPUT = "Reading the input"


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


@dataclass(frozen=True)
class CorpusSettings(Settings):
    """What `synth` reads, and what it writes beside the new text. Other commands take some of these."""

    n: int = option(1, "New rows for each row.", integer(1, MAX_VARIANTS))
    text_column: tuple[str, ...] = option(
        (), "The column to rewrite. Repeat it for pairs.", strings, panel=COLUMNS, shown_default="text"
    )
    spans_column: tuple[str, ...] = option(
        (), "Labelled offsets to keep right: COLUMN, or START:END. May repeat.", strings, panel=COLUMNS
    )
    tokens_column: str | None = option(None, "A list of tokens. In CoNLL, the column's number.", panel=COLUMNS)
    tags_column: tuple[str, ...] = option(
        (), "The tokens' tags. In CoNLL, the column's number.", strings, panel=COLUMNS, shown_default="ner_tags"
    )
    outside_tag: str | int | None = option(
        None, "The tag of unlabelled tokens.", panel=COLUMNS, shown_default="O, or 0"
    )
    label_column: str | None = option(None, "The class of each row. Turns --guide on, to keep it.", panel=COLUMNS)
    copy_column: tuple[str, ...] = option(
        (), "Copy this column although it looks like offsets.", strings, panel=COLUMNS
    )
    columns: tuple[str, ...] = option((), "The input's columns to write, with commas between.", strings, panel=OUTPUT)
    column_prefix: str = option("", "Put this before the names of added columns.", panel=OUTPUT)
    details: bool = option(False, "Add source_row, variant, changed and score.", panel=OUTPUT)
    edits: bool = option(False, "Add the edits, which hold original words.", panel=OUTPUT)
    include_original: bool = option(False, "Write each row before its variants.", panel=OUTPUT)
    limit: int | None = option(None, "Read only the first N rows.", integer(1), panel=_INPUT, metavar="N")
    skip_bad: bool = option(False, "Leave out bad rows.", panel=_INPUT)
    escape_formulas: bool = option(False, "In CSV, put ' before cells that are formulas.", panel=OUTPUT)
    input_format: str | None = option(None, f"{', '.join(FORMATS)}.", choice(FORMATS), panel=_INPUT)
    output_format: str | None = option(None, f"{', '.join(FORMATS)}.", choice(FORMATS), panel=OUTPUT)
    encoding: str | None = option(
        None, "Such as cp1251. UTF-8, UTF-16 and Windows-1252 are recognised.", _check_encoding, panel=_INPUT
    )
    delimiter: str | None = option(None, "The character between cells, or 'tab'.", _check_delimiter, panel=_INPUT)
    header_row: int | None = option(None, "The header's line, from 1.", integer(1), panel=_INPUT)
    sheet: str | None = option(None, "The sheet of a workbook.", panel=_INPUT)


@dataclass(frozen=True)
class SourceSettings(CorpusSettings):
    """What `generate` reads. Its sources are the `text_column`."""

    reference_column: str | None = option(None, "Print ROUGE, BLEU and METEOR against this column.", panel=COLUMNS)


# Every command that reads a corpus takes these.
READING = [name for name, declaration in declared(CorpusSettings).items() if declaration.panel == _INPUT]
