"""The interface between a training objective and the loop."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from maskwright.train.examples import Example
from maskwright.train.low_rank import LowRankUpdate

IGNORED = -100  # a label that is not scored

Batch = dict[str, Tensor]


class PrivateGradients(Protocol):
    def attached(self, model: Any) -> AbstractContextManager[None]:
        """Prepares the model for `compute`, until the block ends."""

    def compute(self, model: Any) -> None:
        """Draws a batch, and gives each trained weight its gradient."""


class Objective(ABC):
    """Turns rows into items once, an item into an example in every epoch, and a batch of examples into a loss."""

    model: Any
    tokenizer: Any
    size: Callable[[Any], int] | None = None  # an item's length; if set, batches group similar lengths
    added_rows: Sequence[Any] = ()  # training rows that were made while it was built
    frozen: Sequence[Any] = ()  # the modules whose weights a run with checkpoints leaves as they are
    new_layers: Sequence[Any] = ()  # the modules that the objective added to a pretrained model
    low_rank: LowRankUpdate | None = None  # if set, only its modules are trained
    saves_adapter = False  # save the low-rank update, in place of the model that it is merged into
    forward_share = 1 / 3  # the time of a validation batch, as a share of a training step's
    validation_gap = 0  # the fewest steps between two validations, each of which also writes a checkpoint
    from_end = False  # read each epoch's shuffled items from the last one
    patience: int | None = None  # stop after this many validations that do not improve on the best
    privacy: PrivateGradients | None = None  # if set, it computes each step's gradient, and no loss is recorded
    keeps_best = True  # keep the weights with the lowest validation loss; if false, keep the last ones

    def items(self, texts: Sequence[Any]) -> Sequence[Any]:
        """Prepare what is the same in every epoch, such as a text's tokens."""
        return texts

    def example(self, item: Any, rng: np.random.Generator) -> Example:
        """Returns `input_ids`, `labels` and any other values for each token. All randomness must come from `rng`."""
        return dict(item)  # by default, an item is the same example in every epoch

    def collate(self, examples: Sequence[Example]) -> Batch:
        return padded(examples, self.tokenizer.pad_token_id or 0)

    @abstractmethod
    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        """Returns the `loss`, a mean over the batch's labels, and any of its terms to log."""

    def use_low_rank(self, start: str, seed: int, saves_adapter: bool) -> None:
        """Train a low-rank update to the model that was loaded from `start`, in place of its own weights."""
        self.low_rank = LowRankUpdate(self.model, start, seed, self.new_layers, self.frozen)
        self.saves_adapter = saves_adapter

    def choose_trained_weights(self) -> None:
        self.model.requires_grad_(not self.low_rank)
        for module in self.low_rank.trained if self.low_rank else self.frozen:
            module.requires_grad_(bool(self.low_rank))

    def notes(self) -> list[str]:
        """Returns messages about what `items` skipped or truncated."""
        return []

    def save(self, folder: Path) -> None:
        if self.low_rank and self.saves_adapter:
            self.low_rank.save(folder)
        else:
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)


def padded(rows: Sequence[Mapping[str, Any]], padding: int) -> Batch:
    """Pad each field of the rows to [rows, positions], and add an `attention_mask`."""

    def column(name: str, value: int) -> Tensor:
        values = [torch.as_tensor(row[name], dtype=torch.long) for row in rows]
        return pad_sequence(values, batch_first=True, padding_value=value)

    tokens = column("input_ids", -1)
    present = tokens >= 0
    others = {name: column(name, IGNORED if name == "labels" else 0) for name in rows[0] if name != "input_ids"}
    return {"input_ids": tokens.masked_fill(~present, padding), "attention_mask": present.long(), **others}


def labelled(batch: Batch) -> tuple[Tensor, ...]:
    """Returns the rows and positions that have a label."""
    return (batch["labels"] != IGNORED).nonzero(as_tuple=True)
