"""Training on sequences of examples of one task, with the loss on their outputs."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np
from torch import Tensor

from maskwright.config.model import ModelSettings
from maskwright.config.training import FewShotSettings
from maskwright.errors import InputError, OptionError
from maskwright.model.loading import load_causal_model
from maskwright.train.examples import Example
from maskwright.train.fewshot.prompts import Prompter
from maskwright.train.fewshot.training_tasks import DRILLS, Passage, Shot, one_of, passages_of
from maskwright.train.masked import token_loss
from maskwright.train.objective import IGNORED, Batch, Objective

_DRAWS = 1000
_TOKENS_A_PASSAGE = 90  # about: an epoch is as many sequences as would hold the text once


class _InContext(Objective):
    def __init__(self, model: ModelSettings, settings: FewShotSettings) -> None:
        self.model, self.tokenizer = load_causal_model(model.model, model.trust_remote_code)
        self._prompter, self._tasks = Prompter(self.model, self.tokenizer), settings.tasks
        self._length = settings.sequence_length or self._prompter.longest
        if self._length > self._prompter.longest:
            raise OptionError(
                f"sequence_length must be at most {self._prompter.longest} for this model; got {self._length}."
            )

    def _sequence(self, instruction: str, shots: Iterable[Shot | None]) -> Example:
        """As many whole examples as fit. If not even the first does, it loses its start."""
        tokens = self._prompter.heading(instruction)
        labels, count = [IGNORED] * len(tokens), 0
        for shot in filter(None, islice(shots, _DRAWS)):
            prompt, answer = self._prompter.encode(shot.prompt), self._prompter.encode(shot.answer)
            if count and len(tokens) + len(prompt) + len(answer) > self._length:
                break
            tokens, labels, count = tokens + prompt + answer, labels + [IGNORED] * len(prompt) + answer, count + 1
        if not count:
            raise InputError(
                f"The texts give no example of one of the tasks {', '.join(self._tasks)}. Leave it out of --tasks."
            )
        return {"input_ids": tokens[-self._length :][:-1], "labels": labels[-self._length :][1:]}

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        return {"loss": token_loss(model, batch, use_cache=False)}


class SelfSupervised(_InContext):
    """An item is all the passages, from which each example draws."""

    def items(self, texts: Sequence[str]) -> list[list[Passage]]:
        pool = passages_of(texts)
        for task in self._tasks:  # so that a task which this text cannot give is refused before training
            self._sequence("", DRILLS[task](pool, np.random.default_rng(0)))
        return [pool] * max(len(self._tasks), len(pool) * _TOKENS_A_PASSAGE // self._length)

    def example(self, item: Sequence[Passage], draw: np.random.Generator) -> Example:
        return self._sequence("", DRILLS[one_of(self._tasks, draw)](item, draw))


class Supervised(_InContext):
    """For the cross-task setting. An item is an instance, with its task's definition and the task's other instances."""

    def items(self, texts: Sequence[tuple[str, str, str]]) -> list[tuple[str, Shot, list[Shot]]]:
        tasks: dict[str, list[Shot]] = {}
        for instruction, *shot in texts:
            tasks.setdefault(instruction, []).append(Shot(*shot))
        return [(instruction, shot, shots) for instruction, shots in tasks.items() for shot in shots]

    def example(self, item: tuple[str, Shot, list[Shot]], draw: np.random.Generator) -> Example:
        instruction, first, shots = item
        others = (shots[place] for place in draw.permutation(len(shots)))
        return self._sequence(instruction, [first, *(shot for shot in others if shot.input != first.input)])
