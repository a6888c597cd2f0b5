"""The quick student of `report --test`: linear models on words, which train in seconds and know nothing beforehand."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Any

import numpy as np
import regex
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC

from maskwright.io.records import Record
from maskwright.result import Span
from maskwright.text.classes import Label, LabelScheme
from maskwright.text.tagging import Range, labels_of, to_spans, to_tags, word_ranges
from maskwright.text.transitions import Transitions


@dataclass(frozen=True)
class LinearLearner:
    """A learner that trains support vector machines, whose C is `cost`."""

    cost: float = 1.0

    def classifier(self, rows: Sequence[Record]) -> Callable[[Sequence[str]], list[Label]]:
        """Trains a classifier on the tf-idf of words and of pairs of words."""
        rows = [row for row in rows if row.label]
        scheme, vectorizer = (
            LabelScheme([row.label for row in rows]),
            TfidfVectorizer(analyzer=_terms, sublinear_tf=True),
        )
        targets = np.array([scheme.targets(row.label) for row in rows])
        scores = self._fit(vectorizer.fit_transform([row.text for row in rows]), targets)

        def predict(texts: Sequence[str]) -> list[Label]:
            chosen = ((row == row.max()) | ((row > 0) & scheme.several) for row in scores(vectorizer.transform(texts)))
            return [tuple(compress(scheme.classes, row))[: None if scheme.several else 1] for row in chosen]

        return predict

    def tagger(self, rows: Sequence[Record]) -> Callable[[Sequence[str]], list[list[Span]]]:
        """Trains a tagger on each word, its shape and its ends, and on the two words on each side."""
        labels, vectorizer = labels_of(row.spans for row in rows), CountVectorizer(analyzer=list, binary=True)
        words = [word_ranges(row.text) for row in rows]
        tags = [tag for row, own in zip(rows, words, strict=True) for tag in to_tags(own, row.spans, labels)]
        features = vectorizer.fit_transform(
            f for row, own in zip(rows, words, strict=True) for f in _clues(row.text, own)
        )
        scores = self._fit(features, np.eye(1 + 2 * len(labels), dtype=np.int8)[tags])
        best_tags = Transitions(1 + 2 * len(labels)).best_tags

        def predict(texts: Sequence[str]) -> list[list[Span]]:
            ranges = list(map(word_ranges, texts))
            table = scores(vectorizer.transform(f for pair in zip(texts, ranges, strict=True) for f in _clues(*pair)))
            parts = np.split(table, np.cumsum(list(map(len, ranges)))[:-1])
            return [to_spans(own, best_tags(part), labels) for own, part in zip(ranges, parts, strict=True)]

        return predict

    def _fit(self, features: Any, targets: np.ndarray) -> Callable[[Any], np.ndarray]:
        """Fits one machine for each column of `targets`. A column that is never true scores lowest."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", category=ConvergenceWarning)
            warnings.filterwarnings("ignore", "Label .* is present in all training examples")
            model = OneVsRestClassifier(LinearSVC(C=self.cost, random_state=0)).fit(features, targets)
        return lambda new: np.where(targets.any(0), model.decision_function(new).reshape(-1, targets.shape[1]), -1e9)


def _terms(text: str) -> list[str]:
    words = [text[start:end].lower() for start, end in word_ranges(text)]
    return ["", *words, *map(" ".join, pairwise(words))]


def _clues(text: str, ranges: Sequence[Range]) -> Iterator[list[str]]:
    words = ["", "", *(text[start:end] for start, end in ranges), "", ""]
    shapes = [
        regex.sub(r"\p{Lu}+|\p{Ll}+|\d+", lambda run: "0" if run[0].isdigit() else "aA"[run[0].isupper()], w)
        for w in words
    ]
    for at in range(2, len(words) - 2):
        word = words[at].lower()
        around = [f"{step} {words[at + step].lower()}" for step in range(-2, 3)]
        yield [*around, *(f"shape {step} {shapes[at + step]}" for step in (-1, 0, 1)), f"^{word[:3]}", f"{word[-3:]}$"]
