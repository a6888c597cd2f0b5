"""Matrix products, where nearly all the time goes, at each precision."""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

from maskwright.model.kernels import rounded_up
from maskwright.model.quantised import Int8Linear

Linear = Callable[[Tensor], Tensor]


def make_linear(weight: Tensor, bias: Tensor | None, precision: str) -> Linear:
    """A function from [n, in] to [n, out] on the CPU. It returns bf16 at that precision, and fp32 otherwise."""
    if precision == "int8":
        return Int8Linear(weight, bias)
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    weight, bias = weight.to(dtype), None if bias is None else bias.to(dtype)
    if _onednn_runs(dtype):
        return _onednn_linear(weight, bias)
    return lambda x: torch.nn.functional.linear(x.to(dtype), weight, bias)


def _onednn_linear(weight: Tensor, bias: Tensor | None) -> Linear:
    """Weights laid out once for oneDNN. That is much faster on few rows, and a row's result ignores its batch."""
    packed, dtype = torch.ops.mkldnn._reorder_linear_weight(weight, 512), weight.dtype

    def linear(x: Tensor) -> Tensor:
        y: Tensor = torch.ops.mkldnn._linear_pointwise(rounded_up(x.to(dtype)), packed, bias, "none", [], "")
        return y[: len(x)]

    return linear


@cache
def _onednn_runs(dtype: torch.dtype) -> bool:
    """The operators are private to torch and missing from some builds, so try them before relying on them."""
    x = torch.arange(-32, 32).reshape(8, 8).to(dtype) % 5
    try:
        return torch.equal(_onednn_linear(x, x[0].clone())(x), x @ x.T + x[0])
    except (AttributeError, RuntimeError, TypeError):
        return False
