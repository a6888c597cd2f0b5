"""How like their originals texts are, by every metric, as tables that can be resampled."""

from collections.abc import Sequence

import numpy as np

from maskwright.eval.metrics.bertscore import BertScore
from maskwright.eval.metrics.intervals import Statistic, ratio
from maskwright.eval.metrics.meteor import Meteor
from maskwright.eval.metrics.overlap import ROUGE_SIGNATURE, Bleu, bleu, rouge

_ROUGES = ("rouge_1", "rouge_2", "rouge_l")
STATISTICS: dict[str, Statistic] = {"bleu": bleu, **dict.fromkeys([*_ROUGES, "meteor", "bertscore"], ratio)}


class Likeness:
    def __init__(self, originals: Sequence[str], bertscore: BertScore) -> None:
        self._bleu, self._meteor, self._bertscore = Bleu(originals), Meteor(), bertscore
        self.names = {"bleu": "BLEU", "rouge_1": "ROUGE-1", "rouge_2": "ROUGE-2", "rouge_l": "ROUGE-L"}
        self.names |= {"meteor": self._meteor.name, "bertscore": "BERTScore"}

    @property
    def signatures(self) -> dict[str, str]:
        """BLEU's is known once a text has been scored."""
        others = {"meteor": self._meteor.signature, "bertscore": self._bertscore.signature}
        return {"bleu": self._bleu.signature, "rouge": ROUGE_SIGNATURE, **others}

    def by_words(self, originals: Sequence[str], texts: Sequence[str]) -> dict[str, np.ndarray]:
        """The metrics that need no model. Each has a row for each text, for its statistic."""
        pairs = list(zip(originals, texts, strict=True))
        rouges = zip(*(rouge(*pair) for pair in pairs), strict=True)
        means = dict(zip(_ROUGES, rouges, strict=True)) | {"meteor": [self._meteor.score(*pair) for pair in pairs]}
        return {"bleu": self._bleu.counts(originals, texts), **{name: _to_average(v) for name, v in means.items()}}

    def by_model(self, originals: Sequence[str], texts: Sequence[str]) -> dict[str, np.ndarray]:
        return {"bertscore": _to_average(self._bertscore.scores(originals, texts))}


def _to_average(values: Sequence[float]) -> np.ndarray:
    return np.column_stack([values, np.ones(len(values))])
