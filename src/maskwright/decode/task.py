"""What goes into decoding, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from torch import Tensor

Trace = tuple[dict[int, int | None], ...]  # for each pass, the slots that changed: to a token, or back to a mask


@dataclass(frozen=True, eq=False)
class Slot:
    """A masked position, and what may be written there."""

    position: int
    allowed: Tensor  # [vocabulary] bool, shared between slots
    exceptions: Sequence[tuple[list[int], bool]] = ()  # tokens, and whether they are allowed after all; the last wins
    old: int = -1  # the word that stood here, as `Picker.words` numbers it
    forced: int | None = None  # reveal this token and record its probability, in place of predicting one
    weight: float = 1.0  # this token's part in the weighted_score of a draft
    aim: Any = None  # for `Picker.steer`


@dataclass(frozen=True)
class Written:
    """The token in a slot. A `log_prob` of minus infinity means that no token was allowed."""

    token: int
    log_prob: float
    order: int  # the pass that wrote it
    runners_up: tuple[tuple[int, float], ...] = ()  # the next best tokens and their log-probabilities


@dataclass(frozen=True, eq=False)
class Task:
    """Tokens with masks to fill. Masks that have no slot stay masks."""

    tokens: Sequence[int]
    slots: Sequence[Slot]  # in order of position
    key: int  # the source of all this task's random draws
    source: Any = None  # what the backbone reads before the tokens
    traced: bool = False

    def settle(self, written: Mapping[int, Written]) -> "Task":
        """The task that is left once the slots with these indices hold their tokens."""
        tokens = list(self.tokens)
        for index, entry in written.items():
            tokens[self.slots[index].position] = entry.token
        return replace(self, tokens=tokens, slots=[slot for i, slot in enumerate(self.slots) if i not in written])


@dataclass(frozen=True, eq=False)
class Draft:
    """A task with every slot filled."""

    task: Task
    written: tuple[Written, ...]
    passes: int
    trace: Trace = ()

    @property
    def score(self) -> float:
        return fmean(entry.log_prob for entry in self.written) if self.written else 0.0

    @property
    def weighted_score(self) -> float:
        """What drafts of one text are ranked by."""
        return sum(slot.weight * entry.log_prob for slot, entry in zip(self.task.slots, self.written, strict=True))

    def resumed(self, settled: Mapping[int, Written], rest: "Draft") -> "Draft":
        """This draft with `settled` in place, and the other slots from `rest`, which decoded `task.settle(settled)`."""
        latest = max((entry.order for entry in settled.values()), default=0)
        others = (replace(entry, order=entry.order + latest) for entry in rest.written)
        written = tuple(settled[i] if i in settled else next(others) for i in range(len(self.written)))
        trace = self.trace
        if trace:  # its last pass also masks what is decoded again
            redone = [i for i in range(len(written)) if i not in settled]
            last = trace[-1] | {i: entry.token for i, entry in settled.items()} | dict.fromkeys(redone)
            trace = (*trace[:-1], last, *({redone[i]: token for i, token in new.items()} for new in rest.trace))
        return Draft(self.task, written, self.passes + rest.passes, trace)
