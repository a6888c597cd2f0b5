"""The teacher of spans: a logistic regression on each word's frozen features, decoded as a sequence of BIO tags."""

from collections.abc import Sequence

import torch
from more_itertools import chunked
from torch import Tensor

from maskwright.model.features import Features, Standardiser
from maskwright.model.probes import Logistic, fit_logistic
from maskwright.result import Span
from maskwright.text.tagging import Range, best_spans, labels_of, to_tags
from maskwright.text.transitions import Transitions, count_transitions

Tagged = list[tuple[Span, float]]  # a text's mentions, each with its probability
_Fitted = tuple[Logistic, Transitions]

_PENALTY, _FOLDS, _BATCH_TEXTS = 0.01, 3, 128


class TagProbe:
    def __init__(self, features: Features, rows: Sequence[tuple[str, Sequence[Span]]]) -> None:
        self._features, self._labels = features, labels_of(spans for _, spans in rows)
        words, states = zip(*features.of_words([text for text, _ in rows]), strict=True)
        self._standardise = Standardiser(torch.cat(states))
        inputs = list(map(self._standardise, states))
        tags = [to_tags(own, spans, self._labels) for own, (_, spans) in zip(words, rows, strict=True)]

        def fit(chosen: Sequence[int]) -> _Fitted:
            count = 1 + 2 * len(self._labels)
            classes = torch.tensor([tag for index in chosen for tag in tags[index]], dtype=torch.long)
            logistic = fit_logistic(torch.cat([inputs[index] for index in chosen]), classes, count, _PENALTY)
            return logistic, Transitions(count, count_transitions(tags[index] for index in chosen))

        everything = range(len(rows))
        folds = [fit([index for index in everything if index % _FOLDS != fold]) for fold in range(_FOLDS)]
        # For each row, what a probe that had not seen it would say.
        self.left_out = [self._decode(folds[index % _FOLDS], words[index], inputs[index]) for index in everything]
        self._fitted = fit(everything)

    def __call__(self, texts: Sequence[str]) -> list[Tagged]:
        found = (pair for batch in chunked(texts, _BATCH_TEXTS) for pair in self._features.of_words(batch))
        return [self._decode(self._fitted, words, self._standardise(states)) for words, states in found]

    def _decode(self, fitted: _Fitted, words: Sequence[Range], inputs: Tensor) -> Tagged:
        logistic, transitions = fitted
        return best_spans(words, logistic.log_probs(inputs).numpy(), self._labels, transitions)
