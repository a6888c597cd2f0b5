"""BLEU and ROUGE."""

from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np
from rapidfuzz.distance import LCSseq

from maskwright.errors import require
from maskwright.text.characters import is_unspaced
from maskwright.text.words import words_of

BLEU = require("sacrebleu", "BLEU", "eval").BLEU
RougeScorer = require("rouge_score.rouge_scorer", "ROUGE", "eval").RougeScorer

ROUGE_SIGNATURE = "F1|mean of texts|case:no|stem:no|tok:Unicode words"
# rouge-score's default tokenizer drops every letter that is not ASCII.
_ROUGE_N = RougeScorer(["rouge1", "rouge2"], tokenizer=SimpleNamespace(tokenize=words_of))


class Bleu:
    def __init__(self, references: Sequence[str], tokenised: bool = False) -> None:
        """Prepares the references. With `tokenised`, texts are split only at their spaces."""
        sample = "".join(text[:200] for text in references[:200])
        rules = "zh" if sum(map(is_unspaced, sample)) > len(sample) / 4 else "13a"
        self._metric = BLEU(tokenize="none" if tokenised else rules, force=True)

    def counts(self, references: Sequence[str], texts: Sequence[str]) -> np.ndarray:
        """Returns a row of n-gram counts and lengths for each pair. `bleu` scores any set of these rows."""
        scores = (self._metric.corpus_score([new], [[old]]) for old, new in zip(references, texts, strict=True))
        return np.array([[*score.counts, *score.totals, score.sys_len, score.ref_len] for score in scores], dtype=float)

    @property
    def signature(self) -> str:
        return str(self._metric.get_signature())


def bleu(counts: np.ndarray) -> float:
    total = [int(count) for count in counts.sum(0)]
    return float(BLEU.compute_bleu(total[:4], total[4:8], total[8], total[9], smooth_method="exp").score)


def rouge(reference: str, text: str) -> tuple[float, float, float]:
    """Returns the F1 of ROUGE-1, ROUGE-2 and ROUGE-L (Lin 2004), from 0 to 1."""
    scores, old, new = _ROUGE_N.score(reference, text), words_of(reference), words_of(text)
    common = LCSseq.similarity(old, new)  # rouge-score's ROUGE-L is plain Python, and takes minutes for a long text
    return scores["rouge1"].fmeasure, scores["rouge2"].fmeasure, 2 * common / (len(old) + len(new)) if common else 0.0
