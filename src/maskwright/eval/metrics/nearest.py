"""How near texts are to those of a corpus, and whether that nearness tells which rows a writer learnt from."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from maskwright.eval.metrics.intervals import DRAWS, Estimate, with_interval
from maskwright.text.words import words_of

SIGNATURE = "1 − cosine|tf-idf of words and pairs of words"
_CELLS = 4_000_000  # of cosines in memory at a time


class Distances:
    """The distance between two texts is 0 if they have the same words, and 1 if they share none."""

    def __init__(self, texts: Iterable[str]) -> None:
        """Takes the texts of all corpora, so that a word has the same weight in each."""
        self._vectorizer = TfidfVectorizer(analyzer=_terms, sublinear_tf=True).fit(texts)

    def to_nearest(self, texts: Sequence[str], corpus: Sequence[str], own: Sequence[int] = ()) -> np.ndarray:
        """Returns each text's distance to the nearest of `corpus`. `own` has its place there, which is passed over."""
        rows, columns = self._vectorizer.transform(texts), self._vectorizer.transform(corpus).T.tocsr()
        nearest, step = np.zeros(len(texts)), max(1, _CELLS // len(corpus))
        for start in range(0, len(texts), step):
            cosines = (rows[start : start + step] @ columns).toarray()
            if own:
                cosines[range(len(cosines)), own[start : start + step]] = 0
            nearest[start : start + step] = cosines.max(1)
        return (1 - nearest).clip(0, 1).round(9)

    def places_of_nearest(self, texts: Sequence[str], corpus: Sequence[str]) -> list[int]:
        """Returns, for each of a few texts, the place of the nearest in `corpus`."""
        cosines = self._vectorizer.transform(texts) @ self._vectorizer.transform(corpus).T
        return list(cosines.toarray().argmax(1))


def membership_auc(members: np.ndarray, others: np.ndarray) -> Estimate:
    """Returns the chance that a member has a smaller distance than another row. A tie counts half."""

    def auc(own: np.ndarray, other: np.ndarray) -> float:
        other = np.sort(other)
        below = np.searchsorted(other, own, "left") + np.searchsorted(other, own, "right")
        return float(1 - below.mean() / 2 / len(other))

    rng = np.random.default_rng(0)
    resampled = [auc(rng.choice(members, len(members)), rng.choice(others, len(others))) for _ in range(DRAWS)]
    return with_interval(auc(members, others), resampled)


def _terms(text: str) -> list[str]:
    found = words_of(text) or [text]
    return [*found, *map(" ".join, pairwise(found))]
