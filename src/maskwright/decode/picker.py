"""From logits to tokens: what a slot allows, novelty, and sampling.

A random number is a hash of what it is drawn for, so that no draw depends on the batch or on global state.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from maskwright.decode.shortlist import shortlist
from maskwright.decode.task import Slot
from maskwright.errors import ModelError

SHORTLIST = 256  # draws come from this many of the likeliest allowed tokens
_SPARE = 16  # extra tokens in a greedy shortlist, since the old word and its neighbours may be ruled out
_DOUBLING_PENALTY = math.log(10)  # "had had" must be ten times as likely as any other word


class Picks(NamedTuple):
    tokens: Tensor  # [n, depth], the pick first and then its runners-up
    log_probs: Tensor  # [n, depth], as the model gave them, less any penalty for doubling
    confidence: Tensor  # [n]


@dataclass(frozen=True, eq=False)
class Picker:
    temperature: float = 0.0
    top_p: float = 1.0
    novelty: float = 0.0  # the old word's probability is multiplied by 1 - novelty
    words: Tensor | None = None  # [vocabulary] word ids. If given, a word may not repeat its neighbour.
    # [2, vocabulary], as `Vocabulary.word_ids`. If given, a word that repeats its neighbour becomes less probable.
    doubling: Tensor | None = None
    depth: int = 1  # tokens to return for each slot
    offers: int = 0  # the most tokens that a slot offers. They are returned after the others.
    # Rescores the shortlist, given its scores [n, k], its tokens, the slots, and which tokens are the old word.
    # Its tensors are on the CPU.
    steer: Callable[[Tensor, Tensor, Sequence[Slot], Tensor], Tensor] | None = None

    def pick(self, logits: Tensor, slots: Sequence[Slot], keys: Tensor, neighbours: Tensor) -> Picks:
        """Choose for n slots, given their logits [n, vocabulary], noise keys [n] and adjacent tokens [n, 2].

        The work is done on the logits' device, and only the picks come back to the CPU.
        """
        log_probs = log_probabilities(logits)
        offered = self._offered(log_probs, slots) if self.offers else None  # before the shortlist overwrites them
        size = min(SHORTLIST if self.temperature or self.steer else self.depth + _SPARE, log_probs.shape[1])
        log_probs, tokens = shortlist(log_probs, slots, size)
        if self.doubling is not None:
            log_probs = log_probs - _DOUBLING_PENALTY * _doubles(self.doubling, tokens, slots, neighbours)
        scores = self._rescore(log_probs, tokens, slots, neighbours)
        log_probs = log_probs.masked_fill(scores == -math.inf, -math.inf)
        # Confidence is taken before the draw. If it were the drawn token's, a policy would favour the
        # slots that happened to draw their likeliest token, and sampling would slide towards greedy.
        confidence = scores.amax(-1)
        if self.temperature:
            scores = self._add_gumbel_noise(scores, tokens, keys.to(tokens.device))
        best = scores.argsort(dim=-1, descending=True, stable=True)[:, : self.depth]
        padding = (0, self.depth - best.shape[1])
        tokens = torch.nn.functional.pad(tokens.gather(1, best), padding)
        log_probs = torch.nn.functional.pad(log_probs.gather(1, best), padding, value=-math.inf)
        if offered:
            tokens, log_probs = torch.cat([tokens, offered[0]], 1), torch.cat([log_probs, offered[1]], 1)
        return Picks(tokens.cpu(), log_probs.cpu(), confidence.cpu())

    def _offered(self, log_probs: Tensor, slots: Sequence[Slot]) -> tuple[Tensor, Tensor]:
        """Returns the slots' offered tokens and their log-probabilities, both [n, offers]."""
        padded = [[*slot.offered, *[-1] * (self.offers - len(slot.offered))] for slot in slots]
        tokens = torch.tensor(padded, dtype=torch.long, device=log_probs.device)
        return tokens, log_probs.gather(1, tokens.clamp(min=0)).masked_fill(tokens < 0, -math.inf)

    def _rescore(self, log_probs: Tensor, tokens: Tensor, slots: Sequence[Slot], neighbours: Tensor) -> Tensor:
        if self.words is None:
            return log_probs
        device = tokens.device
        words = self.words.to(device)[tokens]
        is_old = words == torch.tensor([slot.original_word for slot in slots], device=device)[:, None]
        doubled = (words[:, :, None] == self.words[neighbours].to(device)[:, None, :]).any(-1) & ~is_old
        penalty = math.log1p(-self.novelty) if self.novelty < 1 else -math.inf
        scores = torch.where(is_old, log_probs + penalty, log_probs).masked_fill(doubled, -math.inf)
        return self.steer(scores.cpu(), tokens.cpu(), slots, is_old.cpu()).to(device) if self.steer else scores

    def _add_gumbel_noise(self, scores: Tensor, tokens: Tensor, keys: Tensor) -> Tensor:
        """Adds the noise for nucleus sampling. It is keyed by token, so the shortlist's order changes no draw."""
        scores = scores.double() / self.temperature
        if self.top_p < 1:
            probs, order = scores.softmax(-1).sort(dim=-1, descending=True, stable=True)
            outside = probs.cumsum(-1) - probs >= self.top_p
            scores = scores.masked_fill(torch.zeros_like(outside).scatter(1, order, outside), -math.inf)
        return scores - (-uniform(mix(keys[:, None], tokens)).log()).log()


def _doubles(word_ids: Tensor, tokens: Tensor, slots: Sequence[Slot], neighbours: Tensor) -> Tensor:
    """Marks, as [n, k] bool, the tokens that would write a word twice in a row. A forced token is never marked."""
    device = tokens.device
    (word, new_word), (beside, new_beside) = word_ids.to(device)[:, tokens], word_ids[:, neighbours].to(device)
    free = torch.tensor([slot.forced is None for slot in slots], device=device)[:, None]
    return free.logical_and((new_word == beside[:, :1]) | (word == new_beside[:, 1:]))


def log_probabilities(logits: Tensor) -> Tensor:
    log_probs = logits.float().log_softmax(-1)
    if log_probs[:, 0].isnan().any():
        raise ModelError("The model gave logits that are not numbers. Try precision fp32, or check its weights.")
    return log_probs


def mix(keys: Tensor, values: Tensor | int) -> Tensor:
    """Returns new int64 keys from keys and values, broadcast together. This is the SplitMix64 finaliser."""
    # torch has no arithmetic on uint64. That on int64 gives the same bits, with each constant less 2**64.
    x = keys + (torch.as_tensor(values) + 1) * (0x9E3779B97F4A7C15 - 2**64)
    x = _xor_shift(x, 30).mul_(0xBF58476D1CE4E5B9 - 2**64)
    x = _xor_shift(x, 27).mul_(0x94D049BB133111EB - 2**64)
    return _xor_shift(x, 31)


def _xor_shift(x: Tensor, bits: int) -> Tensor:
    """Returns `x ^ (x >> bits)`, with zeros shifted in and not the sign."""
    return (x >> bits).bitwise_and_(2 ** (64 - bits) - 1).bitwise_xor_(x)


def uniform(keys: Tensor) -> Tensor:
    """Returns a float64 strictly between 0 and 1 for each mixed key."""
    return ((keys & (2**52 - 1)).double() + 0.5) / 2**52
