"""The detector's pass over a corpus. It comes first, so that a name from the last row is hidden in the first row too.

Its findings go to a file like the resume file, without their text. So it resumes, and memory does not grow.
"""

import pickle
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import astuple
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any
from weakref import finalize

from maskwright.deidentification.find.finder import Detector
from maskwright.io.corpus import ParsedRow
from maskwright.io.rows import Row
from maskwright.jobs.journal import Journal
from maskwright.jobs.resumable import Progress, SameRun
from maskwright.result import Finding
from maskwright.text.batches import batched

Found = list[list[list[Finding]]]  # for each row of a chunk, and each of its texts
Identify = Callable[[Iterator[list[ParsedRow]]], Iterator[tuple[list[ParsedRow], Found]]]

_CHUNK_CHARACTERS = 32_000
_MEMORY_BYTES = 32 << 20


class Findings:
    """Keeps the rows from the check of the input, so that finding and linking need not read and parse it again."""

    def __init__(self) -> None:
        # Past its size, this moves to a file that has no name and that only its owner can read.
        self._kept = SpooledTemporaryFile(_MEMORY_BYTES)  # noqa: SIM115
        finalize(self, self._kept.close)
        self._work = 0
        self._path: Path | None = None

    def keep(self, item: ParsedRow) -> None:
        pickle.dump(item._replace(row=Row(item.row.place, item.row.values)), self._kept)
        self._work += item.size

    def kept(self) -> Iterator[ParsedRow]:
        """The rows that were kept, in order, without the details of how their file saved them."""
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
                done += item.size
                yield item
            for chunk, found in identify(batched(items, lambda item: item.size, _CHUNK_CHARACTERS)):
                journal.save_rows([[list(map(astuple, own)) for own in row] for row in found])
                yield from map(with_identifiers, chunk, found)
                progress("detecting", done := done + sum(item.size for item in chunk), self._work)

    def attach(self, items: Iterator[ParsedRow]) -> Iterator[ParsedRow]:
        """The rows, from the first, with the identifiers that have been detected in them. Without a detector, all."""
        if self._path is None:
            return items
        pairs = zip(Journal(self._path).finished_rows(), items, strict=False)
        return (with_identifiers(item, [[Finding(*entry) for entry in own] for own in row]) for row, item in pairs)


def identify_with(detector: Detector, chunks: Iterator[list[ParsedRow]]) -> Iterator[tuple[list[ParsedRow], Found]]:
    for chunk in chunks:
        found = iter(detector.find([text for item in chunk for text, _ in item.passages]))
        yield chunk, [[next(found) for _ in item.passages] for item in chunk]


def with_identifiers(item: ParsedRow, found: list[list[Finding]]) -> ParsedRow:
    return item._replace(identifiers=[[*own, *spans] for own, spans in zip(item.identifiers, found, strict=True)])


def detector_entry(detector: Detector | None) -> dict[str, Any]:
    """The entry `model` of a meta file, in a run whose only model is the detector's."""
    entry = detector.describe() if detector else "none"
    return entry if isinstance(entry, dict) else {"name": entry, "precision": None}
