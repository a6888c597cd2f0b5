"""The plan stage: which words or tokens of a text are masked."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence

import regex

from maskwright.rewrite.document import Document, Region
from maskwright.rewrite.guide import Guide
from maskwright.rewrite.pipeline import Context
from maskwright.text.characters import fold
from maskwright.text.classes import LABELLED_CHARACTERS
from maskwright.text.splice import RangeSet
from maskwright.text.words import Word, grapheme_starts, shape_of

_MID_SENTENCE = regex.compile(r"[\w,;] +$")
_CONTRAST_PENALTY = 20.0  # with a guide, a word such as "but" is masked only after all others


def plan_masks(context: Context, guide: Guide | None, unit: str, document: Document) -> list[Region]:
    """Choose a share of the words or tokens that are not protected."""
    text, analysis, rate = document.text, document.analysis, context.settings.rate
    vocabulary, can_write = context.resources.vocabulary, context.resources.replacements.can_write
    protected = document.protected_ranges()
    if unit == "word":
        regions = [region for region in word_regions(text, analysis.words, protected) if can_write(region.shape)]
    else:
        regions = token_regions(text, vocabulary.token_ranges(text), protected)
    document.eligible, penalties = regions, []
    if guide:
        words = [text[region.start : region.end] for region in regions]
        penalties = [_CONTRAST_PENALTY if fold(word) in analysis.language.contrast_words else 0.0 for word in words]
        if document.label:
            for_label = guide.mask_penalties(list(map(vocabulary.encode_word, words)), document.label)
            penalties = [a + b for a, b in zip(penalties, for_label, strict=True)]
            rate = guide.rate(rate, vocabulary.encode(" " + text[:LABELLED_CHARACTERS]), document.label)
    return sample_regions(regions, rate, document.key, penalties)


def word_regions(text: str, words: Iterable[Word], protected: RangeSet) -> Iterator[Region]:
    for start, end, _, follows_number in words:
        if not protected.touches(start, end) and (shape := shape_of(text[start:end])):
            if text[start:end] == "I" and _MID_SENTENCE.search(text[max(0, start - 8) : start]):
                shape = shape._replace(case="lower")  # "I" is always a capital, but its replacement should not be
            yield Region(start, end, shape=shape, follows_number=follows_number)


def token_regions(text: str, ranges: Sequence[tuple[int, int]], protected: RangeSet) -> list[Region]:
    """The tokens that consist of whole graphemes, and overlap no other token."""
    trimmed = []
    for start, end in ranges:
        piece = text[start:end]
        if piece.strip():
            trimmed.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    boundaries = grapheme_starts(text)
    before, after = [(0, 0), *trimmed], [*trimmed[1:], (len(text), len(text))]
    return [
        Region(start, end)
        for (_, left), (start, end), (right, _) in zip(before, trimmed, after, strict=False)
        if left <= start and end <= right and {start, end} <= boundaries and not protected.touches(start, end)
    ]


def sample_regions(regions: Sequence[Region], rate: float, key: int, penalties: Sequence[float] = ()) -> list[Region]:
    """A seeded share of the regions, and at least one unless the rate is 0. A region's weight is exp(-penalty).

    Each region draws an exponential variate and the smallest win, so a higher rate adds to a lower one's sample.
    """
    count = max(1, int(rate * len(regions) + 0.5)) if rate else 0
    draw = random.Random(key).random  # the only method whose sequence Python promises not to change
    variates = [-math.log1p(-draw()) * math.exp(min(penalty, 50)) for penalty in penalties or [0] * len(regions)]
    chosen = sorted(range(len(regions)), key=variates.__getitem__)[:count]
    return [regions[index] for index in sorted(chosen)]
