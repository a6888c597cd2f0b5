"""Linear layers in fp32, bf16 and, on a CPU, int8. Nearly all of the time goes here."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor

Linear = Callable[[Tensor], Tensor]

_SMOOTHING = 0.35  # SmoothQuant's alpha: the power of a channel's spread that moves into the weights


def make_linear(weight: Tensor, bias: Tensor | None, precision: str) -> Linear:
    """Returns a function from [n, in] to [n, out]. It returns bf16 at that precision, and fp32 otherwise."""
    if precision == "int8":
        return Int8Linear(PlainLinear(weight, bias))
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    weight, bias = weight.to(dtype), None if bias is None else bias.to(dtype)
    if weight.is_cuda:
        return aligned_linear(weight, bias)
    return OneDnnLinear(weight, bias) if _onednn_runs(dtype) else PlainLinear(weight, bias)


def use_fast_linears(model: torch.nn.Module, precision: str) -> None:
    """Make a stock model run its linear layers through `make_linear`. It can no longer be trained or moved."""

    def forward(linear: Linear, x: Tensor) -> Tensor:
        return linear(x.reshape(-1, x.shape[-1])).to(x.dtype).reshape(*x.shape[:-1], -1)

    for layer in model.modules():
        if type(layer) is torch.nn.Linear:
            bias = None if layer.bias is None else layer.bias.detach()
            vars(layer)["forward"] = partial(forward, make_linear(layer.weight.detach(), bias, precision))


def free_stock_linears(model: torch.nn.Module) -> None:
    """Frees the weights that `use_fast_linears` has replaced. The model cannot change its precision after this."""
    for layer in model.modules():
        for parameter in layer.parameters(recurse=False):
            # Any weight that still points into the model's file would keep all of that file in memory.
            parameter.data = parameter.new_empty(0) if type(layer) is torch.nn.Linear else parameter.data.clone()


def aligned_linear(weight: Tensor, bias: Tensor | None) -> Linear:
    """Pad the outputs, since a GPU's fast kernels need a round number of them, which few vocabularies have."""
    size, weight, bias = len(weight), pad_rows(weight), None if bias is None else pad_rows(bias)
    return lambda x: torch.nn.functional.linear(x.to(weight.dtype), weight, bias)[:, :size]


@dataclass(eq=False)
class PlainLinear:
    weight: Tensor  # [out, in]
    bias: Tensor | None

    def __call__(self, x: Tensor) -> Tensor:
        return torch.nn.functional.linear(x.to(self.weight.dtype), self.weight, self.bias)


class OneDnnLinear(PlainLinear):
    """Packs the weights once for oneDNN. That is much faster on few rows, and makes a row independent of its batch."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__(torch.ops.mkldnn._reorder_linear_weight(weight, 512), bias)

    def __call__(self, x: Tensor, gelu: bool = False) -> Tensor:
        padded, (after, variant) = pad_rows(x.to(self.weight.dtype)), ("gelu", "none") if gelu else ("none", "")
        y: Tensor = torch.ops.mkldnn._linear_pointwise(padded, self.weight, self.bias, after, [], variant)
        return y[: len(x)]

    def __getstate__(self) -> dict[str, Any]:
        return {"weight": self.weight.to_dense(), "bias": self.bias}


@cache
def _onednn_runs(dtype: torch.dtype) -> bool:
    """Returns whether oneDNN's operators work. They are private to torch, and missing from some builds."""
    x = torch.arange(-32, 32).reshape(8, 8).to(dtype) % 5
    try:
        linear, expected = OneDnnLinear(x, x[0].clone()), x @ x.T + x[0]
        return torch.equal(linear(x), expected) and torch.allclose(linear(x, gelu=True), expected, atol=0.2)
    except (AttributeError, RuntimeError, TypeError):
        return False


@dataclass(eq=False)
class Int8Linear:
    """Runs its first call in fp32, to calibrate on that input, and every later one in int8."""

    layer: "PlainLinear | QuantisedLinear"

    def __call__(self, x: Tensor) -> Tensor:
        y = self.layer(x)
        if isinstance(self.layer, PlainLinear):
            self.layer = QuantisedLinear.of(self.layer, x)
        return y


@dataclass(eq=False)
class QuantisedLinear:
    """Quantises the weights per output channel, and the inputs per token.

    One very large input channel would leave the others no precision. So a channel's mean goes into the bias (Wei et al.
    2023), and part of its spread into the weights (SmoothQuant, Xiao et al. 2023).
    """

    levels: Tensor  # [out, in] int8
    scales: Tensor  # [out], the size of one level
    sums: Tensor  # [out], of each row of weights
    bias: Tensor  # [out]
    smoothing: Tensor  # [in]
    shift: Tensor  # [in]

    def __post_init__(self) -> None:
        self._zeros = torch.zeros(len(self.levels), dtype=torch.long)
        self.levels = torch.ops.onednn.qlinear_prepack(self.levels.contiguous(), None)

    @classmethod
    def of(cls, layer: PlainLinear, sample: Tensor) -> "QuantisedLinear":
        weight, bias = layer.weight, 0 if layer.bias is None else layer.bias
        mean, spread = sample.mean(0), sample.std(0, correction=0)
        spread = spread.clamp(min=max(float(spread.mean()), 1e-5))  # a small channel may be large in other text
        size = weight.square().mean(0).sqrt().clamp(min=1e-5)
        smoothing = size ** (1 - _SMOOTHING) / spread**_SMOOTHING
        bias, weight = bias + weight @ mean, weight / smoothing
        largest = torch.maximum(weight.amax(1), -weight.amin(1)).clamp(min=1e-8)
        scales = largest / highest_level()
        levels = weight.div_(scales[:, None]).round_()
        return cls(levels.to(torch.int8), scales, levels.sum(1) * scales, bias, smoothing, -mean * smoothing)

    def __call__(self, x: Tensor) -> Tensor:
        x = torch.addcmul(self.shift, x, self.smoothing)
        low = x.amin(1, keepdim=True)
        step = (x.amax(1, keepdim=True) - low).clamp_(min=1e-8) / 255
        multiple = 8 if len(x) <= 8 else 16  # the beams of one text take 8 rows
        inputs = pad_rows(x.sub_(low - step / 2).div_(step).to(torch.uint8), multiple)
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            inputs, 1.0, 0, self.levels, self.scales, self._zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )[: len(x)]
        return torch.addcmul(self.bias, y, step, out=y).addcmul_(low, self.sums)

    def __getstate__(self) -> dict[str, Any]:
        levels = self.levels.to_dense().T.contiguous()
        if not torch.equal(levels[:16].sum(1) * self.scales[:16], self.sums[:16]):
            raise TypeError("This build of torch does not keep int8 weights transposed.")
        return {field.name: getattr(self, field.name) for field in fields(self)} | {"levels": levels}


def highest_level() -> int:
    """Returns the largest int8 weight. Without VNNI, products are summed in 16 bits, and 127 would overflow."""
    return 127 if torch.cpu._is_vnni_supported() else 63


@cache
@torch.inference_mode()
def int8_runs() -> bool:
    """Returns whether the int8 operators work. They are private to torch, and missing from some builds."""
    x = torch.eye(8, dtype=torch.float32)
    try:
        linear = Int8Linear(PlainLinear(x, None))
        return all(torch.allclose(linear(x), x, atol=0.05) for _ in range(2))
    except (AttributeError, RuntimeError, TypeError):
        return False


def pad_rows(x: Tensor, multiple: int = 16) -> Tensor:
    """Pad with rows of zeros. oneDNN keeps a kernel for each number of rows, and those would add up to a gigabyte."""
    missing = -len(x) % multiple
    return torch.nn.functional.pad(x, (0, 0) * (x.dim() - 1) + (0, missing)) if missing else x
