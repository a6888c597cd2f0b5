"""Backbones for generators. The target attends to the source, but the source does not attend to the target.

A row is the source between special tokens, and then the target and the closing special tokens. Since the source's
states ignore the target, they are the same in every pass, beam and length.
"""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from maskwright.model.cache import CacheSettings, Memory, RowCache
from maskwright.model.frame import SpecialTokens
from maskwright.model.layers import PackedEncoder
from maskwright.model.packed import GROUP_TOKENS, PackedRow, encode_rows, head_logits
from maskwright.model.stock import attention_inputs, flat_indices, logits_at
from maskwright.text.batches import batched


@dataclass(frozen=True, eq=False)
class EncodedSource:
    tokens: Tensor  # with its special tokens
    summary: Tensor  # [hidden + 1]
    layers: list[Tensor] = field(default_factory=list)  # keys and values, [2, heads, positions, head size]
    table: Tensor | None = None  # in place of `layers` on a GPU, as in `RowCache`


def conditional_forward(
    model: Any,
    tokens: Tensor,
    present: Tensor,
    in_source: Tensor,
    where: tuple[Tensor, ...],
    twin: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Returns the stock model's logits at `where` [n, vocabulary], and each source's summary [rows, hidden + 1].

    `twin` marks a second target of the same length after the first. The two have the same positions and cannot
    see each other, so they share the work of encoding the source.
    """
    stock, in_source = getattr(model, "module", model), in_source.bool()
    twin = torch.zeros_like(tokens) if twin is None else twin
    part = ~in_source + twin
    visible = present.bool()[:, None, :] & (in_source[:, None, :] | (part[:, None, :] == part[:, :, None]))
    positions = (torch.arange(tokens.shape[1], device=tokens.device) - twin * twin.sum(1, keepdim=True)) * present
    states: list[Tensor] = []
    with stock.base_model.register_forward_hook(lambda module, inputs, output: states.append(output[0])):
        logits = logits_at(model, tokens, where, **attention_inputs(stock, visible, positions))
    sizes = in_source.sum(1, keepdim=True).clamp(min=1)
    return logits, _summary((states[0].float() * in_source[:, :, None]).sum(1), sizes)


def _summary(total: Tensor, size: Tensor) -> Tensor:
    """Returns what the length head reads: the mean of a source's last states, and the log of its length."""
    return torch.cat([total / size, size.float().log()], -1)


class StockConditional:
    """The generic path: every pass encodes the source again."""

    batch_tokens, source_tokens, _CALL_TOKENS = 8192, 16384, 16384

    def __init__(self, model: Any, frame: SpecialTokens, mask_id: int, lock: threading.Lock) -> None:
        self.mask_id, self.window, self._model, self._frame, self._lock = mask_id, frame.window, model, frame, lock

    @torch.inference_mode()
    def sources(self, rows: Sequence[Tensor]) -> list[EncodedSource]:
        summaries = self._forward(rows, [row[:0] for row in rows], [torch.tensor([-1])] * len(rows))[1]
        return [EncodedSource(*pair) for pair in zip(rows, summaries.cpu(), strict=True)]

    def logits(self, rows: Sequence[Tensor], read: Sequence[Tensor], memories: Sequence[Memory]) -> Iterator[Tensor]:
        sources = [memory["source"].tokens for memory in memories]
        for part in batched(range(len(rows)), lambda i: len(sources[i]) + len(rows[i]), self._CALL_TOKENS):
            targets = [torch.cat([rows[i], self._frame.after]) for i in part]
            yield self._forward([sources[i] for i in part], targets, [read[i] for i in part])[0]

    def _forward(
        self, sources: Sequence[Tensor], targets: Sequence[Tensor], read: Sequence[Tensor]
    ) -> tuple[Tensor, Tensor]:
        rows, device = [torch.cat(pair) for pair in zip(sources, targets, strict=True)], self._model.device
        tokens = pad_sequence(rows, batch_first=True, padding_value=self._model.config.pad_token_id or 0)
        present = torch.arange(tokens.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        in_source = torch.arange(tokens.shape[1]) < torch.tensor([len(source) for source in sources])[:, None]
        where = flat_indices([positions + len(source) for positions, source in zip(read, sources, strict=True)], device)
        with self._lock:
            return conditional_forward(self._model, tokens.to(device), present.to(device), in_source.to(device), where)


class PackedConditional:
    """The fast path on a CPU: a pass computes only targets, which share their source's keys and values. It is exact."""

    batch_tokens, source_tokens = 4096, 2048  # the latter bounds the cache: about 150 MB for a base model in fp32

    def __init__(self, encoder: PackedEncoder, frame: SpecialTokens, mask_id: int) -> None:
        self.mask_id, self.window, self._encoder, self._frame = mask_id, frame.window, encoder, frame

    @torch.inference_mode()
    def sources(self, rows: Sequence[Tensor]) -> list[EncodedSource]:
        made = []
        for group in batched(rows, len, GROUP_TOKENS):
            caches, everywhere = [RowCache(CacheSettings()) for _ in group], [torch.arange(len(row)) for row in group]
            states = encode_rows(self._encoder, list(map(PackedRow, group, everywhere, everywhere, caches)))
            for tokens, own, cache in zip(group, states.split([len(row) for row in group]), caches, strict=True):
                layers = [layer.permute(1, 2, 0, 3).contiguous() for layer in cache.layers.values()]
                made.append(EncodedSource(tokens, _summary(own.float().sum(0), torch.tensor([len(own)])), layers))
        return made

    def logits(self, rows: Sequence[Tensor], read: Sequence[Tensor], memories: Sequence[Memory]) -> Iterator[Tensor]:
        targets = [
            (memory["source"], torch.cat([row, self._frame.after]), positions)
            for row, positions, memory in zip(rows, read, memories, strict=True)
        ]
        groups = batched(targets, lambda target: len(target[1]), GROUP_TOKENS)
        return head_logits(self._encoder, torch.cat([self._encode(group) for group in groups]))

    def _encode(self, targets: Sequence[tuple[EncodedSource, Tensor, Tensor]]) -> Tensor:
        """Returns the last hidden states at the positions read: [n, hidden]."""
        positions = torch.cat([torch.arange(len(row)) + len(source.tokens) for source, row, _ in targets])
        owners = torch.repeat_interleave(torch.tensor([len(row) for _, row, _ in targets]))
        is_read = torch.cat([torch.isin(torch.arange(len(row)), read) for _, row, read in targets])
        runs = [(source, sum(len(row) for _, row, _ in run)) for source, run in groupby(targets, lambda t: t[0])]
        x = self._encoder.embed(torch.cat([row for _, row, _ in targets]), positions)
        for depth, layer in enumerate(self._encoder.layers):
            querying = is_read if depth == len(self._encoder.layers) - 1 else torch.ones_like(is_read)
            qkv, attended, start = layer.project(x, positions), [], 0
            for source, size in runs:
                part, start = slice(start, start + size), start + size
                invisible = _invisible(positions[part], owners[part], len(source.tokens), layer.max_distance)
                kept = querying[part]
                attended.append(_attend(qkv[part][kept, 0], qkv[part, 1:], source.layers[depth], invisible[kept]))
            x = layer.finish(x[querying], torch.cat(attended))
        return self._encoder.final_norm(x)


class GpuConditional:
    """The fast path on a GPU: a target ends a row whose cache starts with its source's. It is exact."""

    def __init__(self, encoder: PackedEncoder, frame: SpecialTokens, mask_id: int, tokens: int) -> None:
        self.mask_id, self.window, self._encoder, self._frame = mask_id, frame.window, encoder, frame
        self.batch_tokens, self.source_tokens = tokens, tokens // 2

    @torch.inference_mode()
    def sources(self, rows: Sequence[Tensor]) -> list[EncodedSource]:
        caches, everywhere = [RowCache(CacheSettings()) for _ in rows], [torch.arange(len(row)) for row in rows]
        states = encode_rows(self._encoder, list(map(PackedRow, rows, everywhere, everywhere, caches))).float()
        sizes = torch.tensor([len(row) for row in rows])
        totals = torch.segment_reduce(states, "sum", lengths=sizes.to(states.device)).cpu()
        found = zip(rows, _summary(totals, sizes[:, None]), caches, strict=True)
        return [EncodedSource(tokens, summary, table=cache.table) for tokens, summary, cache in found]

    def logits(self, rows: Sequence[Tensor], read: Sequence[Tensor], memories: Sequence[Memory]) -> Iterator[Tensor]:
        # Each row gets a copy of its source's table, so make the rows only as they are needed.
        groups = batched(map(self._row, rows, read, memories), lambda row: row.tokens.shape[0], self.batch_tokens)
        return head_logits(self._encoder, torch.cat([encode_rows(self._encoder, group) for group in groups]))

    def _row(self, target: Tensor, read: Tensor, memory: Memory) -> PackedRow:
        source: EncodedSource = memory["source"]
        tokens, start = torch.cat([source.tokens, target, self._frame.after]), source.tokens.shape[0]
        cache = RowCache(CacheSettings(), table=source.table)
        return PackedRow(tokens, torch.arange(start, tokens.shape[0]), read + start, cache)


def _invisible(positions: Tensor, owners: Tensor, source_size: int, max_distance: int | None) -> Tensor:
    """Marks what each target token may not see, as [n, source + n]: other targets, and tokens past `max_distance`."""
    invisible = torch.nn.functional.pad(owners[:, None] != owners, (source_size, 0))
    if max_distance is not None:
        invisible |= (positions[:, None] - torch.cat([torch.arange(source_size), positions])).abs() > max_distance
    return invisible


def _attend(queries: Tensor, own: Tensor, source: Tensor, invisible: Tensor) -> Tensor:
    """Lets queries [n, heads, size] attend to the source and the targets [m, 2, heads, size], copying neither."""
    queries, own = queries.transpose(0, 1) * queries.shape[-1] ** -0.5, own.permute(1, 2, 0, 3)
    scores = torch.cat([queries @ source[0].mT, queries @ own[0].mT], -1).masked_fill_(invisible, -torch.inf)
    to_source, to_own = scores.softmax(-1).split([source.shape[2], own.shape[2]], -1)
    return torch.baddbmm(to_source @ source[1], to_own, own[1]).transpose(0, 1).flatten(1)
