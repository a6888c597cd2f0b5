"""Attention in bf16 as plain products, for CPUs on which torch's fused kernel does not use the bf16 instructions."""

import torch
from torch import Tensor

from maskwright.model.kernels import rounded_up

FEWEST_KEYS = 48  # below this, the fused kernel is the faster
_QUERIES = 128  # with more in a block, the scores fall out of the processor's cache
_KEYS_MULTIPLE = 32


def attend_in_blocks(queries: Tensor, keys_values: Tensor, products: torch.dtype = torch.bfloat16) -> Tensor:
    """Queries [n, heads, size] over all of [m, 2, heads, size]: [n, hidden], in the queries' type."""
    keys, values = rounded_up(keys_values.to(products), _KEYS_MULTIPLE).permute(1, 2, 0, 3).contiguous()
    attended = []
    for block in rounded_up((queries * queries.shape[2] ** -0.5).to(products)).split(_QUERIES):
        scores = block.transpose(0, 1) @ keys.mT
        scores[:, :, len(keys_values) :] = -torch.inf
        attended.append((scores.softmax(-1) @ values).transpose(0, 1))
    return torch.cat(attended)[: len(queries)].flatten(1).to(queries.dtype)
