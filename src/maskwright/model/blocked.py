"""Attention in bf16 as plain products, for CPUs on which torch's fused kernel does not use the bf16 instructions."""

import torch
from torch import Tensor

from maskwright.model.kernels import rounded_up

_QUERIES = 128  # with more in a block, the scores fall out of the processor's cache
_FEWEST_KEYS = 48  # below this, the fused kernel is the faster
_KEYS_MULTIPLE = 32


def blocks_pay(keys_values: Tensor) -> bool:
    """The fused kernel has bf16 products of its own only with AMX."""
    long_enough = len(keys_values) >= _FEWEST_KEYS
    return keys_values.dtype == torch.bfloat16 and long_enough and not torch.cpu._is_amx_tile_supported()


def attend_in_blocks(queries: Tensor, keys_values: Tensor) -> Tensor:
    """Queries [n, heads, size] over all of [m, 2, heads, size]: [n, hidden]."""
    keys, values = rounded_up(keys_values, _KEYS_MULTIPLE).permute(1, 2, 0, 3).contiguous()
    attended = []
    for block in rounded_up(queries * queries.shape[2] ** -0.5).split(_QUERIES):
        scores = block.transpose(0, 1) @ keys.mT
        scores[:, :, len(keys_values) :] = -torch.inf
        attended.append((scores.softmax(-1) @ values).transpose(0, 1))
    return torch.cat(attended)[: len(queries)].flatten(1)
