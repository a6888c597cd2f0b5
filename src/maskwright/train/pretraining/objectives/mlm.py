"""Masked tokens, as in BERT (Devlin et al. 2019)."""

from typing import Any

import numpy as np
from torch import Tensor

from maskwright.train.examples import Example
from maskwright.train.masked import token_loss
from maskwright.train.objective import Batch
from maskwright.train.pretraining.objectives.base import Pretraining


class MaskedTokens(Pretraining):
    def example(self, item: np.ndarray, draw: np.random.Generator) -> Example:
        return self.masking.example(self.frame, item, draw)

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        return {"loss": token_loss(model, batch)}


OBJECTIVE = MaskedTokens
