"""Keys and values kept between passes over one row, so that a pass recomputes only part of it.

This is approximate: in an encoder, a new token changes every position a little. It changes its neighbours most, so
they are recomputed with it, and the whole row is recomputed once enough of it has changed.
"""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

Memory = dict[str, Any]  # what a backbone keeps for one row between passes


@dataclass(frozen=True)
class CacheSettings:
    neighbours: int = 4  # positions on each side of a new token that are recomputed with it
    max_changed_share: float = 0.15  # the share of a row that may change before it is recomputed whole
    max_changed: float = 32  # the same in tokens, since a share alone would leave a long row stale for many passes


@dataclass
class RowCache:
    settings: CacheSettings
    tokens: Tensor | None = None  # the row in the last pass
    changes: int = 0  # tokens changed since the last whole pass
    layers: dict[int, Tensor] = field(default_factory=dict)  # keys and values, [positions, 2, heads, head size]

    def positions_to_compute(self, tokens: Tensor, read: Tensor) -> Tensor:
        """Store the tokens of the next pass, and return the positions that it must compute."""
        previous, self.tokens = self.tokens, tokens
        if previous is not None:
            changed = (tokens != previous).nonzero()
            self.changes += len(changed)
            if self.changes <= min(self.settings.max_changed_share * len(tokens), self.settings.max_changed):
                near = changed + torch.arange(-self.settings.neighbours, self.settings.neighbours + 1)
                positions: Tensor = torch.cat([near.flatten().clamp(0, len(tokens) - 1), read]).unique()
                return positions
        self.changes = 0
        return torch.arange(len(tokens))

    def update(self, layer: int, positions: Tensor, keys_values: Tensor) -> Tensor:
        """Store a layer's keys and values at these positions, and return them for the whole row."""
        if layer not in self.layers:
            self.layers[layer] = keys_values.clone()
            return self.layers[layer]
        return self.layers[layer].index_copy_(0, positions, keys_values)
