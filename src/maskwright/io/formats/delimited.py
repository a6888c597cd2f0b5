"""CSV and TSV, read in the dialect that they were saved in, and written back in it."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

from maskwright.config.corpus import CorpusSettings
from maskwright.config.limits import MAX_ROW_BYTES
from maskwright.errors import InputError
from maskwright.io.jsontext import as_text
from maskwright.io.rows import (
    ROW_TOO_LARGE,
    BadRow,
    Header,
    Location,
    Reader,
    Row,
    Sink,
    check_encodable,
    is_header,
    write_text,
)
from maskwright.io.textfile import TextFile
from maskwright.text.characters import FORMULA_STARTS

_SAMPLE_RECORDS = 100
_NUMBER = re.compile(r"[+-]\d*[.,]?\d+(?:[eE][+-]?\d+)?")


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoting: bool = True  # many TSV files have none, and a quote in them is text
    padded: bool = False  # a space follows each delimiter


class _Record(NamedTuple):
    line: int
    cells: list[str]
    source: str


class _Guess(NamedTuple):
    """A dialect, with what the top of the file looks like in it."""

    dialect: Dialect
    header: _Record
    named: bool  # the header has the wanted column
    regular: float  # the share of the next rows that are as wide

    def rank(self) -> tuple[bool, bool, bool, float]:
        return self.named, self.regular >= 0.5, len(self.header.cells) > 1, self.regular


class DelimitedReader(Reader):
    delimiters = ",;\t|"

    def __init__(self, location: Location, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        self.file = TextFile(location.path, location.name, settings.encoding)
        declared = re.match(r'"?sep=([^"\r\n])"?(?=[\r\n]|\1+[\r\n])', self.file.head(), re.IGNORECASE)
        self.declared = bool(declared)
        guess = self._guess(settings.delimiter or (declared[1] if declared else self.delimiters))
        self._header_line = guess.header.line
        self.header, self.header_quotes = Header(guess.header.cells), _quoted(guess.header, guess.dialect)
        self.columns = self.header.columns
        self.dialect = self._settle_quoting(guess.dialect)
        self.notes += self.file.notes
        if next(self._records(self.dialect), None) != guess.header and guess.header.line > 1 + self.declared:
            self.notes.append(f"The header is on line {guess.header.line}. What stands above it is not copied.")

    def rows(self) -> Iterator[Row | BadRow]:
        return self._rows(self.dialect)

    def _rows(self, dialect: Dialect) -> Iterator[Row | BadRow]:
        width = len(self.columns)
        for record in islice(self._records(dialect, self._header_line), 1, None):
            if isinstance(record, BadRow):
                yield record
            elif not _fits(record, width):
                cause = f"The row has {len(record.cells)} cells, but the header has {width}."
                way_out = f"Put quotes around any text that holds {dialect.delimiter!r}, or name the --delimiter."
                yield BadRow(f"line {record.line}", f"{cause} {way_out}")
            else:
                quoted = {column for column, flag in zip(self.columns, _quoted(record, dialect), strict=False) if flag}
                yield Row(f"line {record.line}", dict(zip(self.columns, record.cells, strict=False)), quoted)

    def _records(self, dialect: Dialect, first_line: int = 1) -> Iterator[_Record | BadRow]:
        """The records that are not empty. After a bad one, reading goes on from its second line."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
        fresh = islice(self.file.lines(), max(first_line - 1, self.declared), None)
        returned: deque[tuple[int, str | BadRow]] = deque()
        taken: list[tuple[int, str | BadRow]] = []

        def feed() -> Iterator[str]:
            size = 0
            while item := returned.popleft() if returned else next(fresh, None):
                size = size if taken else 0
                taken.append(item)
                if isinstance(item[1], BadRow):
                    raise InputError(item[1].cause)
                if (size := size + len(item[1])) > MAX_ROW_BYTES:
                    raise InputError(f"{ROW_TOO_LARGE} A quote may not be closed.")
                yield item[1]

        quoting: Any = csv.QUOTE_MINIMAL if dialect.quoting else csv.QUOTE_NONE
        while True:
            parser = csv.reader(
                feed(), delimiter=dialect.delimiter, quoting=quoting, skipinitialspace=dialect.padded, strict=True
            )
            try:
                for cells in parser:
                    record = _Record(taken[0][0], cells, "".join(str(line) for _, line in taken))
                    taken.clear()
                    if "".join(cells).strip(" \t\x1a") or (len(cells) == 1 and record.source[0] == '"'):
                        yield record
                return
            except (csv.Error, InputError) as error:
                unclosed = 'A quote is not closed, or is not doubled inside a quoted cell. Write " as "".'
                yield BadRow(f"line {taken[0][0]}", str(error) if isinstance(error, InputError) else unclosed)
                if not isinstance(taken[-1][1], BadRow):
                    returned.extendleft(reversed(taken[1:]))
                taken.clear()

    def _guess(self, delimiters: str) -> _Guess:
        guesses = [guess for delimiter in delimiters for guess in self._guesses(Dialect(delimiter))]
        if not guesses:
            first = next(self._records(Dialect(delimiters[0]), self.settings.header_row or 1), None)
            if isinstance(first, BadRow):
                raise InputError(f"{self.name}, {first.place}: {first.cause}")
            raise InputError(f"{self.name} has no header row. Check the file, and --header-row if it is given.")
        best = max(guesses, key=_Guess.rank)
        for other in guesses:
            if other.dialect.delimiter != best.dialect.delimiter and other.rank() == best.rank() == (True,) * 4:
                raise InputError(
                    f"{self.name} reads as well with {best.dialect.delimiter!r} between cells as with "
                    f"{other.dialect.delimiter!r}. Name one with --delimiter."
                )
        cells = best.header.cells
        if len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:]):
            return max(self._guesses(replace(best.dialect, padded=True)), key=_Guess.rank, default=best)
        return best

    def _guesses(self, dialect: Dialect) -> Iterator[_Guess]:
        """One for each row near the top that could be the header."""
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
        for index in usual[:1] and [0] if self.settings.header_row else named[:2] or usual[:1]:
            header, rest = sample[index], sample[index + 1 :]
            if index in named[1:] and (len(sample[named[0]].cells) > 1 or len(header.cells) == 1 or not rest):
                continue  # a second candidate counts only under a title that happens to be the column's name
            regular = sum(_fits(record, len(header.cells)) for record in rest) / len(rest) if rest else 1.0
            yield _Guess(dialect, header, index in named, regular)

    def _settle_quoting(self, dialect: Dialect) -> Dialect:
        """With tabs, quotes are text if the file reads better so, or if as quotes they would join whole rows."""
        if dialect.delimiter != "\t" or any(self.header_quotes):
            return dialect
        rows = faults = 0
        for row in self._rows(dialect):
            if isinstance(row, BadRow) and row.cause.startswith(ROW_TOO_LARGE):
                break
            rows, faults = rows + 1, faults + isinstance(row, BadRow)
        bare, bare_rows, bare_faults = replace(dialect, quoting=False), 0, 0
        for row in self._rows(bare):
            bare_rows, bare_faults = bare_rows + 1, bare_faults + isinstance(row, BadRow)
            if bare_faults > faults:
                return dialect
        joins_rows = bare_rows > rows and len(self.columns) > 1
        return bare if bare_faults < faults or joins_rows else dialect


class TabReader(DelimitedReader):
    delimiters = "\t,;|"


def _fits(record: _Record, width: int) -> bool:
    return len(record.cells) >= width and not any(record.cells[width:])


def _quoted(record: _Record, dialect: Dialect) -> list[bool]:
    """Which cells stood in quotes. The csv module does not say, but the lengths do."""
    flags, at = [], 0
    for cell in record.cells if dialect.quoting else ():
        while dialect.padded and record.source[at : at + 1] == " ":
            at += 1
        flags.append(record.source[at : at + 1] == '"')
        at += len(cell) + (2 + cell.count('"')) * flags[-1] + 1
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
            write_text(target, [self._line(self.columns, dialect) + "\n"])
            write_text(target, (self._line(self._cells(row), dialect) + "\n" for row in rows))
            return
        file, dialect = reader.file, reader.dialect
        # New words may not fit a legacy encoding. With a mark, spreadsheets open UTF-8 correctly.
        encoding, mark = (file.encoding, file.mark) if file.encoding.startswith("utf") else ("utf-8", b"\xef\xbb\xbf")
        target.write(mark + (f"sep={dialect.delimiter}{file.newline}" if reader.declared else "").encode(encoding))
        quoted = dict(zip(reader.columns, reader.header_quotes, strict=False))
        flags = [quoted.get(column, all(quoted.values())) for column in self.columns]
        write_text(
            target, [self._line(reader.header.as_written(self.columns), dialect, flags) + file.newline], encoding
        )
        lines = (self._line(self._cells(row), dialect, [c in row.style for c in self.columns]) for row in rows)
        write_text(target, (line + file.newline for line in lines), encoding)

    def _cells(self, row: Row) -> list[str]:
        return [as_text(row.values.get(column)) for column in self.columns]

    def _line(self, cells: list[str], dialect: Dialect, quoted: list[bool] | None = None) -> str:
        written = []
        for cell, wanted in zip(cells, quoted or [False] * len(cells), strict=True):
            if self.settings.escape_formulas and is_formula(cell):
                cell = "'" + cell
            risky = any(mark in cell for mark in (dialect.delimiter, '"', "\n", "\r"))
            risky |= (len(cells) == 1 and not cell.strip()) or (dialect.padded and cell.startswith(" "))
            written.append('"' + cell.replace('"', '""') + '"' if dialect.quoting and (wanted or risky) else cell)
        return (dialect.delimiter + " " * dialect.padded).join(written)


class TabSink(DelimitedSink):
    delimiter = "\t"
