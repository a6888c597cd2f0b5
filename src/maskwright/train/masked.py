"""Masked-token training as in BERT (Devlin et al. 2019), at any rate."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from maskwright.errors import OptionError
from maskwright.model.frame import Frame
from maskwright.model.loading import load_masked_model
from maskwright.model.stock import logits_at
from maskwright.model.vocabulary import Vocabulary
from maskwright.settings import ModelSettings
from maskwright.train.examples import Example
from maskwright.train.fitting import IGNORED
from maskwright.train.settings import AdaptSettings


class Masked:
    def __init__(self, model: ModelSettings, settings: AdaptSettings) -> None:
        self.model, self.tokenizer = load_masked_model(model.model, model.trust_remote_code)
        self._vocabulary = Vocabulary(self.tokenizer, self.model.config.vocab_size)
        self._frame, self._rate = Frame.of(self.model, self.tokenizer), settings.rate
        self._ordinary = self._vocabulary.where(bool).nonzero()[:, 0].numpy()
        framing = len(self._frame.before) + len(self._frame.after)
        self._length = settings.sequence_length - framing
        if self._length > self._frame.window:
            longest = self._frame.window + framing
            raise OptionError(
                f"sequence_length must be at most {longest} for this model; got {settings.sequence_length}."
            )

    def items(self, texts: Sequence[str]) -> list[np.ndarray]:
        """A long text is cut into equal pieces, so that all of it is used."""
        rows = (np.array(self._vocabulary.encode(text), dtype=np.int32) for text in texts)
        return [piece for row in rows if len(row) for piece in np.array_split(row, -(-len(row) // self._length))]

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

    def loss(self, model: torch.nn.Module, batch: dict[str, Tensor]) -> Tensor:
        where = (batch["labels"] != IGNORED).nonzero(as_tuple=True)
        projection = self.model.get_output_embeddings()
        logits = logits_at(model, projection, batch["input_ids"], batch["attention_mask"], where)
        return torch.nn.functional.cross_entropy(logits.float(), batch["labels"][where])
