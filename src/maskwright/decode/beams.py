"""Beam searches over Mask-Predict's states, from "Path Selection Makes BERT-family Good Generators"."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import torch

from maskwright.decode.step import Choice, Step

_IMPOSSIBLE = -1e9  # replaces a log-probability of minus infinity, so that sums can still be ranked

MaskSets = Callable[[Sequence[float], int], Iterator[Sequence[int]]]


class _Proposal(NamedTuple):
    total: float  # log-probability of the tokens that are kept
    row: int
    masked: list[int]
    runner_up: int | None  # the slot that takes its second token


def by_swaps(values: Sequence[float], count: int) -> Iterator[Sequence[int]]:
    """Yields sets of indices into ascending values: the first `count`, then those one swap away, lowest total first."""
    yield range(count)

    def swaps(leaving: int) -> Iterator[tuple[float, int, int]]:
        return ((values[joining] - values[leaving], -leaving, joining) for joining in range(count, len(values)))

    for _, leaving, joining in heapq.merge(*map(swaps, range(count))):
        yield [*range(-leaving), *range(1 - leaving, count), joining]


def by_total(values: Sequence[float], count: int) -> Iterator[Sequence[int]]:
    """Yields every set of `count` indices into ascending values, lowest total first, by best-first search."""
    heap = [(0.0, tuple(range(count)))]
    seen = {heap[0][1]}
    while heap:
        cost, chosen = heapq.heappop(heap)
        yield chosen
        for place, (index, bound) in enumerate(zip(chosen, (*chosen[1:], len(values)), strict=False)):
            if index + 1 < bound and (moved := (*chosen[:place], index + 1, *chosen[place + 1 :])) not in seen:
                seen.add(moved)
                heapq.heappush(heap, (cost + values[index + 1] - values[index], moved))


@dataclass(frozen=True)
class Beams:
    """Beam search, in which each beam proposes `beams` next states and each text keeps its `beams` best distinct ones.

    In path selection the proposals differ in which slots are masked again, as `mask_sets` lists them. Without
    `mask_sets` it is the token beam: all mask what Mask-Predict does, and differ by a runner-up at one newly kept slot.
    With `commits`, a kept token is never masked again: a pass adds that many, or as many as it takes to end in `steps`.
    """

    steps: int | None
    beams: int
    mask_sets: MaskSets | None
    commits: int | None = None

    def __call__(self, step: Step) -> Choice:
        slots, tokens, runners_up = step.open | step.written, step.token.tolist(), step.runner_up.tolist()
        proposals: dict[int, list[_Proposal]] = defaultdict(list)
        for row, origin in enumerate(step.origin.tolist()):
            proposals[origin] += islice(self._proposals(step, row, int(slots[row].sum())), self.beams)
        chosen: list[_Proposal] = []
        for competing in proposals.values():
            by_state: dict[tuple[int, ...], _Proposal] = {}
            for proposal in sorted(competing, key=lambda proposal: -proposal.total):
                state = list(tokens[proposal.row])
                for slot in proposal.masked:
                    state[slot] = -1
                if proposal.runner_up is not None:
                    state[proposal.runner_up] = runners_up[proposal.row][proposal.runner_up]
                by_state.setdefault(tuple(state), proposal)
            chosen += islice(by_state.values(), self.beams)
        parents = torch.tensor([proposal.row for proposal in chosen])
        masked, runner_up = torch.zeros(2, len(chosen), slots.shape[1], dtype=torch.bool)
        for row, proposal in enumerate(chosen):
            masked[row, proposal.masked] = True
            if proposal.runner_up is not None:
                runner_up[row, proposal.runner_up] = True
        return Choice(~masked, masked, parents, runner_up)

    def _proposals(self, step: Step, row: int, size: int) -> Iterator[_Proposal]:
        log_probs = step.log_prob[row, :size].clamp(min=_IMPOSSIBLE).tolist()
        movable = step.open[row].nonzero()[:, 0].tolist() if self.commits else range(size)
        order, count = sorted(movable, key=log_probs.__getitem__), self._count_to_mask(len(movable), step.number)
        values = [log_probs[slot] for slot in order]
        if self.mask_sets:
            for indices in self.mask_sets(values, count):
                kept = sum(log_probs) - sum(values[i] for i in indices)
                yield _Proposal(kept, row, [order[i] for i in indices], None)
            return
        total, runners_up = sum(values[count:]), step.runner_up_log_prob[row].tolist()
        yield _Proposal(total, row, order[:count], None)
        # Only new tokens may change, since later predictions depend on the older ones.
        new = (slot for slot in order[count:] if step.open[row, slot])
        for slot in sorted(new, key=lambda slot: log_probs[slot] - runners_up[slot]):
            if runners_up[slot] > _IMPOSSIBLE:
                yield _Proposal(total - log_probs[slot] + runners_up[slot], row, order[:count], slot)

    def _count_to_mask(self, movable: int, number: int) -> int:
        if not self.steps:
            return max(0, movable - (self.commits or 1))
        left = self.steps - number
        return movable * left // (left + 1 if self.commits else self.steps)
