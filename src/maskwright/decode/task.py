"""What goes into decoding, what it needs from a model, and what comes out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, Protocol

from torch import Tensor

Trace = tuple[dict[int, int | None], ...]  # for each pass, the new token of each slot that changed; None for a mask


@dataclass(frozen=True, eq=False)
class Slot:
    """A masked position, and what may be written there."""

    position: int
    allowed: Tensor  # [vocabulary] bool, shared between slots
    overrides: Sequence[tuple[list[int], bool]] = ()  # (tokens, whether allowed); the last wins
    original_word: int = -1  # the original word, as its id in `Picker.words`
    forced: int | None = None  # write this token and record its probability, instead of predicting one
    weight: float = 1.0  # of this token in `Draft.weighted_score`
    steering: Any = None  # any data that `Picker.steer` needs for this slot
    offered: Sequence[int] = ()  # tokens that are among the candidates, however unlikely


@dataclass(frozen=True)
class WrittenToken:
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
    key: int  # seeds all of this task's random draws
    source: Any = None  # for a generator, the encoded source that comes before the tokens
    traced: bool = False
    # With `TokenRules`, the task is written left to right: each slot opens when the one before it is written, the rules
    # say what it allows, and the end token closes the rest.
    rules: Any = None
    cache_size: int = 0  # the positions that its rows may come to hold. It waits until the backbone has room for them.

    def with_written(self, written: Mapping[int, WrittenToken]) -> "Task":
        """Returns the task that is left once the slots with these indices hold their tokens."""
        tokens = list(self.tokens)
        for index, entry in written.items():
            tokens[self.slots[index].position] = entry.token
        return replace(self, tokens=tokens, slots=[slot for i, slot in enumerate(self.slots) if i not in written])


@dataclass(frozen=True, eq=False)
class Draft:
    """A hypothesis: one way to fill every slot of a task."""

    task: Task
    written: tuple[WrittenToken, ...]
    passes: int
    trace: Trace = ()
    rivals: tuple["Draft", ...] = ()  # the other beams of its task that finished

    @property
    def score(self) -> float:
        return fmean(entry.log_prob for entry in self.written) if self.written else 0.0

    @property
    def weighted_score(self) -> float:
        """What drafts of one text are ranked by."""
        return sum(slot.weight * entry.log_prob for slot, entry in zip(self.task.slots, self.written, strict=False))

    def merged(self, kept: Mapping[int, WrittenToken], rest: "Draft") -> "Draft":
        """Returns a draft with the `kept` slots, and the others from `rest`, a draft of `task.with_written(kept)`."""
        latest = max((entry.order for entry in kept.values()), default=0)
        others = (replace(entry, order=entry.order + latest) for entry in rest.written)
        written = tuple(kept[i] if i in kept else next(others) for i in range(len(self.written)))
        trace = self.trace
        if trace:  # show the slots that were decoded again as masked in the last pass
            redone = [i for i in range(len(written)) if i not in kept]
            last = trace[-1] | {i: entry.token for i, entry in kept.items()} | dict.fromkeys(redone)
            trace = (*trace[:-1], last, *({redone[i]: token for i, token in new.items()} for new in rest.trace))
        return Draft(self.task, written, self.passes + rest.passes, trace)


class Backbone(Protocol):
    mask_id: int
    window: int  # the most tokens in a row, special tokens aside
    batch_tokens: int  # the most tokens to decode side by side; the loop lowers it if they do not fit

    def logits(
        self, rows: Sequence[Tensor], read: Sequence[Tensor], memories: Sequence[dict[str, Any]]
    ) -> Iterator[Tensor]:
        """Runs one pass, and yields the logits at `read[i]` of each `rows[i]`, in pieces of [n, vocabulary].

        `memories[i]` has the task's `source`. It persists between passes, so the backbone can keep caches in it.
        """
        ...
