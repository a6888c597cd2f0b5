"""Shapes for oneDNN, which compiles and keeps a kernel for each."""

import torch
from torch import Tensor


def rounded_up(x: Tensor, multiple: int = 16) -> Tensor:
    """With rows of zeros added. Kernels for every number of rows would add up to a gigabyte."""
    missing = -len(x) % multiple
    return torch.nn.functional.pad(x, (0, 0) * (x.dim() - 1) + (0, missing)) if missing else x
