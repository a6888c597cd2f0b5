"""Masked-token training as in BERT (Devlin et al. 2019), at any rate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from maskwright.config.model import ModelSettings
from maskwright.config.training import AdaptSettings
from maskwright.model.frame import SpecialTokens
from maskwright.model.layout import remove_layout
from maskwright.model.loading import load_masked_model
from maskwright.model.stock import logits_at
from maskwright.model.vocabulary import Vocabulary
from maskwright.train.examples import Example, equal_chunks
from maskwright.train.objective import IGNORED, Batch, Objective, labelled


class MaskedLanguageModelling(Objective):
    def __init__(self, model: ModelSettings, settings: AdaptSettings) -> None:
        self.model, self.tokenizer = load_masked_model(model.model, model.trust_remote_code)
        self._vocabulary = Vocabulary(self.tokenizer, self.model.config.vocab_size)
        self._frame = SpecialTokens.of(self.model, self.tokenizer)
        self._masking = Masking(self._vocabulary, settings.rate)
        self._length = self._frame.room(settings.sequence_length)
        remove_layout(self.model.config)

    def items(self, texts: Sequence[str]) -> list[np.ndarray]:
        return equal_chunks(map(self._vocabulary.encode, texts), self._length)

    def example(self, item: np.ndarray, rng: np.random.Generator) -> Example:
        return self._masking.example(self._frame, item, rng)

    def loss(self, model: torch.nn.Module, batch: Batch) -> dict[str, Tensor]:
        return {"loss": token_loss(model, batch)}


class Masking:
    """BERT's masking. Of the tokens to predict, 80% become masks, 10% become random tokens, and 10% stay."""

    def __init__(self, vocabulary: Vocabulary, rate: float) -> None:
        self._mask, self.rate = vocabulary.mask_id, rate
        self._ordinary = vocabulary.where(bool).nonzero()[:, 0].numpy()  # all tokens but the special ones

    def example(self, frame: SpecialTokens, item: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
        count = max(1, int(self.rate * len(item) + rng.random()))
        chosen = rng.permutation(len(item))[:count] + len(frame.before)
        return self.mask_at(with_special_tokens(frame, item), chosen, rng)

    def mask_at(self, tokens: np.ndarray, chosen: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
        example, roll = masked_example(tokens, chosen, tokens[chosen]), rng.random(len(chosen))
        example["input_ids"][chosen[roll < 0.8]] = self._mask
        example["input_ids"][chosen[roll >= 0.9]] = rng.choice(self._ordinary, int((roll >= 0.9).sum()))
        return example


def with_special_tokens(frame: SpecialTokens, item: np.ndarray) -> np.ndarray:
    return np.concatenate([frame.before.numpy(), item, frame.after.numpy()])


def masked_example(tokens: np.ndarray, chosen: np.ndarray, replacements: np.ndarray | int) -> dict[str, np.ndarray]:
    """Replace the tokens at the chosen positions, and make the originals the labels."""
    inputs, labels = tokens.copy(), np.full(len(tokens), IGNORED)
    labels[chosen], inputs[chosen] = tokens[chosen], replacements
    return {"input_ids": inputs, "labels": labels}


def token_loss(model: Any, batch: Batch, **inputs: Any) -> Tensor:
    """Returns the mean loss at the labelled positions. `inputs` go to the model, and may replace the attention mask."""
    where, inputs = labelled(batch), {"attention_mask": batch["attention_mask"], **inputs}
    logits = logits_at(model, batch["input_ids"], where, **inputs)
    return torch.nn.functional.cross_entropy(logits.float(), batch["labels"][where])
