"""Writes a reviewed file, and tells what became of each of its texts, so that a person can check them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from maskwright.deidentification.record import record_of
from maskwright.io.corpus import ParsedRow, Variant
from maskwright.jobs.journal import Journal
from maskwright.jobs.resumable import Progress
from maskwright.jobs.review import FoundText, _ReviewedJob
from maskwright.jobs.summary import describe_summary
from maskwright.result import Edit, Finding


class HiddenText(NamedTuple):
    """What became of one `FoundText`."""

    findings: Sequence[Finding]  # those of the review, and any other forms of them
    edits: Sequence[Edit] | None  # None if its row is withheld


def hide_reviewed(
    input: str, output: str, reviewed: Sequence[FoundText], options: Mapping[str, Any], progress: Progress
) -> tuple[list[HiddenText], list[str]]:
    """Does what `deidentify_reviewed` does. Returns a `HiddenText` for each of `reviewed`, and the summary's lines."""
    job = _RecordedJob(options, progress, reviewed)
    notes = job.execute(input, output, force=True)
    rows = {row: iter(texts) for row, texts in job.hidden.items()}
    summary = replace(job.summary, unchanged=0, identifiers={}, words_per_second=0.0)
    return [next(rows[own.row]) for own in reviewed], [*describe_summary(summary, Path(output).name), *notes]


class _RecordedJob(_ReviewedJob):
    def __init__(self, options: Mapping[str, Any], progress: Progress, reviewed: Sequence[FoundText]) -> None:
        super().__init__(options, progress, reviewed)
        self.hidden = dict[int, list[HiddenText]]()  # by row

    def edit(
        self, items: Iterator[ParsedRow], journal: Journal | None
    ) -> Iterator[tuple[list[ParsedRow], list[list[Variant]]]]:
        for chunk, variants in super().edit(items, journal):
            for item, (variant,) in zip(chunk, variants, strict=True):
                linked = self.replacer.entities.link(record_of(item))
                edits = [None] * len(linked.findings) if variant.withheld else variant.edits
                self.hidden[item.number] = [HiddenText(*pair) for pair in zip(linked.findings, edits, strict=True)]
            yield chunk, variants
