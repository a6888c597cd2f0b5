"""What the two objectives share: checkpoints of a plain module, and the loss of a bag of words."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from maskwright.train.objective import IGNORED


class Network(torch.nn.Module):
    """A module that is not one of transformers' models, but that the loop can checkpoint like one."""

    def save_pretrained(self, folder: str, **_: Any) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        save_file(self.state_dict(), Path(folder, "model.safetensors"))


def as_bags(rows: Iterable[Sequence[int]]) -> Tensor:
    """Returns the rows as [rows, words], padded with `IGNORED`."""
    return pad_sequence([torch.tensor([*row, IGNORED]) for row in rows], batch_first=True, padding_value=IGNORED)


def bag_loss(logits: Tensor, bags: Tensor) -> Tensor:
    """Returns the mean over rows of their words' mean negative log-probability. An empty bag gives 0."""
    log_probs = logits.float().log_softmax(1).gather(1, bags.clamp(min=0))
    present = bags != IGNORED
    return (-(log_probs * present).sum(1) / present.sum(1).clamp(min=1)).mean()


def log_frequencies(rows: Iterable[Sequence[int]], size: int) -> Tensor:
    """Returns a bias that starts a softmax at the words' frequencies, so that training need not learn them."""
    counts = torch.tensor([word for row in rows for word in row], dtype=torch.long).bincount(minlength=size) + 0.1
    return (counts / counts.sum()).log()
