"""Path selection*: of two ways to fill the same masks, prefer the one that came nearer to the truth."""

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
from maskwright.train.conditional import Conditional, Item
from maskwright.train.examples import Example, equal_chunks
from maskwright.train.objective import IGNORED, labelled

_PATHS = ("first_path", "second_path")


class Preference(Conditional):
    """A generator learns from pairs. Any other model learns from plain text, whose suffix is the target."""

    forward_share = 2 / 3  # three of its four forward passes have no backward one

    def __init__(self, model: ModelSettings, settings: PreferSettings) -> None:
        super().__init__(model)
        self._settings = settings
        for module in self.model.modules():  # or the model would differ from its reference before any training
            if isinstance(module, torch.nn.Dropout):
                module.p = 0
        self._reference = copy.deepcopy(self.model).eval().requires_grad_(False)
        if not self.layout:
            self._length = self.frame.room(settings.sequence_length)

    def items(self, texts: Sequence[Any]) -> list[Item]:
        if self.layout:
            return super().items(texts)
        pieces = equal_chunks(map(self.vocabulary.encode, texts), self._length)
        return [(self.frame.before.numpy(), piece) for piece in pieces]

    def example(self, item: Item, draw: np.random.Generator) -> Example:
        if not self.layout:
            cut = draw.integers(len(item[1]))
            item = np.concatenate([item[0], item[1][:cut]]), item[1][cut:]
        example = dict(self.masked(item, draw.permutation(len(item[1]))[: draw.integers(len(item[1])) + 1]))
        masked, share = np.flatnonzero(np.array(example["labels"]) != IGNORED), draw.uniform(0.2, 0.8)
        for name in _PATHS:
            again = draw.permutation(masked)[: max(1, round(share * len(masked)))]
            example[name] = np.isin(np.arange(len(example["labels"])), again).tolist()
        if not self.layout:  # a stock model's prefix sees its suffix
            example["in_source"] = [0] * len(example["labels"])
        return example

    def loss(self, model: torch.nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        tokens, layout = batch["input_ids"], (batch["attention_mask"], batch["in_source"])
        where = labelled(batch)
        logits, summaries = conditional_forward(model, tokens, *layout, where)
        reference = self._reference.to(tokens.device)
        with torch.no_grad(), torch.autocast(tokens.device.type, torch.bfloat16, logits.dtype == torch.bfloat16):
            theirs = conditional_forward(reference, tokens, *layout, where)[0]
            filled, outputs = tokens.index_put(where, theirs.argmax(1)), []
            for again in (batch[name].bool() for name in _PATHS):
                masked, places = filled.masked_fill(again, self.vocabulary.mask_id), again.nonzero(as_tuple=True)
                refilled = conditional_forward(reference, masked, *layout, places)[0].argmax(1)
                outputs.append(filled.index_put(places, refilled)[where])
        log_probs = logits.float().log_softmax(1), theirs.float().log_softmax(1)
        parts = preference_loss(*log_probs, torch.stack(outputs, 1), batch["labels"][where], where[0], self._settings)
        return self.with_length(parts, summaries, batch) if self.layout else parts


def preference_loss(
    ours: Tensor, theirs: Tensor, outputs: Tensor, truth: Tensor, rows: Tensor, settings: PreferSettings
) -> dict[str, Tensor]:
    """From the model's and the reference's log-probabilities [masks, vocabulary], and the two outputs [masks, 2].

    `truth` and `rows` have each mask's true token and its row. The log-ratios are means over a row's masks.
    """
    membership = torch.nn.functional.one_hot(rows).T.float()  # [rows, masks]
    ratios = membership @ (ours - theirs).gather(1, outputs) / membership.sum(1, keepdim=True).clamp(min=1)
    right = membership @ (outputs == truth[:, None]).float()
    order = (right[:, 0] - right[:, 1]).sign()  # 0 for a tie, which gives no pair
    weights = order.abs() / order.abs().sum().clamp(min=1)
    parts = {
        "mlm": -ours.gather(1, truth[:, None]).mean(),
        "dpo": -weights @ logsigmoid(settings.beta * order * (ratios[:, 0] - ratios[:, 1])),
        "penalty": weights @ (-ratios).relu().sum(1),
    }
    total = parts["mlm"] + settings.dpo_weight * parts["dpo"] + settings.penalty_weight * parts["penalty"]
    return {"loss": total, **parts}
