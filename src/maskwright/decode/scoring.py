"""Scoring runs the decode loop with the true tokens forced. The methods differ in how they mask copies of a text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor

from maskwright.config.decoding import ScoreSettings
from maskwright.decode import loop
from maskwright.decode.picker import Picker, Picks, log_probabilities
from maskwright.decode.policies import make_policy
from maskwright.decode.step import Step
from maskwright.decode.task import Backbone, Slot, Task

_UNUSED = torch.zeros(0, dtype=torch.bool)  # `Slot.allowed` is ignored when the token is forced


class ScoreInput(NamedTuple):
    """Tokens that fit the backbone's window. Any of the method's extra masks that do not fit are left off."""

    tokens: list[int]
    start: int  # the tokens from here on are scored
    words: Sequence[int] = ()  # for `pll-word`: tokens of one word share a number
    key: int = 0


class ScoreOutput(NamedTuple):
    log_probs: list[float]  # of the tokens from `start` on
    greedy: bool  # whether every token was the model's first choice

    @property
    def total(self) -> float:
        return float(sum(self.log_probs))


@dataclass(frozen=True, eq=False)
class _TrueTokenPicker(Picker):
    """Gives each slot's true token, with the model's first choice as its runner-up."""

    depth: int = 2

    def pick(self, logits: Tensor, slots: Sequence[Slot], keys: Tensor, neighbours: Tensor) -> Picks:
        log_probs = log_probabilities(logits)
        true = torch.tensor([slot.forced for slot in slots], device=logits.device)
        tokens = torch.stack([true, log_probs.argmax(1)], 1)
        values = log_probs.gather(1, tokens).cpu()
        return Picks(tokens.cpu(), values, values[:, 0])


def score(backbone: Backbone, texts: Sequence[ScoreInput], settings: ScoreSettings) -> list[ScoreOutput]:
    """Scores each text. Its masked copies are made as they are needed, so memory is that of one batch."""
    policy = make_policy(settings, final=True) if settings.method == "reveal" else _all_at_once
    copies = chain.from_iterable(masked_copies(text, settings, backbone) for text in texts)
    drafts = loop.in_batches(loop.run, backbone, copies, policy, _TrueTokenPicker(), settings.beams or 1)
    written, results = chain.from_iterable(draft.written for draft in drafts), []
    for text in texts:
        by_position = {position: next(written) for scored in _scored_together(text, settings) for position in scored}
        entries = [by_position[position] for position in sorted(by_position)]
        greedy = all(entry.log_prob >= entry.runners_up[0][1] for entry in entries)
        results.append(ScoreOutput([entry.log_prob for entry in entries], greedy))
    return results


def _all_at_once(step: Step) -> Tensor:
    return step.open


def masked_copies(text: ScoreInput, settings: ScoreSettings, backbone: Backbone) -> Iterator[Task]:
    """Yields copies that each mask the tokens that they score, and as many after them as the method says."""
    tokens, method, size = text.tokens, settings.method, len(text.tokens)
    for scored in _scored_together(text, settings):
        row = tokens[: scored[0]] if method == "left-to-right" else list(tokens)
        for position in scored:
            end = min(position + 1 + (settings.extra_masks or 0), backbone.window)
            while method == "pll-word" and end < size and text.words[end] == text.words[position]:
                end += 1
            row[position:end] = [backbone.mask_id] * (end - position)
        yield Task(row, [Slot(position, _UNUSED, forced=tokens[position]) for position in scored], text.key)


def _scored_together(text: ScoreInput, settings: ScoreSettings) -> list[range]:
    """Returns the positions that each copy scores."""
    positions = range(text.start, len(text.tokens))
    if settings.spacing:
        return [positions[first :: settings.spacing] for first in range(min(settings.spacing, len(positions)))]
    count = (len(positions) if settings.method == "reveal" else settings.per_step) or 1
    return [positions[first : first + count] for first in range(0, len(positions), count)]
