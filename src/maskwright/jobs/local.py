"""The executor that runs the pipeline in this process. Importing it imports torch."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from maskwright.config.limits import MAX_VARIANTS
from maskwright.config.model import ModelSettings
from maskwright.io.corpus import ParsedRow, Variant
from maskwright.jobs.executor import ChunkRequest
from maskwright.jobs.identifying import Found, identify_with
from maskwright.jobs.journal import Journal
from maskwright.model.resources import Resources
from maskwright.rewrite.document import Document, Verdict
from maskwright.rewrite.identifiers.loading import load_finder
from maskwright.rewrite.pipeline import TRIES_AFTER_A_LEAK, Pipeline
from maskwright.text.batches import batched

_BATCH_CHARACTERS = 200_000

_Changes = dict[tuple[int, int], str]  # the new text of a variant's edits, by field and offset


class LocalExecutor:
    def __init__(
        self, model: Resources | ModelSettings, request: ChunkRequest, on_batch: Callable[[], None] | None = None
    ) -> None:
        self._on_batch = on_batch
        resources, self._request = Resources(model) if isinstance(model, ModelSettings) else model, request
        self._pipeline = Pipeline(resources, request.settings, request.index, self._saved)
        self._finder = load_finder(resources, request.settings) if request.detects else None
        self.journal: Journal | None = None

    def describe(self) -> dict[str, Any]:
        return self._pipeline.describe() | ({"detector": self._finder.describe()} if self._finder else {})

    def identify(self, chunks: Iterator[list[ParsedRow]]) -> Iterator[tuple[list[ParsedRow], Found]]:
        assert self._finder is not None
        return identify_with(self._finder, chunks)

    def stream(self, chunks: Iterator[list[ParsedRow]]) -> Iterator[tuple[list[ParsedRow], list[list[Variant]]]]:
        return ((chunk, self.variants(chunk)) for chunk in chunks)

    def variants(self, items: Sequence[ParsedRow]) -> list[list[Variant]]:
        rewritten = iter(self._rewritten([item for item in items if not item.is_unlabelled]))
        texts, label_texts = [item.passages[0].text for item in items if item.is_unlabelled], self._pipeline.label_texts
        labelled = map(_labelled, label_texts(texts) if label_texts else ())
        return [[next(labelled)] if item.is_unlabelled else next(rewritten) for item in items]

    def _rewritten(self, items: Sequence[ParsedRow]) -> list[list[Variant]]:
        """The variants of each row. One that is too long, too like another, or refused by the teacher is tried again.

        If every attempt fails, it is the row itself. Where text is hidden, it is the first attempt that is safe to
        write, or else it is withheld. With a teacher it is left out, unless the row's class needs it.
        """
        counts = [self._request.count if item.variants is None else item.variants for item in items]
        index, longest = self._request.index, self._request.longest_text
        originals = [index.originals(item.passages, item.identifiers, item.subject) for item in items]
        drops = [bool(self._pipeline.label_texts) and item.variants is None for item in items]
        variants = [
            [Variant([[] for _ in fields], withheld=bool(index.hider), refused=drop)] * count
            for fields, count, drop in zip(originals, counts, drops, strict=True)
        ]
        seen = [{_digest([passage.text for passage in item.passages])} for item in items]
        written: list[list[_Changes]] = [[] for _ in items]
        sizes = [sum(len(passage.text) for passage in item.passages) for item in items]
        wanted = [(row, number) for row, count in enumerate(counts) for number in range(count)]
        for attempt in range(self._pipeline.attempts):
            failed = []
            for batch in batched(wanted, lambda pair: sizes[pair[0]], _BATCH_CHARACTERS):
                rows = [
                    [
                        Document(original, number + attempt * MAX_VARIANTS, items[row].label)
                        for original in originals[row]
                    ]
                    for row, number in batch
                ]
                self._pipeline.rewrite([field for fields in rows for field in fields], attempt)
                for (row, number), fields in zip(batch, rows, strict=True):
                    digest = _digest([field.text for field in fields])
                    changes = {(i, e.start): e.new for i, field in enumerate(fields) for e in field.edits}
                    is_new = digest not in seen[row] and self._differs(changes, written[row])
                    is_new &= not fields[0].is_refused
                    leaks = any(field.leaks for field in fields)
                    is_writable = not (leaks or (longest and any(len(field.text) > longest for field in fields)))
                    if is_writable and (is_new or variants[row][number].withheld):
                        variants[row][number] = _variant_of(fields, is_new)
                    if is_writable and is_new:
                        seen[row].add(digest)
                        written[row] += [changes] if self._pipeline.min_difference else []
                    elif any(field.can_change for field in fields) and not (leaks and attempt >= TRIES_AFTER_A_LEAK):
                        failed.append((row, number))
            wanted = failed
        return variants

    def _differs(self, changes: _Changes, others: Sequence[_Changes]) -> bool:
        for other in others:
            places = changes.keys() | other.keys()
            if sum(changes.get(at) != other.get(at) for at in places) < self._pipeline.min_difference * len(places):
                return False
        return True

    def _saved(self, inputs: object, compute: Callable[[], Any]) -> Any:
        if self._on_batch:
            self._on_batch()
        if self.journal is None:
            return compute()
        digest = _digest(inputs).hex()
        if not (result := self.journal.batches.get(digest)):
            self.journal.save_batch(digest, result := compute())
        return result


def _variant_of(fields: Sequence[Document], is_new: bool) -> Variant:
    edits, scores = [field.edits for field in fields], [field.score for field in fields if field.passes]
    score, long_runs = fmean(scores) if scores and any(edits) else None, sum(field.long_runs for field in fields)
    variant = Variant(edits, score, repeats=not is_new, long_runs=long_runs)
    if verdict := fields[0].verdict:
        label = () if verdict.label == fields[0].label else verdict.label
        return replace(variant, confidence=round(verdict.confidence, 4), label=label)
    return variant


def _labelled(verdict: Verdict) -> Variant:
    spans = tuple((span.start, span.end, span.label) for span in verdict.spans)
    return Variant(
        [[]], refused=not verdict.accepted, confidence=round(verdict.confidence, 4), label=verdict.label, spans=spans
    )


def _digest(value: object) -> bytes:
    return hashlib.blake2b(ascii(value).encode(), digest_size=16).digest()
