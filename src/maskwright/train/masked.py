"""Masked-token training as in BERT (Devlin et al. 2019), at any rate."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from maskwright.model.frame import Frame
from maskwright.model.layout import CONFIG_KEY
from maskwright.model.loading import load_masked_model
from maskwright.model.stock import logits_at
from maskwright.model.vocabulary import Vocabulary
from maskwright.settings import ModelSettings
from maskwright.train.examples import Example, even_pieces
from maskwright.train.fitting import IGNORED, Objective
from maskwright.train.settings import AdaptSettings


class Masked(Objective):
    def __init__(self, model: ModelSettings, settings: AdaptSettings) -> None:
        self.model, self.tokenizer = load_masked_model(model.model, model.trust_remote_code)
        self._vocabulary = Vocabulary(self.tokenizer, self.model.config.vocab_size)
        self._frame, self._rate = Frame.of(self.model, self.tokenizer), settings.rate
        self._ordinary = self._vocabulary.where(bool).nonzero()[:, 0].numpy()
        self._length = self._frame.limit(settings.sequence_length) - len(self._frame.before) - len(self._frame.after)
        vars(self.model.config).pop(CONFIG_KEY, None)  # an adapted generator is one no more

    def items(self, texts: Sequence[str]) -> list[np.ndarray]:
        return even_pieces(map(self._vocabulary.encode, texts), self._length)

    def example(self, item: np.ndarray, draw: np.random.Generator) -> Example:
        """Of the tokens to predict, 80% become masks, 10% become other tokens, and 10% stay."""
        tokens = self._frame.wrap(torch.from_numpy(item)).numpy()
        count = max(1, int(self._rate * len(item) + draw.random()))
        chosen = draw.permutation(len(item))[:count] + len(self._frame.before)
        labels = np.full(len(tokens), IGNORED)
        labels[chosen] = tokens[chosen]
        fate = draw.random(len(chosen))
        tokens[chosen[fate < 0.8]] = self._vocabulary.mask_id
        tokens[chosen[fate >= 0.9]] = draw.choice(self._ordinary, int((fate >= 0.9).sum()))
        return {"input_ids": tokens.tolist(), "labels": labels.tolist()}

    def loss(self, model: torch.nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        where = (batch["labels"] != IGNORED).nonzero(as_tuple=True)
        projection = self.model.get_output_embeddings()
        logits = logits_at(model, projection, batch["input_ids"], batch["attention_mask"], where)
        return {"loss": torch.nn.functional.cross_entropy(logits.float(), batch["labels"][where])}
