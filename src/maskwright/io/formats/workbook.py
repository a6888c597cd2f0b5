"""Excel workbooks: the values and number formats of one sheet. No cell that is written is a formula."""

import datetime
import math
import re
import tempfile
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from decimal import Decimal
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError, MaskwrightError, OptionError, OutputError, quote, require
from maskwright.io.jsontext import as_text, from_arrow
from maskwright.io.rows import BadRow, Header, InputPath, Reader, Row, Sink, is_header, match_column

openpyxl = require("openpyxl", "xlsx", "data")

_MAX_ROWS, _MAX_COLUMNS, _MAX_CELL = 1_048_576, 16_384, 32_767
_MAX_TITLE, _NOT_IN_TITLE = 31, re.compile(r"[\\*?:/\[\]]")
_NAME_IN_FORMAT = re.compile(r'"[^"]*[A-Z][a-z]{2}[^"]*"')  # a number format may show any text
_FIXED_DATE = (1980, 1, 1, 0, 0, 0)
# XML cannot hold control characters, so xlsx writes them as _x001B_, and escapes a literal _x as _x005F_x.
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF]|D[89A-F][0-9A-F]{2})_", re.IGNORECASE)
_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
_TO_ESCAPE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

_Merges = dict[int, set[tuple[int, int]]]  # by first row: column, and last row


class _SheetRow(NamedTuple):
    number: int
    values: list[Any]


class WorkbookReader(Reader):
    nulls_are_empty = True

    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        with self._open() as book:
            first_rows = {sheet.title: self._first_rows(sheet) for sheet in book.worksheets}
        first_rows = {title: rows for title, rows in first_rows.items() if rows}
        self.sheet = self._choose_sheet(first_rows)
        rows = first_rows[self.sheet]
        named = [row for row in rows if is_header(row.values, settings)]
        # A title may happen to be the column's name, so the wider of the first two matches is the header.
        widest = max(named[:2] or rows, key=lambda row: len(row.values))
        self._header_row, cells = rows[0] if settings.header_row else widest
        self.header = Header([as_text(cell) for cell in cells])
        self.columns = self.header.columns
        self._merges: _Merges | None = None
        if len(first_rows) > 1:
            shown = "with the text column" if settings.is_sensitive else quote(self.sheet)
            self.notes.append(f"Only the sheet {shown} is copied.")
        if self._header_row > rows[0].number:
            self.notes.append(f"The header is in row {self._header_row}. The rows above it are not copied.")

    def stored_rows(self) -> Iterator[Row | BadRow]:
        with ExitStack() as stack:
            results: Iterator[tuple[int, Any]] | None = None  # formulas' last results, from a second reading
            sheet = stack.enter_context(self._open())[self.sheet]
            if self._merges is None:
                self._merges = _find_merges(sheet, len(self.columns))
            merged = _MergedCells(self._merges)
            for number, cells in self._numbered_rows(sheet, self._header_row + 1):
                values = [_unescape(cell.value) for cell in cells]
                if any(cell.data_type == "f" for cell in cells):
                    if results is None:
                        book = stack.enter_context(self._open(data_only=True))
                        results = self._numbered_rows(book[self.sheet], number)
                    computed = next(row for at, row in results if at == number)
                    values = [_formula_value(*pair) for pair in zip(values, computed, strict=True)]
                values = merged.filled(number, _trim_empty_cells(values))
                if len(values) > len(self.columns):
                    cause = f"The row has {len(values)} cells, but the header has {len(self.columns)}."
                    yield BadRow(f"row {number}", f"{cause} Name each column.")
                elif values:
                    pairs = zip(self.columns, cells, strict=False)
                    formats = {name: cell.number_format for name, cell in pairs if cell.value is not None}
                    values += [None] * (len(self.columns) - len(values))
                    yield Row(f"row {number}", dict(zip(self.columns, values, strict=True)), formats)

    def metadata(self) -> dict[str, Any]:
        return {"sheet": self.sheet}

    def _choose_sheet(self, first_rows: dict[str, list[_SheetRow]]) -> str:
        titles = ", ".join(map(quote, first_rows))
        if not first_rows:
            raise InputError(f"{self.name} has no header row. Check the file, and --header-row if it is given.")
        if self.settings.sheet:
            if title := match_column(self.settings.sheet, first_rows):
                return title
            raise OptionError(f"{self.name} has no sheet {quote(self.settings.sheet)} with rows. Its sheets: {titles}.")
        named = [name for name, rows in first_rows.items() if any(is_header(row.values, self.settings) for row in rows)]
        if len(named) > 1:
            raise InputError(f"Several sheets of {self.name} have the text column: {titles}. Name one with --sheet.")
        return (named or list(first_rows))[0]

    def _first_rows(self, sheet: Any) -> list[_SheetRow]:
        """Returns the rows that are not empty, among the first 30."""
        first = islice(self._numbered_rows(sheet, self.settings.header_row or 1), 30)
        rows = ((number, _trim_empty_cells([_unescape(cell.value) for cell in cells])) for number, cells in first)
        return [_SheetRow(number, values) for number, values in rows if values]

    @staticmethod
    def _numbered_rows(sheet: Any, first: int) -> Iterator[tuple[int, Any]]:
        sheet.reset_dimensions()  # some programs record a wrong size, which would cut the sheet short
        return enumerate(sheet.iter_rows(min_row=first), first)

    @contextmanager
    def _open(self, data_only: bool = False) -> Iterator[Any]:
        """Opens the workbook. With `data_only`, a formula's cell holds its last result."""
        try:
            with self.path.open("rb") as file:
                for part in zipfile.ZipFile(file).infolist():
                    if part.file_size > max(64 << 20, 200 * part.compress_size):
                        raise InputError(f"{self.name} unpacks past the limit of 200 times its size. Save it as CSV.")
                with warnings.catch_warnings(action="ignore"):
                    book = openpyxl.load_workbook(file, read_only=True, data_only=data_only, keep_links=False)
                with closing(book):
                    yield book
        except MaskwrightError:
            raise
        except Exception as error:  # zip, XML and openpyxl each have their own error classes
            raise InputError(
                f"{self.name} cannot be read as an xlsx workbook ({error}). Save it again as xlsx, without a password."
            ) from error


def _find_merges(sheet: Any, width: int) -> _Merges:
    """Searches a sheet's XML for merged cells, which a streamed sheet does not list."""
    merges: _Merges = defaultdict(set)
    with sheet._get_source() as source:
        block = b""
        while more := source.read(1 << 20):
            for letters, first, last in _MERGE.findall(block := block[-64:] + more):
                if (column := openpyxl.utils.column_index_from_string(letters.decode()) - 1) < width:
                    merges[int(first)].add((column, int(last)))
    return merges


class _MergedCells:
    """Fills in a value that is merged over several rows, which a sheet stores only in the first."""

    def __init__(self, merges: _Merges) -> None:
        self._starting = merges
        self._open: dict[int, tuple[int, Any]] = {}  # by column: last row, and value

    def filled(self, number: int, values: list[Any]) -> list[Any]:
        """Returns a row with its merged values. It takes each row in turn, and an empty row stays empty."""
        self._open = {column: own for column, own in self._open.items() if own[0] >= number}
        cells = dict(enumerate(values)) | {column: value for column, (_, value) in self._open.items()}
        self._open |= {column: (last, cells.get(column)) for column, last in self._starting.get(number, ())}
        return [cells.get(column) for column in range(max(cells) + 1)] if values else []


def _trim_empty_cells(values: list[Any]) -> list[Any]:
    while values and values[-1] in (None, ""):
        values.pop()
    return values


def _unescape(value: Any) -> Any:
    return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value) if isinstance(value, str) else value


def _formula_value(source: Any, computed: Any) -> Any:
    """Returns a formula's last result or, if it was never calculated, its source text."""
    if computed.value is None and computed.data_type != "str":  # with that type, its result is the empty text
        return getattr(source, "text", source)
    return _unescape(computed.value)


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
        title = self.metadata["sheet"] if source and not self.settings.only_new_rows else "Sheet1"
        sheet = book.create_sheet(_NOT_IN_TITLE.sub("", title)[:_MAX_TITLE])
        try:
            header = source.header.as_written(self.columns) if source else self.columns
            sheet.append([_make_cell(sheet, name) for name in header])
            for row in rows:
                formats = row.style if source else {}
                if self.settings.is_sensitive:
                    formats = {name: own for name, own in formats.items() if not _NAME_IN_FORMAT.search(own or "")}
                sheet.append([_make_cell(sheet, row.values.get(name), formats.get(name)) for name in self.columns])
        finally:
            sheet.close()
        # The same rows must give the same bytes, so every date in the package is fixed.
        book.properties.created = book.properties.modified = datetime.datetime(*_FIXED_DATE)
        with tempfile.TemporaryFile() as draft:
            archive = zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
            openpyxl.writer.excel.ExcelWriter(book, archive).save()
            with zipfile.ZipFile(draft) as parts, zipfile.ZipFile(target, "w") as package:
                for part in parts.infolist():
                    entry = zipfile.ZipInfo(part.filename, _FIXED_DATE)
                    entry.compress_type, entry.file_size = zipfile.ZIP_DEFLATED, part.file_size
                    with parts.open(part) as old, package.open(entry, "w") as new:
                        while block := old.read(1 << 16):
                            new.write(block.replace(b"\r", b"&#13;"))  # XML reads a bare CR as a line feed


def _make_cell(sheet: Any, value: Any, number_format: str | None = None) -> Any:
    """Returns a cell that holds the value exactly. What a sheet would round or cannot hold is written as text."""
    value, cell = from_arrow(value), openpyxl.cell.WriteOnlyCell(sheet)
    is_time = isinstance(value, datetime.date | datetime.time | datetime.timedelta)
    is_held = is_time and not getattr(value, "tzinfo", None) and getattr(value, "year", 1900) >= 1900
    if value is None or isinstance(value, bool) or is_held:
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
