"""Training on sequences of examples of one task, with the loss on their outputs."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from maskwright.config.model import ModelSettings
from maskwright.config.training import FewShotSettings
from maskwright.errors import InputError, OptionError
from maskwright.model.loading import load_causal_model
from maskwright.model.vocabulary import tokenise
from maskwright.train.examples import Example
from maskwright.train.fewshot.training_tasks import TRAINING_TASKS, Excerpt, Shot, excerpts_of, one_of
from maskwright.train.masked import token_loss
from maskwright.train.objective import IGNORED, Batch, Objective

_MAX_TOKENS = 2048
_MAX_DRAWS = 1000
_PASSAGE_TOKENS = 90  # an estimate, used to give an epoch about as many tokens as the text has


class Prompter:
    """Turns examples into tokens, in the same format for training and evaluation."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.longest = min(getattr(model.config, "max_position_embeddings", None) or _MAX_TOKENS, _MAX_TOKENS)
        self.tokenizer = tokenizer
        first = tokenizer("a")["input_ids"][:1]
        self._bos: list[int] = first if first == [tokenizer.bos_token_id] else []

    def encode(self, text: str) -> list[int]:
        return list(tokenise(self.tokenizer, text)["input_ids"])

    def heading(self, instruction: str) -> list[int]:
        return self._bos + self.encode(f"Definition: {instruction}\n" if instruction else "")

    def prompt(self, instruction: str, shots: Sequence[Shot], question: str, room: int) -> list[int]:
        """Include as many shots as fit. A prompt that is too long without any is truncated from the left."""
        tokens, last = self.heading(instruction), self.encode(Shot(question, "").prompt)
        for shot in shots:
            if len(tokens) + len(more := self.encode(shot.prompt) + self.encode(shot.answer)) + len(last) <= room:
                tokens += more
        return (tokens + last)[-room:]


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
        """Joins as many whole examples as fit. If the first is too long, it is truncated from the left."""
        tokens = self._prompter.heading(instruction)
        labels, count = [IGNORED] * len(tokens), 0
        for shot in filter(None, islice(shots, _MAX_DRAWS)):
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
    """The objective for raw text. Every item is the list of all excerpts, from which each example is sampled."""

    def items(self, texts: Sequence[str]) -> list[list[Excerpt]]:
        pool = excerpts_of(texts)
        for task in self._tasks:  # fail before training if the text gives no example of a task
            self._sequence("", TRAINING_TASKS[task](pool, np.random.default_rng(0)))
        return [pool] * max(len(self._tasks), len(pool) * _PASSAGE_TOKENS // self._length)

    def example(self, item: Sequence[Excerpt], rng: np.random.Generator) -> Example:
        return self._sequence("", TRAINING_TASKS[one_of(self._tasks, rng)](item, rng))


class _Instance(NamedTuple):
    instruction: str
    shot: Shot
    task_shots: list[Shot]  # all of the same task


class Supervised(_InContext):
    """The cross-task objective. An example is an instance of a labelled task, followed by others of that task."""

    def items(self, texts: Sequence[tuple[str, str, str]]) -> list[_Instance]:
        tasks: dict[str, list[Shot]] = {}
        for instruction, *shot in texts:
            tasks.setdefault(instruction, []).append(Shot(*shot))
        return [_Instance(instruction, shot, shots) for instruction, shots in tasks.items() for shot in shots]

    def example(self, item: _Instance, rng: np.random.Generator) -> Example:
        instruction, first, shots = item
        others = (shots[index] for index in rng.permutation(len(shots)))
        return self._sequence(instruction, [first, *(shot for shot in others if shot.input != first.input)])
