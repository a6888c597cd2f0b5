"""A corpus that is read a row at a time, as often as needed, and never held in memory."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from maskwright.config.option import hash_of
from maskwright.io.records import opened, texts_of
from maskwright.jobs.manifest import input_hash
from maskwright.text.seeds import text_key
from maskwright.train.runs import TrainingJob

_ONE_IN, _HELD_OUT_CHARACTERS = 20, 400_000


class Documents:
    def __init__(self, job: TrainingJob, stack: ExitStack) -> None:
        """The files stay open until the stack closes."""
        names = [name for name in (job.data, job.validation) if name]
        self.name, self.has_validation, self._reading = job.data, bool(job.validation), job.reading
        self._corpora = [stack.enter_context(opened(name, job.reading)) for name in names]

    def describe(self) -> dict[str, Any]:
        return {"sha256": hash_of([*(input_hash(corpus.reader) for corpus in self._corpora), vars(self._reading)])}

    def __iter__(self) -> Iterator[tuple[str, bool]]:
        """Each text, and whether it is for validation. None is for both."""
        held, size = set(), 0
        for corpus in self._corpora[1:]:
            for text in filter(str.strip, texts_of(corpus)):
                held.add(text_key(0, text, 0))
                yield text, True
        for text in filter(str.strip, texts_of(self._corpora[0])):
            if (key := text_key(0, text, 0)) in held:
                continue
            if holds := not self.has_validation and size < _HELD_OUT_CHARACTERS and not key % _ONE_IN:
                held.add(key)
                size += len(text)
            yield text, holds
