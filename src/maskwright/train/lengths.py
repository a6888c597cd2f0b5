"""The length head before training. From a source's states alone, a short run learns one length for all sources."""

import numpy as np
import torch
from torch import Tensor

_LEAST_VARIANCE = 0.05**2


def first_head(sources: np.ndarray, targets: np.ndarray, longest: int, hidden: int) -> tuple[Tensor, Tensor]:
    """Weight and bias, from the sizes of some sources and of their targets.

    This is Bayes' rule. The prior is the targets' sizes, smoothed, and the log of a source's size is taken to be
    normal about a line in the log of its target's. The result is linear in that log, which ends a source's summary.
    """
    lengths, (sizes, counts) = np.arange(1, longest + 1), np.unique(targets, return_counts=True)
    prior = np.exp(-0.5 * (lengths[:, None] - sizes) ** 2) @ counts + 0.01
    x, y = np.log(targets) - np.log(targets).mean(), np.log(sources) - np.log(sources).mean()
    slope = x @ y / (x @ x + 1e-6)
    variance = max(np.var(y - slope * x), _LEAST_VARIANCE)
    shifts = slope * (np.log(lengths) - np.log(targets).mean())
    weight = np.column_stack([np.zeros((longest, hidden)), shifts / variance])
    bias = np.log(prior / prior.sum()) - shifts * (np.log(sources).mean() + shifts / 2) / variance
    return torch.tensor(weight, dtype=torch.float32), torch.tensor(bias, dtype=torch.float32)
