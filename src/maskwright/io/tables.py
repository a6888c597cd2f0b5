"""Reading a file with a custom parser for its rows, such as questions and their answers."""

from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError, located, quote
from maskwright.io.corpus import SAMPLE_ROWS, no_rows_error, refuse_row
from maskwright.io.fields import Columns
from maskwright.io.records import open_reader
from maskwright.io.rows import BadRow, Reader, Row

T = TypeVar("T")


class RowValues(NamedTuple):
    """The values of a row, read so that an error names its column."""

    values: Mapping[str, Any]

    def read(self, column: str, convert: Callable[[Any], T]) -> T:
        if column not in self.values:
            raise InputError(f"The row has no column {quote(column)}.")
        with located(f"column {quote(column)}"):
            return convert(self.values[column])


def first_rows(reader: Reader) -> tuple[list[str], list[Row]]:
    """The column names, and the first rows that can be read."""
    sample = [row for row in islice(reader.rows(), SAMPLE_ROWS) if isinstance(row, Row)]
    return reader.columns or list(dict.fromkeys(column for row in sample for column in row.values)), sample


def read_table(
    name: str, settings: CorpusSettings, parser_for: Callable[[Columns], Callable[[RowValues], T]]
) -> tuple[list[T], int]:
    """The parsed rows, and the number of bad rows that `skip_bad` left out."""
    with open_reader(name, settings) as reader:
        names = first_rows(reader)[0]
        parse = parser_for(Columns(reader, names)) if names else None
        good, bad = [], []
        for row in islice(reader.rows(), settings.limit):
            try:
                if isinstance(row, BadRow) or not parse:
                    raise InputError(row.cause if isinstance(row, BadRow) else "The row has no columns.")
                good.append(parse(RowValues(row.values)))
            except InputError as error:
                bad.append(BadRow(row.place, str(error)))
                refuse_row(reader, bad[-1])
        if not good:
            raise no_rows_error(reader, bad)
        return good, len(bad)
