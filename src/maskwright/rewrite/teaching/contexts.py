"""The plan for a text that the writer does not take, such as one with spans: many content words are drawn anew."""

import random

from maskwright.rewrite.document import Document, Region
from maskwright.rewrite.masking import sample_regions, word_regions
from maskwright.rewrite.pipeline import Context
from maskwright.text.tagging import span_labels

RATE_SHARES = (1.0, 1.0, 0.7, 0.4)  # of `rate`, in each attempt: a variant that fails is tried again with fewer masks
_RATE_SHARE_WITH_SPANS = 0.5
_SAME_CONTEXT = 0.5  # of the variants with a new mention and no class, the share whose other words stay


def plan_words(context: Context, document: Document) -> list[Region]:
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
