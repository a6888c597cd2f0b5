"""How a masked model predicts a target's next token (UniLM, Dong et al. 2019; s2s-ft, Bao et al. 2021).

The source is read in both directions. A target token sees the source and the target up to itself. A mask has the
position of the token that it predicts, and sees the source, the target before that position, and itself. A learnt
vector, the **marker**, is added to the embeddings of the target and the masks.
"""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from maskwright.model.cache import Memory
from maskwright.model.stock import attention_inputs, logits_at

SOURCE, TARGET, MASK = 1, 2, 3  # the parts of a row; padding is 0


@dataclass(frozen=True, eq=False)
class SourceTokens:
    """A source with its special tokens. Tasks that have the same object share its keys and values."""

    tokens: Sequence[int]


def next_token_row(source: Sequence[int], target: Sequence[int], masks: range, mask_id: int) -> dict[str, list[int]]:
    """Returns a row of the source, the target, and a mask for each of these places in the target."""
    return {
        "input_ids": [*source, *target, *[mask_id] * len(masks)],
        "positions": [*range(len(source) + len(target)), *(len(source) + place for place in masks)],
        "parts": [SOURCE] * len(source) + [TARGET] * len(target) + [MASK] * len(masks),
    }


def next_token_logits(model: Any, marker: Tensor, rows: Mapping[str, Tensor]) -> Tensor:
    """Returns the stock model's logits [masks, vocabulary] for padded rows of `next_token_row`."""
    stock, positions, parts = getattr(model, "module", model), rows["positions"], rows["parts"]
    earlier = (parts == TARGET)[:, None, :] & (positions[:, None, :] < positions[:, :, None])
    itself = torch.eye(parts.shape[1], dtype=torch.bool, device=parts.device)
    inputs = attention_inputs(stock, (parts == SOURCE)[:, None, :] | earlier | itself, positions)
    marks = (parts >= TARGET)[:, :, None] * marker
    with stock.get_input_embeddings().register_forward_hook(lambda module, tokens, x: x + marks.to(x.dtype)):
        return logits_at(model, rows["input_ids"], (parts == MASK).nonzero(as_tuple=True), **inputs)


class StockNextToken:
    """The generic path, and the reference for the cached one: every pass reads each source and target again."""

    batch_tokens = 4096

    def __init__(self, model: Any, marker: Tensor, mask_id: int, window: int, lock: threading.Lock) -> None:
        self.mask_id, self.window, self._model, self._lock = mask_id, window, model, lock
        self._marker = marker.to(model.device)

    def logits(self, rows: Sequence[Tensor], read: Sequence[Tensor], memories: Sequence[Memory]) -> Iterator[Tensor]:
        for row, place, memory in zip(rows, map(int, read), memories, strict=True):
            fields = next_token_row(
                memory["source"].tokens, row[:place].tolist(), range(place, place + 1), self.mask_id
            )
            batch = {name: torch.tensor([values], device=self._model.device) for name, values in fields.items()}
            with self._lock:
                logits = next_token_logits(self._model, self._marker, batch)
            yield logits
