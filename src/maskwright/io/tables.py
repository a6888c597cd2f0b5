"""A file whose rows are not texts to rewrite, such as questions and their answers."""

from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError, located, quote
from maskwright.io.corpus import no_rows, refuse_row
from maskwright.io.fields import Columns
from maskwright.io.records import reader_of
from maskwright.io.rows import BadRow, Reader, Row

T = TypeVar("T")
_SAMPLE_ROWS = 100


class Cells(NamedTuple):
    values: Mapping[str, Any]

    def read(self, column: str, reading: Callable[[Any], T]) -> T:
        if column not in self.values:
            raise InputError(f"The row has no column {quote(column)}.")
        with located(f"column {quote(column)}"):
            return reading(self.values[column])


def first_rows(reader: Reader) -> tuple[list[str], list[Row]]:
    """The columns, and the good ones among the first rows."""
    sample = [row for row in islice(reader.rows(), _SAMPLE_ROWS) if isinstance(row, Row)]
    return reader.columns or list(dict.fromkeys(column for row in sample for column in row.values)), sample


def read_table(
    name: str, settings: CorpusSettings, parser_for: Callable[[Columns], Callable[[Cells], T]]
) -> tuple[list[T], int]:
    """Each row as its parser makes it, and the number of bad rows that `skip_bad` left out."""
    with reader_of(name, settings) as reader:
        names = first_rows(reader)[0]
        parse, good, bad = parser_for(Columns(reader, names)) if names else None, [], []
        for row in islice(reader.rows(), settings.limit):
            try:
                if isinstance(row, BadRow) or not parse:
                    raise InputError(row.cause if isinstance(row, BadRow) else "The row has no columns.")
                good.append(parse(Cells(row.values)))
            except InputError as error:
                bad.append(BadRow(row.place, str(error)))
                refuse_row(reader, bad[-1])
        if not good:
            raise no_rows(reader, bad)
        return good, len(bad)
