"""What `synth` and `deidentify` share: each row is written again with edits, which the resume file keeps."""

import time
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

from maskwright.deidentification.audit import Audit, open_audit
from maskwright.errors import OutputError
from maskwright.io.corpus import ParsedRow, Variant, count_changed_words
from maskwright.io.paths import Output, explain_os_errors
from maskwright.io.provenance import pack_written
from maskwright.io.rows import InputPath, Row, path_of
from maskwright.io.sensitive import SensitiveCorpus
from maskwright.jobs.hiding import Hiding
from maskwright.jobs.journal import Journal, pack_variants, unpack_variants
from maskwright.jobs.resumable import ResumableJob, S
from maskwright.jobs.summary import Summary, Withheld
from maskwright.jobs.survey import Survey, is_empty

_COUNTS = ["rows_in", "rows_out", "empty", "unchanged", "skipped", "changed", "short", "withheld", "identifiers"]
_COUNTS += ["long_runs", "refused", "relabelled", "from_unlabelled", "teacher_scores"]


class EditingJob(ResumableJob[S]):
    hiding: Hiding | None
    summary: Summary
    counts_rows = False  # whether input rows may get different numbers of rows, which the meta file then lists
    _audit: Audit | None = None

    @abstractmethod
    def edit(
        self, items: Iterator[ParsedRow], journal: Journal | None
    ) -> Iterator[tuple[list[ParsedRow], list[list[Variant]]]]:
        """The rows in chunks, each with the variants of its rows. A row's chunk must depend only on its position."""

    def execute(self, input: str | InputPath, output: str, force: bool) -> list[str]:
        if not (name := self.files.audit):
            return super().execute(input, output, force)
        path = Output(output).check_further(name, [path_of(input), *self.hiding.own_files()] if self.hiding else [])
        if path.exists() and not force:
            raise OutputError(f"{name} exists. Pass --force to replace it, or choose another audit.")
        with explain_os_errors(name), open_audit(path) as self._audit:
            notes = super().execute(input, output, force)
        return [*notes, f"The audit {name} holds the real identifiers, so keep it as you keep the input."]

    def items_to_write(self) -> Iterator[ParsedRow]:
        return self.hiding.findings.attach(self.items()) if self.hiding else self.items()

    def private_entries(self, before: Mapping[str, Any]) -> dict[str, Any]:
        return self.hiding.key_entries(before) if self.hiding else {}

    def start_summary(self, found: Survey) -> None:
        self.work, self.skipped = found.size, found.skipped
        self.summary = Summary(found.rows, empty=found.empty, skipped=len(found.skipped))
        spared = self.corpus.copied_columns if isinstance(self.corpus, SensitiveCorpus) else found.free_text
        self.summary.copied_text_columns = [column for column in found.free_text if column in spared]
        self._withheld_rows, self._written = list[int](), list[int]()  # the second is for `counts_rows`
        self._done = self._changed_words = self._words = 0

    def rows(self, journal: Journal | None) -> Iterator[Row]:
        summary, items = self.summary, self.items_to_write()
        if hiding := self.hiding:
            summary.identifiers = dict(hiding.counts.most_common())
            summary.changed_columns = [hiding.new_names.get(name, name) for name in hiding.changed_columns]
        for stored, item in zip(journal.finished_rows() if journal else (), items, strict=False):
            summary.resumed += 1
            variants = unpack_variants(item, stored)
            yield from self._output_rows(
                item, [self.hiding.with_cells(item, v) if self.hiding else v for v in variants]
            )
        earlier_words = self._words
        self.progress("writing", self._done, self.work)
        for chunk, edited in self.edit(items, journal):
            if journal:
                journal.save_rows(list(map(pack_variants, edited)))
            for item, own in zip(chunk, edited, strict=True):
                yield from self._output_rows(item, own)
            summary.words_per_second = (self._words - earlier_words) / (time.perf_counter() - self.loaded_at)
            self.progress("writing", self._done, self.work)

    def counts(self) -> dict[str, Any]:
        counts = {name: getattr(self.summary, name) for name in _COUNTS} | {"withheld_rows": self._withheld_rows}
        counts["withheld_labels"] = [own.label for own in self.summary.withheld_places]
        return counts | ({"rows_written": pack_written(self._written)} if self.counts_rows else {})

    def _output_rows(self, item: ParsedRow, variants: list[Variant]) -> list[Row]:
        """The rows to write for one input row. It adds them to the summary."""
        summary, rows = self.summary, self.corpus.output_rows(item, variants)
        self._done += self.work_of(item)
        summary.rows_out += len(rows)
        summary.refused += sum(variant.refused for variant in variants)
        if item.is_unlabelled:
            summary.from_unlabelled += len(rows)
            return rows
        if self.counts_rows:
            self._written.append(len(rows))
        for variant in (variant for variant in variants if not variant.refused):
            summary.relabelled += bool(variant.label)
            if self._audit and self.hiding:
                self.hiding.add_to(self._audit, item, variant)
            if variant.withheld:
                summary.withheld += 1
                summary.withheld_places.append(Withheld(self.corpus.reader.name, item.row.place, variant.fault))
                self._withheld_rows.append(item.number)
                continue
            changed, words = count_changed_words(item, variant)
            self._changed_words, self._words = self._changed_words + changed, self._words + words
            summary.unchanged += not any(variant.edits)
            summary._unchanged_empty += not any(variant.edits) and is_empty(item)
            summary.long_runs += variant.long_runs
        summary.short += not is_empty(item) and not all(any(v.edits) and not v.repeats for v in variants)
        summary.changed = self._changed_words / max(self._words, 1)
        return rows
