"""The executor that runs the pipeline in this process. Importing it imports torch."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Any

from maskwright.config.limits import MAX_VARIANTS
from maskwright.config.model import ModelSettings
from maskwright.io.corpus import ParsedRow, Variant
from maskwright.jobs.executor import ChunkRequest
from maskwright.jobs.journal import Journal
from maskwright.model.resources import Resources
from maskwright.rewrite.document import Document
from maskwright.rewrite.pipeline import Pipeline
from maskwright.rewrite.placeholders import placeholder_edits
from maskwright.text.batches import batched

_BATCH_CHARACTERS = 200_000

_Changes = dict[tuple[int, int], str]  # the new text of a variant's edits, by field and offset


class LocalExecutor:
    def __init__(self, model: Resources | ModelSettings, request: ChunkRequest) -> None:
        resources, self._request = Resources(model) if isinstance(model, ModelSettings) else model, request
        self._pipeline = Pipeline(resources, request.settings, request.index, self._saved)
        self.journal: Journal | None = None

    def describe(self) -> dict[str, Any]:
        return self._pipeline.describe()

    def stream(self, chunks: Iterator[list[ParsedRow]]) -> Iterator[tuple[list[ParsedRow], list[list[Variant]]]]:
        return ((chunk, self.variants(chunk)) for chunk in chunks)

    def variants(self, items: Sequence[ParsedRow]) -> list[list[Variant]]:
        """The variants of each row. One that is too long, or too like the row or another variant, is tried again.

        If every attempt fails, it is the row itself, with placeholders for what is redacted.
        """
        count, longest = self._request.count, self._request.longest_text
        originals = [self._request.index.originals(item.passages) for item in items]
        variants = [[Variant(list(map(placeholder_edits, fields)))] * count for fields in originals]
        seen = [{_digest([passage.text for passage in item.passages])} for item in items]
        written: list[list[_Changes]] = [[] for _ in items]
        sizes = [sum(len(passage.text) for passage in item.passages) for item in items]
        wanted = [(row, number) for row in range(len(items)) for number in range(count)]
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
                    if is_new and not (longest and any(len(field.text) > longest for field in fields)):
                        seen[row].add(digest)
                        written[row] += [changes] if self._pipeline.min_difference else []
                        scores = [field.score for field in fields if field.passes]
                        variants[row][number] = Variant([f.edits for f in fields], fmean(scores) if scores else None)
                    elif any(field.can_change for field in fields):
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
        if self.journal is None:
            return compute()
        digest = _digest(inputs).hex()
        if not (result := self.journal.batches.get(digest)):
            self.journal.save_batch(digest, result := compute())
        return result


def _digest(value: object) -> bytes:
    return hashlib.blake2b(ascii(value).encode(), digest_size=16).digest()
