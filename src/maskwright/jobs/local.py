"""The executor that runs the pipeline in this process. Importing it imports torch."""

import hashlib
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from maskwright.config.limits import MAX_VARIANTS
from maskwright.config.model import ModelSettings
from maskwright.decode import loop
from maskwright.decode.picker import Picker
from maskwright.decode.step import Policy
from maskwright.decode.task import Backbone, Draft, Task, WrittenToken
from maskwright.io.corpus import ParsedRow, Variant
from maskwright.jobs.executor import ChunkRequest
from maskwright.jobs.journal import Journal
from maskwright.model.resources import Resources
from maskwright.rewrite.document import Document
from maskwright.rewrite.pipeline import Pipeline
from maskwright.rewrite.surrogates import placeholder_edits
from maskwright.text.batches import batched

_BATCH_CHARACTERS = 200_000


class LocalExecutor:
    def __init__(self, model: Resources | ModelSettings, request: ChunkRequest) -> None:
        self._resources, self._request = Resources(model) if isinstance(model, ModelSettings) else model, request
        self._pipeline = Pipeline(self._resources, request.settings, request.index)
        self.journal: Journal | None = None

    def describe(self) -> dict[str, Any]:
        return self._resources.describe()

    def stream(self, chunks: Iterator[list[ParsedRow]]) -> Iterator[tuple[list[ParsedRow], list[list[Variant]]]]:
        return ((chunk, self.variants(chunk)) for chunk in chunks)

    def variants(self, items: Sequence[ParsedRow]) -> list[list[Variant]]:
        """The variants of each row. One that repeats the row or another variant, or is too long, is tried again.

        If every attempt fails, it is the row itself, with placeholders for what is redacted.
        """
        count, longest = self._request.count, self._request.longest_text
        originals = [self._request.index.originals(item.passages) for item in items]
        variants = [[Variant(list(map(placeholder_edits, fields)))] * count for fields in originals]
        seen = [{_digest([passage.text for passage in item.passages])} for item in items]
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
                self._pipeline.rewrite([field for fields in rows for field in fields], attempt, self._run_saving)
                for (row, number), fields in zip(batch, rows, strict=True):
                    digest = _digest([field.text for field in fields])
                    if digest not in seen[row] and not (longest and any(len(field.text) > longest for field in fields)):
                        seen[row].add(digest)
                        scores = [field.score for field in fields if field.passes]
                        variants[row][number] = Variant([f.edits for f in fields], fmean(scores) if scores else None)
                    elif any(field.can_change for field in fields):
                        failed.append((row, number))
            wanted = failed
        return variants

    def _run_saving(self, backbone: Backbone, tasks: Sequence[Task], policy: Policy, picker: Picker) -> list[Draft]:
        """The decode loop, with each batch saved in the journal, so that even one long text resumes part-way."""
        if self.journal is None:
            return loop.run(backbone, tasks, policy, picker)
        inputs = [(task.key, task.tokens, [slot.position for slot in task.slots]) for task in tasks]
        digest = hashlib.blake2b(repr(inputs).encode(), digest_size=16).hexdigest()
        if stored := self.journal.batches.get(digest):
            return [
                Draft(task, tuple(WrittenToken(*entry) for entry in written), passes)
                for task, (written, passes) in zip(tasks, stored, strict=True)
            ]
        drafts = loop.run(backbone, tasks, policy, picker)
        packed = [[[(entry.token, entry.log_prob, entry.order) for entry in d.written], d.passes] for d in drafts]
        self.journal.save_batch(digest, packed)
        return drafts


def _digest(texts: Sequence[str]) -> bytes:
    return hashlib.blake2b(ascii(texts).encode(), digest_size=16).digest()
