"""Each slot's likeliest allowed tokens, found on the logits' own device."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, zip_longest

import numpy as np
import torch
from torch import Tensor

from maskwright.decode.task import Slot

_GROUP = 16  # columns in each group of `_grouped_topk`


def shortlist(log_probs: Tensor, slots: Sequence[Slot], size: int) -> tuple[Tensor, Tensor]:
    """Returns log-probabilities and tokens, both [n, size] and best first. `log_probs` is overwritten."""
    flat, device = log_probs.view(-1), log_probs.device
    overrides = [(indices, flat[indices] + added) for indices, added in _exceptions(slots, log_probs.shape[1], device)]
    _add_penalties(log_probs, slots)
    for indices, values in overrides:
        flat[indices] = values
    return _grouped_topk(log_probs, size)


def _add_penalties(log_probs: Tensor, slots: Sequence[Slot]) -> None:
    """Add minus infinity where a token is not allowed. On a CPU, adding is several times as fast as masking."""
    device = log_probs.device
    tables = {id(slot.allowed): slot.allowed for slot in slots}  # slots share a few, so little goes to the device
    numbers = {key: number for number, key in enumerate(tables, 1)}
    table = _as_penalties(torch.stack([torch.zeros_like(slots[0].allowed), *tables.values()]).to(device))
    chosen = [numbers[id(slot.allowed)] if slot.forced is None else 0 for slot in slots]
    if device.type != "cpu":  # on a GPU, many small additions cost more than one large temporary
        log_probs += table.index_select(0, torch.tensor(chosen, device=device))
        return
    runs = [list(run) for _, run in groupby(chosen)]
    for rows, run in zip(log_probs.split([len(run) for run in runs]), runs, strict=True):
        rows += table[run[0]]


def _exceptions(slots: Sequence[Slot], width: int, device: torch.device) -> Iterator[tuple[Tensor, Tensor]]:
    """Yields all slots' first exceptions, then their second and so on, as indices into [n * width] and penalties."""
    exceptions = [slot.overrides if slot.forced is None else [([slot.forced], True)] for slot in slots]
    for layer in zip_longest(*exceptions, fillvalue=((), False)):
        counts = [len(tokens) for tokens, _ in layer]
        rows = np.repeat(np.arange(len(slots)), counts)
        tokens = np.fromiter(chain.from_iterable(tokens for tokens, _ in layer), np.int64, len(rows))
        allowed = torch.as_tensor(np.repeat([allowed for _, allowed in layer], counts), device=device)
        yield torch.as_tensor(rows * width + tokens, device=device), _as_penalties(allowed)


def _as_penalties(allowed: Tensor) -> Tensor:
    return torch.zeros_like(allowed, dtype=torch.float32).masked_fill_(~allowed, -math.inf)


def _grouped_topk(values: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Returns what `topk` does, faster, by searching only the `size` groups of columns with the highest maxima."""
    groups, device = values.shape[1] // _GROUP, values.device
    if groups < 4 * size:
        return values.topk(size)
    whole = groups * _GROUP
    best = values[:, :whole].unflatten(1, (_GROUP, groups)).amax(1).topk(size, sorted=False).indices
    members = (best[:, :, None] + torch.arange(0, whole, groups, device=device)).flatten(1)
    columns = torch.cat([members, torch.arange(whole, values.shape[1], device=device).expand(len(values), -1)], 1)
    largest, indices = values.gather(1, columns).topk(size)
    return largest, columns.gather(1, indices)
