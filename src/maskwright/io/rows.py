"""Rows, and what every format's reader and writer have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from maskwright.config.corpus import CorpusSettings
from maskwright.config.limits import MAX_ROW_BYTES
from maskwright.errors import InputError, quote

ROW_TOO_LARGE = f"The row is past the limit of {MAX_ROW_BYTES >> 20} MB. Split it, or check the file's format."


@dataclass(frozen=True)
class Row:
    """One row of a file, as a value for each column."""

    place: str  # such as "line 7"
    values: dict[str, Any]
    style: Any = None  # how the row was saved, such as its quoted cells, for a writer of the same format
    copy_index: int = 0  # in the output: its position among the rows made from the same input row


@dataclass(frozen=True)
class BadRow:
    place: str
    cause: str


@dataclass(frozen=True)
class InputPath:
    path: Path
    name: str  # as shown in messages


class Reader(ABC):
    """Reads one format. `rows` starts from the top on each call."""

    nulls_are_empty: ClassVar[bool] = False  # whether a null in the text column means an empty text

    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        self.path, self.name, self.settings = location.path, location.name, settings
        self.columns: list[str] = []  # from the header, in a format that has one
        self.notes: list[str] = []  # remarks on the file, for the summary at the end of the run

    @abstractmethod
    def rows(self) -> Iterator[Row | BadRow]: ...

    def files(self) -> list[Path]:
        return [self.path]

    def new_row(self, values: dict[str, Any]) -> Row:
        """A row that the input does not have, for a writer of the same format. A missing value is None."""
        return Row("", values, {})

    def comments(self, row: Row) -> list[str]:
        """Text that is in no column, and that a writer of the same format copies."""
        return []


class Sink(ABC):
    """Writes one format. `check` sees every row before the model loads, so that `write` never has to refuse one."""

    longest_text: ClassVar[int | None] = None  # in characters, if the format has a limit
    holds_formulas: ClassVar[bool] = False  # whether a spreadsheet would run a text that looks like a formula

    def __init__(self, reader: Reader, settings: CorpusSettings, rewritten: Sequence[str]) -> None:
        self.reader, self.settings, self.rewritten_columns = reader, settings, rewritten

    def check(self, row: Row) -> None:  # noqa: B027
        """Raise `InputError` if this format cannot hold a row like this one."""

    def prepare(self, columns: Sequence[str], count: int) -> None:
        """Set the columns and number of rows, after the last `check`. Raises if the format cannot hold them."""
        self.columns = list(columns)

    @abstractmethod
    def write(self, rows: Iterable[Row], target: Any) -> None:
        """`target` is a binary stream or, for the folder format, a path."""


def match_column(name: str, columns: Iterable[str]) -> str | None:
    """The column with this name or, failing that, the one that differs only in case and surrounding spaces."""
    columns = list(columns)
    if name in columns:
        return name
    near = [column for column in columns if column.strip().casefold() == name.strip().casefold()]
    if len(near) > 1:
        raise InputError(f"Column {quote(name)} could be {quote(near[0])} or {quote(near[1])}. Give its exact name.")
    return near[0] if near else None


def is_header(cells: Iterable[object], settings: CorpusSettings) -> bool:
    """Whether a row of a table names the column that is to be rewritten."""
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
