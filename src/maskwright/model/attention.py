"""Custom attention masks, in the form that a transformers model takes."""

from typing import Any

import torch
from torch import Tensor

from maskwright.model.frame import first_position


def attention_inputs(model: Any, visible: Tensor, positions: Tensor | None = None) -> dict[str, Any]:
    """`attention_mask` and `position_ids`, from `visible` [rows, queries, keys] and positions from 0 [rows, keys]."""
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


def one_way(present: Tensor, backward: bool = False) -> Tensor:
    """A causal mask [rows, queries, keys]: each token sees itself and those before it, or itself and those after it."""
    places = torch.arange(present.shape[1], device=present.device)
    distance = places[:, None] - places
    return (present.bool()[:, None, :] & (distance <= 0 if backward else distance >= 0)) | (distance == 0)
