"""Linear layers in fp32, bf16 and, on a CPU, int8. Nearly all of the time goes here."""

from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor

Linear = Callable[[Tensor], Tensor]

_SMOOTHING = 0.35  # SmoothQuant's alpha: the power of a channel's spread that moves into the weights


def make_linear(weight: Tensor, bias: Tensor | None, precision: str) -> Linear:
    """A function from [n, in] to [n, out]. It returns bf16 at that precision, and fp32 otherwise."""
    if precision == "int8":
        return Int8Linear(weight, bias)
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    weight, bias = weight.to(dtype), None if bias is None else bias.to(dtype)
    if weight.is_cuda:
        return aligned_linear(weight, bias)
    if _onednn_runs(dtype):
        return _onednn_linear(weight, bias)
    return lambda x: torch.nn.functional.linear(x.to(dtype), weight, bias)


def use_fast_linears(model: torch.nn.Module, precision: str) -> None:
    """Make a stock model run its linear layers through `make_linear`. It can no longer be trained or moved."""

    def forward(linear: Linear, x: Tensor) -> Tensor:
        return linear(x.reshape(-1, x.shape[-1])).to(x.dtype).reshape(*x.shape[:-1], -1)

    for layer in model.modules():
        if type(layer) is torch.nn.Linear:
            bias = None if layer.bias is None else layer.bias.detach()
            vars(layer)["forward"] = partial(forward, make_linear(layer.weight.detach(), bias, precision))


def aligned_linear(weight: Tensor, bias: Tensor | None) -> Linear:
    """Pad the outputs, since a GPU's fast kernels need a round number of them, which few vocabularies have."""
    size, weight, bias = len(weight), pad_rows(weight), None if bias is None else pad_rows(bias)
    return lambda x: torch.nn.functional.linear(x.to(weight.dtype), weight, bias)[:, :size]


def _onednn_linear(weight: Tensor, bias: Tensor | None) -> Linear:
    """Pack the weights once for oneDNN. That is much faster on few rows, and makes a row independent of its batch."""
    packed, dtype = torch.ops.mkldnn._reorder_linear_weight(weight, 512), weight.dtype

    def linear(x: Tensor) -> Tensor:
        y: Tensor = torch.ops.mkldnn._linear_pointwise(pad_rows(x.to(dtype)), packed, bias, "none", [], "")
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


class Int8Linear:
    """Quantises the weights per output channel, and the inputs per token.

    One very large input channel would leave the others no precision. So the first call runs in fp32, to calibrate.
    A channel's mean then goes into the bias (Wei et al. 2023), and part of its spread into the weights (SmoothQuant,
    Xiao et al. 2023).
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._weight, self._bias = weight, torch.zeros(len(weight)) if bias is None else bias
        self._smoothing: Tensor | None = None

    def __call__(self, x: Tensor) -> Tensor:
        if self._smoothing is None:
            result = torch.nn.functional.linear(x, self._weight, self._bias)
            self._quantise(x)
            return result
        x = torch.addcmul(self._shift, x, self._smoothing)
        low = x.amin(1, keepdim=True)
        step = (x.amax(1, keepdim=True) - low).clamp_(min=1e-8) / 255
        levels = pad_rows(x.sub_(low - step / 2).div_(step).to(torch.uint8))
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self._weight, self._scales, self._zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )[: len(x)]
        return torch.addcmul(self._bias, y, step, out=y).addcmul_(low, self._sums)

    def _quantise(self, sample: Tensor) -> None:
        mean, spread = sample.mean(0), sample.std(0, correction=0)
        spread = spread.clamp(min=max(float(spread.mean()), 1e-5))  # a small channel may be large in other text
        size = self._weight.square().mean(0).sqrt().clamp(min=1e-5)
        self._smoothing = size ** (1 - _SMOOTHING) / spread**_SMOOTHING
        self._shift, self._bias = -mean * self._smoothing, self._bias + self._weight @ mean
        weight = self._weight / self._smoothing
        # Without VNNI, pairs of products are summed in 16 bits, and full-range weights would overflow.
        largest = torch.maximum(weight.amax(1), -weight.amin(1)).clamp(min=1e-8)
        self._scales = largest / (127 if torch.cpu._is_vnni_supported() else 63)
        levels = weight.div_(self._scales[:, None]).round_()
        self._sums, self._zeros = levels.sum(1) * self._scales, torch.zeros(len(weight), dtype=torch.long)
        self._weight = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), None)


@cache
@torch.inference_mode()
def int8_runs() -> bool:
    """The operators are private to torch and missing from some builds, so try them before relying on them."""
    x = torch.eye(8, dtype=torch.float32)
    try:
        linear = Int8Linear(x, None)
        return all(torch.allclose(linear(x), x, atol=0.05) for _ in range(2))
    except (AttributeError, RuntimeError, TypeError):
        return False


def pad_rows(x: Tensor, multiple: int = 16) -> Tensor:
    """Pad with rows of zeros. oneDNN keeps a kernel for each number of rows, and those would add up to a gigabyte."""
    missing = -len(x) % multiple
    return torch.nn.functional.pad(x, (0, 0) * (x.dim() - 1) + (0, missing)) if missing else x
