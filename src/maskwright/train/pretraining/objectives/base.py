"""What the pretraining objectives share. An item is a row of packed tokens."""

from typing import Any

import numpy as np

from maskwright.config.pretraining import PretrainSettings
from maskwright.model.frame import Frame
from maskwright.model.origin import note_objective
from maskwright.model.vocabulary import Vocabulary
from maskwright.train.masked import Masking
from maskwright.train.objective import Objective


class Pretraining(Objective):
    keeps_best = False
    extra = 0  # tokens past the end of its row that an item has

    def __init__(self, model: Any, tokenizer: Any, settings: PretrainSettings) -> None:
        """`model` has a head for masked tokens. New weights are drawn from torch's generator."""
        self.model, self.tokenizer = model, tokenizer
        self.vocabulary = Vocabulary(tokenizer, model.config.vocab_size)
        self.frame = Frame.of(model, tokenizer, 1 << 30)
        self.length = self.frame.room(settings.sequence_length)
        self.masking = Masking(self.vocabulary, settings.rate or 0)
        note_objective(model.config, settings.objective)
        self.equip()

    def equip(self) -> None:
        """Add to the model what only this objective needs."""

    def targets(self, draw: np.random.Generator) -> np.ndarray:
        """Positions to predict, in random order. Every row has as many, so that rows weigh alike."""
        return draw.permutation(self.length)[: max(1, round(self.masking.rate * self.length))] + len(self.frame.before)
