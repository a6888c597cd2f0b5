"""Matrix products, where nearly all the time goes, at each precision."""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

Linear = Callable[[Tensor], Tensor]


def make_linear(weight: Tensor, bias: Tensor | None, precision: str) -> Linear:
    """A function from [n, in] to [n, out] on the CPU. It returns bf16 at that precision, and fp32 otherwise."""
    if precision == "int8":
        return _Int8Linear(weight, bias)
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    weight, bias = weight.to(dtype), None if bias is None else bias.to(dtype)
    if _onednn_runs(dtype):
        return _onednn_linear(weight, bias)
    return lambda x: torch.nn.functional.linear(x.to(dtype), weight, bias)


def _onednn_linear(weight: Tensor, bias: Tensor | None) -> Linear:
    """Weights laid out once for oneDNN. That is much faster on few rows, and a row's result ignores its batch."""
    packed, dtype = torch.ops.mkldnn._reorder_linear_weight(weight, 512), weight.dtype

    def linear(x: Tensor) -> Tensor:
        y: Tensor = torch.ops.mkldnn._linear_pointwise(_rounded_up(x.to(dtype)), packed, bias, "none", [], "")
        return y[: len(x)]

    return linear


def _rounded_up(x: Tensor) -> Tensor:
    """oneDNN compiles and keeps a kernel for each number of rows. Without rounding, those add up to a gigabyte."""
    return torch.nn.functional.pad(x, (0, 0, 0, -len(x) % 16)) if len(x) % 16 else x


@cache
def _onednn_runs(dtype: torch.dtype) -> bool:
    """The operators are private to torch and missing from some builds, so try them before relying on them."""
    x = torch.arange(-32, 32).reshape(8, 8).to(dtype) % 5
    try:
        return torch.equal(_onednn_linear(x, x[0].clone())(x), x @ x.T + x[0])
    except (AttributeError, RuntimeError, TypeError):
        return False


@cache
def int8_runs() -> bool:
    x = torch.eye(8, dtype=torch.float32)
    try:
        linear = _Int8Linear(x, None)
        return all(torch.allclose(linear(x), x, atol=0.05) for _ in range(2))
    except (AttributeError, RuntimeError, TypeError):
        return False


class _Int8Linear:
    """Weights with a scale per output, and inputs with a scale per token.

    A few very large input channels would leave the others no precision. So the first call, which is the load-time
    probe, runs in fp32 and moves half of each channel's size into the weights (SmoothQuant, Xiao et al. 2023).
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._weight, self._bias = weight, bias
        self._smoothing: Tensor | None = None

    def __call__(self, x: Tensor) -> Tensor:
        if self._smoothing is None:
            result = torch.nn.functional.linear(x, self._weight, self._bias)
            self._quantise(x)
            return result
        x = x * self._smoothing
        scale = x.abs().amax(1, keepdim=True).clamp_(min=1e-8) / 127
        levels = _rounded_up(x.div_(scale).add_(128.5).to(torch.uint8))
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 128, self._weight, self._scales, self._zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )[: len(x)]
        return y.mul_(scale) if self._bias is None else torch.addcmul(self._bias, y, scale)

    def _quantise(self, sample: Tensor) -> None:
        self._smoothing = (self._weight.abs().amax(0).clamp(min=1e-5) / sample.abs().amax(0).clamp(min=1e-2)).sqrt()
        weight = self._weight / self._smoothing
        # Without VNNI, pairs of products are summed in 16 bits, and full-range weights would overflow.
        self._scales = weight.abs().amax(1).clamp(min=1e-8) / (127 if torch.cpu._is_vnni_supported() else 63)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._weight = torch.ops.onednn.qlinear_prepack((weight / self._scales[:, None]).round().to(torch.int8), None)
