"""Matrix products in int8, for models whose activations have a few very large channels."""

from functools import cache

import torch
from torch import Tensor

from maskwright.model.kernels import rounded_up

_MOVED = 0.35  # the power of a channel's spread that goes into the weights


class Int8Linear:
    """Weights with a scale for each output, and inputs with a range for each token.

    A very large channel would leave the others no precision. So the first call runs in fp32, and measures them.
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
        levels = rounded_up(x.sub_(low - step / 2).div_(step).to(torch.uint8))
        y: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self._weight, self._scales, self._zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )[: len(x)]
        return torch.addcmul(self._bias, y, step, out=y).addcmul_(low, self._sums)

    def _quantise(self, sample: Tensor) -> None:
        mean, spread = sample.mean(0), sample.std(0, correction=0)
        spread = spread.clamp(min=max(float(spread.mean()), 1e-5))  # one that is quiet here may be loud in other text
        size = self._weight.square().mean(0).sqrt().clamp(min=1e-5)
        self._smoothing = size ** (1 - _MOVED) / spread**_MOVED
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
