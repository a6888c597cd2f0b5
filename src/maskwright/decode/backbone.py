"""The interface that decoding needs from a model."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from torch import Tensor


class Backbone(Protocol):
    mask_id: int
    window: int  # the most tokens in a row, special tokens aside
    batch_tokens: int  # the most tokens to decode side by side; the loop lowers it if they do not fit

    def logits(
        self, rows: Sequence[Tensor], read: Sequence[Tensor], memories: Sequence[dict[str, Any]]
    ) -> Iterator[Tensor]:
        """One pass. Yields the logits at positions `read[i]` of each `rows[i]`, in order, in pieces of [n, vocabulary].

        `memories[i]` has the task's `source`. It persists between passes, so the backbone can keep caches in it.
        """
        ...
