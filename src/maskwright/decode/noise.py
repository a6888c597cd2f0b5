"""Random numbers as a hash of what they are for, so that no draw depends on the batch or on global state."""

import numpy as np
import torch
from torch import Tensor


def mix(keys: Tensor, values: Tensor | int) -> Tensor:
    """New int64 keys from keys and values, broadcast together. This is the SplitMix64 finaliser."""
    counter = torch.as_tensor(values).expand(torch.broadcast_shapes(keys.shape, torch.as_tensor(values).shape))
    x = keys.numpy().astype(np.uint64) + (counter.numpy().astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> 27)) * np.uint64(0x94D049BB133111EB)
    return torch.from_numpy((x ^ (x >> 31)).astype(np.int64))


def uniform(keys: Tensor) -> Tensor:
    """A float64 strictly between 0 and 1 for each mixed key."""
    return ((keys & (2**52 - 1)).double() + 0.5) / 2**52
