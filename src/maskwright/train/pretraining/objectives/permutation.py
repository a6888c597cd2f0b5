"""XLNet's objective (Yang et al. 2019): the last tokens of a random order, each from those before it in that order.

Its two streams run as one row. The text is the content stream. After it comes the query stream: a mask for each token
to predict, with that token's position, which nothing sees.
"""

from typing import Any

import numpy as np
from torch import Tensor

from maskwright.model.attention import attention_inputs
from maskwright.train.examples import Example
from maskwright.train.masked import framed, hidden, token_loss
from maskwright.train.objective import Batch
from maskwright.train.pretraining.objectives.base import Pretraining


class Permutation(Pretraining):
    def example(self, item: np.ndarray, draw: np.random.Generator) -> Example:
        tokens, targets = framed(self.frame, item), self.targets(draw)
        positions = np.concatenate([np.arange(len(tokens)), targets])
        turns = np.zeros(len(tokens), dtype=int)  # 0 for the tokens that come before all targets
        turns[targets] = np.arange(len(targets)) + 1
        is_query = np.arange(len(positions)) >= len(tokens)
        example = hidden(tokens[positions], np.flatnonzero(is_query), self.vocabulary.mask_id)
        return example | {"positions": positions, "turns": turns[positions], "is_query": is_query}

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        turns, is_query = batch["turns"], batch["is_query"]
        visible = (turns[:, None, :] <= (turns - is_query)[:, :, None]) & ~is_query.bool()[:, None, :]
        inputs = attention_inputs(self.model, visible, batch["positions"])
        if hasattr(self.model.config, "type_vocab_size"):  # the stock default is no longer than the table of positions
            inputs["token_type_ids"] = 0 * turns
        return {"loss": token_loss(model, batch, **inputs)}


OBJECTIVE = Permutation
