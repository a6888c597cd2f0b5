"""`deidentify` in two steps, for a person who corrects the findings in between. The findings stay in memory."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from more_itertools import map_reduce

from maskwright.config.model import ModelSettings
from maskwright.deidentification.find.cells import CellDetector
from maskwright.deidentification.find.finder import Detector
from maskwright.deidentification.link.entities import LinkedRow
from maskwright.deidentification.record import record_of
from maskwright.io import formats
from maskwright.io.corpus import ParsedRow, Variant
from maskwright.io.paths import open_input
from maskwright.jobs.deidentify import DeidentifyJob
from maskwright.jobs.findings import Found, detector_entry
from maskwright.jobs.resumable import Progress, SameRun
from maskwright.jobs.summary import describe_summary
from maskwright.result import Edit, Finding


class FoundText(NamedTuple):
    """One text or other cell of a file, with its identifiers."""

    row: int  # from 0
    column: str  # such as "text", "assignee" or "messages[1].content"
    text: str
    findings: tuple[Finding, ...]  # in order, and without overlaps


class HiddenText(NamedTuple):
    """What became of one `FoundText`."""

    findings: Sequence[Finding]  # those of the review, and any other forms of them
    edits: Sequence[Edit] | None  # None if its row is withheld


def find_in_file(input: str, options: Mapping[str, Any], progress: Progress) -> list[FoundText]:
    """Every text that `deidentify` would search with these options, with what it would hide there."""
    job = DeidentifyJob(options, progress)
    with open_input(input) as location, tempfile.TemporaryDirectory(prefix="maskwright-") as folder:
        job.open(location, formats.input_format(location, job.files), "jsonl")
        job.start()
        job.prepare(Path(folder, "found"), SameRun({}, lambda _: False))
        found = []
        for item in job.items_to_write():
            row = job.hiding.replacer.entities.link(record_of(item))
            for column, (text, _), own in zip(job.corpus.paths(item), row.record.passages, row.findings, strict=True):
                found.append(FoundText(item.number, column, text, tuple(own)))
        return found


def hide_reviewed(
    input: str, output: str, reviewed: Sequence[FoundText], options: Mapping[str, Any], progress: Progress
) -> tuple[list[HiddenText], list[str]]:
    """Writes the file with these findings hidden, in all their forms. No detector runs.

    `reviewed` is what `find_in_file` gave, with any changes to its findings. The result has a `HiddenText` for each of
    them, and the lines of the summary.
    """
    job = _ReviewedJob(options, progress, reviewed)
    notes = job.execute(input, output, force=True)
    rows = {row: iter(texts) for row, texts in job.hidden.items()}
    summary = replace(job.summary, unchanged=0, identifiers={}, words_per_second=0.0)
    return [next(rows[own.row]) for own in reviewed], [*describe_summary(summary, Path(output).name), *notes]


class _ReviewedJob(DeidentifyJob):
    def __init__(self, options: Mapping[str, Any], progress: Progress, reviewed: Sequence[FoundText]) -> None:
        super().__init__(options, progress)
        self._reviewed = map_reduce(reviewed, lambda each: each.row, lambda each: list(each.findings))
        self.hidden = dict[int, list[HiddenText]]()  # by row

    def load(self, model: ModelSettings) -> dict[str, Any]:
        return detector_entry(None)

    def identify(self, chunks: Iterator[list[ParsedRow]]) -> Iterator[tuple[list[ParsedRow], Found]]:
        """The reviewed findings. The header and the metadata, which the review does not show, go by the rules."""
        rules = CellDetector(Detector(self.settings, None))
        for chunk in chunks:
            yield chunk, [self._reviewed.get(item.number) or rules.find(item.cells) for item in chunk]

    def variant_of(self, item: ParsedRow, row: LinkedRow) -> Variant:
        variant = super().variant_of(item, row)
        pairs = zip(row.findings, variant.all_edits(item), strict=True)
        self.hidden[item.number] = [HiddenText(found, None if variant.withheld else own) for found, own in pairs]
        return variant
