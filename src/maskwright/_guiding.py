"""`guide`: mask the words that a text can spare, and prefer new words that mean what the old ones did."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from maskwright.decode.task import Slot
from maskwright.model.meaning import LabelProbe, WordVectors
from maskwright.text.classes import Label


class Aim(NamedTuple):
    """What a slot's new word should be near."""

    vector: Tensor  # [width], of the old word
    lean: Tensor  # [classes], of the old word; all of these are 0 for a row without a label
    directions: Tensor  # [classes]
    labelled: float


@dataclass(frozen=True)
class Guide:
    """The strengths were tuned on SST-2's training rows."""

    vectors: WordVectors
    probe: LabelProbe | None
    likeness: float = 20.0  # nats for a unit of cosine with the old word
    loyalty: float = 4.0  # nats for a unit of lean that the row's label loses
    sparing: float = 3.0  # a word's chance of a mask falls by e to this power for a unit of lean

    def aims(self, words: Sequence[Sequence[int]], label: Label) -> list[Aim]:
        """For each word, given as its tokens."""
        if not (self.probe and label):
            nothing = torch.zeros(self.probe.lean.shape[1] if self.probe else 1)
            return [Aim(self.vectors.mean(tokens), nothing, nothing, 0.0) for tokens in words]
        lean, directions = self.probe.lean, self.probe.directions(label)
        return [Aim(self.vectors.mean(tokens), lean[list(tokens)].sum(0), directions, 1.0) for tokens in words]

    def reluctance(self, aims: Sequence[Aim]) -> list[float]:
        """How many times less likely each word is to be masked, as a logarithm: what the label would lose with it."""
        if not aims:
            return []
        lean, directions = torch.stack([aim.lean for aim in aims]), torch.stack([aim.directions for aim in aims])
        return (self.sparing * _harm(-lean, directions)).tolist()

    def steer(self, scores: Tensor, tokens: Tensor, slots: Sequence[Slot], is_old: Tensor) -> Tensor:
        """Scores [n, k] of the candidates, made to favour those near each slot's aim."""
        rows = [index for index, slot in enumerate(slots) if slot.aim is not None]
        if not rows:
            return scores
        aims: list[Aim] = [slots[index].aim for index in rows]
        tokens, fresh = tokens[rows], scores[rows].masked_fill(is_old[rows], -torch.inf)
        # Likeness only shares out the probability of the new words. The old word, most like itself, gains nothing.
        drawn = fresh + self.likeness * self.vectors.cosines(tokens, torch.stack([aim.vector for aim in aims]))
        drawn += (fresh.logsumexp(1, keepdim=True) - drawn.logsumexp(1, keepdim=True)).nan_to_num(0.0)
        if self.probe:
            shift = self.probe.lean[tokens] - torch.stack([aim.lean for aim in aims])[:, None]
            harm = _harm(shift, torch.stack([aim.directions for aim in aims])[:, None])
            drawn -= self.loyalty * harm * torch.tensor([aim.labelled for aim in aims])[:, None]
        return scores.index_put((torch.tensor(rows),), torch.where(is_old[rows], scores[rows], drawn))


def _harm(shift: Tensor, directions: Tensor) -> Tensor:
    """The worst that a change of lean [..., classes] does to any class. Leaning further towards the label does none."""
    return shift.abs().masked_fill(shift * directions > 0, 0).amax(-1)
