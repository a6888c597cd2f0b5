"""Adapters from each known family's transformers modules to the layers that the packed backbone runs."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch

from maskwright.model.hardware import gpu_batches, has_bf16_vectors_only
from maskwright.model.layers import (
    Activation,
    Embedding,
    Head,
    Identity,
    Layer,
    Norm,
    PackedEncoder,
    PostNormLayer,
    RotaryLayer,
    Transform,
)
from maskwright.model.linear import Linear, PlainLinear, make_linear

_ACTIVATIONS = {"GELUActivation": "gelu", "ReLU": "relu"}  # by the name of their class


def is_known_family(model: Any) -> bool:
    """Returns whether the model has an adapter here. Remote code that reuses a known family's name has none."""
    stock = type(model).__module__.startswith("transformers.models.")
    absolute = getattr(model.config, "position_embedding_type", "absolute") == "absolute"
    return stock and absolute and model.config.model_type in _FAMILIES


def pack_encoder(model: Any, precision: str, length: int, with_head: bool = True) -> PackedEncoder:
    """Packs a known family's encoder, for rows of up to `length` tokens. The head predicts masked tokens."""

    def linear(*modules: Any) -> Linear:
        if len(modules) == 1:
            return make_linear(modules[0].weight, modules[0].bias, precision)
        weight, bias = (torch.cat([getattr(module, name) for module in modules]) for name in ("weight", "bias"))
        return make_linear(weight, bias, precision)

    body, head = _FAMILIES[model.config.model_type]
    return replace(
        body(model, linear, length),
        head=head(model, linear) if with_head else Identity(),
        attends_in_blocks=precision != "fp32" and has_bf16_vectors_only(),
        gpu=gpu_batches(model.device, model.config),
    )


def classifier_head(model: Any) -> Head:
    """Returns a sequence classifier's head in fp32, which reads the first token's state."""

    def linear(module: Any) -> Linear:
        return PlainLinear(module.weight, module.bias)

    family, classifier = model.config.model_type, model.classifier
    if family == "bert":
        return Head(linear(model.base_model.pooler.dense), Activation("tanh"), Identity(), linear(classifier))
    if family == "distilbert":
        return Head(linear(model.pre_classifier), Activation("relu"), Identity(), linear(classifier))
    if family == "modernbert":
        return Head(linear(model.head.dense), _activation(model.head.act), _norm(model.head.norm), linear(classifier))
    return Head(linear(classifier.dense), Activation("tanh"), Identity(), linear(classifier.out_proj))


def _activation(module: Transform) -> Transform:
    """Returns the package's own version of an activation or, for a rare one, transformers' module."""
    name = _ACTIVATIONS.get(type(module).__name__)
    return Activation(name) if name else module


def _norm(module: Any) -> Transform:
    return Identity() if isinstance(module, torch.nn.Identity) else Norm(module.weight, module.bias, module.eps)


def _absolute_embedding(module: Any, first_position: int = 0) -> Embedding:
    segments = module.token_type_embeddings.weight if hasattr(module, "token_type_embeddings") else None
    positions = module.position_embeddings.weight[first_position:]
    return Embedding(module.word_embeddings.weight, _norm(module.LayerNorm), positions, segments)


def _bert_layers(model: Any, linear: Callable[..., Linear]) -> list[Layer]:
    return [
        PostNormLayer(
            model.config.num_attention_heads,
            linear(layer.attention.self.query, layer.attention.self.key, layer.attention.self.value),
            linear(layer.attention.output.dense),
            _norm(layer.attention.output.LayerNorm),
            linear(layer.intermediate.dense),
            _activation(layer.intermediate.intermediate_act_fn),
            linear(layer.output.dense),
            _norm(layer.output.LayerNorm),
        )
        for layer in model.base_model.encoder.layer
    ]


def _bert(model: Any, linear: Callable[..., Linear], length: int) -> PackedEncoder:
    return PackedEncoder(_absolute_embedding(model.base_model.embeddings), _bert_layers(model, linear))


def _bert_head(model: Any, linear: Callable[..., Linear]) -> Head:
    transform, decoder = model.cls.predictions.transform, model.cls.predictions.decoder
    activation = _activation(transform.transform_act_fn)
    return Head(linear(transform.dense), activation, _norm(transform.LayerNorm), linear(decoder))


def _roberta(model: Any, linear: Callable[..., Linear], length: int) -> PackedEncoder:
    embeddings = model.base_model.embeddings
    return PackedEncoder(_absolute_embedding(embeddings, embeddings.padding_idx + 1), _bert_layers(model, linear))


def _roberta_head(model: Any, linear: Callable[..., Linear]) -> Head:
    lm = model.lm_head
    return Head(linear(lm.dense), Activation("gelu"), _norm(lm.layer_norm), linear(lm.decoder))


def _distilbert(model: Any, linear: Callable[..., Linear], length: int) -> PackedEncoder:
    layers: list[Layer] = [
        PostNormLayer(
            model.config.n_heads,
            linear(layer.attention.q_lin, layer.attention.k_lin, layer.attention.v_lin),
            linear(layer.attention.out_lin),
            _norm(layer.sa_layer_norm),
            linear(layer.ffn.lin1),
            _activation(layer.ffn.activation),
            linear(layer.ffn.lin2),
            _norm(layer.output_layer_norm),
        )
        for layer in model.base_model.transformer.layer
    ]
    return PackedEncoder(_absolute_embedding(model.base_model.embeddings), layers)


def _distilbert_head(model: Any, linear: Callable[..., Linear]) -> Head:
    dense, decoder = linear(model.vocab_transform), linear(model.vocab_projector)
    return Head(dense, _activation(model.activation), _norm(model.vocab_layer_norm), decoder)


def _modernbert(model: Any, linear: Callable[..., Linear], length: int) -> PackedEncoder:
    base, config = model.base_model, model.config
    embeddings, rotations = base.embeddings, {}
    for kind in set(config.layer_types):
        cos, sin = base.rotary_emb(base.final_norm.weight, torch.arange(length, device=model.device)[None], kind)
        rotations[kind] = cos[0], sin[0]
    layers: list[Layer] = [
        RotaryLayer(
            config.num_attention_heads,
            _norm(layer.attn_norm),
            linear(layer.attn.Wqkv),
            rotations[kind],
            linear(layer.attn.Wo),
            _norm(layer.mlp_norm),
            linear(layer.mlp.Wi),
            _activation(layer.mlp.act),
            linear(layer.mlp.Wo),
            config.sliding_window if kind == "sliding_attention" else None,
        )
        for layer, kind in zip(base.layers, config.layer_types, strict=True)
    ]
    embed = Embedding(embeddings.tok_embeddings.weight, _norm(embeddings.norm))
    return PackedEncoder(embed, layers, _norm(base.final_norm))


def _modernbert_head(model: Any, linear: Callable[..., Linear]) -> Head:
    return Head(linear(model.head.dense), _activation(model.head.act), _norm(model.head.norm), linear(model.decoder))


_FAMILIES = {
    "bert": (_bert, _bert_head),
    "roberta": (_roberta, _roberta_head),
    "xlm-roberta": (_roberta, _roberta_head),
    "camembert": (_roberta, _roberta_head),
    "distilbert": (_distilbert, _distilbert_head),
    "modernbert": (_modernbert, _modernbert_head),
}
