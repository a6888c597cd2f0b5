"""Shapes for oneDNN, which compiles and keeps a kernel for each."""

import torch
from torch import Tensor


def rounded_up(x: Tensor) -> Tensor:
    """With rows of zeros, to a multiple of 16. Kernels for every number of rows would add up to a gigabyte."""
    return torch.nn.functional.pad(x, (0, 0, 0, -len(x) % 16)) if len(x) % 16 else x
