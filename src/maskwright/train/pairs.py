"""What the objectives of generators share: the model, and how a source and a target are laid out in a sequence."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from maskwright.config.model import ModelSettings
from maskwright.config.training import LONGEST_TARGET, GeneratorSettings
from maskwright.errors import InputError, ModelError, OptionError
from maskwright.model.families import is_known_family
from maskwright.model.frame import SpecialTokens
from maskwright.model.generators import load_generator_weights
from maskwright.model.layout import CONFIG_KEY, GeneratorLayout
from maskwright.model.loading import load_masked_model
from maskwright.model.vocabulary import Vocabulary
from maskwright.train.examples import Pair
from maskwright.train.objective import Objective


class TokenPair(NamedTuple):
    source: np.ndarray  # all the tokens before the target
    target: np.ndarray
    texts: Pair = ()  # those that the tokens came from


class PairObjective(Objective):
    order: str
    size = staticmethod(lambda item: len(item.source) + 2 * len(item.target))

    def __init__(self, model: ModelSettings) -> None:
        """Load the model. Unless it is a generator of this order already, call `set_layout` before training."""
        self.model, self.tokenizer = load_masked_model(model.model, model.trust_remote_code)
        if not is_known_family(self.model):
            raise ModelError(
                f"{model.model!r} is not of a family that can hide a target from its source. "
                "Start from BERT, DistilBERT, RoBERTa, XLM-R or ModernBERT."
            )
        self.vocabulary = Vocabulary(self.tokenizer, self.model.config.vocab_size)
        self.frame = SpecialTokens.of(self.model, self.tokenizer)
        layout = GeneratorLayout.of(model.model, self.model.config.to_dict())
        self.layout = layout if layout and layout.order == self.order else None
        if self.layout:
            self.add_own_layer(load_generator_weights(model.model, self.layout))
        self._skipped = self._truncated = 0

    @abstractmethod
    def add_own_layer(self, weights: dict[str, Tensor]) -> None:
        """Makes the order's own layer part of the model, so that it is trained and checkpointed with it."""

    @abstractmethod
    def fit_layout(
        self, layout: GeneratorLayout, pairs: Sequence[Pair], targets: Sequence[list[int]]
    ) -> GeneratorLayout:
        """Returns the layout with what this order learns from the pairs, and adds its own layer if none fits."""

    def turn_off_dropout(self) -> None:
        for module in self.model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0

    def set_layout(self, pairs: Sequence[Pair], columns: Sequence[str], settings: GeneratorSettings) -> None:
        """Divide the sequence between source and target."""
        before, after = len(self.frame.before), len(self.frame.after)
        total = self.frame.limit(settings.sequence_length)
        room = total - before - (len(columns) + 1) * after
        targets = [self.vocabulary.encode_whole(pair[-1]) for pair in pairs]
        longest = settings.max_length or min(max(1, *map(len, targets)), LONGEST_TARGET, room // 2)
        if room - longest < len(columns):
            raise OptionError(f"max_length {longest} leaves no room for the source in a sequence of {total} tokens.")
        layout = GeneratorLayout(list(columns), room - longest, longest, exemplar=settings.exemplar, order=self.order)
        self.layout = self.fit_layout(layout, pairs, targets)
        setattr(self.model.config, CONFIG_KEY, self.layout.as_config())

    def items(self, texts: Sequence[Any]) -> list[TokenPair]:
        assert self.layout
        items = []
        for pair in texts:
            target = self.vocabulary.encode_whole(pair[-1])
            self._skipped += len(target) > self.layout.max_length
            if 0 < len(target) <= self.layout.max_length:
                source, truncated = self.source(self.layout, pair)
                self._truncated += truncated
                items.append(TokenPair(np.array(source, dtype=np.int32), np.array(target, dtype=np.int32), pair))
        if not items:
            raise InputError(
                f"Too few rows to train on: their targets exceed {self.layout.max_length} tokens. Raise --max-length."
            )
        return items

    def source(self, layout: GeneratorLayout, pair: Pair) -> tuple[list[int], bool]:
        """Returns the tokens before the pair's target, and whether any were cut."""
        parts = [self.vocabulary.encode_whole(text) for text in pair[:-1]]
        return layout.source(parts, self.frame.before.tolist(), self.frame.after.tolist())

    def notes(self) -> list[str]:
        if not self.layout:
            return []
        counts = {
            f"Left out, as their targets exceed the max_length of {self.layout.max_length} tokens": self._skipped,
            f"Sources truncated to {self.layout.source_length} tokens": self._truncated,
        }
        return [f"{what}: {count:,}." for what, count in counts.items() if count]
