"""Attention for many packed rows in a few calls, as a GPU needs it. Only here are the rows padded."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]  # cuDNN plans each new shape
_SHORT_ROW = 64  # rows up to this length are padded together, since a call costs more than their padding


@dataclass(frozen=True)
class _Group:
    """Rows of about one length. Padding repeats a row's last query or key."""

    queries: Tensor  # [rows, queries] indices into the packed queries
    keys: Tensor  # [rows, keys] indices into the packed keys
    positions: Tensor  # [rows, queries] of each query in its row
    present: Tensor | None  # [rows, 1, 1, keys] false for padding; None if there is none

    def attend(self, queries: Tensor, keys_values: Tensor, max_distance: int | None) -> Tensor:
        """Returns the group's attention, as [rows * queries, hidden]."""
        visible, width = self.present, self.keys.shape[1]
        if max_distance is not None and width > max_distance:
            near = (self.positions[:, None, :, None] - torch.arange(width, device=queries.device)).abs() <= max_distance
            visible = near if visible is None else visible & near
        return fused_attention(queries[self.queries], keys_values[self.keys], visible).flatten(0, 1)


def fused_attention(queries: Tensor, keys_values: Tensor, visible: Tensor | None) -> Tensor:
    """Maps queries [rows, n, heads, size] and keys and values [rows, m, 2, heads, size] to [rows, n, hidden]."""
    q, (k, v) = queries.transpose(1, 2), keys_values.permute(2, 0, 3, 1, 4)
    with sdpa_kernel(_KERNELS):
        return torch.nn.functional.scaled_dot_product_attention(q, k, v, visible).transpose(1, 2).flatten(2)


class PaddedAttention:
    """Attention over padded groups of rows. The indices are worked out once, on the CPU, and serve every layer."""

    def __init__(self, querying: Sequence[Tensor], lengths: Sequence[int], device: torch.device) -> None:
        """Takes the positions that query in each row, and the rows' lengths."""
        positions, keys = torch.cat(list(querying)), torch.tensor(lengths)
        queries = torch.tensor([own.shape[0] for own in querying])
        kinds = keys.clamp(min=_SHORT_ROW).log2().ceil().masked_fill(queries == 0, 0)
        self._groups: list[_Group] = []
        places, done = torch.empty_like(positions), 0  # of each query among the groups' padded results
        for kind in kinds[kinds > 0].unique():
            (query_indices, real), (key_indices, present) = (_pad(counts, kinds == kind) for counts in (queries, keys))
            places[query_indices[real]] = real.flatten().nonzero()[:, 0] + done
            done += real.numel()
            mask = None if present.all() else present[:, None, None].to(device)
            self._groups.append(
                _Group(query_indices.to(device), key_indices.to(device), positions[query_indices].to(device), mask)
            )
        self._places = places.to(device)

    def __call__(self, queries: Tensor, keys_values: Tensor, max_distance: int | None) -> Tensor:
        """Maps queries [n, heads, size] and the whole rows' keys and values [m, 2, heads, size] to [n, hidden]."""
        attended = [group.attend(queries, keys_values, max_distance) for group in self._groups]
        return (attended[0] if len(attended) == 1 else torch.cat(attended))[self._places]


def _pad(counts: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the chosen rows' indices among rows of `counts` entries laid end to end, and which are not padding."""
    starts, counts = (counts.cumsum(0) - counts)[chosen, None], counts[chosen, None]
    offsets = torch.arange(int(counts.max()))
    return starts + torch.minimum(offsets, counts - 1), offsets < counts
