"""Generated texts against their references."""

from collections.abc import Sequence

import numpy as np

from maskwright.eval.metrics.intervals import estimate
from maskwright.eval.metrics.meteor import Meteor
from maskwright.eval.metrics.overlap import Bleu, bleu, rouge


def against_references(pairs: Sequence[tuple[str, str]]) -> tuple[list[list[str]], str]:
    """From (reference, text) pairs: a name and a figure for each metric, and a note on how they were made."""
    scored = [pair for pair in pairs if pair[0].strip()]
    if not scored:
        return [], "Every reference is empty."
    references, texts = zip(*scored, strict=True)
    meteor, counter = Meteor(), Bleu(references)
    means = 100 * np.array([[*rouge(*pair), meteor.score(*pair)] for pair in scored])
    names = "ROUGE-1", "ROUGE-2", "ROUGE-L", meteor.name
    figures = {name: estimate(np.mean, column) for name, column in zip(names, means.T, strict=True)}
    figures["BLEU"] = estimate(bleu, counter.counts(references, texts))
    note = f"From 0 to 100, over the {len(scored):,} rows that have a reference. ROUGE is F1 without stemming."
    return [[name, figure.show(1)] for name, figure in figures.items()], f"{note} BLEU: {counter.signature}"
