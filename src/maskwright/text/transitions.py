"""Which tag tends to follow which. A model that scores each word alone often splits one mention into several."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

_WEIGHT = 0.5  # it is below 1, since a word's features already tell much about its neighbours
_PRIOR_PAIRS = 5  # after a rare tag, the others are expected about as often as anywhere


def count_transitions(rows: Iterable[Sequence[int]]) -> list[tuple[int, int, int]]:
    """Counts how often each tag follows each other one. A text starts as if after an O."""
    counts = Counter(pair for tags in rows for pair in pairwise([0, *tags]))
    return sorted((*pair, count) for pair, count in counts.items())


class Transitions:
    """A linear-chain random field over the tags of `tagging.py`, whose weights come from counts.

    Every I must continue a mention of its label. Without counts, all such sequences are equally likely.
    """

    def __init__(self, tags: int, counts: Iterable[Sequence[int]] = ()) -> None:
        table = np.zeros((tags, tags))
        for tag, following, count in counts:
            table[tag, following] = count
        overall = (table.sum(0) + 0.5) / (table.sum() + 0.5 * tags)
        after = (table + _PRIOR_PAIRS * overall) / (table.sum(1, keepdims=True) + _PRIOR_PAIRS)
        before, now = np.indices(table.shape)
        valid = (now == 0) | (now % 2 == 1) | (before == now) | (before == now - 1)
        self.scores = np.where(valid, _WEIGHT * np.log(after / overall), -np.inf)  # [tag, the tag that follows]
        self.are_counted = bool(table.any())

    def best_tags(self, log_probs: np.ndarray) -> list[int]:
        """Returns the likeliest sequence, given each word's own [words, tags] (Viterbi)."""
        totals, steps = np.array([0.0] + [-np.inf] * (len(self.scores) - 1)), []
        for row in log_probs:
            paths = totals[:, None] + self.scores
            totals = paths.max(0) + row
            steps.append(paths.argmax(0))
        tag, tags = int(totals.argmax()), []
        for previous in reversed(steps):
            tags.append(tag)
            tag = int(previous[tag])
        return tags[::-1]

    def probabilities(self, log_probs: np.ndarray) -> np.ndarray:
        """Returns the probability of each tag at each word, given all words (forward-backward)."""
        own, weights = np.exp(log_probs.clip(min=-100), dtype=np.float64), np.exp(self.scores)
        found, reaching, leaving = np.empty(own.shape), weights[0], np.ones(len(weights))
        for word, row in enumerate(own):
            found[word] = reaching * row / (reaching @ row)
            reaching = found[word] @ weights
        for word in reversed(range(len(own))):
            found[word] *= leaving / (found[word] @ leaving)
            leaving = weights @ (leaving * own[word])
            leaving /= leaving.sum()
        return found
