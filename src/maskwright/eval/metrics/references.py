"""The similarity of texts to their references, by all the metrics together."""

from collections.abc import Sequence

import numpy as np

from maskwright.eval.metrics.bertscore import BertScore
from maskwright.eval.metrics.intervals import Statistic, estimate, ratio
from maskwright.eval.metrics.meteor import Meteor
from maskwright.eval.metrics.overlap import ROUGE_SIGNATURE, Bleu, bleu, rouge

_ROUGE_NAMES = {"rouge_1": "ROUGE-1", "rouge_2": "ROUGE-2", "rouge_l": "ROUGE-L"}
STATISTICS: dict[str, Statistic] = {"bleu": bleu, **dict.fromkeys([*_ROUGE_NAMES, "meteor", "bertscore"], ratio)}


class Similarity:
    """Gives each metric's table, with a row for each text. `STATISTICS` turns a table into a score."""

    def __init__(self, references: Sequence[str], bertscore: BertScore | None) -> None:
        self._bleu, self._meteor, self._bertscore = Bleu(references), Meteor(), bertscore
        self.names = {"bleu": "BLEU", **_ROUGE_NAMES, "meteor": self._meteor.name}
        if bertscore:
            self.names["bertscore"] = "BERTScore"

    @property
    def signatures(self) -> dict[str, str]:
        """Each metric's signature. sacrebleu has none until `word_tables` has scored a text."""
        of_words = {"bleu": self._bleu.signature, "rouge": ROUGE_SIGNATURE, "meteor": self._meteor.signature}
        return of_words | ({"bertscore": self._bertscore.signature} if self._bertscore else {})

    def word_tables(self, references: Sequence[str], texts: Sequence[str]) -> dict[str, np.ndarray]:
        """Returns the tables of the metrics that need no model."""
        pairs = list(zip(references, texts, strict=True))
        scores = np.array([[*rouge(*pair), self._meteor.score(*pair)] for pair in pairs])
        tables = dict(zip([*_ROUGE_NAMES, "meteor"], map(_table_of_mean, scores.T), strict=True))
        return {"bleu": self._bleu.counts(references, texts), **tables}

    def bertscore_table(self, references: Sequence[str], texts: Sequence[str]) -> np.ndarray:
        """Returns BERTScore's table, which has no rows without a model."""
        return _table_of_mean(np.array(self._bertscore.scores(references, texts) if self._bertscore else []))


def _table_of_mean(scores: np.ndarray) -> np.ndarray:
    """Returns rows of [score, 1], whose `ratio` is the mean score."""
    return np.column_stack([scores, np.ones(len(scores))])


def against_references(pairs: Sequence[tuple[str, str]]) -> tuple[list[list[str]], str]:
    """Score (reference, text) pairs for `generate`. Returns rows of [metric, figure], and a note on the method."""
    scored = [pair for pair in pairs if pair[0].strip()]
    if not scored:
        return [], "Every reference is empty."
    references, texts = zip(*scored, strict=True)
    meteor, corpus_bleu = Meteor(), Bleu(references)
    scores = 100 * np.array([[*rouge(*pair), meteor.score(*pair)] for pair in scored])
    names = *_ROUGE_NAMES.values(), meteor.name
    figures = {name: estimate(np.mean, column) for name, column in zip(names, scores.T, strict=True)}
    figures["BLEU"] = estimate(bleu, corpus_bleu.counts(references, texts))
    note = f"From 0 to 100, over the {len(scored):,} rows that have a reference. ROUGE is F1 without stemming."
    return [[name, figure.show(1)] for name, figure in figures.items()], f"{note} BLEU: {corpus_bleu.signature}"
