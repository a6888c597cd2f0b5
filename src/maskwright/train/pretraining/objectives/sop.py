"""Sentence order prediction beside masked tokens, as in ALBERT (Lan et al. 2020)."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from maskwright.train.examples import Example
from maskwright.train.masked import framed, token_loss
from maskwright.train.objective import Batch
from maskwright.train.pretraining.objectives.base import Pretraining

_NO_PAIR = 2


class SentenceOrder(Pretraining):
    def equip(self) -> None:
        width, self.extra = self.model.config.hidden_size, self.length
        self.model.order = torch.nn.Sequential(
            torch.nn.Linear(width, width), torch.nn.Tanh(), torch.nn.Linear(width, 2)
        )
        self._ends = self.vocabulary.where(
            lambda spelling: spelling.rstrip("\"'”’)").endswith(tuple(".!?。！？"))
        ).numpy()

    def example(self, item: np.ndarray, draw: np.random.Generator) -> Example:
        text, order = self._pair(item, draw)
        example = self.masking.at(framed(self.frame, text), self.targets(draw), draw)
        return example | {"order": [order]}

    def _pair(self, item: np.ndarray, draw: np.random.Generator) -> tuple[np.ndarray, int]:
        """Two runs of sentences that follow each other, and 1 if they are swapped.

        In either order both start with a sentence, and the one that is shown second is cut at the row's end. A cut in
        the text's own first or last sentence would give the order away.
        """
        separator, room = self.tokenizer.sep_token_id, self.length - 1
        starts = np.flatnonzero(self._ends[item]) + 1
        if len(starts) and len(far := starts[starts >= starts[0] + room]):
            start, stop = starts[0], far[0]
            cuts = starts[(starts > max(start, stop - room)) & (starts < min(stop, start + room))]
            if len(cuts := cuts[item[cuts] != separator]):  # not between two documents
                cut, swapped = draw.choice(cuts), int(draw.integers(2))
                first, second = (item[start:cut], item[cut:stop])[:: -1 if swapped else 1]
                return np.concatenate([first, [separator], second])[: self.length], swapped
        return item[: self.length], _NO_PAIR

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        scores: list[Tensor] = []
        with self.model.base_model.register_forward_hook(
            lambda _, __, out: scores.append(self.model.order(out[0][:, 0]))
        ):
            parts = {"mlm": token_loss(model, batch)}
        losses = torch.nn.functional.cross_entropy(
            scores[0].float(), batch["order"][:, 0], ignore_index=_NO_PAIR, reduction="none"
        )
        return {"loss": parts["mlm"] + losses.mean(), "order": losses.mean(), **parts}

    def save(self, folder: Path) -> None:
        del self.model.order
        super().save(folder)


OBJECTIVE = SentenceOrder
