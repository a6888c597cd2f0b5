"""The model's side of a run. This is the one part of `corpus` that imports torch."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from maskwright.config.model import ModelSettings
from maskwright.decode import loop
from maskwright.decode.backbone import Backbone
from maskwright.decode.picker import Picker
from maskwright.decode.step import Policy
from maskwright.decode.task import Draft, Task, Written
from maskwright.io.corpus import Item, Variant
from maskwright.jobs.chunks import ChunkRequest
from maskwright.jobs.journal import Journal
from maskwright.jobs.variants import make_variants
from maskwright.model.loading import revision
from maskwright.writer import Writer


def describe(writer: Writer) -> dict[str, Any]:
    name = writer.model
    return {"name": name, "revision": revision(name), "device": writer.device, "precision": writer.precision}


class LocalExecutor:
    def __init__(self, model: Writer | ModelSettings, order: ChunkRequest) -> None:
        self._writer, self._order = Writer(model) if isinstance(model, ModelSettings) else model, order
        self._rewriter = self._writer._rewriter(order.settings, order.stand_ins, order.sample)
        self.journal: Journal | None = None

    def describe(self) -> dict[str, Any]:
        return describe(self._writer)

    def stream(self, chunks: Iterator[list[Item]]) -> Iterator[tuple[list[Item], list[list[Variant]]]]:
        return ((chunk, self.variants(chunk)) for chunk in chunks)

    def variants(self, items: Sequence[Item]) -> list[list[Variant]]:
        decoder = replace(self._rewriter.decoder, run=self._run)
        return make_variants(self._rewriter, decoder, items, self._order.count, self._order.longest_text)

    def _run(self, backbone: Backbone, tasks: Sequence[Task], policy: Policy, picker: Picker) -> list[Draft]:
        """The decode loop, with each batch kept in the journal, so that even one long text resumes part-way."""
        if self.journal is None:
            return loop.run(backbone, tasks, policy, picker)
        inputs = [(task.key, task.tokens, [slot.position for slot in task.slots]) for task in tasks]
        digest = hashlib.blake2b(repr(inputs).encode(), digest_size=16).hexdigest()
        if stored := self.journal.batches.get(digest):
            return [
                Draft(task, tuple(Written(*entry) for entry in written), passes)
                for task, (written, passes) in zip(tasks, stored, strict=True)
            ]
        drafts = loop.run(backbone, tasks, policy, picker)
        packed = [[[(entry.token, entry.log_prob, entry.order) for entry in d.written], d.passes] for d in drafts]
        self.journal.save_batch(digest, packed)
        return drafts
