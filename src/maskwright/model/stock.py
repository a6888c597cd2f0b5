"""The generic path: any `AutoModelForMaskedLM` through its own forward, on any device."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from maskwright.model.cache import Memory
from maskwright.model.frame import SpecialTokens, first_position, ignores_padding


class StockBackbone:
    def __init__(self, model: Any, frame: SpecialTokens, mask_id: int, pad: bool) -> None:
        """Wraps a model. With `pad`, which suits a GPU, rows of different lengths share a call."""
        self.mask_id, self.window = mask_id, frame.window
        self.batch_tokens = 8192 if pad else 2048
        self.model, self._frame, self._pad = model, frame, pad and ignores_padding(model)
        self.lock = threading.Lock()  # `logits_at` hooks the model, so calls must not overlap

    def exact(self) -> "StockBackbone":
        return self

    def logits(self, rows: Sequence[Tensor], read: Sequence[Tensor], memories: Sequence[Memory]) -> Iterator[Tensor]:
        groups = defaultdict(list)
        for index, row in enumerate(rows):
            groups[len(row).bit_length() if self._pad else len(row)].append(index)
        by_row: dict[int, Tensor] = {}
        for group in groups.values():
            logits = self._forward([rows[i] for i in group], [read[i] for i in group])
            by_row.update(zip(group, logits.split([len(read[i]) for i in group]), strict=True))
        if self._pad:
            yield from torch.cat([by_row[index] for index in range(len(rows))]).split(512)
        else:
            yield from (by_row.pop(index) for index in range(len(rows)))

    def _forward(self, rows: Sequence[Tensor], read: Sequence[Tensor]) -> Tensor:
        device = self.model.device
        wrapped = [self._frame.wrap(row) for row in rows]
        padding = getattr(self.model.config, "pad_token_id", None) or 0
        tokens = pad_sequence(wrapped, batch_first=True, padding_value=padding).to(device)
        present = pad_sequence([torch.ones_like(row) for row in wrapped], batch_first=True).to(device)
        where = flat_indices([positions + len(self._frame.before) for positions in read], device)
        with self.lock:
            return logits_at(self.model, tokens, where, attention_mask=present)


def flat_indices(positions: list[Tensor], device: torch.device) -> tuple[Tensor, Tensor]:
    """Returns each row's positions as two index tensors [n]: rows and positions."""
    rows = torch.repeat_interleave(torch.tensor([len(own) for own in positions]))
    return rows.to(device), torch.cat(positions).to(device)


def logits_at(model: Any, tokens: Tensor, where: tuple[Tensor, ...], **inputs: Any) -> Tensor:
    """Returns the logits [n, vocabulary] at the rows and positions in `where`. The model may be wrapped."""
    projection, narrowed = getattr(model, "module", model).get_output_embeddings(), False

    def narrow(module: Any, states: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        # The projection to the vocabulary is a third of a pass, so give it only the positions read.
        nonlocal narrowed
        narrowed = states[0].shape[:2] == tokens.shape
        return (states[0][where][None],) if narrowed else states

    with (projection or torch.nn.Identity()).register_forward_pre_hook(narrow):
        logits: Tensor = model(input_ids=tokens, **inputs).logits
    return logits.squeeze(0) if narrowed else logits[where]


def attention_inputs(model: Any, visible: Tensor, positions: Tensor | None = None) -> dict[str, Any]:
    """Returns `attention_mask` and `position_ids` for `visible` [rows, queries, keys] and positions from 0."""
    if positions is None:
        positions = torch.arange(visible.shape[2], device=visible.device).expand(len(visible), -1)

    def additive(seen: Tensor) -> Tensor:
        return torch.zeros_like(seen, dtype=model.dtype).masked_fill_(~seen, torch.finfo(torch.bfloat16).min)[:, None]

    mask: Any = additive(visible)
    if model.config.model_type == "modernbert":
        mask = {"full_attention": mask}
        if "sliding_attention" in model.config.layer_types:
            near = (positions[:, :, None] - positions[:, None, :]).abs() <= model.config.sliding_window
            mask["sliding_attention"] = additive(visible & near)
    return {"attention_mask": mask, "position_ids": positions + first_position(model)}


def causal_mask(present: Tensor, backward: bool = False) -> Tensor:
    """Returns a mask [rows, queries, keys] in which each token sees itself and those before it, or those after."""
    places = torch.arange(present.shape[1], device=present.device)
    distance = places[:, None] - places
    return (present.bool()[:, None, :] & (distance <= 0 if backward else distance >= 0)) | (distance == 0)
