"""The infill stage: score each text's synonyms once, and draw one variant's choice among them."""

import math
import random
from collections.abc import Sequence
from typing import NamedTuple

from maskwright.decode.decoder import Decoder
from maskwright.result import Edit
from maskwright.rewrite.document import Candidate, Document, Region
from maskwright.rewrite.guide import Guide
from maskwright.rewrite.paraphrasing.check import excess_loss
from maskwright.rewrite.paraphrasing.fit import MIN_SCORE, score_synonyms
from maskwright.rewrite.paraphrasing.long_runs import WordRuns
from maskwright.rewrite.paraphrasing.plan import Swap, options_of
from maskwright.rewrite.paraphrasing.reading import ModelReader
from maskwright.rewrite.paraphrasing.runners_up import add_runners_up
from maskwright.rewrite.pipeline import Context
from maskwright.text.articles import article_edit
from maskwright.text.splice import RangeSet

# The share of the regions that keep their words, and the noise on the scores. Later variants must differ more.
_FIRST_VARIANT, _LATER_VARIANT, _RETRY = (0.0, 0.25), (0.2, 1.0), (0.4, 2.0)
_LABEL_WEIGHT = 3.0  # the score lost for each unit of evidence for the class, past the allowance


class _Offer(NamedTuple):
    is_skipped: bool  # this variant keeps the region's words
    rank: float  # the lowest is chosen first
    region: Region
    candidates: list[Candidate]


class SwapChooser:
    def __init__(self, context: Context, guide: Guide | None, max_run: int | None) -> None:
        self._context, self._guide, self._max_run = context, guide, max_run
        self._reader = ModelReader(context)

    def __call__(self, documents: Sequence[Document], decoder: Decoder) -> None:
        unscored = list({id(options_of(d)): d for d in documents if options_of(d).swaps is None}.values())
        add_runners_up(self._context, self._reader, [d for d in unscored if d.analysis.language.code != "en"])
        score_synonyms(self._reader, unscored)
        for document in documents:
            self._choose(document)

    def _choose(self, document: Document) -> None:
        """Give candidates to regions that do not overlap, the best first, until `rate` of the words have some."""
        text, options, draw = document.text, options_of(document), random.Random(document.key).random
        skipped, noise = _RETRY if document.attempt else _LATER_VARIANT if document.variant else _FIRST_VARIANT
        protected = document.protected_ranges()
        ranked = []
        for region, swaps in (options.swaps or {}).items():
            drawn = [
                (score - noise * math.log(-math.log1p(-draw()) + 1e-12), candidate)  # Gumbel noise
                for swap in swaps
                if (score := swap.score - self._label_penalty(document, region, swap)) >= MIN_SCORE
                and (candidate := _edits(text, region, swap, protected))
            ]
            if drawn:
                drawn.sort(key=lambda pair: -pair[0])
                ranked.append(_Offer(draw() < skipped, -drawn[0][0], region, [candidate for _, candidate in drawn]))
        ranked.sort(key=lambda entry: entry[:2])
        if self._max_run and not document.attempt:  # a retry must be free to differ from the other variants
            ranked = _run_breakers_first(ranked, WordRuns(document, self._max_run))
        taken, budget = RangeSet(len(text)), max(1, int(self._context.settings.rate * options.word_count + 0.5))
        for number, (is_skipped, _, region, candidates) in enumerate(ranked):
            start = min(edits[0].start for edits in candidates)
            if budget and not (is_skipped and number) and not taken.touches(start, region.end):
                document.candidates[region], budget = candidates, budget - 1
                taken.add([(start, region.end)])
        document.passes += options.passes

    def _label_penalty(self, document: Document, region: Region, swap: Swap) -> float:
        if not (self._guide and document.label):
            return 0.0
        old = document.text[region.start : region.end]
        return _LABEL_WEIGHT * excess_loss(self._context, self._guide, old, swap.text, document.label)


def _run_breakers_first(offers: Sequence[_Offer], runs: WordRuns) -> list[_Offer]:
    """The offers in a new order. Each that breaks a run which is still too long comes first, and is not skipped."""
    breakers, others = [], []
    for offer in offers:
        if runs.is_long_at(offer.region.start):
            runs.break_at(offer.region.start)
            breakers.append(offer._replace(is_skipped=False))
        else:
            others.append(offer)
    return breakers + others


def record_score(documents: Sequence[Document]) -> None:
    """Adds the scores of the swaps that are left after the checks."""
    for document in documents:
        swaps, proposed = options_of(document).swaps or {}, document.proposals()
        document.add_scores(own.log_prob for region, edit in proposed for own in swaps[region] if own.text == edit.new)


def _edits(text: str, region: Region, swap: Swap, protected: RangeSet) -> Candidate:
    """The swap, after the article that must change with it. Empty if that article is protected."""
    edit = Edit(region.start, region.end, text[region.start : region.end], swap.text)
    # Only the thesaurus's regions have no shape, and "a" is another word in other languages.
    if region.shape or not (article := article_edit(text, region.start, swap.text)):
        return [edit]
    return [] if protected.touches(article.start, article.end) else [article, edit]
