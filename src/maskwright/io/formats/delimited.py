"""CSV and TSV: the dialect is detected on reading, and kept on writing."""

import codecs
import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, compress, islice
from typing import Any, BinaryIO, NamedTuple

from maskwright.config.corpus import CorpusSettings
from maskwright.config.limits import MAX_ROW_BYTES
from maskwright.errors import InputError
from maskwright.io.jsontext import as_text
from maskwright.io.rows import ROW_TOO_LARGE, BadRow, Header, InputPath, Row, Sink, is_header
from maskwright.io.textfile import TextReader, check_encodable, write_text
from maskwright.text.characters import FORMULA_STARTS

_SAMPLE_RECORDS = 100
_PERFECT_RANK = (True, True, True, 1.0)
_NUMBER = re.compile(r"[+-]\d*[.,]?\d+(?:[eE][+-]?\d+)?")


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoting: bool = True  # off for the many TSV files in which a quote is ordinary text
    padded: bool = False  # a space follows each delimiter


class _Record(NamedTuple):
    line: int  # the first of its lines
    cells: list[str]
    source: str  # the text that was parsed


class _Candidate(NamedTuple):
    """A possible dialect and header row, and how well the top of the file fits them."""

    dialect: Dialect
    header: _Record
    has_text_column: bool
    fit: float  # the share of the following rows that are as wide as the header

    def rank(self) -> tuple[bool, bool, bool, float]:
        return self.has_text_column, self.fit >= 0.5, len(self.header.cells) > 1, self.fit


class DelimitedReader(TextReader):
    delimiters = ",;\t|"  # the first is the format's own, and wins a tie

    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        sep_line = re.match(r'"?sep=([^"\r\n])"?(?=[\r\n]|\1+[\r\n])', self.file.head(), re.IGNORECASE)
        self.has_sep_line = bool(sep_line)
        best = self._detect_dialect(settings.delimiter or (sep_line[1] if sep_line else self.delimiters))
        self._header_line = best.header.line
        self.header, self.header_quotes = Header(best.header.cells), _quoted_cells(best.header, best.dialect)
        self.columns = self.header.columns
        self.dialect = self._detect_quoting(best.dialect)
        if next(self._records(self.dialect), None) != best.header and best.header.line > 1 + self.has_sep_line:
            self.notes.append(f"The header is on line {best.header.line}. The lines above it are not copied.")

    def stored_rows(self) -> Iterator[Row | BadRow]:
        return self._rows(self.dialect)

    def _rows(self, dialect: Dialect) -> Iterator[Row | BadRow]:
        width = len(self.columns)
        for record in islice(self._records(dialect, self._header_line), 1, None):
            if isinstance(record, BadRow):
                yield record
            elif not _fits(record, width):
                cause = f"The row has {len(record.cells)} cells, but the header has {width}."
                hint = f"Put quotes around any text that holds {dialect.delimiter!r}, or name the --delimiter."
                yield BadRow(f"line {record.line}", f"{cause} {hint}")
            else:
                quoted = set(compress(self.columns, _quoted_cells(record, dialect)))
                yield Row(f"line {record.line}", dict(zip(self.columns, record.cells, strict=False)), quoted)

    def _records(self, dialect: Dialect, first_line: int = 1) -> Iterator[_Record | BadRow]:
        """Yields the records that are not empty. After a bad record, parsing restarts at its second line."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
        unread = islice(self.file.lines(), max(first_line - 1, self.has_sep_line), None)
        to_reread: deque[tuple[int, str | BadRow]] = deque()
        record_lines: list[tuple[int, str | BadRow]] = []

        def feed_lines() -> Iterator[str]:
            size = 0
            while numbered := to_reread.popleft() if to_reread else next(unread, None):
                size = size if record_lines else 0
                record_lines.append(numbered)
                if isinstance(line := numbered[1], BadRow):
                    raise InputError(line.cause)
                if (size := size + len(line)) > MAX_ROW_BYTES:
                    raise InputError(f"{ROW_TOO_LARGE} A quote may not be closed.")
                yield line

        quoting: Any = csv.QUOTE_MINIMAL if dialect.quoting else csv.QUOTE_NONE
        while True:
            parser = csv.reader(
                feed_lines(), delimiter=dialect.delimiter, quoting=quoting, skipinitialspace=dialect.padded, strict=True
            )
            try:
                for cells in parser:
                    record = _Record(record_lines[0][0], cells, "".join(str(line) for _, line in record_lines))
                    record_lines.clear()
                    if "".join(cells).strip(" \t\x1a") or (len(cells) == 1 and record.source[0] == '"'):
                        yield record
                return
            except (csv.Error, InputError) as error:
                unclosed = 'A quote is not closed, or is not doubled inside a quoted cell. Write " as "".'
                yield BadRow(f"line {record_lines[0][0]}", str(error) if isinstance(error, InputError) else unclosed)
                if not isinstance(record_lines[-1][1], BadRow):
                    to_reread.extendleft(reversed(record_lines[1:]))
                record_lines.clear()

    def _detect_dialect(self, delimiters: str) -> _Candidate:
        # csv.Sniffer fails on a title above the header, and on a file with one column.
        candidates = [found for delimiter in delimiters for found in self._candidates(Dialect(delimiter))]
        if not candidates:
            first = next(self._records(Dialect(delimiters[0]), self.settings.header_row or 1), None)
            if isinstance(first, BadRow):
                raise InputError(f"{self.name}, {first.place}: {first.cause}")
            raise InputError(f"{self.name} has no header row. Check the file, and --header-row if it is given.")
        best = max(candidates, key=_Candidate.rank)
        for other in candidates:
            if other.dialect.delimiter != best.dialect.delimiter and other.rank() == best.rank() == _PERFECT_RANK:
                raise InputError(
                    f"{self.name} can be read with either {best.dialect.delimiter!r} or "
                    f"{other.dialect.delimiter!r} between cells. Name one with --delimiter."
                )
        cells = best.header.cells
        if len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:]):
            return max(self._candidates(replace(best.dialect, padded=True)), key=_Candidate.rank, default=best)
        return best

    def _candidates(self, dialect: Dialect) -> Iterator[_Candidate]:
        """Yields a candidate for each row near the top that could be the header."""
        sample: list[_Record] = []
        size = 0
        for record in islice(self._records(dialect, self.settings.header_row or 1), _SAMPLE_RECORDS):
            if isinstance(record, _Record):
                sample.append(record)
                size += len(record.source)
            if size > 1 << 20 or (isinstance(record, BadRow) and record.cause.startswith(ROW_TOO_LARGE)):
                break
        widths = Counter(len(record.cells) for record in sample)
        named = [i for i, record in enumerate(sample[:30]) if is_header(record.cells, self.settings)]
        # Without a row that names the column, take the likeliest, so that the error can list what is there.
        usual = [i for i, record in enumerate(sample) if len(record.cells) == widths.most_common(1)[0][0]]
        indices = [0] if self.settings.header_row and sample else named[:2] or usual[:1]
        for index in indices:
            header, rest = sample[index], sample[index + 1 :]
            if index in named[1:] and (len(sample[named[0]].cells) > 1 or len(header.cells) == 1 or not rest):
                continue  # a second candidate counts only under a title that happens to be the column's name
            fit = sum(_fits(record, len(header.cells)) for record in rest) / len(rest) if rest else 1.0
            yield _Candidate(dialect, header, index in named, fit)

    def _detect_quoting(self, dialect: Dialect) -> Dialect:
        """Returns the dialect, with a TSV's quotes as text if that gives fewer bad rows or quoting joins whole rows."""
        if dialect.delimiter != "\t" or any(self.header_quotes):
            return dialect
        rows = errors = 0
        for row in self._rows(dialect):
            if isinstance(row, BadRow) and row.cause.startswith(ROW_TOO_LARGE):
                break
            rows, errors = rows + 1, errors + isinstance(row, BadRow)
        unquoted, unquoted_rows, unquoted_errors = replace(dialect, quoting=False), 0, 0
        for row in self._rows(unquoted):
            unquoted_rows, unquoted_errors = unquoted_rows + 1, unquoted_errors + isinstance(row, BadRow)
            if unquoted_errors > errors:
                return dialect
        joins_rows = unquoted_rows > rows and len(self.columns) > 1
        return unquoted if unquoted_errors < errors or joins_rows else dialect


class TabReader(DelimitedReader):
    delimiters = "\t,;|"


def _fits(record: _Record, width: int) -> bool:
    return len(record.cells) >= width and not any(record.cells[width:])


def _quoted_cells(record: _Record, dialect: Dialect) -> list[bool]:
    """Returns which cells were quoted. The csv module does not say, so this steps through the source."""
    flags, at = [], 0
    for cell in record.cells if dialect.quoting else ():
        while dialect.padded and record.source[at : at + 1] == " ":
            at += 1
        flags.append(record.source[at : at + 1] == '"')
        quotes = 2 + cell.count('"') if flags[-1] else 0
        at += len(cell) + quotes + 1
    return flags


def is_formula(text: str) -> bool:
    return text.lstrip(" ").startswith(FORMULA_STARTS) and not _NUMBER.fullmatch(text)


class DelimitedSink(Sink):
    holds_formulas = True
    delimiter = ","

    def check(self, row: Row) -> None:
        check_encodable("".join([*row.values, *map(as_text, row.values.values())]), "A CSV or TSV file")

    def write(self, rows: Iterable[Row], target: BinaryIO) -> None:
        reader = self.reader
        if not (isinstance(reader, DelimitedReader) and reader.delimiters[0] == self.delimiter):
            dialect = Dialect(self.delimiter)
            write_text(target, [self._format_line(self.columns, dialect) + "\n"])
            write_text(target, (self._format_line(self._cells(row), dialect) + "\n" for row in rows))
            return
        file, dialect = reader.file, reader.dialect
        # New words may not fit a legacy encoding. With a byte-order mark, spreadsheets open UTF-8 correctly.
        encoding, bom = (file.encoding, file.bom) if file.encoding.startswith("utf") else ("utf-8", codecs.BOM_UTF8)
        target.write(bom)
        if reader.has_sep_line:
            write_text(target, [f"sep={dialect.delimiter}{file.newline}"], encoding)
        quoted = dict(zip(reader.columns, reader.header_quotes, strict=False))
        flags = [quoted.get(column, all(quoted.values())) for column in self.columns]
        header = self._format_line(reader.header.as_written(self.columns), dialect, flags)
        lines = (self._format_line(self._cells(row), dialect, [c in row.style for c in self.columns]) for row in rows)
        write_text(target, (line + file.newline for line in chain([header], lines)), encoding)

    def _cells(self, row: Row) -> list[str]:
        return [as_text(row.values.get(column)) for column in self.columns]

    def _format_line(self, cells: list[str], dialect: Dialect, quoted: list[bool] | None = None) -> str:
        written = []
        for cell, was_quoted in zip(cells, quoted or [False] * len(cells), strict=True):
            if self.settings.escape_formulas and is_formula(cell):
                cell = "'" + cell
            needs_quotes = any(mark in cell for mark in (dialect.delimiter, '"', "\n", "\r"))
            needs_quotes |= (len(cells) == 1 and not cell.strip()) or (dialect.padded and cell.startswith(" "))
            if dialect.quoting and (was_quoted or needs_quotes):
                cell = '"' + cell.replace('"', '""') + '"'
            written.append(cell)
        return (f"{dialect.delimiter} " if dialect.padded else dialect.delimiter).join(written)


class TabSink(DelimitedSink):
    delimiter = "\t"
