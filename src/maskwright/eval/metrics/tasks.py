"""The usual figures of GLUE and SQuAD, from 0 to 100. Each statistic takes rows of [predicted, true]."""

import re
import string
from collections import Counter
from collections.abc import Sequence

import numpy as np

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def accuracy(rows: np.ndarray) -> float:
    return float(100 * np.mean(rows[:, 0] == rows[:, 1]))


def class_f1(rows: np.ndarray, label: int) -> float:
    is_it = rows == label
    return float(200 * is_it.all(1).sum() / max(is_it.sum(), 1))


def matthews(rows: np.ndarray) -> float:
    """For any number of classes (Gorodkin 2004)."""
    count, right = float(len(rows)), np.sum(rows[:, 0] == rows[:, 1])
    predicted, true = (np.bincount(column, minlength=rows.max() + 1).astype(float) for column in rows.T)
    scale = (count**2 - predicted @ predicted) * (count**2 - true @ true)
    return float(100 * (right * count - predicted @ true) / scale**0.5) if scale else 0.0


def pearson(rows: np.ndarray) -> float:
    return float(100 * np.corrcoef(rows.T)[0, 1]) if np.ptp(rows, axis=0).all() else 0.0


def spearman(rows: np.ndarray) -> float:
    return pearson(np.stack([_ranks(column) for column in rows.T], 1))


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share the mean of their ranks."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: np.ndarray = (np.cumsum(counts) - (counts - 1) / 2)[which]
    return ranks


def answer_scores(answer: str, accepted: Sequence[str]) -> tuple[float, float]:
    """Exact match and F1 against the nearest accepted answer (Rajpurkar et al. 2016). With none, "" is right."""
    ours, all_theirs = _answer_words(answer), [words for text in accepted if (words := _answer_words(text))] or [[]]

    def f1(theirs: list[str]) -> float:
        return 2 * (Counter(ours) & Counter(theirs)).total() / (len(ours) + len(theirs)) if ours or theirs else 1.0

    return 100.0 * (ours in all_theirs), 100 * max(map(f1, all_theirs))


def _answer_words(text: str) -> list[str]:
    return re.sub(r"\b(?:an?|the)\b", " ", text.lower().translate(_NO_PUNCTUATION)).split()
