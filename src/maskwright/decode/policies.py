"""Policies: after each pass, which slots keep their token. A policy is any callable from `Step` to a choice."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

from maskwright.config.decoding import OrderSettings
from maskwright.decode.beams import Beams, by_swaps, by_total
from maskwright.decode.step import Choice, Policy, Step


@dataclass(frozen=True)
class Spaced:
    """Commit every open slot that is the most confident within `radius` tokens. Ties go to the left."""

    radius: int

    def __call__(self, step: Step) -> Tensor:
        return _best_within(step, step.open, self.radius)


@dataclass(frozen=True)
class Confident:
    """Commit the most confident slots, until the expected number of wrong tokens among them passes a budget.

    So a pass fills many slots that the model is sure of, or a few that it is not. The entropy-bounded sampler of
    Ben-Hamu et al. (2025) has a similar budget. Slots that are near each other wait, as in `Spaced`.
    """

    budget: tuple[float, float] = (0.5, 1.5)  # the least and the most; between them it grows with the row's slots
    slots_per_error: int = 128
    radius: int = 6
    sure: float = 0.8  # a slot with this probability waits only for the slots next to it

    def __call__(self, step: Step) -> Choice:
        fresh = step.open & step.fresh
        errors = ((step.open | step.written).sum(1, keepdim=True) / self.slots_per_error).clamp(*self.budget)
        commit = fresh & self._best(step, step.open, errors)
        commit |= ~commit.any(1, keepdim=True) & fresh & (_rank(step.confidence, fresh) == 0)
        # The next pass need only predict the slots that it might commit, and those that have a new neighbour.
        contenders = self._best(step, step.open & ~commit, 2 * errors)
        return Choice(commit, predict=contenders | (_least_nearby(step, (~commit).long(), self.radius) == 0))

    def _best(self, step: Step, among: Tensor, errors: Tensor) -> Tensor:
        probability = step.confidence.double().exp()
        apart = torch.where(
            probability > self.sure, _best_within(step, among, 1), _best_within(step, among, self.radius)
        )
        rank = _rank(step.confidence, apart)
        in_order = torch.zeros_like(probability).scatter(1, rank, 1 - probability)
        return apart & ((in_order.cumsum(1) - in_order).gather(1, rank) <= errors)


@dataclass(frozen=True)
class Ordered:
    """Commit the open slots of highest priority: `per_step` in a pass, or as many as it takes to end in `steps`."""

    priority: Callable[[Step], Tensor]
    per_step: int = 1
    steps: int | None = None

    def __call__(self, step: Step) -> Tensor:
        count: Tensor | int = min(self.per_step, step.open.shape[1])
        if self.steps:
            count = (step.open.sum(1, keepdim=True) / (self.steps - step.number + 1)).ceil()
        return step.open & (_rank(self.priority(step), step.open) < count)


@dataclass(frozen=True)
class MaskPredict:
    """Write all N slots, then after pass t of T mask the floor(N(1 - t/T)) least probable (Ghazvininejad et al.)."""

    steps: int

    def __call__(self, step: Step) -> Choice:
        slots = step.open | step.written
        count = slots.sum(1, keepdim=True) * (self.steps - step.number) // self.steps
        weakest = _rank(-step.log_prob, slots) < count
        return Choice(commit=step.open & ~weakest, remask=step.written & weakest)


_PRIORITIES: dict[str, Callable[[Step], Tensor]] = {
    "serial": lambda step: step.confidence,
    "mask-predict": lambda step: step.confidence,  # with `final`, which forbids remasking
    "hard-first": lambda step: -step.confidence,
    "left-to-right": lambda step: -step.position,
    "right-to-left": lambda step: step.position,
    "random": lambda step: step.noise,
}


def make_policy(settings: OrderSettings, final: bool = False) -> Policy:
    """Returns the policy that the settings name. With `final`, it never masks a committed token again."""
    if callable(settings.policy):
        return settings.policy
    if settings.radius is not None:
        return Spaced(settings.radius)
    if settings.policy == "confident":
        return Confident()
    if settings.beams:
        mask_sets = {"swap": by_swaps, "exact": by_total}.get(settings.search or "")
        return Beams(settings.steps, settings.beams, mask_sets, (settings.per_step or 1) if final else None)
    if settings.policy == "mask-predict" and settings.steps and not final:
        return MaskPredict(settings.steps)
    return Ordered(_PRIORITIES[settings.policy], settings.per_step or 1, settings.steps)


def _rank(priority: Tensor, among: Tensor) -> Tensor:
    """Returns each slot's rank in its row, from 0: highest priority first, ties to the left, those not `among` last."""
    priority = priority.double().nan_to_num().masked_fill(~among, -math.inf)
    return priority.argsort(dim=1, descending=True, stable=True).argsort(dim=1)


def _best_within(step: Step, among: Tensor, radius: int) -> Tensor:
    """Returns the slots that are the most confident of those `among` within `radius` tokens."""
    rank = _rank(step.confidence, among)
    return among & (_least_nearby(step, rank, radius) == rank)


def _least_nearby(step: Step, values: Tensor, radius: int) -> Tensor:
    """Returns each slot's least value within `radius` tokens, its own included. No value may exceed the slot count."""
    # Slots are in order, so compare each only with the next few. All pairs would take gigabytes in a GPU's batch.
    slots = values.shape[1]
    reach = min(radius, slots - 1)
    positions, others = (
        pad(x, (reach, reach), value=slots).unfold(1, 2 * reach + 1, 1) for x in (step.position, values)
    )
    return others.masked_fill((positions - step.position[:, :, None]).abs() > min(radius, 2**62), slots).amin(-1)
