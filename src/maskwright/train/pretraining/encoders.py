"""The model that pretraining starts from: a new one in GeBERT's shape, or one that exists."""

from typing import Any

import torch
from transformers import AutoModelForMaskedLM, ModernBertConfig

from maskwright.config.model import ModelSettings
from maskwright.config.pretraining import PretrainSettings
from maskwright.errors import ModelError
from maskwright.model.families import is_known_family
from maskwright.model.heads import with_head
from maskwright.model.layout import forget_layout
from maskwright.model.loading import load_config, load_encoder, load_masked_model
from maskwright.model.origin import objective_of

_ALIGNMENT = 64  # a vocabulary is padded to a multiple of this, for the sake of a GPU's products
_ROTARY_BASE = 10_000.0
_NEAR_PAIRS = 8  # the rotary pairs that turn fastest, and so tell one neighbour from the next
_NEAR_SCORE = 5.0  # what a head's attention gives its own neighbour at the start; distant tokens get about 0


def new_encoder(settings: PretrainSettings, tokenizer: Any) -> Any:
    """ModernBERT with full attention in every layer and `silu` is an encoder with rotary positions and SwiGLU."""
    first, last = tokenizer.cls_token_id, tokenizer.sep_token_id
    config = ModernBertConfig(
        vocab_size=settings.vocabulary_size or -(-len(tokenizer) // _ALIGNMENT) * _ALIGNMENT,
        num_hidden_layers=settings.layers,
        hidden_size=settings.hidden_size,
        num_attention_heads=settings.heads,
        intermediate_size=settings.feed_forward_size,
        hidden_activation="silu",
        layer_types=["full_attention"] * (settings.layers or 0),
        global_rope_theta=_ROTARY_BASE,
        attention_bias=settings.size == "tiny",
        max_position_embeddings=settings.sequence_length,
        pad_token_id=tokenizer.pad_token_id,
        bos_token_id=first,
        cls_token_id=first,
        eos_token_id=last,
        sep_token_id=last,
    )
    model = AutoModelForMaskedLM.from_config(config)
    if config.attention_bias:
        for layer in model.base_model.layers[: (config.num_hidden_layers + 1) // 2]:
            _look_next_door(layer.attn.Wqkv.bias.view(3, config.num_attention_heads, 2, -1))
    return model


@torch.no_grad()
def _look_next_door(bias: torch.Tensor) -> None:
    """Start heads on the token before and the token after, by turns. `bias` is [query, key or value, head, 2, pair].

    Rotary positions alone leave every mask with the same input and the same even attention. A short run then learns
    only how common each token is.
    """
    heads, pairs = bias.shape[1], bias.shape[3]
    near = min(_NEAR_PAIRS, pairs)
    size = (_NEAR_SCORE * (2 * pairs) ** 0.5 / near) ** 0.5
    angles = (torch.arange(heads) % 2 * 2 - 1)[:, None] * _ROTARY_BASE ** (-torch.arange(near) / pairs)
    bias[0, :, :, :near] = size * torch.stack([angles.cos(), angles.sin()], 1)
    bias[1, :, 0, :near] = size


def existing_encoder(settings: ModelSettings) -> Any:
    name, trust = settings.model, settings.trust_remote_code
    if objective_of(name, load_config(name, trust)) == "electra":
        model = with_head(load_encoder(name, trust)[0], AutoModelForMaskedLM)
    else:
        model = load_masked_model(name, trust, any_objective=True)[0]
    if not is_known_family(model):
        raise ModelError(
            f"{name!r} is not of a family that can be told which tokens to hide. "
            "Go on from BERT, DistilBERT, RoBERTa, XLM-R or ModernBERT."
        )
    forget_layout(model.config)
    return model
