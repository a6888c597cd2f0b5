"""Plan and infill for bold variants: many content words are drawn anew, near another row of the same class."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from maskwright.decode.task import Task
from maskwright.model.vocabulary import Preceding
from maskwright.rewrite.document import Document, Region
from maskwright.rewrite.infill import MaskFiller
from maskwright.rewrite.masking import sample_regions, word_regions
from maskwright.rewrite.pipeline import Context
from maskwright.text.classes import Label
from maskwright.text.tagging import span_labels

RATE_SHARES = (1.0, 1.0, 0.7, 0.4)  # of `rate`, in each attempt: a variant that fails is tried again with fewer masks
_RATE_SHARE_WITH_SPANS = 0.5
_SAME_CONTEXT = 0.5  # of the variants with a new mention and no class, the share whose other words stay
_EXAMPLE_TOKENS, _SHORT_TOKENS = 16, 24


def plan_bold(context: Context, document: Document) -> list[Region]:
    """The words to mask. Each variant draws its own share of them, whose mean is the rate."""
    found = word_regions(document.text, document.analysis.words, document.protected_ranges())
    document.eligible = [region for region in found if context.resources.replacements.can_write(region.shape)]
    rate, draw = context.settings.rate, random.Random(document.key + 2).random()
    if document.edits and not document.label and random.Random(document.key + 4).random() < _SAME_CONTEXT:
        return []
    if span_labels(document.spans):  # the other words tell what kind a mention is, and the mentions change too
        rate *= _RATE_SHARE_WITH_SPANS
    rate += (2 * draw - 1) * min(rate, 1 - rate) / 2
    rate *= RATE_SHARES[min(document.attempt, len(RATE_SHARES) - 1)]
    return sample_regions(document.eligible, rate, document.key)


class BoldFiller(MaskFiller):
    """A short text has few words left to tell its subject, so the model first reads another row of its class."""

    def __init__(self, context: Context, rows: Sequence[tuple[str, Label]]) -> None:
        super().__init__(context, None)
        self._examples: dict[Label, list[str]] = defaultdict(list)
        for text, label in rows:
            self._examples[label].append(text)

    def _task(self, document: Document) -> Task:
        if not (task := super()._task(document)).slots:
            return task
        lead, slots, first = self._example(document, task), list(task.slots), next(iter(document.candidates))
        if first.start == 0:  # the tokens that can start a text are mostly capitals or parts of words
            allowed = self._allowed(first.shape, Preceding.SPACE, document.analysis.language, self._keep)
            slots[0] = replace(slots[0], allowed=allowed, overrides=[own for own in slots[0].overrides if not own[1]])
        elif lead:
            lead += self._vocabulary.encode("\n")
        slots = [replace(slot, position=slot.position + len(lead)) for slot in slots]
        return replace(task, tokens=[*lead, *task.tokens, *self._full_stop(document.text)], slots=slots)

    def _example(self, document: Document, task: Task) -> list[int]:
        others = self._examples.get(document.label or span_labels(document.spans), ())
        if len(task.tokens) > _SHORT_TOKENS or not (others := [own for own in others if own != document.original.text]):
            return []
        example = others[int(random.Random(document.key + 3).random() * len(others))][: 20 * _EXAMPLE_TOKENS]
        return self._vocabulary.encode(example)[:_EXAMPLE_TOKENS] + self._full_stop(example)

    def _full_stop(self, text: str) -> list[int]:
        """A full stop for a text that lacks one. Otherwise the model fills a last mask with a word such as "okay"."""
        return self._vocabulary.encode_at(".", Preceding.LETTER) if text.rstrip()[-1:].isalnum() else []
