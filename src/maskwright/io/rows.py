"""Rows, and what every format's reader and writer have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, ClassVar

from maskwright.config.corpus import CorpusSettings
from maskwright.config.limits import MAX_ROW_BYTES
from maskwright.errors import InputError, quote
from maskwright.io.addresses import Address, is_path, value_at
from maskwright.io.layout import Layout
from maskwright.io.lifting import Lift, lift_all, path_lift

SAMPLE_ROWS = 100
ROW_TOO_LARGE = f"The row is past the limit of {MAX_ROW_BYTES >> 20} MB. Split it, or check the file's format."


@dataclass(frozen=True)
class Row:
    """One row of a file, as a value for each column."""

    place: str  # such as "line 7"
    values: dict[str, Any]
    style: Any = None  # how the row was saved, such as its quoted cells, for a writer of the same format
    copy_index: int = 0  # in the output: its position among the rows made from the same input row
    origins: Mapping[str, Sequence[Address]] = field(default_factory=dict)  # of each lifted column
    is_accepted: bool = True  # not if its annotator rejected or skipped it


@dataclass(frozen=True)
class BadRow:
    place: str
    cause: str


def is_within_limit(row: Row | BadRow) -> bool:
    """Returns whether a row is not too large. Looking ahead stops at one that is, since passing it takes long."""
    return isinstance(row, Row) or not row.cause.startswith(ROW_TOO_LARGE)


@dataclass(frozen=True)
class InputPath:
    path: Path
    name: str  # as shown in messages
    is_frame: bool = False  # it is a copy of a table in memory, in which a null is a missing value

    def __str__(self) -> str:
        return self.name


Source = str | InputPath  # a name that the user gave, or the copy of a table in memory


def path_of(source: Source) -> Path:
    return source.path if isinstance(source, InputPath) else Path(source).expanduser()


class Reader(ABC):
    """Reads one format. `rows` starts from the top on each call."""

    nulls_are_empty = False  # whether a null in the text column means an empty text
    holds_objects: ClassVar[bool] = False  # whether a cell may hold nested values
    holds_pairs = False  # whether its rows are spaCy's [text, annotations]
    shares_comments: ClassVar[bool] = False  # whether its comments are about many rows, so that they cannot change

    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        self.path, self.name, self.settings = location.path, location.name, settings
        self.nulls_are_empty |= location.is_frame
        self.columns: list[str] = []  # from the header, in a format that has one
        self.notes: list[str] = []  # remarks on the file, for the summary at the end of the run
        self.layout_of_tool: Layout | None = None
        self.lifts: dict[str, Lift] = {}  # the nested values that `rows` gives as columns

    @abstractmethod
    def stored_rows(self) -> Iterator[Row | BadRow]:
        """Returns the rows as the file has them."""

    def rows(self) -> Iterator[Row | BadRow]:
        tool, left_out = self.layout_of_tool, 0
        for row in self.stored_rows():
            if isinstance(row, Row) and (tool or self.lifts):
                is_accepted = not tool or tool.is_accepted(row.values)
                if self.settings.selection == "accepted" and not is_accepted:
                    left_out += 1
                    continue
                values, origins = lift_all(self.lifts, row.values)
                row = replace(row, values=values, origins=origins, is_accepted=is_accepted)
            yield row
        note = (
            f"Left out, as their annotator rejected, skipped or had not reached them: {left_out:,} of the input's rows."
        )
        self.notes += [note] * (left_out > 0 and note not in self.notes)

    def use(self, layout: Layout | None) -> None:
        if layout:
            self.layout_of_tool, self.lifts = layout, dict(layout.lifts)

    def lift_path(self, path: str) -> bool:
        """Makes a path a column if the first rows have a value there, and returns whether it is one."""
        if path not in self.lifts and is_path(path):
            lift, rows = path_lift(path), takewhile(is_within_limit, islice(self.rows(), SAMPLE_ROWS))
            records = (row.values for row in rows if isinstance(row, Row))
            if any(value_at(values, at) is not None for values in records for at in lift.find(values)):
                self.lifts[path] = lift
        return path in self.lifts

    def files(self) -> list[Path]:
        return [self.path]

    def new_row(self, values: dict[str, Any]) -> Row:
        """Returns a row that the input does not have, for a writer of the same format. A missing value is None."""
        return Row("", values, {})

    def with_comments(self, row: Row, change: Callable[[str, str], str]) -> Row:
        """Returns the row with other comments: the text that is in no column, and that a writer of its format copies.

        `change` takes a comment's name, if it has one, and its text.
        """
        return row

    def metadata(self) -> dict[str, Any]:
        """Returns what belongs to no row and is copied by a writer of the same format, such as a sheet's name."""
        return {}


class Sink(ABC):
    """Writes one format. `check` sees every row before the model loads, so that `write` never has to refuse one."""

    longest_text: int | None = None  # in characters, if the format has a limit
    holds_formulas = False  # whether a spreadsheet would run a text that looks like a formula
    has_types = False  # whether each column holds values of one type only
    companion_suffix: str | None = None  # of a second file, which stands beside the output
    companion = b""  # its content, after `write`
    written_files: Sequence[str] = ()  # of a folder, in the order of the rows, after `write`

    def __init__(self, reader: Reader, settings: CorpusSettings, rewritten: Sequence[str]) -> None:
        self.reader, self.settings, self.rewritten_columns = reader, settings, rewritten
        self._new_metadata: dict[str, Any] | None = None

    @property
    def metadata(self) -> dict[str, Any]:
        """What is written for the reader's `metadata`."""
        return self._new_metadata or self.reader.metadata()

    def check(self, row: Row) -> None:  # noqa: B027
        """Raise `InputError` if this format cannot hold a row like this one."""

    def prepare(self, columns: Sequence[str], count: int) -> None:
        """Set the columns and number of rows, after the last `check`. Raises if the format cannot hold them."""
        self.columns, self.row_count = list(columns), count

    def rename(self, columns: Mapping[str, str], metadata: dict[str, Any]) -> None:
        """Sets new names for some columns, which the rows will have, and new metadata. It comes after `prepare`."""
        self._new_metadata = metadata
        if columns:
            self.columns = [columns.get(name, name) for name in self.columns]

    @abstractmethod
    def write(self, rows: Iterable[Row], target: Any) -> None:
        """Writes the rows to a binary stream or, for the folder format, to a path."""


def match_column(name: str, columns: Iterable[str]) -> str | None:
    """Returns the column with this name or, failing that, the one that differs only in case and surrounding spaces."""
    columns = list(columns)
    if name in columns:
        return name
    near = [column for column in columns if column.strip().casefold() == name.strip().casefold()]
    if len(near) > 1:
        raise InputError(f"Column {quote(name)} could be {quote(near[0])} or {quote(near[1])}. Give its exact name.")
    return near[0] if near else None


def is_header(cells: Iterable[object], settings: CorpusSettings) -> bool:
    """Returns whether a row of a table names the column that is to be rewritten."""
    named = settings.text_column[:1] or ([settings.tokens_column] if settings.tokens_column else ["text", "tokens"])
    wanted = {name.strip().casefold() for name in named}
    return any(isinstance(cell, str) and cell.strip().casefold() in wanted for cell in cells)


class Header:
    """A table's header. Repeated names, including empty ones, get a number so that no column hides another."""

    def __init__(self, cells: list[str]) -> None:
        self.cells = cells  # as the file has them
        self.columns: list[str] = []  # unique
        taken = set(cells)
        repeats: dict[str, int] = {}
        for cell in cells:
            name = cell
            while cell in repeats and name in taken:
                repeats[cell] += 1
                name = f"{cell}.{repeats[cell]}"
            repeats.setdefault(cell, 0)
            taken.add(name)
            self.columns.append(name)

    def as_written(self, columns: Iterable[str]) -> list[str]:
        written = dict(zip(self.columns, self.cells, strict=True))
        return [written.get(column, column) for column in columns]
