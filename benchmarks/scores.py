"""Generated texts against their references, as cells of a table."""

import numpy as np

from maskwright.eval.metrics.intervals import estimate, gap
from maskwright.eval.metrics.meteor import Meteor
from maskwright.eval.metrics.overlap import Bleu, bleu, rouge

NAMES = ("ROUGE-1", "ROUGE-2", "ROUGE-L", "METEOR", "BLEU", "Words")


class Scores:
    def __init__(self, rows, texts):
        references, meteor = [row["target"] for row in rows], Meteor()
        pairs = zip(references, texts, strict=True)
        self._means = 100 * np.array([[*rouge(*pair), meteor.score(*pair)] for pair in pairs])
        self._bleu = bleu(Bleu(references).counts(references, texts))
        self._words = np.mean([len(text.split()) for text in texts])
        self.rouge_l = self._means[:, 2]

    def cells(self):
        one, two, _, meteor = (f"{mean:.1f}" for mean in self._means.mean(0))
        return one, two, estimate(np.mean, self.rouge_l).show(1), meteor, f"{self._bleu:.1f}", f"{self._words:.1f}"

    def gap(self, other):
        """In ROUGE-L, paired."""
        return "" if other is self else gap(np.mean, [self.rouge_l], [other.rouge_l]).show(1, signed=True)
