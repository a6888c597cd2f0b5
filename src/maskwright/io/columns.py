"""Looking up the names that the user gave among the columns of a file, and the paths into them."""

from collections.abc import Sequence
from itertools import islice

from maskwright.errors import InputError, located, quote
from maskwright.io.addresses import is_path, nested_strings
from maskwright.io.rows import Reader, Row, match_column


class Columns:
    def __init__(self, reader: Reader, names: Sequence[str]) -> None:
        self._reader, self._names = reader, list(names)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self._names, *self._reader.lifts]))

    def get(self, name: str) -> str | None:
        """Returns the column with this name, or else lifts the path with it into a column of the reader's rows."""
        with located(self._reader.name):
            if (column := match_column(name, self.names)) is not None:
                return column
        tool = self._reader.layout_of_tool
        name = tool.aliases.get(name, name) if tool else name
        return name if name in self.names or self._reader.lift_path(name) else None

    def require_all(self, given: Sequence[str]) -> list[str]:
        """Returns the columns that `--columns` names, and those lifted from them. Commas may separate names."""
        lists = ([name] if self.get(name) else name.split(",") for name in given)
        named = [self.require(name, "--columns") for names in lists for name in names]
        lifted = [name for name, lift in self._reader.lifts.items() if any(root in named for root in lift.roots)]
        return list(dict.fromkeys([*named, *lifted]))

    def require(self, name: str, flag: str) -> str:
        """Returns what `get` does, but raises an error that suggests `flag` if the column is missing."""
        if (column := self.get(name)) is None:
            shown = ", ".join(quote(column, 30) for column in self.names[:30]) or "none"
            nested = ", ".join(quote(path, 60) for path in nested_texts(self._reader)[:5])
            header = (
                ", or the header's line with --header-row. If the file has no header, add one"
                if hasattr(self._reader, "header")
                else ""
            )
            raise InputError(
                f"{self._reader.name} has no column {quote(name)}. Its columns are: {shown}. "
                f"{f'Texts inside them: {nested}. ' * bool(nested)}Name one with {flag}{header}."
            )
        return column


def nested_texts(reader: Reader) -> list[str]:
    """Returns the paths of the first row's nested strings, longest first."""
    rows = [row.values for row in islice(reader.rows(), 1) if isinstance(row, Row)] if reader.holds_objects else []
    found = sorted((pair for values in rows for pair in nested_strings(values)), key=lambda pair: -len(pair[1]))
    return list(dict.fromkeys(path for path, _ in found if is_path(path)))
