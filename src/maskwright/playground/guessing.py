"""Reads an uploaded file's columns as the command would, and guesses which of them to rewrite."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from maskwright.config.corpus import CorpusSettings
from maskwright.deidentification.words.lexicon import is_common, is_known, is_proper
from maskwright.errors import InputError
from maskwright.io.columns import nested_texts
from maskwright.io.formats.delimited import DelimitedReader
from maskwright.io.formats.plain import LinesReader
from maskwright.io.records import open_reader
from maskwright.io.rows import SAMPLE_ROWS, Reader, Row, match_column
from maskwright.io.tables import first_rows
from maskwright.io.unnamed_offsets import find_offsets
from maskwright.text.languages import get_language

_TEXT_NAME = re.compile(r"(?i)(?:text|review|comment|message|sentence|body|content|description|note|feedback|tweet)s?")
_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+")  # also inside snake_case and camelCase
_VALUE = re.compile(r"^\W*\d|@")
_HEADER_LINES, _HEADER_CELLS = 4, 12
_NO_HEADER = (
    "The first row may be data, and not a header. If so, add a line of names above it, such as id,text, "
    "and upload the file again. If not, choose the column with --text-column."
)


class Guess(NamedTuple):
    columns: list[str]
    texts: list[str]  # what may be rewritten: the columns, and the paths into them
    text: list[str]  # empty if the command finds it without a flag
    offsets: list[str]
    notes: list[str]


def guess_columns(path: str, text: list[str] | None = None, settings: CorpusSettings | None = None) -> Guess:
    """Returns the file's columns and the guesses. The user's choice of `text` columns locates a table's header."""
    settings = settings or CorpusSettings()
    text = text or _header_name(path, settings)
    with open_reader(path, replace(settings, text_column=tuple(text))) as reader:
        (names, rows), tool, paths = first_rows(reader), reader.layout_of_tool, nested_texts(reader)

    def words(name: str) -> int:
        cells = (row.values.get(name) for row in rows)
        return sum(len(cell.split()) for cell in cells if isinstance(cell, str) and cell[:1] not in "[{")

    found = (own for row in rows for own in find_offsets(row.values, names))
    offsets = [] if tool else list(dict.fromkeys(":".join(own.columns) for own in found))
    if not (text or tool or "tokens" in names or isinstance(reader, LinesReader)):
        text = ["text"] if "text" in names else sorted(filter(words, names), key=words)[-1:] or paths[:1]
        if text and hasattr(reader, "header") and not _is_header(names, text[0]):
            offered = [] if any(map(_VALUE.search, names[:1])) else [name for name in names if name]
            return Guess(offered, offered, [], [], [_NO_HEADER])
    return Guess([name for name in names if name], [*filter(None, names), *paths], text, offsets, reader.notes)


def _is_header(cells: Sequence[str], text: str) -> bool:
    """Returns whether a row plainly names columns, with `text` for the texts. In doubt, it is taken for data."""
    if text.strip().casefold() == "text":  # the command takes such a row for the header too
        return True
    if any(map(_VALUE.search, cells)):
        return False
    if _TEXT_NAME.fullmatch(text.strip()):
        return True
    words, english = text.split(), get_language("en")
    is_title = len(words) == 1 or (1 < len(words) <= 3 and bool(_TEXT_NAME.fullmatch(words[-1])))
    return is_title and not any(
        (word.istitle() and not is_known(word, english)) or (is_proper(word) and not is_common(word, english))
        for cell in cells
        for word in _WORD.findall(cell)
    )


def _header_name(path: str, settings: CorpusSettings) -> list[str]:
    """Returns the likeliest name of the text column in a table that has no column `text` or `tokens`.

    It is a cell near the top that makes every row readable if its line is the header. Other files give an empty list.
    """
    with open_reader(path, settings) as reader:
        if not isinstance(reader, DelimitedReader) or any(
            match_column(name, reader.columns) for name in ("text", "tokens")
        ):
            return []
        lines = [line for line in reader.file.head().splitlines() if line.strip()][:_HEADER_LINES]
    ranked = []
    for number, line in enumerate(lines):
        cells = [cell.strip(' "') for cell in re.split(r"[,;\t|]", line)]
        if any(len(cell.split()) > 3 for cell in cells) or (number and ", " in line):
            continue
        found = []
        for name in filter(None, cells[:_HEADER_CELLS]):
            with suppress(InputError), open_reader(path, replace(settings, text_column=(name,))) as reader:
                if (words := _words_under(reader, name)) is not None:
                    found.append((bool(_TEXT_NAME.fullmatch(name)), sum(map(bool, cells)), -number, words, name))
        if found and _is_header(cells, max(found)[-1]):
            ranked.append(max(found))
    return [max(ranked)[-1]] if ranked else []


def _words_under(reader: Reader, name: str) -> int | None:
    rows, column = list(islice(reader.rows(), SAMPLE_ROWS)), match_column(name, reader.columns)
    cells = [row.values[column] for row in rows if isinstance(row, Row)] if column else []
    return sum(len(cell.split()) for cell in cells if cell[:1] not in "[{") if len(cells) == len(rows) else None
