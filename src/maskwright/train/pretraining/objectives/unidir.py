"""Each token from those before it."""

from typing import Any

import numpy as np
from torch import Tensor

from maskwright.model.attention import attention_inputs, one_way
from maskwright.train.examples import Example
from maskwright.train.masked import framed, token_loss
from maskwright.train.objective import IGNORED, Batch
from maskwright.train.pretraining.objectives.base import Pretraining


class NextToken(Pretraining):
    def example(self, item: np.ndarray, draw: np.random.Generator) -> Example:
        tokens = framed(self.frame, item)
        return {"input_ids": tokens, "labels": self.labels(len(tokens), item, -1)}

    def labels(self, length: int, item: np.ndarray, shift: int) -> np.ndarray:
        """Each of the item's tokens is the label of the position `shift` from its own."""
        places, labels = np.arange(len(item)) + len(self.frame.before) + shift, np.full(length, IGNORED)
        inside = (places >= 0) & (places < length)
        labels[places[inside]] = item[inside]
        return labels

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        return {"loss": token_loss(model, batch, **attention_inputs(self.model, one_way(batch["attention_mask"])))}


OBJECTIVE = NextToken
