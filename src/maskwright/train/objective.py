"""What a way of training must provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from maskwright.train.examples import Example

IGNORED = -100  # a label that is not scored

Batch = dict[str, Tensor]


class Objective(ABC):
    model: Any
    tokenizer: Any
    size: Callable[[Any], int] | None = None  # of an item, if sizes differ enough to batch by them
    forward_share = 1 / 3  # of a training step's time; a validation batch takes that long
    keeps_best = True  # the weights of lowest validation loss, or else the last

    def items(self, texts: Sequence[Any]) -> Sequence[Any]:
        """What is the same in every epoch, such as a text's tokens."""
        return texts

    @abstractmethod
    def example(self, item: Any, draw: np.random.Generator) -> Example:
        """`input_ids`, `labels` and any other values for each token. All that is random must come from `draw`."""

    def collate(self, examples: Sequence[Example]) -> Batch:
        return padded(examples, self.tokenizer.pad_token_id or 0)

    @abstractmethod
    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        """The `loss`, a mean over the batch's labels, and any parts of it that are to be logged."""

    def notes(self) -> list[str]:
        """What `items` left out or cut."""
        return []

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)


def padded(rows: Sequence[Mapping[str, Any]], padding: int) -> Batch:
    """Rows of values for each token as [rows, positions], with their `attention_mask`."""

    def column(name: str, value: int) -> Tensor:
        values = [torch.as_tensor(row[name], dtype=torch.long) for row in rows]
        return pad_sequence(values, batch_first=True, padding_value=value)

    tokens = column("input_ids", -1)
    present = tokens >= 0
    others = {name: column(name, IGNORED * (name == "labels")) for name in rows[0] if name != "input_ids"}
    return {"input_ids": tokens.masked_fill(~present, padding), "attention_mask": present.long(), **others}


def labelled(batch: Batch) -> tuple[Tensor, ...]:
    """The rows and positions that have a label."""
    return (batch["labels"] != IGNORED).nonzero(as_tuple=True)
