"""The detector's pass over a corpus. It comes first, so that a name from the last row is hidden in the first row too.

Its findings go to a file like the resume file, without their text. So it resumes, and memory does not grow.
"""

import pickle
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

from more_itertools import take

from maskwright.deidentification.find.cells import CellDetector
from maskwright.deidentification.find.finder import Detector
from maskwright.deidentification.settings import DetectSettings
from maskwright.io.corpus import ParsedRow
from maskwright.io.permissions import private_spool
from maskwright.jobs.journal import Journal
from maskwright.jobs.resumable import Progress, SameRun
from maskwright.result import Finding
from maskwright.text.batches import batched

Found = list[list[list[Finding]]]  # for each row of a chunk, and each of its texts
Identify = Callable[[Iterator[list[ParsedRow]]], Iterator[tuple[list[ParsedRow], Found]]]

_CHUNK_CHARACTERS = 32_000


class Findings:
    """Keeps the rows from the check of the input, so that finding and linking need not read and parse it again."""

    def __init__(self, settings: DetectSettings | None) -> None:
        self._kept = private_spool(self)
        self._settings, self._work = settings, 0
        self._path: Path | None = None

    def keep(self, item: ParsedRow) -> None:
        pickle.dump(item, self._kept)
        self._work += _work_of(item)

    def kept(self) -> Iterator[ParsedRow]:
        """The rows that were kept, in order."""
        offset = 0
        with suppress(EOFError):
            while True:
                self._kept.seek(offset)
                entry = pickle.load(self._kept)
                offset = self._kept.tell()
                yield entry

    def detect(self, identify: Identify, path: Path, run: SameRun, progress: Progress) -> Iterator[ParsedRow]:
        """The kept rows with their identifiers, as the detector finds them. It goes on from what `path` has."""
        self._path, journal, items, done = path, Journal(path), self.kept(), 0
        if journal.header and not run.matches(journal.header["run"]):
            journal.header = None
        with closing(journal):
            journal.open({"run": run.description})
            for item in self.attach(items):  # this takes only the rows that an earlier run did
                done += _work_of(item)
                yield item
            for chunk, found in identify(batched(items, _work_of, _CHUNK_CHARACTERS)):
                journal.save_rows([[list(map(astuple, own)) for own in row] for row in found])
                yield from map(with_identifiers, chunk, found)
                progress("detecting", done := done + sum(map(_work_of, chunk)), self._work)

    def attach(self, items: Iterator[ParsedRow]) -> Iterator[ParsedRow]:
        """The rows, from the first, with the identifiers that have been detected in them. Without a detector, all."""
        if self._path is None:
            return items
        pairs = zip(Journal(self._path).finished_rows(), items, strict=False)
        return (with_identifiers(item, self._stored(row, item)) for row, item in pairs)

    def _stored(self, row: list[Any], item: ParsedRow) -> list[list[Finding]]:
        """A row's stored findings. Version 1 has none for the other cells, so the rules search those."""
        found = [[Finding(*entry) for entry in own] for own in row]
        if len(found) < len(item.identifiers) and self._settings:
            found += CellDetector(Detector(self._settings, None)).find(item.cells)
        return found


def identify_with(detector: Detector, chunks: Iterator[list[ParsedRow]]) -> Iterator[tuple[list[ParsedRow], Found]]:
    cell_detector = CellDetector(detector)
    for chunk in chunks:
        in_texts = iter(detector.find([text for item in chunk for text, _ in item.passages]))
        in_cells = iter(cell_detector.find([cell for item in chunk for cell in item.cells]))
        yield chunk, [[*take(len(item.passages), in_texts), *take(len(item.cells), in_cells)] for item in chunk]


def _work_of(item: ParsedRow) -> int:
    return item.size + sum(len(cell.text) for cell in item.cells)


def with_identifiers(item: ParsedRow, found: list[list[Finding]]) -> ParsedRow:
    return item._replace(identifiers=[[*own, *spans] for own, spans in zip(item.identifiers, found, strict=True)])


def detector_entry(detector: Detector | None) -> dict[str, Any]:
    """The entry `model` of a meta file, in a run whose only model is the detector's."""
    entry = detector.describe() if detector else "none"
    return entry if isinstance(entry, dict) else {"name": entry, "precision": None}
