"""The executor that runs the models in this process. Importing it imports torch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from maskwright.config.model import ModelSettings
from maskwright.deidentification.find.loading import load_detector
from maskwright.deidentification.record import record_of
from maskwright.deidentification.replace.replacer import Replacer
from maskwright.io.corpus import ParsedRow, Variant
from maskwright.jobs.executor import ChunkRequest
from maskwright.jobs.findings import Found, identify_with
from maskwright.jobs.journal import Journal
from maskwright.model.resources import Resources
from maskwright.rewrite.document import Verdict
from maskwright.rewrite.driver import Driver, Outcome, Source, digest


class LocalExecutor:
    def __init__(
        self, model: Resources | ModelSettings, request: ChunkRequest, on_batch: Callable[[], None] | None = None
    ) -> None:
        self._resources = Resources(model) if isinstance(model, ModelSettings) else model
        self._request, self._on_batch = request, on_batch
        self.journal: Journal | None = None
        self.hide_with(request.replacer)
        self._detector = load_detector(request.detection, self._resources.settings) if request.detection else None

    def describe(self) -> dict[str, Any]:
        return self._driver.describe() | ({"detector": self._detector.describe()} if self._detector else {})

    def identify(self, chunks: Iterator[list[ParsedRow]]) -> Iterator[tuple[list[ParsedRow], Found]]:
        assert self._detector is not None
        return identify_with(self._detector, chunks)

    def hide_with(self, replacer: Replacer | None) -> None:
        request = self._request
        self._driver = Driver(self._resources, request.goal, request.index, replacer, self._saved, request.longest_text)

    def stream(self, chunks: Iterator[list[ParsedRow]]) -> Iterator[tuple[list[ParsedRow], list[list[Variant]]]]:
        return ((chunk, self.variants(chunk)) for chunk in chunks)

    def variants(self, items: Sequence[ParsedRow]) -> list[list[Variant]]:
        rewritten = iter(self._driver.rewrite([self._source(item) for item in items if not item.is_unlabelled]))
        texts = [item.passages[0].text for item in items if item.is_unlabelled]
        labelled = map(_labelled, label_texts(texts) if (label_texts := self._driver.stages.label_texts) else ())
        return [
            [next(labelled)] if item.is_unlabelled else [self._variant(item, outcome) for outcome in next(rewritten)]
            for item in items
        ]

    def _source(self, item: ParsedRow) -> Source:
        count = self._request.count if item.variants is None else item.variants
        return Source(record_of(item), range(count), item.label)

    def _variant(self, item: ParsedRow, outcome: Outcome) -> Variant:
        """Where every attempt failed, a teacher's row is left out, unless its class needs it."""
        goal, fields = self._request.goal, outcome.documents
        if not fields:
            is_left_out = goal.has_teacher and item.variants is None
            unchanged, fault = [()] * len(item.passages), outcome.fault if goal.hiding else ""
            return Variant(unchanged, withheld=bool(goal.hiding), refused=is_left_out, fault=fault)
        edits, scores = [field.edits for field in fields], [field.score for field in fields if field.passes]
        score, long_runs = fmean(scores) if scores and any(edits) else None, sum(field.long_runs for field in fields)
        variant = Variant.of(item, [*edits, *outcome.cell_edits])
        variant = replace(variant, score=score, repeats=not outcome.is_new, long_runs=long_runs)
        if verdict := fields[0].verdict:
            label = () if verdict.label == item.label else verdict.label
            return replace(variant, confidence=round(verdict.confidence, 4), label=label)
        return variant

    def _saved(self, inputs: object, compute: Callable[[], Any]) -> Any:
        if self._on_batch:
            self._on_batch()
        if self.journal is None:
            return compute()
        key = digest(inputs).hex()
        if not (result := self.journal.batches.get(key)):
            self.journal.save_batch(key, result := compute())
        return result


def _labelled(verdict: Verdict) -> Variant:
    spans = tuple((span.start, span.end, span.label) for span in verdict.spans)
    return Variant(
        [[]], refused=not verdict.accepted, confidence=round(verdict.confidence, 4), label=verdict.label, spans=spans
    )
