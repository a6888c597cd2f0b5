"""`guide`: mask the words that a text can spare, and prefer new words that mean what the old ones did."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from maskwright.decode.task import Slot
from maskwright.model.meaning import LabelProbe, WordVectors
from maskwright.text.classes import Label

_USUAL_COSINE = 0.4  # of a new word with the old one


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
    excess: float = 0.5  # what leaning further towards the label costs, as a share of leaning away
    caution: float = 8.0  # nats that the old word gains for a unit of cosine that the new ones lack
    spread: float = 0.9  # how far a row's rate moves with the firmness of its label, as a share of the rate

    def rate(self, rate: float, tokens: Sequence[int], label: Label) -> float:
        """A label that hangs on a word or two bears fewer changes. Over a corpus, the mean is the rate asked for."""
        firmness = self.probe.label_confidence(tokens, label) if self.probe else 0.5
        return rate + self.spread * min(rate, 1 - rate) * (2 * firmness - 1)

    def aims(self, words: Sequence[Sequence[int]], label: Label) -> list[Aim]:
        """For each word, given as its tokens."""
        if not (self.probe and label):
            nothing = torch.zeros(self.probe.lean.shape[1] if self.probe else 1)
            return [Aim(self.vectors.mean(tokens), nothing, nothing, 0.0) for tokens in words]
        lean, directions = self.probe.lean, self.probe.directions(label)
        return [Aim(self.vectors.mean(tokens), lean[list(tokens)].sum(0), directions, 1.0) for tokens in words]

    def reluctance(self, words: Sequence[Sequence[int]], label: Label) -> list[float]:
        """How many times less likely each word is to be masked, as a logarithm: what the label would lose with it."""
        if not (self.probe and words):
            return [0.0] * len(words)
        lean = torch.stack([self.probe.lean[list(tokens)].sum(0) for tokens in words])
        return (self.sparing * self._harm(-lean, self.probe.directions(label))).tolist()

    def steer(self, scores: Tensor, tokens: Tensor, slots: Sequence[Slot], is_old: Tensor) -> Tensor:
        """Scores [n, k] of the candidates, made to favour those near each slot's aim."""
        rows = [index for index, slot in enumerate(slots) if slot.aim is not None]
        if not rows:
            return scores
        aims: list[Aim] = [slots[index].aim for index in rows]
        tokens, fresh = tokens[rows], scores[rows].masked_fill(is_old[rows], -torch.inf)
        cosines = self.vectors.cosines(tokens, torch.stack([aim.vector for aim in aims]))
        # Likeness only shares out the probability of the new words. The old word, most like itself, gains nothing.
        shares = (fresh + self.likeness * cosines).log_softmax(1).nan_to_num(-torch.inf, neginf=-torch.inf)
        nearness = (shares.exp() * cosines).sum(1, keepdim=True) - _USUAL_COSINE
        drawn = shares + fresh.logsumexp(1, keepdim=True) + self.caution * nearness
        if self.probe:
            shift = self.probe.lean[tokens] - torch.stack([aim.lean for aim in aims])[:, None]
            harm = self._harm(shift, torch.stack([aim.directions for aim in aims])[:, None])
            drawn -= self.loyalty * harm * torch.tensor([aim.labelled for aim in aims])[:, None]
        return scores.index_put((torch.tensor(rows),), torch.where(is_old[rows], scores[rows], drawn))

    def _harm(self, shift: Tensor, directions: Tensor) -> Tensor:
        """The worst that a change of lean [..., classes] does to any class."""
        return torch.where(shift * directions > 0, self.excess * shift.abs(), shift.abs()).amax(-1)
