"""Reading a file with a custom parser for its rows, such as questions and their answers."""

from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError, located, quote
from maskwright.io.columns import Columns
from maskwright.io.corpus import no_rows_error, refuse_row
from maskwright.io.lifting import SEPARATOR, Several
from maskwright.io.records import open_reader
from maskwright.io.rows import SAMPLE_ROWS, BadRow, Reader, Row, Source
from maskwright.text.splice import check_text

T = TypeVar("T")


class RowValues(NamedTuple):
    """The values of a row, read so that an error names its column."""

    values: Mapping[str, Any]

    def text(self, column: str) -> str:
        def joined(value: Any) -> Any:
            return SEPARATOR.join(check_text(own or "") for own in value) if isinstance(value, Several) else value

        return self.read(column, lambda value: check_text(joined(value)))

    def read(self, column: str, convert: Callable[[Any], T]) -> T:
        if column not in self.values:
            raise InputError(f"The row has no column {quote(column)}.")
        with located(f"column {quote(column)}"):
            return convert(self.values[column])


def first_rows(reader: Reader) -> tuple[list[str], list[Row]]:
    """Returns the column names, and the first rows that can be read."""
    sample = [row for row in islice(reader.rows(), SAMPLE_ROWS) if isinstance(row, Row)]
    names = reader.columns or [column for row in sample for column in row.values]
    return list(dict.fromkeys([*names, *reader.lifts])), sample


def read_table(
    name: Source, settings: CorpusSettings, parser_for: Callable[[Columns], Callable[[RowValues], T]]
) -> tuple[list[T], int]:
    """Returns the parsed rows, and the number of bad rows that `skip_bad` left out."""
    with open_reader(name, settings) as reader:
        names = first_rows(reader)[0]
        parse = parser_for(Columns(reader, names)) if names else None
        good, bad = list[T](), list[BadRow]()

        def parsed(row: Row | BadRow) -> T | BadRow:
            if isinstance(row, BadRow):
                return row
            try:
                return parse(RowValues(row.values)) if parse else BadRow(row.place, "The row has no columns.")
            except InputError as error:
                return BadRow(row.place, str(error))

        for item in (items := map(parsed, islice(reader.rows(), settings.limit))):
            if isinstance(item, BadRow):
                refuse_row(reader, item, None if good else items)
                bad.append(item)
            else:
                good.append(item)
        if not good:
            raise no_rows_error(reader, bad)
        return good, len(bad)
