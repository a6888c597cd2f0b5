"""How right a classifier or tagger is, as a row of counts for each test item."""

from collections.abc import Collection, Hashable, Iterable

import numpy as np
from scipy.stats import rankdata


def matches(predicted: Iterable[Collection[Hashable]], true: Iterable[Collection[Hashable]]) -> np.ndarray:
    """For each item: how many labels or spans are right, are predicted, and are true."""
    return np.array([[len(set(a) & set(b)), len(set(a)), len(set(b))] for a, b in zip(predicted, true, strict=True)])


def f1(counts: np.ndarray) -> float:
    """Micro F1, in percent. With one class for each item, it is accuracy."""
    right, predicted, true = counts[:, :3].sum(0)
    return float(200 * right / (predicted + true)) if right else 0.0


def mean_auc(scores: np.ndarray, truth: np.ndarray) -> float:
    """The area under the ROC curve, in percent, averaged over the classes [items, classes] that have one."""
    positive, negative = truth.sum(0), (1 - truth).sum(0)
    wins = (rankdata(scores, axis=0) * truth).sum(0) - positive * (positive + 1) / 2
    known = positive * negative > 0
    return float(100 * np.mean(wins[known] / (positive * negative)[known])) if known.any() else 50.0
