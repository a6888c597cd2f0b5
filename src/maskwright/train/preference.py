"""Path selection*: of two decoding paths through the same masks, learn to prefer the one with more correct tokens."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from maskwright.config.model import ModelSettings
from maskwright.config.training import PreferSettings
from maskwright.model.conditional import conditional_forward
from maskwright.train.conditional import Conditional
from maskwright.train.examples import Example, equal_chunks
from maskwright.train.loop import device_and_precision
from maskwright.train.objective import IGNORED, Batch, labelled
from maskwright.train.pairs import TokenPair

_PATHS = ("first_path", "second_path")


class Preference(Conditional):
    """The objective of `prefer`. A generator learns from pairs, and any other model from the suffixes of texts."""

    forward_share = 2 / 3  # three of its four forward passes have no backward pass
    # With the same file and seed, a short run would only repeat the rows that its generator began with, and overfit.
    from_end = True

    def __init__(self, model: ModelSettings, settings: PreferSettings) -> None:
        super().__init__(model)
        self._settings, self._in_bf16 = settings, device_and_precision(model)[1] == "bf16"
        self.turn_off_dropout()  # or the model would differ from its reference before any training
        self._reference = copy.deepcopy(self.model).eval().requires_grad_(False)
        if not self.layout:
            self._length = self.frame.room(settings.sequence_length)

    def items(self, texts: Sequence[Any]) -> list[TokenPair]:
        if self.layout:
            return super().items(texts)
        chunks = equal_chunks(map(self.vocabulary.encode, texts), self._length)
        return [TokenPair(self.frame.before.numpy(), chunk) for chunk in chunks]

    def example(self, item: TokenPair, rng: np.random.Generator) -> Example:
        if not self.layout:
            cut = rng.integers(len(item.target))
            item = TokenPair(np.concatenate([item.source, item.target[:cut]]), item.target[cut:])
        example = dict(self.masked(item, rng.permutation(len(item.target))[: rng.integers(len(item.target)) + 1]))
        masked, share = np.flatnonzero(np.array(example["labels"]) != IGNORED), rng.uniform(0.2, 0.8)
        for name in _PATHS:
            remasked = rng.permutation(masked)[: max(1, round(share * len(masked)))]
            example[name] = np.isin(np.arange(len(example["labels"])), remasked).tolist()
        if not self.layout:  # without a generator's layout, the prefix attends to the suffix
            example["in_source"] = [0] * len(example["labels"])
        return example

    def loss(self, model: torch.nn.Module, batch: Batch) -> dict[str, Tensor]:
        tokens, layout = batch["input_ids"], (batch["attention_mask"], batch["in_source"])
        where = labelled(batch)
        logits, summaries = conditional_forward(model, tokens, *layout, where)
        reference = self._reference.to(tokens.device)
        with torch.no_grad(), torch.autocast(tokens.device.type, torch.bfloat16, self._in_bf16):
            reference_logits = conditional_forward(reference, tokens, *layout, where)[0]
            # Each path fills all masks, then masks some of them again and refills those.
            filled, outputs = tokens.index_put(where, reference_logits.argmax(1)), []
            for remasked in (batch[name].bool() for name in _PATHS):
                masked, places = filled.masked_fill(remasked, self.vocabulary.mask_id), remasked.nonzero(as_tuple=True)
                refilled = conditional_forward(reference, masked, *layout, places)[0].argmax(1)
                outputs.append(filled.index_put(places, refilled)[where])
        log_probs = logits.float().log_softmax(1), reference_logits.float().log_softmax(1)
        terms = preference_loss(*log_probs, torch.stack(outputs, 1), batch["labels"][where], where[0], self._settings)
        return self.add_length_loss(terms, summaries, batch) if self.layout else terms


def preference_loss(
    policy: Tensor, reference: Tensor, outputs: Tensor, truth: Tensor, rows: Tensor, settings: PreferSettings
) -> dict[str, Tensor]:
    """Returns the loss terms, from log-probabilities [masks, vocabulary] and the paths' tokens [masks, 2].

    `truth` and `rows` have each mask's true token and its row. The log-ratios are means over a row's masks.

    The paper's penalty keeps all tokens of both outputs from becoming less likely. Many are the reference's mistakes,
    which the model should unlearn, so ours keeps only the correct ones.
    """
    membership = torch.nn.functional.one_hot(rows).T.float()  # [rows, masks]
    means = membership / membership.sum(1, keepdim=True).clamp(min=1)
    changes, is_correct = (policy - reference).gather(1, outputs), (outputs == truth[:, None]).float()
    ratios, correct = means @ changes, membership @ is_correct
    winner = (correct[:, 0] - correct[:, 1]).sign()  # 0 for a tie, which gives no pair
    weights = winner.abs() / len(winner)
    terms = {
        "mlm": -policy.gather(1, truth[:, None]).mean(),
        "dpo": -weights @ logsigmoid(settings.beta * winner * (ratios[:, 0] - ratios[:, 1])),
        "penalty": weights @ (-means @ (changes * is_correct)).relu().sum(1),
    }
    total = terms["mlm"] + settings.dpo_weight * terms["dpo"] + settings.penalty_weight * terms["penalty"]
    return {"loss": total, **terms}
