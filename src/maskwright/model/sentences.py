"""Sentence vectors: an encoder's states, pooled, and for VGVAE mapped to a meaning and a syntax."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, softplus

from maskwright.errors import ModelError
from maskwright.model.encoder import Encoder, pieces
from maskwright.model.frame import padded_batches
from maskwright.model.linear import use_fast_linears
from maskwright.model.loading import load_vgvae_heads
from maskwright.model.metadata import VGVAE_KEY, objective_of

LATENT_SIZE = 50
_BATCH_TOKENS = 1024
_MEANS, _COSINES = 2, 3  # the blocks of `vgvae_features`

Pooling = Callable[[Sequence[Tensor], Tensor], Tensor]  # from each layer's states and the attention mask


def mean_state(layers: Sequence[Tensor], present: Tensor) -> Tensor:
    """Returns the mean [rows, width] of the last layer's states, with the special tokens'."""
    return _mean(layers[-1], present)


def vgvae_features(layers: Sequence[Tensor], present: Tensor) -> Tensor:
    """Returns features [rows, blocks, width]. The first blocks are means, which ignore order, for the meaning.

    The syntax's head gets the next coefficients of their discrete cosine transform (Almarwani et al. 2019).
    """
    places = (present.cumsum(1) - 0.5) / present.sum(1, keepdim=True)
    middle = layers[len(layers) // 2].float()
    waves = [_mean(middle * (math.pi * k * places).cos()[:, :, None], present) for k in range(1, _COSINES + 1)]
    return torch.stack([_mean(layers[1], present), _mean(layers[-1], present), *waves], 1)


def _mean(states: Tensor, present: Tensor) -> Tensor:
    return (states.float() * present[:, :, None]).sum(1) / present.sum(1, keepdim=True)


@torch.no_grad()
def pooled(encoder: Encoder, rows: Sequence[Sequence[int]], pooling: Pooling) -> Tensor:
    """Returns each row's pooled states on the CPU. A row that is too long is read in equal pieces and averaged."""
    parts = [
        (number, row[piece]) for number, row in enumerate(rows) for piece in pieces(len(row), encoder.frame.window)
    ]
    found: list[list[Tensor]] = [[] for _ in rows]
    for batch in padded_batches(encoder.model, [len(part) + 2 for _, part in parts], _BATCH_TOKENS):
        inputs = encoder.batch([parts[index][1] for index in batch])
        layers = encoder.model(**inputs, output_hidden_states=True).hidden_states
        for index, vector in zip(batch, pooling(layers, inputs["attention_mask"]).cpu(), strict=True):
            found[parts[index][0]].append(vector)
    return torch.stack([torch.stack(own).mean(0) for own in found])


class VgvaeHeads(nn.Module):
    """Maps `vgvae_features` to the distributions of the two latent variables."""

    centre: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(_MEANS + _COSINES, width))
        self.register_buffer("scale", torch.ones(_MEANS + _COSINES, width))
        self.meaning_head = nn.Linear(_MEANS * width, LATENT_SIZE + 1)
        self.syntax_head = nn.Linear(_COSINES * width, 2 * LATENT_SIZE)

    def meaning(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Returns a von Mises-Fisher distribution: its unit mean [rows, size], and its concentration [rows]."""
        output = self.meaning_head(self._standardised(features, slice(_MEANS))).float()
        return normalize(output[:, :-1]), softplus(output[:, -1]) + 1

    def syntax(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Returns a Gaussian: its mean and its log-variance, both [rows, size]."""
        output = self.syntax_head(self._standardised(features, slice(_MEANS, None))).float()
        return output[:, :LATENT_SIZE], output[:, LATENT_SIZE:]

    def _standardised(self, features: Tensor, blocks: slice) -> Tensor:
        return ((features[:, blocks] - self.centre[blocks]) / self.scale[blocks]).flatten(1)


def load_sentence_encoder(name: str, device: str, trust_remote_code: bool) -> Encoder:
    encoder = Encoder(name, device, trust_remote_code)
    if (objective := objective_of(name, encoder.model.config)) in ("unidir", "bidir"):
        raise ModelError(f"{name!r} was pretrained with {objective!r}, so it reads in one direction. Use `train task`.")
    return encoder


class Embedder:
    def __init__(self, name: str, device: str, precision: str, trust_remote_code: bool) -> None:
        self._encoder, self._heads = load_sentence_encoder(name, device, trust_remote_code), None
        config = self._encoder.model.config
        use_fast_linears(self._encoder.model, precision)
        if hasattr(config, VGVAE_KEY):
            self._heads = VgvaeHeads(config.hidden_size)
            load_vgvae_heads(name, self._heads)

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> list[Tensor]:
        """Returns vectors [texts, size] for each of `vector_names`. An empty text gets zeros."""
        rows = [self._encoder.encode(text.strip())["input_ids"] for text in texts]
        if self._heads:
            features = pooled(self._encoder, rows, vgvae_features)
            vectors = [self._heads.meaning(features)[0], self._heads.syntax(features)[0]]
        else:
            vectors = [pooled(self._encoder, rows, mean_state)]
        if not all(own.isfinite().all() for own in vectors):
            raise ModelError("The model gave vectors that are not numbers. Check its weights.")
        is_empty = torch.tensor([not text.strip() for text in texts])[:, None]
        return [own.masked_fill(is_empty, 0) for own in vectors]
