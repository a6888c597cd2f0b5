"""`detect`: a corpus in, and the same corpus out with a column of its identifiers."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from maskwright.config.corpus import CorpusSettings
from maskwright.config.model import MachineSettings, ModelSettings
from maskwright.deidentification.find.cells import may_identify
from maskwright.deidentification.find.loading import load_detector
from maskwright.deidentification.link.entities import Entities
from maskwright.deidentification.normalise import PlainText
from maskwright.deidentification.record import record_of
from maskwright.deidentification.settings import DetectSettings
from maskwright.io.corpus import ParsedRow
from maskwright.io.documents import DOCUMENT_FORMATS
from maskwright.io.rows import Reader, Row, Sink
from maskwright.io.sensitive import Search, SensitiveCorpus
from maskwright.jobs.findings import Findings, detector_entry, identify_with
from maskwright.jobs.journal import Journal
from maskwright.jobs.resumable import Progress, ResumableJob, SameRun
from maskwright.result import Finding


class _AnnotatedCorpus(SensitiveCorpus):
    """Its texts are copied, and one column is added."""

    def _plan_output(self, sink: type[Sink]) -> None:
        super()._plan_output(sink)
        self.added_columns = {"identifiers": self.settings.column_prefix + "identifiers"}

    def annotated(self, item: ParsedRow, found: Sequence[Sequence[Finding]]) -> Row:
        entries = []
        for index, (path, text) in enumerate(zip(self.paths(item), self.texts(item), strict=True)):
            where = {"column": path} if len(self.fields) > 1 or index else {}
            for each in found[index]:
                span = {"start": each.start, "end": each.end, "label": each.label, "text": text[each.start : each.end]}
                origin = {"score": round(each.score, 4), "recognizer": each.recognizer}
                entries.append(span | where | (origin if each.recognizer else {}))  # version 1 did not record it
        values = {name: value for name, value in item.row.values.items() if self.writes_column(name)}
        return replace(item.row, values=values | {self.added_columns["identifiers"]: entries})


class DetectJob(ResumableJob[DetectSettings]):
    command = "detect"
    corpus: _AnnotatedCorpus

    def __init__(self, options: Mapping[str, Any], progress: Progress) -> None:
        settings, files = DetectSettings.among(options), replace(CorpusSettings.among(options), is_sensitive=True)
        super().__init__(MachineSettings.among(options), settings, files, False, progress)
        self.identifiers, self._findings = Counter[str](), Findings(settings)

    def corpus_of(self, reader: Reader, sink: type[Sink]) -> _AnnotatedCorpus:
        return _AnnotatedCorpus(reader, sink, Search(may_identify, PlainText))

    def output_format(self, output: str, input_name: str, source_format: str) -> str:
        """The format to write. Plain text has no room for the added column, so a pipe of it becomes JSON Lines."""
        is_piped_text = output == "-" and source_format in ("text", *DOCUMENT_FORMATS) and not self.files.output_format
        return "jsonl" if is_piped_text else super().output_format(output, input_name, source_format)

    def check(self) -> None:
        def example(item: ParsedRow) -> Row:
            return self.corpus.annotated(item, [[Finding(0, 0, "ID", 0.5, "code")]] * len(item.identifiers))

        self.row_count = self.check_copied_rows(example, self._findings.keep)

    def load(self, model: ModelSettings) -> dict[str, Any]:
        self._detector = load_detector(self.settings, model)
        return detector_entry(self._detector)

    def prepare(self, scratch: Path, run: SameRun) -> None:
        found = self._findings.detect(partial(identify_with, self._detector), scratch, run, self.progress)
        self._entities = Entities(self.settings, map(record_of, found))

    def rows(self, journal: Journal | None) -> Iterator[Row]:
        for item in self._findings.attach(self.items()):
            found = self._entities.link(record_of(item)).findings
            self.identifiers.update(finding.label for own in found for finding in own)
            yield self.corpus.annotated(item, found)

    def counts(self) -> dict[str, Any]:
        return {"rows": self.row_count, "skipped": len(self.skipped), "identifiers": dict(self.identifiers)}
