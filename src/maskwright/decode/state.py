"""A batch in the middle of decoding."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from maskwright.decode.picker import mix, uniform
from maskwright.decode.step import Step
from maskwright.decode.task import Task, Trace, WrittenToken
from maskwright.model.cache import forked


@dataclass
class State:
    """The hypotheses of a batch. Each tensor has a row for each, so that `take` can drop, reorder and fork them.

    The candidates for one gap are separate tasks in the batch; beams are rows with the same `origin`.
    """

    origin: Tensor  # [rows] index of the row's task
    passes: Tensor  # [rows], since the row's task joined the batch
    end: Tensor  # [rows] the token that ends a task written left to right; -1 for any other task
    length: Tensor  # [rows]
    tokens: Tensor  # [rows, positions], as the tasks gave them
    position: Tensor  # [rows, slots]
    key: Tensor  # [rows, slots]
    open: Tensor  # [rows, slots]
    written: Tensor  # [rows, slots]
    due: Tensor  # [rows, slots] the open slots that the next pass predicts
    order: Tensor  # [rows, slots] the pass of the latest prediction
    confidence: Tensor  # [rows, slots]
    picks: Tensor  # [rows, slots, depth]
    log_probs: Tensor  # [rows, slots, depth]
    memories: list[dict[str, Any]]  # the backbone's caches
    traces: list[Trace | None]  # None for a task that is not traced

    @classmethod
    def start(cls, tasks: Sequence[Task], depth: int, first: int = 0) -> "State":
        """Returns the rows of new tasks. `first` is the index of the first among all tasks."""
        position = _padded([[slot.position for slot in task.slots] for task in tasks])
        opened = [1 if task.rules else len(task.slots) for task in tasks]
        open_ = torch.arange(position.shape[1]) < torch.tensor(opened)[:, None]
        return cls(
            origin=first + torch.arange(len(tasks)),
            passes=torch.zeros(len(tasks), dtype=torch.long),
            end=torch.tensor([task.rules.end if task.rules else -1 for task in tasks]),
            length=torch.tensor([len(task.tokens) for task in tasks]),
            tokens=_padded([task.tokens for task in tasks]),
            position=position,
            key=mix(torch.tensor([task.key % 2**63 for task in tasks])[:, None], position),
            open=open_,
            written=torch.zeros_like(open_),
            due=open_.clone(),
            order=torch.zeros_like(position),
            confidence=torch.zeros(position.shape, dtype=torch.float32),
            picks=torch.zeros(*position.shape, depth, dtype=torch.long),
            log_probs=torch.zeros(*position.shape, depth, dtype=torch.float32),
            memories=[{"source": task.source} for task in tasks],
            traces=[() if task.traced else None for task in tasks],
        )

    def take(self, rows: Tensor) -> "State":
        """Select rows. A row that is listed twice is forked."""
        unclaimed, listed = dict(enumerate(self.memories)), rows.tolist()
        tensors = {name: value[rows] for name, value in vars(self).items() if isinstance(value, Tensor)}
        memories = [unclaimed.pop(row, {}) or forked(self.memories[row]) for row in listed]
        return replace(self, **tensors, memories=memories, traces=[self.traces[row] for row in listed])

    def joined(self, other: "State") -> "State":
        """Returns the rows of both. Their tasks must have the same numbers of tokens and slots."""
        pairs = {name: (own, getattr(other, name)) for name, own in vars(self).items()}
        both: dict[str, Any] = {
            name: torch.cat([a, b]) if isinstance(a, Tensor) else a + b for name, (a, b) in pairs.items()
        }
        return State(**both)

    def promote(self, rank: Tensor) -> None:
        """Makes each slot's token change places with its candidate of this rank [rows, slots]."""
        rows, slots = rank.nonzero(as_tuple=True)
        for table in (self.picks, self.log_probs):
            first, other = (rows, slots, torch.zeros_like(rows)), (rows, slots, rank[rows, slots])
            table[first], table[other] = table[other], table[first]

    def open_next(self, committed: Tensor) -> None:
        """In the rows that are written left to right, opens the slot after the committed one, unless that ended it."""
        goes_on = committed & (self.end[:, None] >= 0) & (self.picks[..., 0] != self.end[:, None])
        self.open[:, 1:] |= goes_on[:, :-1]

    def record(self, changed: Tensor) -> None:
        """Add a pass, in which these slots changed, to the traces."""
        for row, trace in enumerate(self.traces):
            if trace is not None:
                slots = changed[row].nonzero()[:, 0].tolist()
                changes = {i: int(self.picks[row, i, 0]) if self.written[row, i] else None for i in slots}
                self.traces[row] = (*trace, changes)

    def current_tokens(self) -> Tensor:
        """Returns the tasks' tokens [rows, positions], with those written so far in place of their masks."""
        tokens = self.tokens.clone()
        rows, slots = self.written.nonzero(as_tuple=True)
        tokens[rows, self.position[rows, slots]] = self.picks[rows, slots, 0]
        return tokens

    def step(self, number: int) -> Step:
        """Returns a copy for the policy, since a user's policy might change the tensors."""
        second = min(1, self.picks.shape[2] - 1)
        return Step(
            number=number,
            position=self.position.clone(),
            open=self.open.clone(),
            written=self.written.clone(),
            confidence=self.confidence.clone(),
            log_prob=self.log_probs[..., 0].clone(),
            noise=uniform(self.key),
            origin=self.origin.clone(),
            token=self.picks[..., 0].clone(),
            runner_up=self.picks[..., second].clone(),
            runner_up_log_prob=self.log_probs[..., second] - (0 if second else math.inf),
            fresh=self.due.clone(),
            candidates=self.picks.clone(),
            candidate_log_probs=self.log_probs.clone(),
        )

    def read(self, row: int) -> tuple[WrittenToken, ...]:
        """Returns the written slots of a row."""
        written = self.written[row]
        picks, log_probs, orders = (x[row, written].tolist() for x in (self.picks, self.log_probs, self.order))
        entries = []
        for tokens, values, order in zip(picks, log_probs, orders, strict=True):
            runners_up = tuple(pair for pair in zip(tokens[1:], values[1:], strict=True) if pair[1] > -math.inf)
            entries.append(WrittenToken(tokens[0], values[0], order, runners_up))
        return tuple(entries)


def _padded(rows: Sequence[Sequence[int]]) -> Tensor:
    return pad_sequence([torch.tensor(row, dtype=torch.long) for row in rows], batch_first=True)
