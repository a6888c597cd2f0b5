"""A generator that follows an exemplar's syntax. It trains on plain pairs: the exemplar is the target, with noise."""

from typing import Any, NamedTuple

import numpy as np

from maskwright.config.model import ModelSettings
from maskwright.text.noising import WordNoiser
from maskwright.train.conditional import Conditional, TokenPair
from maskwright.train.examples import Example, Pair


class _Item(NamedTuple):
    source: np.ndarray  # with the target as its exemplar, which gives about the length of an example
    target: np.ndarray
    pair: Pair


class ExemplarConditional(Conditional):
    def __init__(self, model: ModelSettings, noiser: WordNoiser) -> None:
        super().__init__(model)
        self._noiser = noiser

    def example(self, item: Any, rng: np.random.Generator) -> Example:
        source, target = item.pair
        tokens, _ = super()._source((source, self._noiser(target, rng), target))
        return super().example(TokenPair(np.array(tokens), item.target), rng)

    def _item(self, pair: Pair, source: np.ndarray, target: np.ndarray) -> Any:
        return _Item(source, target, pair)

    def _source(self, pair: Pair) -> tuple[list[int], bool]:
        return super()._source((*pair, pair[-1]))
