"""The standard metrics of GLUE and SQuAD, from 0 to 100. Each statistic takes rows of [predicted, true].

Accuracy, F1 and Matthews do not call scikit-learn: its input checks make a bootstrap tens of times slower.
"""

import re
import string
from collections import Counter
from collections.abc import Sequence

import numpy as np

from maskwright.errors import require

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def accuracy(rows: np.ndarray) -> float:
    return float(100 * np.mean(rows[:, 0] == rows[:, 1]))


def class_f1(rows: np.ndarray, label: int) -> float:
    is_label = rows == label
    return float(200 * is_label.all(1).sum() / max(is_label.sum(), 1))


def matthews(rows: np.ndarray) -> float:
    """Returns the Matthews correlation, for any number of classes (Gorodkin 2004)."""
    count, right = float(len(rows)), np.sum(rows[:, 0] == rows[:, 1])
    predicted, true = (np.bincount(column, minlength=rows.max() + 1).astype(float) for column in rows.T)
    scale = (count**2 - predicted @ predicted) * (count**2 - true @ true)
    return float(100 * (right * count - predicted @ true) / scale**0.5) if scale else 0.0


def pearson(rows: np.ndarray) -> float:
    return float(100 * np.corrcoef(rows.T)[0, 1]) if np.ptp(rows, axis=0).all() else 0.0


def spearman(rows: np.ndarray) -> float:
    return pearson(require("scipy.stats", "Scoring a regressor", "train").rankdata(rows, axis=0))


def answer_scores(answer: str, accepted: Sequence[str]) -> tuple[float, float]:
    """Returns exact match and F1 against the best answer (Rajpurkar et al. 2016). If there is none, "" is right."""
    given, targets = _answer_words(answer), [words for text in accepted if (words := _answer_words(text))] or [[]]

    def f1(target: list[str]) -> float:
        return 2 * (Counter(given) & Counter(target)).total() / (len(given) + len(target)) if given or target else 1.0

    return 100.0 if given in targets else 0.0, 100 * max(map(f1, targets))


def _answer_words(text: str) -> list[str]:
    return re.sub(r"\b(?:an?|the)\b", " ", text.lower().translate(_NO_PUNCTUATION)).split()
