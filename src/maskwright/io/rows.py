"""Rows, and what every format's reader and writer have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

from maskwright.config.corpus import CorpusSettings
from maskwright.config.limits import MAX_ROW_BYTES
from maskwright.errors import InputError, quote

ROW_TOO_LARGE = f"The row is past the limit of {MAX_ROW_BYTES >> 20} MB. Split it, or check the file's format."


@dataclass(frozen=True)
class Row:
    place: str  # such as "line 7"
    values: dict[str, Any]
    style: Any = None  # how the file laid the row out, for a writer of the same format
    copy: int = 0  # on the way out: how many rows came from the same input row before this one


@dataclass(frozen=True)
class BadRow:
    place: str
    cause: str


@dataclass(frozen=True)
class Location:
    path: Path
    name: str  # as messages show it


class Reader(ABC):
    """A corpus that can be read any number of times."""

    nulls_are_empty: ClassVar[bool] = False  # the format has no other way to hold an empty text

    def __init__(self, location: Location, settings: CorpusSettings) -> None:
        self.path, self.name, self.settings = location.path, location.name, settings
        self.columns: list[str] = []  # from the header, in a format that has one
        self.notes: list[str] = []  # what the closing summary should say about the file

    @abstractmethod
    def rows(self) -> Iterator[Row | BadRow]: ...

    def files(self) -> list[Path]:
        return [self.path]

    def comments(self, row: Row) -> list[str]:
        """Text that is in no column, and that a writer of the same format copies."""
        return []


class Sink(ABC):
    """A format's writer. It is shown every row before the model loads, so that it never refuses one late."""

    longest_text: ClassVar[int | None] = None
    holds_formulas: ClassVar[bool] = False  # a spreadsheet would run a text that looks like one

    def __init__(self, reader: Reader, settings: CorpusSettings, rewritten: Sequence[str]) -> None:
        self.reader, self.settings, self.rewritten = reader, settings, rewritten

    def check(self, row: Row) -> None:  # noqa: B027
        """Raise `InputError` if this format cannot hold a row like this one."""

    def prepare(self, columns: Sequence[str], count: int) -> None:
        """Take the columns and the number of rows to come, after all checks. This may still refuse."""
        self.columns = list(columns)

    @abstractmethod
    def write(self, rows: Iterable[Row], target: Any) -> None:
        """Write to a binary stream or, for a folder, under a path."""


def write_text(stream: BinaryIO, pieces: Iterable[str], encoding: str = "utf-8") -> None:
    for piece in pieces:
        stream.write(piece.encode(encoding))


def check_encodable(text: str, format_name: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        bad = quote(text[error.start])
        raise InputError(f"{format_name} cannot hold the half character {bad}. Write JSON Lines.") from None


def match_column(name: str, columns: Iterable[str]) -> str | None:
    """The column of this name or, failing that, the one that differs only in case and outer spaces."""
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


@dataclass
class Header:
    """A table's header. Names that repeat, as empty ones do, get a number so that no column hides another."""

    cells: list[str]
    columns: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        taken = set(self.cells)
        seen: dict[str, int] = {}
        for cell in self.cells:
            name = cell
            while cell in seen and name in taken:
                seen[cell] += 1
                name = f"{cell}.{seen[cell]}"
            seen.setdefault(cell, 0)
            taken.add(name)
            self.columns.append(name)

    def as_written(self, columns: Iterable[str]) -> list[str]:
        written = dict(zip(self.columns, self.cells, strict=True))
        return [written.get(column, column) for column in columns]
