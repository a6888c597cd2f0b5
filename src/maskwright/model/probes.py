"""Linear models on frozen features."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

_ITERATIONS = 60


class Ridge(NamedTuple):
    weights: Tensor  # [features, targets]
    residuals: Tensor  # [rows, targets]: each row's error when it is left out of the fit


def fit_ridge(features: Tensor, targets: Tensor, penalties: Tensor) -> Ridge:
    """Fits the regression whose penalty has the least leave-one-out error. Features and targets must be centred."""
    left, singular, right = torch.linalg.svd(features, full_matrices=False)
    projected, tried = left.T @ targets, []
    for penalty in penalties:
        shrink = singular**2 / (singular**2 + penalty)
        leverage = left.square() @ shrink + 1 / len(targets)
        tried.append((targets - left @ (shrink[:, None] * projected)) / (1 - leverage)[:, None])
    best = int(torch.stack([residuals.square().sum() for residuals in tried]).argmin())
    return Ridge(right.T @ ((singular / (singular**2 + penalties[best]))[:, None] * projected), tried[best])


class Logistic(NamedTuple):
    weights: Tensor  # [features, classes]
    bias: Tensor

    def log_probs(self, features: Tensor) -> Tensor:
        return (features @ self.weights + self.bias).log_softmax(1)


def fit_logistic(features: Tensor, classes: Tensor, count: int, penalty: float, several: bool = False) -> Logistic:
    """Fits a logistic regression. `penalty` applies to features that are centred and have a mean norm of 1.

    `classes` has an index for each row, or its probabilities [rows, count]. With `several`, they need not sum to 1.
    """
    criterion = binary_cross_entropy_with_logits if several else cross_entropy
    with torch.inference_mode(False), torch.enable_grad():
        centre = features.mean(0)
        scale = (features - centre).square().sum(1).mean().sqrt().clamp(min=1e-6)
        features, classes = (features - centre) / scale, classes.clone()
        weights = features.new_zeros(features.shape[1], count, requires_grad=True)
        bias = features.new_zeros(count, requires_grad=True)
        optimiser = torch.optim.LBFGS([weights, bias], max_iter=_ITERATIONS, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimiser.zero_grad()
            total = criterion(features @ weights + bias, classes, reduction="sum")
            mean = (total + penalty / 2 * weights.square().sum() + 1e-3 * bias.square().sum()) / len(classes)
            mean.backward()
            return mean

        optimiser.step(loss)
    scaled = weights.detach() / scale
    return Logistic(scaled, bias.detach() - centre @ scaled)
