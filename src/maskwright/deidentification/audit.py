"""The audit: a private table of each identifier, what stands in its place, and what found it."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from maskwright.deidentification.link.entities import LinkedRow
from maskwright.errors import OptionError, quote
from maskwright.io.formats.delimited import is_formula
from maskwright.io.paths import open_atomically
from maskwright.result import Edit
from maskwright.text.splice import apply_edits, move_spans

_COLUMNS = ("row", "column", "original", "replacement", "label", "score", "recognizer")


class Audit:
    def __init__(self, stream: IO[str], suffix: str) -> None:
        self._stream = stream
        self._table = None if suffix == ".jsonl" else csv.writer(stream, "excel-tab" if suffix == ".tsv" else "excel")
        if self._table:
            self._table.writerow(_COLUMNS)

    def add(self, number: int | None, columns: Sequence[str], row: LinkedRow, edits: Sequence[Sequence[Edit]]) -> None:
        """Writes an entry for each finding of a row. A withheld row has no `edits`, and so no replacements."""
        for index, (column, (text, _)) in enumerate(zip(columns, row.record.passages, strict=True)):
            findings, own = row.findings[index], edits[index] if edits else ()
            new = apply_edits(text, own)
            for finding, moved in zip(findings, move_spans(findings, own), strict=True):
                original, replacement = text[finding.start : finding.end], new[moved.start : moved.end]
                found = finding.label, round(finding.score, 4), finding.recognizer
                self._write(number, column, original, replacement if edits else None, *found)

    def _write(self, *cells: Any) -> None:
        if self._table:
            self._table.writerow("'" + own if isinstance(own, str) and is_formula(own) else own for own in cells)
        else:
            self._stream.write(json.dumps(dict(zip(_COLUMNS, cells, strict=True)), ensure_ascii=False) + "\n")


@contextmanager
def open_audit(path: Path) -> Iterator[Audit]:
    """Yields the audit. Only its owner can read the file, which appears when the block ends without an error."""
    if (suffix := path.suffix.lower()) not in (".csv", ".tsv", ".jsonl"):
        raise OptionError(f"The audit {quote(path.name, 200)} needs the extension .csv, .tsv or .jsonl.")
    with open_atomically(path) as file, io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="") as stream:
        yield Audit(stream, suffix)
