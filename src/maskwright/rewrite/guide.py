"""The option `guide`: mask the words that matter least to the label, and prefer new words near the old ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from maskwright.decode.task import Slot
from maskwright.deidentification.record import Record
from maskwright.model.meaning import LabelProbe, WordVectors
from maskwright.rewrite.pipeline import Context
from maskwright.text.classes import Label, Passages

_TYPICAL_COSINE = 0.4  # between a new word and the old one


class Target(NamedTuple):
    """What a slot's new word should be near."""

    vector: Tensor  # [width], the old word's embedding
    class_scores: Tensor  # [classes], the old word's; 0 for a row without a label
    directions: Tensor  # [classes], 1 for the row's classes and -1 for the others
    has_label: float


@dataclass(frozen=True)
class Guide:
    """The weights were tuned on SST-2's training rows. A class score is a word's evidence for a class, by the probe."""

    vectors: WordVectors
    probe: LabelProbe | None
    similarity_weight: float = 20.0  # nats gained for a unit of cosine with the old word
    label_weight: float = 4.0  # nats lost for a unit of class score that the row's label loses
    mask_weight: float = 3.0  # the penalty on masking a word, for a unit of its class score
    overshoot_cost: float = 0.5  # the cost of moving towards the label, as a share of the cost of moving away
    old_word_weight: float = 8.0  # nats that the old word gains for a unit of cosine that the new words lack
    rate_spread: float = 0.9  # how far a row's rate moves with its label's confidence, as a share of the rate

    def rate(self, rate: float, tokens: Sequence[int], label: Label) -> float:
        """Mask less of a text whose label depends on few words. Over a corpus, the mean is the given rate."""
        confidence = self.probe.label_confidence(tokens, label) if self.probe else 0.5
        return rate + self.rate_spread * min(rate, 1 - rate) * (2 * confidence - 1)

    def mask_penalties(self, words: Sequence[Sequence[int]], label: Label) -> list[float]:
        """For each word, given as its tokens, the log of how many times less often it should be masked."""
        if not (self.probe and words):
            return [0.0] * len(words)
        scores = torch.stack([self.probe.class_scores[list(tokens)].sum(0) for tokens in words])
        return (self.mask_weight * self._label_cost(-scores, self.probe.directions(label))).tolist()

    def targets(self, words: Sequence[Sequence[int]], label: Label) -> list[Target]:
        if not (self.probe and label):
            zeros = torch.zeros(self.probe.class_scores.shape[1] if self.probe else 1)
            return [Target(self.vectors.mean(tokens), zeros, zeros, 0.0) for tokens in words]
        scores, directions = self.probe.class_scores, self.probe.directions(label)
        return [Target(self.vectors.mean(tokens), scores[list(tokens)].sum(0), directions, 1.0) for tokens in words]

    def lost_evidence(self, old: Sequence[int], new: Sequence[int], label: Label) -> float:
        """How much less the new tokens speak for the row's classes than the old ones did."""
        if not self.probe or not (own := self.probe.directions(label) > 0).any():
            return 0.0
        scores = self.probe.class_scores[:, own]
        return float((scores[list(old)].sum(0) - scores[list(new)].sum(0)).max())

    def steer(self, scores: Tensor, tokens: Tensor, slots: Sequence[Slot], is_old: Tensor) -> Tensor:
        """Change the scores [slots, shortlist] to favour the tokens near each slot's target."""
        rows = [index for index, slot in enumerate(slots) if slot.steering is not None]
        if not rows:
            return scores
        targets: list[Target] = [slots[index].steering for index in rows]
        tokens, new_scores = tokens[rows], scores[rows].masked_fill(is_old[rows], -torch.inf)
        cosines = self.vectors.cosines(tokens, torch.stack([target.vector for target in targets]))
        # Similarity only redistributes probability among the new words. Otherwise the old word would always win.
        shares = (new_scores + self.similarity_weight * cosines).log_softmax(1)
        shares = shares.nan_to_num(-torch.inf, neginf=-torch.inf)
        similarity = (shares.exp() * cosines).sum(1, keepdim=True) - _TYPICAL_COSINE
        steered = shares + new_scores.logsumexp(1, keepdim=True) + self.old_word_weight * similarity
        if self.probe:
            shift = self.probe.class_scores[tokens] - torch.stack([target.class_scores for target in targets])[:, None]
            cost = self._label_cost(shift, torch.stack([target.directions for target in targets])[:, None])
            steered -= self.label_weight * cost * torch.tensor([target.has_label for target in targets])[:, None]
        return scores.index_put((torch.tensor(rows),), torch.where(is_old[rows], scores[rows], steered))

    def _label_cost(self, shift: Tensor, directions: Tensor) -> Tensor:
        """The largest cost, over the classes, of a change in class scores [..., classes]."""
        return torch.where(shift * directions > 0, self.overshoot_cost * shift.abs(), shift.abs()).amax(-1)


def make_guide(context: Context) -> Guide:
    """A guide, with a probe of the labels if the corpus has any. The probe reads nothing that is hidden."""
    resources, probe = context.resources, None
    if rows := context.index.labelled.rows:
        tokens = [resources.vocabulary.encode(" " + _visible_text(context, passages)) for passages, _ in rows]
        probe = LabelProbe(resources.vectors, tokens, [label for _, label in rows])
    return Guide(resources.vectors, probe)


def _visible_text(context: Context, passages: Passages) -> str:
    if not context.entities:
        return " ".join(text for text, _ in passages)
    return " ".join(map(context.entities.link(Record(passages)).visible_text, range(len(passages))))
