"""Adapters from each known family's transformers modules to the steps that the packed backbone runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import torch
from torch import Tensor

from maskwright.model.hardware import GpuBatches, gpu_batches, has_bf16_vectors_only
from maskwright.model.linear import Linear, make_linear

Transform = Callable[[Tensor], Tensor]

_CPU = torch.device("cpu")


class Layer(Protocol):
    @property
    def max_distance(self) -> int | None:
        """How far sliding-window attention looks; None for attention over the whole row."""

    def project(self, x: Tensor, positions: Tensor) -> Tensor:
        """From [n, hidden] to queries, keys and values: [n, 3, heads, head size]."""

    def finish(self, x: Tensor, attended: Tensor) -> Tensor:
        """From the layer's input and attention's output, both [n, hidden], to the layer's output."""


class Embedding(Protocol):
    def __call__(self, tokens: Tensor, positions: Tensor, segments: Tensor | int = 0) -> Tensor:
        """From [n] to [n, hidden]. A token's segment is 1 in the second text of a pair, for models that mark it."""


@dataclass(frozen=True)
class PackedEncoder:
    embed: Embedding
    layers: list[Layer]
    final_norm: Transform = lambda x: x  # between the last layer and the head
    head: Sequence[Transform] = ()  # in turn, from [n, hidden] to [n, vocabulary]
    attends_in_blocks: bool = False  # whether `attend_in_blocks` is the faster way on this CPU
    device: torch.device = _CPU
    gpu: GpuBatches | None = None  # if given, all rows attend at once; otherwise one at a time, as suits a CPU


def is_known_family(model: Any) -> bool:
    """Whether the model has an adapter here. Remote code that reuses the name of a known family does not."""
    stock = type(model).__module__.startswith("transformers.models.")
    absolute = getattr(model.config, "position_embedding_type", "absolute") == "absolute"
    return stock and absolute and model.config.model_type in _FAMILIES


def pack_encoder(model: Any, precision: str, length: int, with_head: bool = True) -> PackedEncoder:
    """The encoder of a model of a known family, for rows of up to `length` tokens. The head predicts masked tokens."""

    def linear(*modules: Any) -> Linear:
        if len(modules) == 1:
            return make_linear(modules[0].weight, modules[0].bias, precision)
        weight, bias = (torch.cat([getattr(module, name) for module in modules]) for name in ("weight", "bias"))
        return make_linear(weight, bias, precision)

    body, head = _FAMILIES[model.config.model_type]
    return replace(
        body(model, linear, length),
        head=head(model, linear) if with_head else (),
        attends_in_blocks=precision != "fp32" and has_bf16_vectors_only(),
        device=model.device,
        gpu=gpu_batches(model.device, model.config),
    )


@dataclass(frozen=True)
class _PostNormLayer:
    heads: int
    qkv: Linear
    out: Linear
    attention_norm: Transform
    up: Linear
    activation: Transform
    down: Linear
    output_norm: Transform
    max_distance: None = None

    def project(self, x: Tensor, positions: Tensor) -> Tensor:
        return self.qkv(x).view(len(x), 3, self.heads, -1)

    def finish(self, x: Tensor, attended: Tensor) -> Tensor:
        x = self.attention_norm(x + self.out(attended))
        return self.output_norm(x + self.down(self.activation(self.up(x))))


@dataclass(frozen=True)
class _RotaryLayer:
    heads: int
    attention_norm: Transform
    qkv: Linear
    rotation: tuple[Tensor, Tensor]  # cosines and sines, [positions, head size]
    out: Linear
    mlp_norm: Transform
    up: Linear
    activation: Transform
    down: Linear
    max_distance: int | None

    def project(self, x: Tensor, positions: Tensor) -> Tensor:
        qkv = self.qkv(self.attention_norm(x)).view(len(x), 3, self.heads, -1)
        cos, sin = (table[positions, None, None] for table in self.rotation)
        first, second = qkv[:, :2].chunk(2, -1)
        qkv[:, :2] = qkv[:, :2] * cos + torch.cat([-second, first], -1) * sin
        return qkv

    def finish(self, x: Tensor, attended: Tensor) -> Tensor:
        x = x + self.out(attended)
        value, gate = self.up(self.mlp_norm(x)).chunk(2, -1)
        return x + self.down(self.activation(value) * gate)


def _absolute_embedding(module: Any, first_position: int = 0) -> Embedding:
    def embed(tokens: Tensor, positions: Tensor, segments: Tensor | int = 0) -> Tensor:
        segment = module.token_type_embeddings.weight[segments] if hasattr(module, "token_type_embeddings") else 0
        x = module.word_embeddings(tokens) + segment + module.position_embeddings(positions + first_position)
        normed: Tensor = module.LayerNorm(x)
        return normed

    return embed


def _bert_layers(model: Any, linear: Callable[..., Linear]) -> list[Layer]:
    return [
        _PostNormLayer(
            model.config.num_attention_heads,
            linear(layer.attention.self.query, layer.attention.self.key, layer.attention.self.value),
            linear(layer.attention.output.dense),
            layer.attention.output.LayerNorm,
            linear(layer.intermediate.dense),
            layer.intermediate.intermediate_act_fn,
            linear(layer.output.dense),
            layer.output.LayerNorm,
        )
        for layer in model.base_model.encoder.layer
    ]


def _bert(model: Any, linear: Callable[..., Linear], length: int) -> PackedEncoder:
    return PackedEncoder(_absolute_embedding(model.base_model.embeddings), _bert_layers(model, linear))


def _bert_head(model: Any, linear: Callable[..., Linear]) -> list[Transform]:
    transform, decoder = model.cls.predictions.transform, model.cls.predictions.decoder
    return [linear(transform.dense), Tensor.float, transform.transform_act_fn, transform.LayerNorm, linear(decoder)]


def _roberta(model: Any, linear: Callable[..., Linear], length: int) -> PackedEncoder:
    embeddings = model.base_model.embeddings
    return PackedEncoder(_absolute_embedding(embeddings, embeddings.padding_idx + 1), _bert_layers(model, linear))


def _roberta_head(model: Any, linear: Callable[..., Linear]) -> list[Transform]:
    lm = model.lm_head
    return [linear(lm.dense), Tensor.float, torch.nn.GELU(), lm.layer_norm, linear(lm.decoder)]


def _distilbert(model: Any, linear: Callable[..., Linear], length: int) -> PackedEncoder:
    layers: list[Layer] = [
        _PostNormLayer(
            model.config.n_heads,
            linear(layer.attention.q_lin, layer.attention.k_lin, layer.attention.v_lin),
            linear(layer.attention.out_lin),
            layer.sa_layer_norm,
            linear(layer.ffn.lin1),
            layer.ffn.activation,
            linear(layer.ffn.lin2),
            layer.output_layer_norm,
        )
        for layer in model.base_model.transformer.layer
    ]
    return PackedEncoder(_absolute_embedding(model.base_model.embeddings), layers)


def _distilbert_head(model: Any, linear: Callable[..., Linear]) -> list[Transform]:
    dense, decoder = linear(model.vocab_transform), linear(model.vocab_projector)
    return [dense, Tensor.float, model.activation, model.vocab_layer_norm, decoder]


def _modernbert(model: Any, linear: Callable[..., Linear], length: int) -> PackedEncoder:
    base, config = model.base_model, model.config
    embeddings, rotations = base.embeddings, {}
    for kind in set(config.layer_types):
        cos, sin = base.rotary_emb(base.final_norm.weight, torch.arange(length, device=model.device)[None], kind)
        rotations[kind] = cos[0], sin[0]
    layers: list[Layer] = [
        _RotaryLayer(
            config.num_attention_heads,
            layer.attn_norm,
            linear(layer.attn.Wqkv),
            rotations[kind],
            linear(layer.attn.Wo),
            layer.mlp_norm,
            linear(layer.mlp.Wi),
            layer.mlp.act,
            linear(layer.mlp.Wo),
            config.sliding_window if kind == "sliding_attention" else None,
        )
        for layer, kind in zip(base.layers, config.layer_types, strict=True)
    ]

    def embed(tokens: Tensor, positions: Tensor, segments: Tensor | int = 0) -> Tensor:
        normed: Tensor = embeddings.norm(embeddings.tok_embeddings(tokens))
        return normed

    return PackedEncoder(embed, layers, base.final_norm)


def _modernbert_head(model: Any, linear: Callable[..., Linear]) -> list[Transform]:
    return [linear(model.head.dense), Tensor.float, model.head.act, model.head.norm, linear(model.decoder)]


_FAMILIES = {
    "bert": (_bert, _bert_head),
    "roberta": (_roberta, _roberta_head),
    "xlm-roberta": (_roberta, _roberta_head),
    "camembert": (_roberta, _roberta_head),
    "distilbert": (_distilbert, _distilbert_head),
    "modernbert": (_modernbert, _modernbert_head),
}
