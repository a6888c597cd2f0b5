"""Excel workbooks: the values and number formats of one sheet. No cell that is written is a formula."""

import datetime
import math
import re
import tempfile
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from decimal import Decimal
from itertools import islice
from typing import Any, BinaryIO

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError, MaskwrightError, OptionError, OutputError, quote, require
from maskwright.io.jsontext import as_text, plain
from maskwright.io.rows import BadRow, Header, Location, Reader, Row, Sink, is_header, match_column

openpyxl = require("openpyxl", "xlsx", "data")

_MAX_ROWS, _MAX_COLUMNS, _MAX_CELL = 1_048_576, 16_384, 32_767
_EPOCH = (1980, 1, 1, 0, 0, 0)
# XML cannot hold control characters, so a workbook spells them _x001B_, and spells such text with _x005F_ first.
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF]|D[89A-F][0-9A-F]{2})_", re.IGNORECASE)
_TO_ESCAPE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class WorkbookReader(Reader):
    nulls_are_empty = True

    def __init__(self, location: Location, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        with self._open() as book:
            tops = {sheet.title: self._top(sheet) for sheet in book.worksheets}
        tops = {title: top for title, top in tops.items() if top}
        self.sheet = self._choose_sheet(tops)
        top = tops[self.sheet]
        named = [entry for entry in top if is_header(entry[1], settings)]
        self._header_row, cells = top[0] if settings.header_row else max(named[:2] or top, key=lambda e: len(e[1]))
        self.header = Header([as_text(cell) for cell in cells])
        self.columns = self.header.columns
        if len(tops) > 1:
            self.notes.append(f"Only the sheet {quote(self.sheet)} is copied.")
        if self._header_row > top[0][0]:
            self.notes.append(f"The header is in row {self._header_row}. What stands above it is not copied.")

    def rows(self) -> Iterator[Row | BadRow]:
        with ExitStack() as stack:
            results: Iterator[tuple[int, Any]] | None = None  # formulas' last results, from a second reading
            for number, cells in self._cells(stack.enter_context(self._open())[self.sheet], self._header_row + 1):
                values = [_unescape(cell.value) for cell in cells]
                if any(cell.data_type == "f" for cell in cells):
                    results = results or self._cells(stack.enter_context(self._open(True))[self.sheet], number)
                    computed = next(row for at, row in results if at == number)
                    values = [_formula_value(*pair) for pair in zip(values, computed, strict=True)]
                values = _trimmed(values)
                if len(values) > len(self.columns):
                    cause = (
                        f"The row has {len(values)} cells, but the header has {len(self.columns)}. Name each column."
                    )
                    yield BadRow(f"row {number}", cause)
                elif values:
                    pairs = zip(self.columns, cells, strict=False)
                    formats = {name: cell.number_format for name, cell in pairs if cell.value is not None}
                    values += [None] * (len(self.columns) - len(values))
                    yield Row(f"row {number}", dict(zip(self.columns, values, strict=True)), formats)

    def _choose_sheet(self, tops: dict[str, list[tuple[int, list[Any]]]]) -> str:
        titles = ", ".join(map(quote, tops))
        if not tops:
            raise InputError(f"{self.name} has no header row. Check the file, and --header-row if it is given.")
        if self.settings.sheet:
            if title := match_column(self.settings.sheet, tops):
                return title
            raise OptionError(f"{self.name} has no sheet {quote(self.settings.sheet)} with rows. Its sheets: {titles}.")
        named = [title for title, top in tops.items() if any(is_header(cells, self.settings) for _, cells in top)]
        if len(named) > 1:
            raise InputError(
                f"More than one sheet of {self.name} has the text column: {titles}. Name one with --sheet."
            )
        return (named or list(tops))[0]

    def _top(self, sheet: Any) -> list[tuple[int, list[Any]]]:
        """The first rows that are not empty, with their numbers."""
        first = islice(self._cells(sheet, self.settings.header_row or 1), 30)
        rows = ((number, _trimmed([_unescape(cell.value) for cell in cells])) for number, cells in first)
        return [(number, values) for number, values in rows if values]

    @staticmethod
    def _cells(sheet: Any, first: int) -> Iterator[tuple[int, Any]]:
        sheet.reset_dimensions()  # some programs record a wrong size, which would cut the sheet short
        return enumerate(sheet.iter_rows(min_row=first), first)

    @contextmanager
    def _open(self, results: bool = False) -> Iterator[Any]:
        try:
            with self.path.open("rb") as file:
                for part in zipfile.ZipFile(file).infolist():
                    if part.file_size > max(64 << 20, 200 * part.compress_size):
                        raise InputError(
                            f"{self.name} unpacks to over 200 times its size, past the limit. Save it as CSV."
                        )
                with warnings.catch_warnings(action="ignore"):
                    book = openpyxl.load_workbook(file, read_only=True, data_only=results, keep_links=False)
                with closing(book):
                    yield book
        except MaskwrightError:
            raise
        except Exception as error:  # zip, XML and openpyxl each raise their own kinds
            raise InputError(
                f"{self.name} cannot be read as an xlsx workbook ({error}). Save it again as xlsx, without a password."
            ) from error


def _trimmed(values: list[Any]) -> list[Any]:
    while values and values[-1] in (None, ""):
        values.pop()
    return values


def _unescape(value: Any) -> Any:
    return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value) if isinstance(value, str) else value


def _formula_value(source: Any, computed: Any) -> Any:
    """A formula's last result; if it was never run, its own text."""
    return _unescape(computed.value) if computed.value is not None else getattr(source, "text", source)


class WorkbookSink(Sink):
    longest_text = _MAX_CELL

    def check(self, row: Row) -> None:
        for name, value in row.values.items():
            if len(as_text(value)) > _MAX_CELL:
                raise InputError(f"Column {quote(name)} is past a cell's limit of {_MAX_CELL:,} characters. Write CSV.")

    def prepare(self, columns: Sequence[str], count: int) -> None:
        super().prepare(columns, count)
        if count >= _MAX_ROWS or len(columns) > _MAX_COLUMNS:
            raise OutputError(f"A sheet cannot hold {count:,} rows of {len(columns):,} columns. Write CSV or Parquet.")

    def write(self, rows: Iterable[Row], target: BinaryIO) -> None:
        source = self.reader if isinstance(self.reader, WorkbookReader) else None
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet(source.sheet if source else "Sheet1")
        try:
            sheet.append(
                [_cell(sheet, name) for name in (source.header.as_written(self.columns) if source else self.columns)]
            )
            for row in rows:
                formats = row.style if source else {}
                sheet.append([_cell(sheet, row.values.get(name), formats.get(name)) for name in self.columns])
        finally:
            sheet.close()
        # The same rows must give the same bytes, so every date in the package is fixed.
        book.properties.created = book.properties.modified = datetime.datetime(*_EPOCH)
        with tempfile.TemporaryFile() as draft:
            openpyxl.writer.excel.ExcelWriter(
                book, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
            ).save()
            with zipfile.ZipFile(draft) as parts, zipfile.ZipFile(target, "w") as package:
                for part in parts.infolist():
                    entry = zipfile.ZipInfo(part.filename, _EPOCH)
                    entry.compress_type, entry.file_size = zipfile.ZIP_DEFLATED, part.file_size
                    with parts.open(part) as old, package.open(entry, "w") as new:
                        while block := old.read(1 << 16):
                            new.write(block.replace(b"\r", b"&#13;"))  # XML reads a bare one as a line feed


def _cell(sheet: Any, value: Any, number_format: str | None = None) -> Any:
    """A cell that holds the value exactly. What a sheet would round or cannot hold goes in as text."""
    value, cell = plain(value), openpyxl.cell.WriteOnlyCell(sheet)
    is_time = isinstance(value, datetime.date | datetime.time | datetime.timedelta)
    if value is None or isinstance(value, bool) or (is_time and not getattr(value, "tzinfo", None)):
        cell.value = value
    elif isinstance(value, int | float | Decimal) and (number_format or _fits_cell(value)):
        cell._value, cell.data_type = as_text(value), "n"  # openpyxl itself would keep only 16 digits
    else:
        cell._value, cell.data_type = _TO_ESCAPE.sub(lambda mark: f"_x{ord(mark[0]):04X}_", as_text(value)), "s"
    if number_format not in (None, "General"):
        cell.number_format = number_format
    return cell


def _fits_cell(number: int | float | Decimal) -> bool:
    if isinstance(number, int):
        return abs(number) < 10**15
    return math.isfinite(number) and Decimal(repr(float(number))) == Decimal(as_text(number))
