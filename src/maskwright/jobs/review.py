"""`deidentify` in two steps, for a person who corrects the findings in between. The findings stay in memory."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from maskwright.config.model import ModelSettings
from maskwright.deidentification.record import record_of
from maskwright.io import formats
from maskwright.io.corpus import ParsedRow
from maskwright.io.paths import open_input
from maskwright.jobs.deidentify import DeidentifyJob
from maskwright.jobs.findings import Found, detector_entry
from maskwright.jobs.resumable import Progress, SameRun
from maskwright.jobs.summary import describe_deidentified
from maskwright.result import Finding


class FoundText(NamedTuple):
    """One text or other cell of a file, with its identifiers."""

    row: int  # from 0
    column: str  # such as "text", "assignee" or "messages[1].content"
    text: str
    findings: tuple[Finding, ...]  # in order, and without overlaps


def find_in_file(input: str, options: Mapping[str, Any], progress: Progress) -> list[FoundText]:
    """Every text that `deidentify` would search with these options, with what it would hide there."""
    job = DeidentifyJob(options, progress)
    with open_input(input) as location, tempfile.TemporaryDirectory(prefix="maskwright-") as folder:
        job.open(location, formats.input_format(location, job.files), "jsonl")
        job.start()
        job.prepare(Path(folder, "found"), SameRun({}, lambda _: False))
        return [
            FoundText(item.number, column, text, tuple(findings))
            for item in job.items_to_write()
            for column, (text, _), findings in zip(
                job.corpus.rewritten_columns,
                item.passages,
                job.replacer.entities.link(record_of(item)).findings,
                strict=True,
            )
        ]


def deidentify_reviewed(
    input: str, output: str, reviewed: Sequence[FoundText], options: Mapping[str, Any], progress: Progress
) -> list[str]:
    """Writes the file with these findings hidden, in all their forms, and returns the lines of the summary.

    `reviewed` is what `find_in_file` gave, with any changes to its findings. No detector runs.
    """
    job = _ReviewedJob(options, progress, reviewed)
    notes = job.execute(input, output, force=True)
    return [*describe_deidentified(job.summary, Path(output).name), *notes]


class _ReviewedJob(DeidentifyJob):
    def __init__(self, options: Mapping[str, Any], progress: Progress, reviewed: Sequence[FoundText]) -> None:
        super().__init__(options, progress)
        self._reviewed = defaultdict[int, list[list[Finding]]](list)
        for each in reviewed:
            self._reviewed[each.row].append(list(each.findings))

    def load(self, model: ModelSettings) -> dict[str, Any]:
        return detector_entry(None)

    def prepare(self, scratch: Path, run: SameRun) -> None:
        self.replacer = self.hiding.find_and_link(self._identify, scratch, run)

    def _identify(self, chunks: Iterator[list[ParsedRow]]) -> Iterator[tuple[list[ParsedRow], Found]]:
        return ((chunk, [self._reviewed[item.number] for item in chunk]) for chunk in chunks)
