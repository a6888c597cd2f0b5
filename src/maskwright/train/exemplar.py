"""A generator that follows an exemplar's syntax. It trains on plain pairs, and makes an exemplar for each target."""

from collections.abc import Sequence

import numpy as np

from maskwright.config.model import ModelSettings
from maskwright.model.layout import GeneratorLayout
from maskwright.text.languages import get_language
from maskwright.text.noising import WordNoiser
from maskwright.text.similar_syntax import SimilarSyntax
from maskwright.train.conditional import Conditional
from maskwright.train.examples import Example, Pair
from maskwright.train.pairs import TokenPair

_POOL_ROWS = 50_000  # the most targets that words and exemplars are drawn from
_REAL_SHARE = 0.5  # Real exemplars teach when to leave a syntax that does not fit. Noised ones teach to follow it.


class ExemplarConditional(Conditional):
    def __init__(self, model: ModelSettings, pairs: Sequence[Pair], word_noise: float) -> None:
        super().__init__(model)
        targets, language = [pair[-1] for pair in pairs[:: -(-len(pairs) // _POOL_ROWS)]], get_language(model.language)
        self._noiser, self._similar = WordNoiser(targets, language, word_noise), SimilarSyntax(targets, language)

    def example(self, item: TokenPair, rng: np.random.Generator) -> Example:
        assert self.layout
        source, target = item.texts
        real = self._similar(target, rng) if rng.random() < _REAL_SHARE else None
        tokens, _ = super().source(self.layout, (source, real or self._noiser(target, rng), target))
        return super().example(TokenPair(np.array(tokens), item.target), rng)

    def source(self, layout: GeneratorLayout, pair: Pair) -> tuple[list[int], bool]:
        """Returns the source with the target as its exemplar, which gives about the length of an example."""
        return super().source(layout, (*pair, pair[-1]))
