"""The fast path: rows are joined without padding, and logits are computed only where they are read."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from maskwright.model.cache import CACHE_KEY, SMALL_STEPS, CacheSettings, Memory, RowCache, join_tables
from maskwright.model.frame import SpecialTokens
from maskwright.model.layers import PackedEncoder
from maskwright.model.linear import pad_rows
from maskwright.model.padded import PaddedAttention
from maskwright.text.batches import batched

GROUP_TOKENS = 768  # with more in one matrix product, the activations fall out of the processor's cache
_HEAD_ROWS = 96
_BLOCK_MIN_KEYS = 48  # with fewer keys, torch's fused attention is faster than `attend_in_blocks`
_BLOCK_QUERIES = 128  # with more in a block, the scores fall out of the processor's cache


@dataclass(frozen=True)
class PackedRow:
    """A row to encode. Its tokens and positions are on the CPU, whatever the encoder's device."""

    tokens: Tensor  # the whole row
    computed: Tensor  # sorted positions that this pass computes
    read: Tensor  # sorted positions whose logits are wanted, all among `computed`
    cache: RowCache | None
    segments: Tensor | None = None  # for a pair of texts, the segment of each position in `computed`


class PackedBackbone:
    def __init__(
        self, encoder: PackedEncoder, frame: SpecialTokens, mask_id: int, cache_settings: CacheSettings | None
    ) -> None:
        self.mask_id, self.window, self.cache_settings = mask_id, frame.window, cache_settings
        self.encoder, self._frame = encoder, frame
        # This bounds the caches. On a CPU they take about 150 MB for a base model in fp32.
        self.batch_tokens = encoder.gpu.tokens if encoder.gpu else 2048

    def exact(self) -> "PackedBackbone":
        """Returns a backbone on the same weights, without the approximate cache."""
        return PackedBackbone(self.encoder, self._frame, self.mask_id, None)

    @cached_property  # so that a batch size that the loop has lowered outlives the call
    def for_small_steps(self) -> "PackedBackbone":
        """The same weights, with a cache that suits many small passes, if this has a cache."""
        backbone = PackedBackbone(self.encoder, self._frame, self.mask_id, self.cache_settings and SMALL_STEPS)
        # On a CPU, a pass reads all the weights however few tokens it computes, so let more rows share it.
        backbone.batch_tokens = self.batch_tokens * (1 if self.encoder.gpu else 2)
        return backbone

    def logits(self, rows: Sequence[Tensor], read: Sequence[Tensor], memories: Sequence[Memory]) -> Iterator[Tensor]:
        planned = [self._plan(*row) for row in zip(rows, read, memories, strict=True)]
        groups = [planned] if self.encoder.gpu else batched(planned, lambda row: len(row.computed), GROUP_TOKENS)
        return head_logits(self.encoder, torch.cat([encode_rows(self.encoder, group) for group in groups]))

    def _plan(self, tokens: Tensor, read: Tensor, memory: Memory) -> PackedRow:
        tokens, read = self._frame.wrap(tokens), read + len(self._frame.before)
        if self.cache_settings is None:
            return PackedRow(tokens, torch.arange(len(tokens)), read, None)
        cache = memory.setdefault(CACHE_KEY, RowCache(self.cache_settings))
        return PackedRow(tokens, cache.positions_to_compute(tokens, read), read, cache)


def head_logits(encoder: PackedEncoder, hidden: Tensor) -> Iterator[Tensor]:
    rows = encoder.gpu.head_rows if encoder.gpu else _HEAD_ROWS
    return map(encoder.head, hidden.tensor_split(math.ceil(len(hidden) / rows)))


def encode_rows(encoder: PackedEncoder, rows: Sequence[PackedRow]) -> Tensor:
    """Returns the last hidden states at the positions read: [n, hidden], on the encoder's device."""
    if encoder.gpu:
        return _encode_at_once(encoder, rows)
    positions = torch.cat([row.computed for row in rows])
    sizes = [len(row.computed) for row in rows]
    segments = [row.segments for row in rows if row.segments is not None]
    x = encoder.embed(
        torch.cat([row.tokens[row.computed] for row in rows]), positions, torch.cat(segments) if segments else 0
    )
    for depth, layer in enumerate(encoder.layers):
        last = depth == len(encoder.layers) - 1
        projected = layer.project(x, positions).split(sizes)
        attended = [_attend(encoder, depth, row, qkv, last) for row, qkv in zip(rows, projected, strict=True)]
        if last:
            x = x[torch.cat([torch.isin(row.computed, row.read) for row in rows])]
        x = layer.finish(x, torch.cat(attended))
    return encoder.final_norm(x)


def _encode_at_once(encoder: PackedEncoder, rows: Sequence[PackedRow]) -> Tensor:
    """Does what `encode_rows` does, in a number of calls to the device that does not grow with the rows."""
    device, lengths = encoder.device, [row.tokens.shape[0] for row in rows]
    computed, read = [row.computed for row in rows], [row.read for row in rows]
    places = _end_to_end(computed, lengths)
    read_indices = torch.searchsorted(places, _end_to_end(read, lengths)).to(device)
    tokens, positions = torch.cat([row.tokens for row in rows])[places].to(device), torch.cat(computed).to(device)
    marked = [row.segments for row in rows if row.segments is not None]
    segments: Tensor | int = torch.cat(marked).to(device) if marked else 0
    attend, attend_read = PaddedAttention(computed, lengths, device), PaddedAttention(read, lengths, device)
    caches, table, places = [row.cache for row in rows if row.cache is not None], None, places.to(device)
    x = encoder.embed(tokens, positions, segments)
    for depth, layer in enumerate(encoder.layers):
        qkv = layer.project(x, positions)
        queries, keys_values = qkv[:, 0], qkv[:, 1:]
        if caches:
            if table is None:
                blank = qkv.new_empty(max(lengths), len(encoder.layers), *keys_values.shape[1:])
                table = join_tables(caches, lengths, blank)
            keys_values = table[:, depth].index_copy_(0, places, keys_values)
        if depth == len(encoder.layers) - 1:
            x, queries, attend = x[read_indices], queries[read_indices], attend_read
        x = layer.finish(x, attend(queries, keys_values, layer.max_distance))
    return encoder.final_norm(x)


def _end_to_end(positions: Sequence[Tensor], lengths: Sequence[int]) -> Tensor:
    """Returns each row's positions as indices into the rows laid end to end."""
    starts = torch.tensor([0, *lengths[:-1]]).cumsum(0)
    return torch.cat(list(positions)) + starts.repeat_interleave(torch.tensor([own.shape[0] for own in positions]))


def _attend(encoder: PackedEncoder, depth: int, row: PackedRow, qkv: Tensor, read_only: bool) -> Tensor:
    """Returns attention [queries, hidden] within one row, from its computed positions or only from those read."""
    queries, keys_values, querying = qkv[:, 0], qkv[:, 1:], row.computed
    if row.cache is not None:
        keys_values = row.cache.update(depth, row.computed, keys_values)
    if read_only:
        queries, querying = queries[torch.isin(row.computed, row.read)], row.read
    max_distance, visible = encoder.layers[depth].max_distance, None
    if max_distance is not None and len(row.tokens) > max_distance:
        visible = (querying[:, None] - torch.arange(len(row.tokens))).abs() <= max_distance
    elif encoder.attends_in_blocks and len(row.tokens) >= _BLOCK_MIN_KEYS:
        return attend_in_blocks(queries, keys_values)
    q, k, v = (x.transpose(0, 1)[None] for x in (queries, keys_values[:, 0], keys_values[:, 1]))
    return torch.nn.functional.scaled_dot_product_attention(q, k, v, visible)[0].transpose(0, 1).flatten(1)


def attend_in_blocks(queries: Tensor, keys_values: Tensor, dtype: torch.dtype = torch.bfloat16) -> Tensor:
    """Attends by plain matrix products, for CPUs on which torch's fused kernel ignores their bf16 instructions.

    Takes queries [n, heads, size] and keys and values [m, 2, heads, size]. Returns [n, hidden] in the queries' type.
    """
    keys, values = pad_rows(keys_values.to(dtype), 32).permute(1, 2, 0, 3).contiguous()
    attended = []
    for block in pad_rows((queries * queries.shape[2] ** -0.5).to(dtype)).split(_BLOCK_QUERIES):
        scores = block.transpose(0, 1) @ keys.mT
        scores[:, :, len(keys_values) :] = -torch.inf
        attended.append((scores.softmax(-1) @ values).transpose(0, 1))
    return torch.cat(attended)[: len(queries)].flatten(1).to(queries.dtype)
