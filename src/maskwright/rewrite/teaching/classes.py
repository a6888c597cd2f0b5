"""The teacher of classes: a ridge regression on a frozen encoder, calibrated on its leave-one-out predictions."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from maskwright.model.features import Features, Standardiser
from maskwright.model.probes import fit_ridge
from maskwright.text.classes import Label, LabelScheme

_PENALTIES = 10 ** torch.arange(-2, 1.1, 0.5, dtype=torch.float64)
_SLOPES, _THRESHOLDS = (2 ** torch.arange(-2, 6.1, 0.25)).tolist(), torch.arange(0.2, 0.51, 0.05).tolist()


class ClassProbe:
    def __init__(self, features: Features, texts: Sequence[str], labels: Sequence[Label]) -> None:
        scheme, states = LabelScheme(labels), features.of_texts(texts)
        self._features, self._standardise, self._classes = features, Standardiser(states), scheme.classes
        self.several, targets = scheme.several, torch.tensor([scheme.targets(label) for label in labels])
        self._prior = targets.mean(0)
        fitted = fit_ridge(self._standardise(states).double(), (targets - self._prior).double(), _PENALTIES)
        self._weights, left_out = fitted.weights.float(), targets - fitted.residuals.float()
        self._slope, self._threshold = self._calibrate(left_out, targets)
        self._usual = float(left_out.amax(1).median().clamp(min=1e-6))
        self.left_out = self._shares(left_out)  # for each row, what a probe that had not seen it would say

    def __call__(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """For each text, the probability of each class. They sum to less than 1 if it is unlike every class."""
        return self._shares(self._standardise(self._features.of_texts(texts)) @ self._weights + self._prior)

    def _shares(self, scores: Tensor) -> list[dict[str, float]]:
        logits = self._slope * (scores - self._threshold)
        # Softmax is sure of a text that is a little nearer to one class, however far it is from all of them.
        likeness = (scores.amax(1, keepdim=True) / self._usual).clamp(1e-6, 1)
        shares = logits.sigmoid() if self.several else logits.softmax(1) * likeness
        return [dict(zip(self._classes, row, strict=True)) for row in shares.tolist()]

    def _calibrate(self, scores: Tensor, targets: Tensor) -> tuple[float, float]:
        """The slope and threshold with the least loss. Smoothed targets keep a few easy rows from giving certainty."""
        smoothing = 2 / (len(targets) + 2)
        smoothed = (1 - smoothing) * targets + smoothing * targets.mean(0)
        loss = binary_cross_entropy_with_logits if self.several else cross_entropy
        tried = [(slope, threshold) for slope in _SLOPES for threshold in (_THRESHOLDS if self.several else [0.0])]
        return min(tried, key=lambda pair: float(loss(pair[0] * (scores - pair[1]), smoothed)))
