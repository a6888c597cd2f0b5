"""BLEU and ROUGE. Each gives a row of counts for a pair of texts, and a figure for any sum of such rows."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics import BLEU

from maskwright.eval.metrics.words import ngrams, words
from maskwright.text.characters import is_unspaced

ROUGE_SIGNATURE = "F1|mean of texts|case:no|stem:no|tok:Unicode words"


class Bleu:
    def __init__(self, references: Sequence[str]) -> None:
        sample = "".join(text[:200] for text in references[:200])
        self._metric = BLEU(tokenize="zh" if sum(map(is_unspaced, sample)) > len(sample) / 4 else "13a", force=True)

    def counts(self, references: Sequence[str], texts: Sequence[str]) -> np.ndarray:
        scores = (self._metric.corpus_score([new], [[old]]) for old, new in zip(references, texts, strict=True))
        return np.array([[*score.counts, *score.totals, score.sys_len, score.ref_len] for score in scores], dtype=float)

    @property
    def signature(self) -> str:
        return str(self._metric.get_signature())


def bleu(counts: np.ndarray) -> float:
    total = [int(count) for count in counts.sum(0)]
    return float(BLEU.compute_bleu(total[:4], total[4:8], total[8], total[9], smooth_method="exp").score)


def rouge(reference: str, text: str) -> tuple[float, float, float]:
    """ROUGE-1, ROUGE-2 and ROUGE-L (Lin 2004).

    The rouge-score package drops every letter that is not ASCII, and takes minutes for one long text.
    """
    old, new = words(reference), words(text)

    def f1(shared: int, size: int) -> float:
        return 2 * shared / (len(old) + len(new) - 2 * (size - 1)) if shared else 0.0

    one, two = (f1((Counter(ngrams(old, n)) & Counter(ngrams(new, n))).total(), n) for n in (1, 2))
    return one, two, f1(_common_subsequence(old, new), 1)


def _common_subsequence(first: Sequence[str], second: Sequence[str]) -> int:
    """Its length, with a row of the usual table held as the bits of one integer (Crochemore et al. 2001)."""
    places: dict[str, int] = {}
    for index, word in enumerate(first):
        places[word] = places.get(word, 0) | 1 << index
    row = whole = (1 << len(first)) - 1
    for word in second:
        matches = row & places.get(word, 0)
        row = ((row + matches) | (row - matches)) & whole
    return len(first) - row.bit_count()
