"""From settings to a backbone: the path, the device, and a precision that agrees with fp32."""

import copy
import warnings
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from maskwright.errors import MaskwrightWarning, OptionError
from maskwright.model import hardware
from maskwright.model.cache import Reuse
from maskwright.model.conditional import PackedConditional, StockConditional
from maskwright.model.families import arrange, is_known_family
from maskwright.model.frame import MAX_WINDOW, Frame
from maskwright.model.layout import Layout
from maskwright.model.linear import int8_runs
from maskwright.model.loading import load_length_head, load_masked_model
from maskwright.model.packed import PackedBackbone
from maskwright.model.stock import StockBackbone
from maskwright.model.vocabulary import Vocabulary
from maskwright.settings import ModelSettings

MAX_DIVERGENCE = 0.01  # mean KL divergence from fp32, in nats, at which a precision still agrees with it

_PROBE = (
    "The ferry left the harbour an hour late, and most of the passengers went below to get out of the wind. "
    "Dr. Okafor, who had 12 patients waiting on the island, read their notes again; two of them (both over 80) "
    'needed a new prescription. "Will we be there before dark?" a boy asked. Nobody knew, but the captain said '
    "that the weather was expected to improve by the evening."
)


@dataclass(frozen=True)
class Generator:
    backbone: PackedConditional | StockConditional
    frame: Frame
    layout: Layout
    length_head: tuple[Tensor, Tensor]  # weight and bias, from a source's summary to the lengths from 1 on


@dataclass(frozen=True)
class LoadedModel:
    backbone: PackedBackbone | StockBackbone
    vocabulary: Vocabulary
    device: str
    precision: str
    embeddings: Tensor  # [vocabulary, width], the model's input for each token
    generator: Generator | None


def load_model(settings: ModelSettings) -> LoadedModel:
    device = hardware.choose_device(settings.device)
    if "bf16" in (settings.precision, settings.pinned) and not hardware.has_native_bf16(device):
        raise OptionError(f"This machine's {device.type} has no native 'bf16'. Use precision 'auto' or 'fp32'.")
    model, tokenizer = load_masked_model(settings.model, settings.trust_remote_code)
    vocabulary = Vocabulary(tokenizer, model.config.vocab_size)
    frame = Frame.of(model, tokenizer)
    packed = device.type == "cpu" and is_known_family(model)
    if settings.precision == "int8" and not (packed and int8_runs()):
        raise OptionError(
            "Precision 'int8' needs a BERT, RoBERTa, XLM-R, DistilBERT or ModernBERT model on an x86 CPU. Use 'auto'."
        )

    embeddings = model.get_input_embeddings().weight.detach()  # these stay on the CPU when the model moves

    def build(precision: str) -> PackedBackbone | StockBackbone:
        if packed:
            reuse = None if settings.precision == "fp32" else Reuse()
            return PackedBackbone(arrange(model, precision, MAX_WINDOW), frame, vocabulary.mask_id, reuse)
        cast = copy.deepcopy(model).to(torch.bfloat16) if precision == "bf16" else model
        return StockBackbone(cast.to(device), frame, vocabulary.mask_id, pad=device.type != "cpu")

    fastest = settings.pinned or hardware.fastest_precision(device)
    precision = fastest if settings.precision == "auto" else settings.precision
    backbone = build(precision)
    if precision != "fp32":
        reference = StockBackbone(model, frame, vocabulary.mask_id, pad=False)
        gap = divergence(backbone, reference, vocabulary.encode(_PROBE))
        if not gap <= MAX_DIVERGENCE and settings.precision == "auto":
            precision, backbone = "fp32", build("fp32")
        elif not gap <= MAX_DIVERGENCE:
            message = f"In {precision} this model strays from fp32 (divergence {gap:.2g}), so expect worse text."
            warnings.warn(f"{message} Precision 'auto' avoids that.", MaskwrightWarning, stacklevel=2)
    generator = None
    if layout := Layout.of(settings.model, model.config.to_dict()):
        conditional = (
            PackedConditional(backbone.encoder, frame, vocabulary.mask_id)
            if isinstance(backbone, PackedBackbone)
            else StockConditional(backbone.model, frame, vocabulary.mask_id, backbone.lock)
        )
        generator = Generator(conditional, frame, layout, load_length_head(settings.model))
    return LoadedModel(backbone, vocabulary, str(device), precision, embeddings, generator)


@torch.inference_mode()
def divergence(backbone: Any, reference: Any, tokens: list[int]) -> float:
    """Mean KL divergence of a backbone's predictions from the reference's, with every fourth token masked."""
    row = torch.tensor(tokens[: reference.window])
    read = [torch.arange(first, len(row), 4) for first in range(4)]
    rows = [row.index_fill(0, positions, reference.mask_id) for positions in read]

    def predict(model: Any) -> Tensor:
        return torch.cat(list(model.logits(rows, read, [{} for _ in rows]))).float().cpu().log_softmax(-1)

    predict(backbone)  # int8 calibrates itself on its first pass
    return float(
        torch.nn.functional.kl_div(predict(backbone), predict(reference), reduction="batchmean", log_target=True)
    )
