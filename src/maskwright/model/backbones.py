"""Loads a model for decoding, and chooses its backbone, device, precision and cache."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor

from maskwright.config.model import ModelSettings
from maskwright.config.revisions import is_folder, source_of
from maskwright.errors import OptionError
from maskwright.model import hardware
from maskwright.model.cache import CacheSettings
from maskwright.model.families import is_known_family, pack_encoder
from maskwright.model.frame import MAX_WINDOW, SpecialTokens
from maskwright.model.generators import Generator, load_generator_weights, make_generator
from maskwright.model.layers import PackedEncoder
from maskwright.model.layout import GeneratorLayout
from maskwright.model.linear import int8_runs
from maskwright.model.loading import load_masked_model, revision
from maskwright.model.packed import PackedBackbone
from maskwright.model.precision import TEST_TEXT, first_that_agrees
from maskwright.model.prepared import MAX_PARAMETERS, PreparedFile
from maskwright.model.stock import StockBackbone
from maskwright.model.tokenizer import BareTokenizer
from maskwright.model.vocabulary import Vocabulary

AnyBackbone = PackedBackbone | StockBackbone

_CACHE_SETTINGS = {
    "exact": None,
    "balanced": CacheSettings(),
    "fast": CacheSettings(neighbours=2, max_changed_share=1, max_changed=math.inf),
}
_INT8_WIDTH = 384  # in a narrower model, quantising the inputs costs about as much time as int8 saves


@dataclass(frozen=True)
class LoadedModel:
    backbone: AnyBackbone
    for_scores: Callable[[], AnyBackbone]  # without the approximate cache, and in fp32 unless another was asked for
    vocabulary: Vocabulary
    device: str
    precision: str
    embeddings: Tensor  # [vocabulary, width], the model's input for each token
    generator: Generator | None


@dataclass(frozen=True)
class MaskedModel:
    """What is prepared on disk of a model that fills masks."""

    encoder: PackedEncoder
    frame: SpecialTokens
    tokenizer: BareTokenizer
    layout: GeneratorLayout | None
    generator_weights: dict[str, Tensor]


def load_model(settings: ModelSettings) -> LoadedModel:
    device = hardware.choose_device(settings.device)
    if "bf16" in (settings.precision, settings.pinned) and not hardware.has_native_bf16(device):
        raise OptionError(f"This machine's {device.type} has no native 'bf16'. Use precision 'auto' or 'fp32'.")
    first_choice = precisions_to_try(settings, device, suits_int8=True)[0]
    file = PreparedFile.of(settings.model, MaskedModel, first_choice) if uses_prepared(settings, device.type) else None
    if file and (prepared := file.read()):
        return _from_prepared(prepared, settings, first_choice)
    model, tokenizer = load_masked_model(settings.model, settings.trust_remote_code)
    vocabulary, frame = Vocabulary(tokenizer, model.config.vocab_size), SpecialTokens.of(model, tokenizer)
    packed = device.type in ("cpu", "cuda") and is_known_family(model)
    packed_on_cpu = packed and device.type == "cpu"
    if "int8" in (settings.precision, settings.pinned) and not (packed_on_cpu and int8_runs()):
        raise OptionError(
            "Precision 'int8' needs a BERT, RoBERTa, XLM-R, DistilBERT or ModernBERT model on an x86 CPU. Use 'auto'."
        )
    embeddings = model.get_input_embeddings().weight.detach()  # these stay on the CPU when the model moves
    layout = GeneratorLayout.of(settings.model, model.config.to_dict())
    added = load_generator_weights(settings.model, layout) if layout else {}

    def build(precision: str) -> AnyBackbone:
        if packed:
            encoder = pack_encoder(model.to(device), precision, MAX_WINDOW)
            return PackedBackbone(encoder, frame, vocabulary.mask_id, _CACHE_SETTINGS[settings.speed])
        cast = copy.deepcopy(model).to(torch.bfloat16) if precision == "bf16" else model
        return StockBackbone(cast.to(device), frame, vocabulary.mask_id, pad=device.type != "cpu")

    suits_int8 = packed_on_cpu and model.config.hidden_size >= _INT8_WIDTH
    reference = StockBackbone(model, frame, vocabulary.mask_id, pad=False)
    candidates = precisions_to_try(settings, device, suits_int8)
    precision, backbone, agrees = first_that_agrees(candidates, build, reference, vocabulary.encode)
    # Only the usual outcome is stored, so that whoever asks for that precision gets what a first load would give.
    usual = suits_int8 and agrees and precision == first_choice and model.num_parameters() <= MAX_PARAMETERS
    if file and usual and isinstance(backbone, PackedBackbone) and (bare := _as_bare(tokenizer, vocabulary)):
        file.write(MaskedModel(backbone.encoder, frame, bare, layout, added))

    def for_scores() -> AnyBackbone:
        return (backbone if precision in (settings.precision, "fp32") else build("fp32")).exact()

    generator = make_generator(backbone, frame, layout, added) if layout else None
    return LoadedModel(backbone, cache(for_scores), vocabulary, str(device), precision, embeddings, generator)


def uses_prepared(settings: ModelSettings, device: str) -> bool:
    """Returns whether a prepared model may be used. The speed `exact` always reads the checkpoint itself."""
    return device == "cpu" and settings.speed != "exact" and not (settings.trust_remote_code or settings.is_sensitive)


def _from_prepared(model: MaskedModel, settings: ModelSettings, precision: str) -> LoadedModel:
    embeddings = model.encoder.embed.words
    vocabulary = Vocabulary(model.tokenizer, len(embeddings))
    backbone = PackedBackbone(model.encoder, model.frame, vocabulary.mask_id, _CACHE_SETTINGS[settings.speed])
    name = settings.model
    same_commit = name if is_folder(name) else f"{source_of(name)[0]}@{revision(name)}"
    generator = make_generator(backbone, model.frame, model.layout, model.generator_weights) if model.layout else None

    def for_scores() -> AnyBackbone:
        if precision in (settings.precision, "fp32"):
            return backbone.exact()
        return load_model(ModelSettings(same_commit, "cpu", "fp32", speed="exact")).backbone

    return LoadedModel(backbone, cache(for_scores), vocabulary, "cpu", precision, embeddings, generator)


def _as_bare(tokenizer: Any, vocabulary: Vocabulary) -> BareTokenizer | None:
    """Returns the bare tokenizer, or None if transformers' class does more to a text or token than its backend."""
    if not tokenizer.is_fast:
        return None
    bare = BareTokenizer.of(tokenizer)
    other = Vocabulary(bare, len(vocabulary.spellings))
    same = other.spellings == vocabulary.spellings and other.encode(TEST_TEXT) == vocabulary.encode(TEST_TEXT)
    return bare if same else None


def precisions_to_try(settings: ModelSettings, device: torch.device, suits_int8: bool) -> list[str]:
    """Returns the precisions to try, fastest first."""
    if settings.precision != "auto":
        return [settings.precision]
    if settings.pinned or settings.speed == "exact":
        return [settings.pinned or "fp32"]
    floating = hardware.fastest_precision(device)
    # Native bf16 has most of int8's gain with less rounding, and the texts that calibrate and check int8 are English.
    wanted = settings.speed == "fast" or (floating == "fp32" and settings.language == "en")
    int8 = ["int8"] if wanted and suits_int8 and hardware.has_native_int8() and int8_runs() else []
    return list(dict.fromkeys([*int8, floating, "fp32"]))
