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


@dataclass
class State:
    """The hypotheses of a batch. Each tensor has a row for each, so that `take` can drop, reorder and fork them.

    The candidates for one gap are separate tasks in the batch; beams are rows with the same `origin`.
    """

    origin: Tensor  # [rows] index of the row's task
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
    def start(cls, tasks: Sequence[Task], depth: int) -> "State":
        position = _padded([[slot.position for slot in task.slots] for task in tasks])
        open_ = torch.arange(position.shape[1]) < torch.tensor([len(task.slots) for task in tasks])[:, None]
        return cls(
            origin=torch.arange(len(tasks)),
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
        """Select rows. A row listed twice is forked; caches are updated in place, so only the first fork keeps them."""
        unclaimed, listed = dict(enumerate(self.memories)), rows.tolist()
        tensors = {name: value[rows] for name, value in vars(self).items() if isinstance(value, Tensor)}
        memories = [unclaimed.pop(row, {}) or {"source": self.memories[row]["source"]} for row in listed]
        return replace(self, **tensors, memories=memories, traces=[self.traces[row] for row in listed])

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
