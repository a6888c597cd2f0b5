"""`detect`: a corpus in, and the same corpus out with a column of its identifiers."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from maskwright.config.corpus import CorpusSettings
from maskwright.config.model import ModelSettings
from maskwright.config.rewrite import DETECT_OPTIONS, RewriteSettings
from maskwright.io.corpus import ParsedRow
from maskwright.io.rows import Reader, Row, Sink
from maskwright.io.sensitive import SensitiveCorpus
from maskwright.jobs.identifying import Findings, Identify, identify_with, size_of
from maskwright.jobs.journal import Journal
from maskwright.jobs.resumable import Progress, ResumableJob
from maskwright.result import Span
from maskwright.rewrite.corpus_index import prepared
from maskwright.rewrite.hiding.hider import Hider


@dataclass
class DetectionSummary:
    rows: int = 0
    identifiers: Counter[str] = field(default_factory=Counter)


class _AnnotatedCorpus(SensitiveCorpus):
    """Its texts are copied, and one column is added."""

    def _plan_output(self, sink: type[Sink]) -> None:
        super()._plan_output(sink)
        self.added_columns = {"identifiers": self.settings.column_prefix + "identifiers"}

    def annotated(self, item: ParsedRow, found: list[list[Span]]) -> Row:
        entries = []
        for column, (text, _), spans in zip(self.rewritten_columns, item.passages, found, strict=True):
            where = {"column": column} if len(self.fields) > 1 else {}
            entries += [{**vars(span), "text": text[span.start : span.end], **where} for span in spans]
        values = {name: value for name, value in item.row.values.items() if self.writes_column(name)}
        return replace(item.row, values=values | {self.added_columns["identifiers"]: entries})


class Detection(ResumableJob[RewriteSettings]):
    corpus: _AnnotatedCorpus
    _identify: Identify

    def __init__(self, options: dict[str, Any], progress: Progress) -> None:
        model, own = ModelSettings.among(options), {name: options[name] for name in DETECT_OPTIONS if name in options}
        settings = prepared(RewriteSettings.for_detection(own | {"language": model.language}))
        super().__init__(model, settings, CorpusSettings.among(options), False, progress)
        self.summary, self._hider, self._work = DetectionSummary(), Hider(settings), 0

    def corpus_of(self, reader: Reader, sink: type[Sink]) -> _AnnotatedCorpus:
        return _AnnotatedCorpus(reader, sink, ())

    def check(self) -> None:
        def example(item: ParsedRow) -> Row:
            return self.corpus.annotated(item, [[Span(0, 0, "ID")]] * len(item.passages))

        self.summary.rows, self._work = self.check_copied_rows(example, size_of)

    def load(self, model: ModelSettings) -> dict[str, Any]:
        from maskwright.model.resources import Resources  # imports torch, so it waits until the input is validated
        from maskwright.rewrite.identifiers.loading import load_finder

        finder = load_finder(Resources(model), self.settings)
        self._identify = partial(identify_with, finder)
        return entry if isinstance(entry := finder.describe(), dict) else {"name": entry, "precision": None}

    def prepare(self, scratch: Path, run: dict[str, Any]) -> None:
        self._findings, done = Findings(scratch), 0

        def add(item: ParsedRow) -> None:
            nonlocal done
            self._hider.add(item.passages, item.identifiers)
            self.progress("detecting", done := done + size_of(item), self._work)

        self._findings.collect(self.items(), self._identify, run, add)

    def rows(self, journal: Journal | None) -> Iterator[Row]:
        for item in self._findings.attach(self.items()):
            hidden = self._hider.row(item.passages, item.identifiers).hidden
            self.summary.identifiers.update(span.label for spans in hidden for span in spans)
            yield self.corpus.annotated(item, hidden)

    def counts(self) -> dict[str, Any]:
        return {"rows": self.summary.rows, "skipped": len(self.skipped), "identifiers": dict(self.summary.identifiers)}
