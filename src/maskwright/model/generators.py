"""A loaded model from `train generator`, for each order of writing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from torch import Tensor

from maskwright.config.training import LEFT_TO_RIGHT
from maskwright.errors import ModelError
from maskwright.model.conditional import GpuConditional, PackedConditional, StockConditional
from maskwright.model.frame import SpecialTokens
from maskwright.model.lanes import CachedNextToken
from maskwright.model.layout import GeneratorLayout
from maskwright.model.loading import load_extra_tensors
from maskwright.model.metadata import LENGTH_HEAD, TARGET_MARKER
from maskwright.model.next_token import StockNextToken
from maskwright.model.packed import PackedBackbone
from maskwright.model.stock import StockBackbone

AnyConditional = PackedConditional | GpuConditional | StockConditional


@dataclass(frozen=True)
class AnyOrderGenerator:
    backbone: AnyConditional
    frame: SpecialTokens
    layout: GeneratorLayout
    length_head: tuple[Tensor, Tensor]  # weight and bias; maps a source's summary to logits of lengths 1, 2, ...


@dataclass(frozen=True)
class LeftToRightGenerator:
    new_backbone: Callable[[], CachedNextToken | StockNextToken]  # each run of the loop needs a cache of its own
    frame: SpecialTokens
    layout: GeneratorLayout


Generator = AnyOrderGenerator | LeftToRightGenerator


def load_generator_weights(name: str, layout: GeneratorLayout) -> dict[str, Tensor]:
    """Returns the weights that a generator has beside those of its masked model."""
    file, names = (TARGET_MARKER, {"weight"}) if layout.order == LEFT_TO_RIGHT else (LENGTH_HEAD, {"weight", "bias"})
    if (weights := load_extra_tensors(name, file)).keys() != names:
        raise ModelError(f"The {file} of {name!r} is damaged.")
    return weights


def make_generator(
    masked: PackedBackbone | StockBackbone, frame: SpecialTokens, layout: GeneratorLayout, weights: Mapping[str, Tensor]
) -> Generator:
    """Returns the generator that runs on the same weights as this backbone."""
    if layout.order != LEFT_TO_RIGHT:
        return AnyOrderGenerator(_conditional(masked, frame), frame, layout, (weights["weight"], weights["bias"]))
    shared = weights["weight"][0], masked.mask_id, frame.window
    if isinstance(masked, StockBackbone):
        return LeftToRightGenerator(partial(StockNextToken, masked.model, *shared, masked.lock), frame, layout)
    return LeftToRightGenerator(partial(CachedNextToken, masked.encoder, *shared), frame, layout)


def _conditional(backbone: PackedBackbone | StockBackbone, frame: SpecialTokens) -> AnyConditional:
    if isinstance(backbone, StockBackbone):
        return StockConditional(backbone.model, frame, backbone.mask_id, backbone.lock)
    if gpu := backbone.encoder.gpu:
        return GpuConditional(backbone.encoder, frame, backbone.mask_id, gpu.tokens)
    return PackedConditional(backbone.encoder, frame, backbone.mask_id)
