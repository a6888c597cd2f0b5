"""Scores of a classifier or tagger, and the trivial baselines that it must beat.

F1 and AUC are computed for every bootstrap draw, where a call to scikit-learn is many times slower.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence

import numpy as np

from maskwright.io.records import Record
from maskwright.result import Span
from maskwright.text.characters import fold
from maskwright.text.classes import Label, LabelScheme
from maskwright.text.words import Phrases


def matches(predicted: Iterable[Collection[Hashable]], true: Iterable[Collection[Hashable]]) -> np.ndarray:
    """Returns a row for each item: its numbers of correct, of predicted and of true labels or spans."""
    return np.array([[len(set(a) & set(b)), len(set(a)), len(set(b))] for a, b in zip(predicted, true, strict=True)])


def f1(counts: np.ndarray) -> float:
    """Returns micro F1 in percent, from rows of `matches`. With one class for each item, it equals accuracy."""
    right, predicted, true = counts[:, :3].sum(0)
    return float(200 * right / (predicted + true)) if right else 0.0


def mean_auc(scores: np.ndarray, truth: np.ndarray) -> float:
    """Returns the mean ROC AUC in percent of tables [items, classes], over classes with both kinds of item."""
    from scipy.stats import rankdata  # `predict` scores with this module, and needs no extra

    positive, negative = truth.sum(0), (1 - truth).sum(0)
    wins = (rankdata(scores, axis=0) * truth).sum(0) - positive * (positive + 1) / 2
    defined = positive * negative > 0
    return float(100 * np.mean(wins[defined] / (positive * negative)[defined])) if defined.any() else 50.0


def constant_label(labels: Sequence[Label]) -> Label:
    """Returns the most frequent class. For multi-label data, the set of most frequent classes with the best F1."""
    scheme = LabelScheme(labels)
    sets = [tuple(scheme.classes[: count + 1]) for count in range(len(scheme.classes) if scheme.several else 1)]
    return max(sets, key=lambda label: f1(matches([label] * len(labels), labels)))


def dictionary_tags(rows: Sequence[Record], texts: Sequence[str]) -> list[list[Span]]:
    """Find the mentions of `rows` in `texts`, longest first, and give each its most frequent label."""
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        for span in row.spans:
            labels[_normalised(row.text[span.start : span.end])][span.label] += 1
    phrases = Phrases(row.text[span.start : span.end] for row in rows for span in row.spans)
    tagged = []
    for text in texts:
        spans: list[Span] = []
        for start, end in sorted(phrases.find(text), key=lambda found: (found[0], -found[1])):
            if not spans or spans[-1].end <= start:
                spans.append(Span(start, end, labels[_normalised(text[start:end])].most_common(1)[0][0]))
        tagged.append(spans)
    return tagged


def _normalised(mention: str) -> str:
    return "".join(fold(mention).split())
