"""Each token from those before it and, with the same weights, from those after it.

It takes two passes. Under one mask for both, a token would reach its own prediction by way of its neighbours.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from maskwright.model.attention import attention_inputs, one_way
from maskwright.train.examples import Example
from maskwright.train.masked import token_loss
from maskwright.train.objective import Batch
from maskwright.train.pretraining.objectives.unidir import NextToken


class BothWays(NextToken):
    def example(self, item: np.ndarray, draw: np.random.Generator) -> Example:
        example = super().example(item, draw)
        return {**example, "backward_labels": self.labels(len(example["labels"]), item, 1)}

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        present, labels = batch["attention_mask"], torch.cat([batch["labels"], batch["backward_labels"]])
        twice = {"input_ids": batch["input_ids"].repeat(2, 1), "attention_mask": present.repeat(2, 1), "labels": labels}
        visible = torch.cat([one_way(present), one_way(present, backward=True)])
        return {"loss": token_loss(model, twice, **attention_inputs(self.model, visible))}


OBJECTIVE = BothWays
