"""The one driver of the pipeline, for strings and for files: it tries each variant until it is new and safe."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from maskwright.config.limits import MAX_VARIANTS
from maskwright.deidentification.record import Record
from maskwright.deidentification.replace.replacer import Replacer
from maskwright.deidentification.verify.leaks import TOO_LONG, TRIES_AFTER_A_LEAK, leak_in
from maskwright.model.resources import Resources
from maskwright.result import Edit
from maskwright.rewrite.corpus_index import CorpusIndex
from maskwright.rewrite.document import Document, Original
from maskwright.rewrite.goal import Goal
from maskwright.rewrite.pipeline import Context, Pipeline, Saved, unsaved
from maskwright.text.batches import batched
from maskwright.text.classes import Label
from maskwright.text.splice import apply_edits

_BATCH_CHARACTERS = 200_000


class Source(NamedTuple):
    """One row to rewrite."""

    record: Record
    variants: Sequence[int] = (0,)  # the numbers of those that are wanted
    label: Label = ()
    exemplar: str | None = None  # its own, in place of the call's


class Outcome(NamedTuple):
    """One variant of a row."""

    # One for each text. There are none if every attempt failed: the row then stays as it is or, where text is hidden,
    # is withheld.
    documents: Sequence[Document] = ()
    is_new: bool = False  # where text is hidden, a variant that only repeats another is still better than none
    cell_edits: Sequence[Sequence[Edit]] = ()  # the surrogates in each of the row's other cells
    fault: str = ""  # why there are no documents, such as the label of what leaked


class Driver:
    def __init__(
        self,
        resources: Resources,
        goal: Goal,
        index: CorpusIndex,
        replacer: Replacer | None = None,
        saved: Saved = unsaved,
        longest_text: int | None = None,
    ) -> None:
        """Builds the goal's stages. `longest_text` is the most characters that the output can hold in one text."""
        self._resources, self._replacer, self._longest = resources, replacer, longest_text
        if replacer:
            index.mentions.discard(list(filter(replacer.entities.holds_secret, index.mentions)))
        context = Context(resources, goal, index, replacer.entities if replacer else None, saved)
        self.stages = goal.stages(context)
        self._pipeline = Pipeline(context, self.stages)

    def describe(self) -> dict[str, Any]:
        """The models' entry in a meta file."""
        return {**self._resources.describe(), **self.stages.models}

    def rewrite(self, sources: Sequence[Source]) -> list[list[Outcome]]:
        """The variants of each row. One is tried again if it leaks, is too long, is refused, or is not new."""
        rows = [_Row(source, self._replacer) for source in sources]
        waiting = [(row, place) for row in rows for place in range(len(row.outcomes))]
        for attempt in range(len(self.stages.attempts)):
            failed = []
            for batch in batched(waiting, lambda pair: pair[0].size, _BATCH_CHARACTERS):
                tried = [row.documents(place, attempt) for row, place in batch]
                self._pipeline.rewrite([document for documents in tried for document in documents], attempt)
                failed += [pair for pair, own in zip(batch, tried, strict=True) if not self._settle(*pair, own)]
            waiting = failed
        return [row.outcomes for row in rows]

    def _settle(self, row: "_Row", place: int, documents: Sequence[Document]) -> bool:
        """Keeps an attempt if it is the best so far. Returns whether there is no use in another."""
        texts = [document.text for document in documents]
        leak = leak_in(row.linked, [*texts, *row.cells(place)]) if row.linked else ""
        fault = leak or TOO_LONG * bool(self._longest and max(map(len, texts)) > self._longest)
        if fault and not row.outcomes[place].documents:
            row.outcomes[place] = Outcome(fault=fault)
        if leak:
            return documents[0].attempt >= TRIES_AFTER_A_LEAK
        if not fault:
            is_changed = any(document.text != document.original.text for document in documents)
            is_accepted = (is_changed or not self.stages.must_change) and not documents[0].is_refused
            is_new = is_accepted and row.remember(documents, self.stages.min_difference)
            if is_new or (row.linked and not row.outcomes[place].documents):
                row.outcomes[place] = Outcome(documents, is_new, row.cell_edits[place])
        return row.outcomes[place].is_new or not any(document.can_change for document in documents)


class _Row:
    """A row while its variants are being written."""

    def __init__(self, source: Source, replacer: Replacer | None) -> None:
        self._source, self._replacer = source, replacer
        self.linked = replacer.entities.link(source.record) if replacer else None
        self._originals = [Original(text, spans, self.linked) for text, spans in source.record.texts]
        self.size = sum(len(original.text) for original in self._originals)
        self.outcomes = [Outcome()] * len(source.variants)
        self.cell_edits: list[Sequence[Sequence[Edit]]] = [()] * len(source.variants)  # of each one's last attempt
        self._digests: set[bytes] = set()
        self._changes: list[dict[tuple[int, int], str]] = []  # the new text of each variant's edits, by their place

    def documents(self, place: int, attempt: int) -> list[Document]:
        """A fresh document for each text, with its surrogates. A retry draws as a variant that no run asks for."""
        source = self._source
        variant = source.variants[place] + attempt * MAX_VARIANTS
        documents = [Document(original, variant, source.label, source.exemplar) for original in self._originals]
        if self._replacer and self.linked:
            edits = self._replacer.edits(self.linked, variant)
            for document, own in zip(documents, edits, strict=False):
                document.apply(own)
                document.can_change = bool(own)
            self.cell_edits[place] = edits[len(documents) :]
        return documents

    def cells(self, place: int) -> list[str]:
        """The row's other cells, with the surrogates of a variant's last attempt."""
        cells = self._source.record.passages[len(self._originals) :]
        return [apply_edits(text, edits) for (text, _), edits in zip(cells, self.cell_edits[place], strict=True)]

    def remember(self, documents: Sequence[Document], min_difference: float) -> bool:
        """Records a variant and returns True, unless it is too like one that was recorded before."""
        own = digest([document.text for document in documents])
        changes = {(place, edit.start): edit.new for place, each in enumerate(documents) for edit in each.edits}
        for other in self._changes:
            places = changes.keys() | other.keys()
            if sum(changes.get(at) != other.get(at) for at in places) < min_difference * len(places):
                return False
        if own in self._digests:
            return False
        self._digests.add(own)
        self._changes += [changes] if min_difference else []
        return True


def digest(value: object) -> bytes:
    return hashlib.blake2b(ascii(value).encode(), digest_size=16).digest()
