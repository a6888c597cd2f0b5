"""The parts of a packed encoder. They hold tensors and no transformers module, so that they can be kept on disk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from maskwright.model.hardware import GpuBatches
from maskwright.model.linear import Linear, OneDnnLinear

Transform = Callable[[Tensor], Tensor]


class Layer(Protocol):
    @property
    def max_distance(self) -> int | None:
        """How far sliding-window attention looks; None for attention over the whole row."""

    def project(self, x: Tensor, positions: Tensor) -> Tensor:
        """Maps [n, hidden] to queries, keys and values [n, 3, heads, head size]."""

    def finish(self, x: Tensor, attended: Tensor) -> Tensor:
        """Returns the layer's output, from its input and attention's output, both [n, hidden]."""


@dataclass(frozen=True)
class Identity:
    def __call__(self, x: Tensor) -> Tensor:
        return x


@dataclass(frozen=True)
class Activation:
    name: str  # in torch.nn.functional

    def __call__(self, x: Tensor) -> Tensor:
        y: Tensor = getattr(torch.nn.functional, self.name)(x)
        return y


@dataclass(frozen=True)
class Norm:
    weight: Tensor
    bias: Tensor | None
    eps: float

    def __call__(self, x: Tensor) -> Tensor:
        return torch.nn.functional.layer_norm(x, self.weight.shape, self.weight, self.bias, self.eps)


@dataclass(frozen=True)
class Embedding:
    words: Tensor  # [vocabulary, hidden]
    norm: Transform
    positions: Tensor | None = None  # [positions, hidden], from a row's first
    segments: Tensor | None = None  # [segments, hidden]

    def __call__(
        self, tokens: Tensor, positions: Tensor, segments: Tensor | int = 0, shift: Tensor | None = None
    ) -> Tensor:
        """Embeds [n] as [n, hidden]. A token's segment is 1 in the second text of a pair, for models that mark it."""
        x = torch.nn.functional.embedding(tokens, self.words)
        if shift is not None:
            x = x + shift
        if self.segments is not None:
            x = x + self.segments[segments]
        if self.positions is not None:
            x = x + torch.nn.functional.embedding(positions, self.positions)
        return self.norm(x)


@dataclass(frozen=True)
class Head:
    """Maps last hidden states [n, hidden] to the logits of tokens or of classes."""

    dense: Linear
    activation: Transform
    norm: Transform
    out: Linear

    def __call__(self, x: Tensor) -> Tensor:
        return self.out(self.norm(self.activation(self.dense(x).float())))


@dataclass(frozen=True)
class PackedEncoder:
    embed: Embedding
    layers: Sequence[Layer]
    final_norm: Transform = Identity()  # between the last layer and the head
    head: Transform = Identity()
    attends_in_blocks: bool = False  # whether `attend_in_blocks` is the faster way on this CPU
    gpu: GpuBatches | None = None  # if given, all rows attend at once; otherwise one at a time, as suits a CPU

    @property
    def device(self) -> torch.device:
        return self.embed.words.device


@dataclass(frozen=True)
class PostNormLayer:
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
        if isinstance(self.up, OneDnnLinear) and self.activation == Activation("gelu"):
            return self.output_norm(x + self.down(self.up(x, gelu=True)))  # while the products are in the CPU's cache
        return self.output_norm(x + self.down(self.activation(self.up(x))))


@dataclass(frozen=True)
class RotaryLayer:
    heads: int
    attention_norm: Transform
    qkv: Linear
    rotation: Sequence[Tensor]  # cosines and sines, [positions, head size]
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
