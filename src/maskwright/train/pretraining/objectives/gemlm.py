"""GeBERT's generative masking: a suffix masked at any rate, after a lightly masked prefix that cannot see it."""

from typing import Any

import numpy as np
from torch import Tensor

from maskwright.model.attention import attention_inputs
from maskwright.train.examples import Example
from maskwright.train.masked import framed, hidden, token_loss
from maskwright.train.objective import Batch
from maskwright.train.pretraining.objectives.base import Pretraining


class GenerativeMasking(Pretraining):
    def example(self, item: np.ndarray, draw: np.random.Generator) -> Example:
        cut, suffix_rate = draw.integers(len(item)), draw.random()
        in_prefix = draw.permutation(cut)[: int((0.3 - 0.2 * suffix_rate) * cut + draw.random())]
        in_suffix = cut + draw.permutation(len(item) - cut)[: int(suffix_rate * (len(item) - cut)) + 1]
        tokens, start = framed(self.frame, item), len(self.frame.before)
        example = hidden(tokens, start + np.concatenate([in_prefix, in_suffix]), self.vocabulary.mask_id)
        return example | {"in_prefix": np.arange(len(tokens)) < start + cut}

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        prefix = batch["in_prefix"].bool()
        visible = prefix[:, None, :] | ~prefix[:, :, None]
        return {"loss": token_loss(model, batch, **attention_inputs(self.model, visible))}


OBJECTIVE = GenerativeMasking
