"""What pretraining starts from: a new tokenizer and an encoder in GeBERT's shape, or an existing encoder."""

from collections.abc import Iterable, Iterator
from typing import Any

import torch
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import AutoModelForMaskedLM, ModernBertConfig, PreTrainedTokenizerFast

from maskwright.config.model import ModelSettings
from maskwright.config.pretraining import PretrainSettings
from maskwright.errors import ModelError
from maskwright.model.families import is_known_family
from maskwright.model.layout import remove_layout
from maskwright.model.loading import load_config, load_encoder, load_masked_model, with_head
from maskwright.model.metadata import objective_of
from maskwright.text.characters import encodable

_TOKENIZER_CHARACTERS = 500_000_000  # a tokenizer is trained on at most this much of the corpus
_SPECIAL = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
_ALIGNMENT = 64  # a vocabulary is padded to a multiple of this, which speeds up a GPU's matrix products
_ROTARY_BASE = 10_000.0
_NEAR_PAIRS = 8  # the rotary pairs of highest frequency, which distinguish adjacent positions
_NEAR_SCORE = 5.0  # a head's initial attention score for its neighbour; distant tokens get about 0


def new_encoder(settings: PretrainSettings, tokenizer: Any) -> Any:
    """Builds a new encoder. One with rotary positions and SwiGLU is ModernBERT with full attention and `silu`."""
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
            _attend_to_neighbours(layer.attn.Wqkv.bias.view(3, config.num_attention_heads, 2, -1))
    return model


@torch.no_grad()
def _attend_to_neighbours(bias: torch.Tensor) -> None:
    """Initialise alternate heads to attend to the previous and the next token. `bias` is [q/k/v, head, 2, pair].

    With rotary positions alone, every mask starts with the same input and uniform attention, and a short run learns
    only token frequencies.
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
            f"{name!r} is not of a family that takes a custom attention mask. "
            "Start from BERT, DistilBERT, RoBERTa, XLM-R or ModernBERT."
        )
    remove_layout(model.config)
    return model


def train_tokenizer(texts: Iterable[str], size: int) -> Any:
    """Trains a byte-level BPE tokenizer."""
    tokenizer, mask = Tokenizer(models.BPE()), AddedToken("[MASK]", lstrip=True, special=True)
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=[*_SPECIAL.values(), mask],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(_first_texts(texts), trainer)
    ends = [(token, tokenizer.token_to_id(token)) for token in ("[CLS]", "[SEP]")]
    tokenizer.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", "[CLS] $A [SEP] $B [SEP]", ends)
    names = ["input_ids", "attention_mask"]
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, mask_token=mask, model_input_names=names, **_SPECIAL)


def _first_texts(texts: Iterable[str]) -> Iterator[str]:
    size = 0
    for text in texts:
        yield encodable(text)
        if (size := size + len(text)) > _TOKENIZER_CHARACTERS:
            return
