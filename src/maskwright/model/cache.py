"""Keys and values kept between passes over one row, so that a pass recomputes only part of it.

This is approximate: in an encoder, a new token changes every position a little. It changes its neighbours most, so
they are recomputed with it, and the whole row is recomputed once enough of it has changed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

Memory = dict[str, Any]  # what a backbone keeps for one row between passes
CACHE_KEY = "keys and values"  # of the `RowCache` in a memory


@dataclass(frozen=True)
class CacheSettings:
    neighbours: int = 4  # positions on each side of a new token that are recomputed with it
    max_changed_share: float = 0.15  # the share of a row that may change before it is recomputed whole
    max_changed: float = 32  # the same in tokens, since a share alone would leave a long row stale for many passes


# For a policy that writes a few tokens in each of many passes. A token's surroundings are computed again soon anyway.
SMALL_STEPS = CacheSettings(neighbours=2, max_changed_share=0.115, max_changed=64)


@dataclass
class RowCache:
    settings: CacheSettings
    tokens: Tensor | None = None  # the row in the last pass
    changes: int = 0  # tokens changed since the last whole pass
    layers: dict[int, Tensor] = field(default_factory=dict)  # keys and values, [positions, 2, heads, head size]
    table: Tensor | None = None  # in place of `layers` on a GPU: [positions, layers, 2, heads, head size]

    def outlasts(self, changes: int) -> bool:
        """Returns whether the cache is still used after this many more tokens change."""
        length = 0 if self.tokens is None else self.tokens.shape[0]
        return self.changes + changes <= min(self.settings.max_changed_share * length, self.settings.max_changed)

    def positions_to_compute(self, tokens: Tensor, read: Tensor) -> Tensor:
        """Store the tokens of the next pass, and return the positions that it must compute."""
        previous, self.tokens, length = self.tokens, tokens, tokens.shape[0]
        if previous is not None:
            # In numpy, since torch's overhead on such small arrays would hold up a GPU.
            (changed,) = (tokens.numpy() != previous.numpy()).nonzero()
            if self.outlasts(len(changed)):
                self.changes += len(changed)
                wanted, reach = np.zeros(length, dtype=bool), self.settings.neighbours
                wanted[read.numpy()] = True
                for position in changed.tolist():
                    wanted[max(position - reach, 0) : position + reach + 1] = True
                return torch.from_numpy(wanted.nonzero()[0])
        self.changes = 0
        return torch.arange(length)

    def layer(self, layer: int) -> Tensor:
        """Returns a layer's keys and values, [positions, 2, heads, head size]."""
        return self.layers[layer] if self.table is None else self.table[:, layer]

    def update(self, layer: int, positions: Tensor, keys_values: Tensor) -> Tensor:
        """Store a layer's keys and values at these positions, and return them for the whole row."""
        if layer not in self.layers:
            # Attention is faster if each head's keys lie together in memory.
            self.layers[layer] = keys_values.permute(1, 2, 0, 3).contiguous().permute(2, 0, 1, 3)
            return self.layers[layer]
        return self.layers[layer].index_copy_(0, positions, keys_values)


def forked(memory: Memory) -> Memory:
    """Returns the memory of a second row that continues this one. A `RowCache` changes in place, so it has none."""
    return {key: value for key, value in memory.items() if key != CACHE_KEY}


def stays_cached(memory: Memory, changes: int) -> bool:
    """Returns whether the next pass will compute only part of a row in which this many tokens have changed."""
    return CACHE_KEY in memory and memory[CACHE_KEY].outlasts(changes)


def join_tables(caches: Sequence[RowCache], lengths: Sequence[int], blank: Tensor) -> Tensor:
    """Joins the rows' tables, so that one call can update them all. Each cache then holds a view of the result.

    A table that is missing, or covers only the start of its row, is filled up from `blank`.
    """
    parts = []
    for cache, length in zip(caches, lengths, strict=True):
        if cache.table is not None:
            parts.append(cache.table)
            length -= cache.table.shape[0]
        if length:
            parts.append(blank[:length])
    joined = torch.cat(parts)
    for cache, own in zip(caches, joined.split(list(lengths)), strict=True):
        cache.table = own
    return joined
