"""The fast path for writing left to right, on a CPU or a GPU. Its cache is exact.

Each source has a **lane** of keys and values: its own, and then those of every token that any of its rows has read. A
row remembers only its places in the lane, so beams fork and samples share their source without a copy. Samples that
begin alike share those tokens too.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from maskwright.model.cache import CacheSettings, Memory, RowCache
from maskwright.model.layers import PackedEncoder
from maskwright.model.next_token import SourceTokens
from maskwright.model.packed import GROUP_TOKENS, PackedRow, encode_rows, head_logits
from maskwright.model.padded import fused_attention
from maskwright.text.batches import batched

_PLACES = "places in the lane"  # in a row's memory: those of its target's tokens
_CPU_POSITIONS = 8192  # in all lanes: 600 MB for a base model in fp32. More slows long sources, through padding.
_GROWTH = 32  # positions that a table gains beyond what is needed, so that it is seldom copied


@dataclass
class _Lane:
    source: SourceTokens
    positions: list[int]  # of each token that the lane holds


class _Query(NamedTuple):
    """A token or a mask that a pass computes."""

    token: int
    position: int
    lane: int
    number: int  # among the queries of its lane
    place: int  # of its keys and values in the lane


class CachedNextToken:
    """A backbone whose pass computes only each row's newest token and a mask. It serves one run of the decode loop."""

    def __init__(self, encoder: PackedEncoder, marker: Tensor, mask_id: int, window: int) -> None:
        self.mask_id, self.window, self._encoder, self._marker = mask_id, window, encoder, marker.to(encoder.device)
        self.batch_tokens = encoder.gpu.tokens if encoder.gpu else _CPU_POSITIONS
        self._lanes: list[_Lane] = []
        self._tables: list[Tensor] = []  # for each layer, [lanes, places, 2, heads, head size]

    def logits(self, rows: Sequence[Tensor], read: Sequence[Tensor], memories: Sequence[Memory]) -> Iterator[Tensor]:
        targets = [row[:place].tolist() for row, place in zip(rows, map(int, read), strict=True)]
        self._assign_lanes(list(dict.fromkeys(memory["source"] for memory in memories)))
        queries, visible, masks = self._plan(targets, memories)
        return head_logits(self._encoder, self._encode(queries, visible, 1 + max(masks))[masks])

    def _assign_lanes(self, sources: Sequence[SourceTokens]) -> None:
        """Gives the lanes of finished sources to new ones, and moves the last lanes into any that are left over."""
        wanted, held = set(sources), {lane.source for lane in self._lanes}
        free = [index for index, lane in enumerate(self._lanes) if lane.source not in wanted]
        new = [source for source in sources if source not in held]
        at_once = self.batch_tokens if self._encoder.gpu else GROUP_TOKENS
        for group in batched(new, lambda source: len(source.tokens), at_once):
            for source, read in zip(group, self._read_sources(group), strict=True):
                index, size = free.pop(0) if free else len(self._lanes), len(source.tokens)
                self._lanes[index : index + 1] = [_Lane(source, list(range(size)))]
                self._tables = self._tables or [read.layer(0)[None, :0]] * len(self._encoder.layers)
                self._make_room(len(sources), size)
                for depth, table in enumerate(self._tables):
                    table[index, :size] = read.layer(depth)
        for index in reversed(free):
            if index < len(self._lanes) - 1:
                self._lanes[index] = self._lanes[-1]
                for table in self._tables:
                    table[index] = table[len(self._lanes) - 1]
            self._lanes.pop()

    def _read_sources(self, sources: Sequence[SourceTokens]) -> list[RowCache]:
        caches = [RowCache(CacheSettings()) for _ in sources]
        rows = [torch.tensor(source.tokens) for source in sources]
        first = torch.tensor([0])  # no state is wanted, but the encoder must return one
        planned = [PackedRow(row, torch.arange(len(row)), first, own) for row, own in zip(rows, caches, strict=True)]
        encode_rows(self._encoder, planned)
        return caches

    def _make_room(self, lanes: int, places: int) -> None:
        """Grows the tables if need be. They then lose the places that only a finished, longer source needed."""
        old_lanes, old_places = self._tables[0].shape[:2]
        if lanes > old_lanes or places > old_places:
            places = max(places, *(len(lane.positions) for lane in self._lanes)) + _GROWTH
            padding = 0, 0, 0, 0, 0, 0, 0, places - old_places, 0, max(lanes - old_lanes, 0)
            for depth, table in enumerate(self._tables):
                self._tables[depth] = pad(table, padding)

    def _plan(
        self, targets: Sequence[list[int]], memories: Sequence[Memory]
    ) -> tuple[list[_Query], np.ndarray, list[int]]:
        """Returns the rows' newest tokens and then their masks, without repeats.

        With them come what each sees, as [lanes, queries, places], and the number of each row's mask among the masks.
        """
        index_of = {lane.source: index for index, lane in enumerate(self._lanes)}
        rows = [(index_of[memory["source"]], target, memory) for target, memory in zip(targets, memories, strict=True)]
        queries, seen, counts = list[_Query](), list[tuple[int, ...]](), Counter[int]()

        @cache
        def add(index: int, token: int, earlier: tuple[int, ...]) -> int:
            lane = self._lanes[index]
            position = len(lane.source.tokens) + len(earlier)
            queries.append(_Query(token, position, index, counts[index], len(lane.positions)))
            lane.positions.append(position)
            counts[index] += 1
            seen.append((*earlier, queries[-1].place))
            return len(queries) - 1

        for index, target, memory in rows:
            memory[_PLACES] = seen[add(index, target[-1], memory[_PLACES])] if target else ()
        first_mask = len(queries)
        masks = [add(index, self.mask_id, memory[_PLACES]) - first_mask for index, _, memory in rows]
        visible = np.zeros((len(self._lanes), max(counts.values()), 1 + max(query.place for query in queries)), bool)
        for index, lane in enumerate(self._lanes):
            visible[index, :, : len(lane.source.tokens)] = True
        for query, places in zip(queries, seen, strict=True):
            visible[query.lane, query.number, places] = True
        return queries, visible, masks

    def _encode(self, queries: Sequence[_Query], visible: np.ndarray, masks: int) -> Tensor:
        """Returns the last states [masks, hidden] of the queries that are masks, which come last."""
        encoder, (lanes, width, places) = self._encoder, visible.shape
        self._make_room(lanes, places)
        tokens, positions, lane, number, place = torch.tensor(queries, device=encoder.device).T.contiguous()
        distances = {layer.max_distance for layer in encoder.layers}
        seen = {distance: self._within(distance, queries, visible) for distance in distances}
        x = encoder.embed(tokens, positions, shift=self._marker)
        for depth, (layer, table) in enumerate(zip(encoder.layers, self._tables, strict=True)):
            qkv = layer.project(x, positions)
            table[lane, place] = qkv[:, 1:]
            padded = qkv.new_zeros(lanes, width, *qkv.shape[2:]).index_put_((lane, number), qkv[:, 0])
            attended = fused_attention(padded, table[:lanes, :places], seen[layer.max_distance])[lane, number]
            kept = -masks if depth == len(encoder.layers) - 1 else 0
            x = layer.finish(x[kept:], attended[kept:])
        for query in queries[-masks:]:  # a mask does not stay in the cache
            self._lanes[query.lane].positions.pop()
        return encoder.final_norm(x)

    def _within(self, distance: int | None, queries: Sequence[_Query], visible: np.ndarray) -> Tensor:
        """Returns what the queries see in a layer that looks this far, as [lanes, 1, queries, places]."""
        if distance is not None:
            visible, held = visible.copy(), [np.array(lane.positions) for lane in self._lanes]
            for query in queries:
                near = abs(held[query.lane] - query.position) <= distance
                visible[query.lane, query.number, : len(near)] &= near
        return torch.from_numpy(visible)[:, None].to(self._encoder.device)
