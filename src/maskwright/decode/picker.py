"""From logits to tokens: what a slot allows, novelty, and sampling."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from maskwright.decode.noise import mix, uniform
from maskwright.decode.shortlist import shortlist
from maskwright.decode.task import Slot
from maskwright.errors import ModelError

SHORTLIST = 256  # draws come from this many of the likeliest allowed tokens
_SPARE = 16  # room in a greedy shortlist for the spellings of the old word and its neighbours


class Picks(NamedTuple):
    tokens: Tensor  # [n, depth], the pick first and then its runners-up
    log_probs: Tensor  # [n, depth], as the model gave them
    confidence: Tensor  # [n]


@dataclass(frozen=True, eq=False)
class Picker:
    temperature: float = 0.0
    top_p: float = 1.0
    novelty: float = 0.0  # the old word's probability is multiplied by 1 - novelty
    words: Tensor | None = None  # [vocabulary]: tokens that spell one word share a number. Bars doubled words.
    depth: int = 1
    # From the shortlist's scores [n, k], its tokens, the slots, and which tokens are the old word, to new scores.
    steer: Callable[[Tensor, Tensor, Sequence[Slot], Tensor], Tensor] | None = None

    def pick(self, logits: Tensor, slots: Sequence[Slot], keys: Tensor, neighbours: Tensor) -> Picks:
        """Choose for n slots, given their logits [n, vocabulary], noise keys [n] and adjacent tokens [n, 2]."""
        log_probs = log_probabilities(logits)
        size = min(SHORTLIST if self.temperature or self.steer else self.depth + _SPARE, log_probs.shape[1])
        log_probs, tokens = shortlist(log_probs, slots, size)
        scores = self._discourage(log_probs, tokens, slots, neighbours)
        log_probs = log_probs.masked_fill(scores == -math.inf, -math.inf)
        # Confidence is taken before the draw. If it were the drawn token's, a policy would favour the
        # slots that happened to draw their likeliest token, and sampling would slide towards greedy.
        confidence = scores.amax(-1)
        if self.temperature:
            scores = self._perturb(scores, tokens, keys)
        best = scores.argsort(dim=-1, descending=True, stable=True)[:, : self.depth]
        short = (0, self.depth - best.shape[1])
        return Picks(
            torch.nn.functional.pad(tokens.gather(1, best), short),
            torch.nn.functional.pad(log_probs.gather(1, best), short, value=-math.inf),
            confidence,
        )

    def _discourage(self, log_probs: Tensor, tokens: Tensor, slots: Sequence[Slot], neighbours: Tensor) -> Tensor:
        if self.words is None:
            return log_probs
        words = self.words[tokens]
        is_old = words == torch.tensor([slot.old for slot in slots])[:, None]
        doubled = (words[:, :, None] == self.words[neighbours][:, None, :]).any(-1) & ~is_old
        penalty = math.log1p(-self.novelty) if self.novelty < 1 else -math.inf
        scores = torch.where(is_old, log_probs + penalty, log_probs).masked_fill(doubled, -math.inf)
        return self.steer(scores, tokens, slots, is_old) if self.steer else scores

    def _perturb(self, scores: Tensor, tokens: Tensor, keys: Tensor) -> Tensor:
        """Gumbel noise on the nucleus. Keyed by token, a draw survives rounding that reorders the shortlist."""
        scores = scores.double() / self.temperature
        if self.top_p < 1:
            probs, order = scores.softmax(-1).sort(dim=-1, descending=True, stable=True)
            outside = torch.zeros_like(order, dtype=torch.bool).scatter(
                1, order, probs.cumsum(-1) - probs >= self.top_p
            )
            scores = scores.masked_fill(outside, -math.inf)
        return scores - (-uniform(mix(keys[:, None], tokens)).log()).log()


def log_probabilities(logits: Tensor) -> Tensor:
    log_probs = logits.float().log_softmax(-1)
    if log_probs[:, 0].isnan().any():
        raise ModelError("The model gave logits that are not numbers. Try precision fp32, or check its weights.")
    return log_probs
