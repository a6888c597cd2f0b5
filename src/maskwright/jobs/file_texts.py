"""The texts that belong to a file and to none of its rows: its columns' names, a sheet's name, and other metadata."""

import re
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from maskwright.deidentification import labels as kinds
from maskwright.errors import InputError
from maskwright.io.corpus import ParsedRow
from maskwright.io.other_cells import Cell, Place, Use, Visit, distinct, visit_cells, words_of
from maskwright.io.rows import Row
from maskwright.io.sensitive import SensitiveCorpus
from maskwright.result import Edit, Finding
from maskwright.text.splice import apply_edits

NUMBER = -1  # of the row that stands for these texts
_SCHEMAS = ("pandas", "huggingface", "org.apache.spark.sql.parquet.row.metadata")  # these repeat the columns' names
_IN_HEADINGS = (kinds.ORGANIZATION, kinds.LOCATION, kinds.NRP, kinds.MISC, kinds.DATE_TIME)


class FileTexts:
    """Makes one more row of them, which is found, linked and replaced as the others are."""

    def __init__(self, corpus: SensitiveCorpus) -> None:
        """Takes a corpus whose sink is prepared."""
        self._corpus, cells = corpus, list[Cell]()
        self._columns = [name for name in getattr(corpus.sink, "columns", ()) if name not in corpus.copied_columns]

        def collect(cell: Cell, value: Any) -> Any:
            cells.append(cell._replace(use=Use.NAME) if cell.use is Use.FIXED else cell)
            return value

        self._visit(collect)
        self.item = ParsedRow(NUMBER, Row("its header", {}), [], identifiers=[()] * len(cells), cells=cells)

    def refuse_row_as_header(self, findings: Sequence[Sequence[Finding]]) -> None:
        """Refuses a table whose header is a row of data. Its other cells could then not be judged by their columns."""
        reader, texts = self._corpus.reader, self._corpus.rewritten_columns
        for name, found in zip(self._columns, findings, strict=False):
            if hasattr(reader, "header") and name in texts and len(name.split()) > 2:
                has_data = any("@" in other or not re.search(r"[^\W\d]", other) for other in self._columns if other)
                if has_data or any(finding.label not in _IN_HEADINGS for finding in found):
                    raise InputError(
                        f"The header of {reader.name} reads like a row of data, with identifiers of its own. "
                        "Add a first line that names the columns, or give the text's column a plain name."
                    )

    def write(self, edits: Sequence[Sequence[Edit]]) -> Mapping[str, str]:
        """Has the sink write the texts with these edits. Returns the new name of each column whose name changes."""
        indices = count()

        def replaced(cell: Cell, value: Any) -> Any:
            own = edits[next(indices)]
            return apply_edits(cell.text, own) if own else value

        names, metadata = self._visit(replaced)
        renamed = {old: new for old, new in zip(self._columns, names, strict=True) if old != new}
        kept = [name for name in self._columns if name not in renamed]
        renamed = dict(zip(renamed, distinct([*kept, *renamed.values()])[len(kept) :], strict=True))
        if any(edits):
            self._corpus.sink.rename(renamed, metadata)
        return renamed

    def _visit(self, visit: Visit) -> tuple[list[str], dict[str, Any]]:
        names = [visit(Cell("header", "", "", name, Use.NAME), name) for name in self._columns]
        metadata = dict(self._corpus.reader.metadata())
        for key, value in metadata.items():
            if key == "schema":  # Arrow's, in which a library's own entry has classes under keys such as "names"
                own = {name: entry for name, entry in value.items() if name not in _SCHEMAS}
                of_libraries = {name: entry for name, entry in value.items() if name in _SCHEMAS}
                metadata[key] = visit_cells(of_libraries, Place("", "metadata", "", Use.NAME), visit)
                metadata[key] |= visit_cells(own, Place("", "metadata", ""), visit)
            else:
                metadata[key] = visit_cells(value, Place("", key, words_of(key)), visit)
        return names, metadata
