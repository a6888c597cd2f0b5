"""Writing rows whose nested values were lifted into columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import OptionError
from maskwright.io.lifting import put_back
from maskwright.io.rows import Reader, Row, Sink


class NestedSink(Sink):
    """Puts the lifted columns back, and passes the rows on to a format's own writer."""

    def __init__(self, kind: type[Sink], reader: Reader, settings: CorpusSettings, rewritten: Sequence[str]) -> None:
        super().__init__(reader, settings, rewritten)
        self._sink, self._flat = kind(reader, settings, rewritten), set[str]()
        self.longest_text, self.holds_formulas = kind.longest_text, kind.holds_formulas
        self.companion_suffix, self.has_types = kind.companion_suffix, kind.has_types
        self._new_names: Mapping[str, str] = {}

    def check(self, row: Row) -> None:
        lifts = self.reader.lifts
        nested = [name for name, lift in lifts.items() if name not in lift.roots]
        if not row.origins and any(root in row.values for name in nested for root in lifts[name].roots):
            flat = ",".join(dict.fromkeys([*self.rewritten_columns, *nested]))
            raise OptionError(f"A new row cannot be nested as those of {self.reader.name} are. Pass --columns {flat}.")
        row = self._nested(row)
        self._flat.update(name for name in lifts if name in row.values)
        self._sink.check(row)

    def prepare(self, columns: Sequence[str], count: int) -> None:
        self.columns = [name for name in columns if name in self._flat or name not in self.reader.lifts]
        self._sink.prepare(self.columns, count)

    def rename(self, columns: Mapping[str, str], metadata: dict[str, Any]) -> None:
        self._new_names = columns
        self._sink.rename(columns, metadata)

    def write(self, rows: Iterable[Row], target: Any) -> None:
        self._sink.write(map(self._renamed, map(self._nested, rows)), target)
        self.companion, self.written_files = self._sink.companion, self._sink.written_files

    def _renamed(self, row: Row) -> Row:
        names = self._new_names
        return replace(row, values={names.get(name, name): own for name, own in row.values.items()}) if names else row

    def _nested(self, row: Row) -> Row:
        return replace(row, values=put_back(self.reader.lifts, row.values, row.origins)) if row.origins else row
