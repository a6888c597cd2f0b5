"""Writing in any order: mask a uniformly random share of the target, and train a head to predict its length."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import cross_entropy

from maskwright.config.training import ANY_ORDER
from maskwright.model.conditional import conditional_forward
from maskwright.model.layout import GeneratorLayout
from maskwright.model.metadata import LENGTH_HEAD
from maskwright.tasks.any_order import often_repeated
from maskwright.tasks.exemplar import wording_tokens
from maskwright.train.examples import Example, Pair
from maskwright.train.objective import IGNORED, Batch, labelled
from maskwright.train.pairs import PairObjective, TokenPair

_LENGTH_WEIGHT = 0.1
_LENGTH_ROWS = 5000  # the most rows that the length head is initialised from
_MIN_VARIANCE = 0.05**2


class Conditional(PairObjective):
    order = ANY_ORDER

    def add_own_layer(self, weights: dict[str, Tensor]) -> None:
        self.model.length_head = torch.nn.Linear(weights["weight"].shape[1], len(weights["bias"]), device="meta")
        self.model.length_head.load_state_dict(weights, assign=True)
        self.new_layers = [self.model.length_head]

    def fit_layout(
        self, layout: GeneratorLayout, pairs: Sequence[Pair], targets: Sequence[list[int]]
    ) -> GeneratorLayout:
        if not self.layout or self.layout.max_length != layout.max_length:
            sample = islice(zip(pairs, targets, strict=True), 0, None, -(-len(pairs) // _LENGTH_ROWS))
            sizes = np.array([(len(self.source(layout, pair)[0]), max(len(target), 1)) for pair, target in sample])
            weight, bias = _initial_length_head(
                sizes[:, 0], sizes[:, 1], layout.max_length, self.model.config.hidden_size
            )
            self.add_own_layer({"weight": weight, "bias": bias})
        sources = (self.vocabulary.encode_whole(pair[0]) for pair in pairs)
        wording = wording_tokens(zip(sources, targets, strict=True)) if layout.exemplar else []
        return replace(layout, repeats=often_repeated(targets), wording=wording)

    def example(self, item: TokenPair, rng: np.random.Generator) -> Example:
        """Include the target twice. The second copy, the twin, masks what the first shows, so every token has a label.

        One token is masked in both, which makes each copy's number of masks uniform from one to all.
        """
        order, count = rng.permutation(len(item.target)), rng.integers(len(item.target)) + 1
        return self.masked(item, order[:count], order[count - 1 :])

    def masked(self, item: TokenPair, *positions: np.ndarray) -> Example:
        """Returns the source, and then a copy of the target for each array of positions to mask."""
        source, target = item.source, np.concatenate([item.target, self.frame.after.numpy()])
        tokens = np.concatenate([source, *[target] * len(positions)])
        chosen = len(source) + np.concatenate([len(target) * n + copy for n, copy in enumerate(positions)])
        labels, after_source = np.full(len(tokens), IGNORED), np.arange(len(tokens)) - len(source)
        labels[chosen], tokens[chosen] = tokens[chosen], self.vocabulary.mask_id
        parts = {"in_source": after_source < 0, "twin": after_source >= len(target)}
        return {name: values.tolist() for name, values in {"input_ids": tokens, "labels": labels, **parts}.items()}

    def loss(self, model: torch.nn.Module, batch: Batch) -> dict[str, Tensor]:
        where = labelled(batch)
        inputs = batch["input_ids"], batch["attention_mask"], batch["in_source"]
        logits, summaries = conditional_forward(model, *inputs, where, batch["twin"])
        mlm = cross_entropy(logits.float(), batch["labels"][where])
        return self.add_length_loss({"loss": mlm, "mlm": mlm}, summaries, batch)

    def add_length_loss(self, terms: dict[str, Tensor], summaries: Tensor, batch: Batch) -> dict[str, Tensor]:
        lengths = (batch["attention_mask"] - batch["in_source"] - batch["twin"]).sum(1) - len(self.frame.after)
        with torch.autocast(summaries.device.type, enabled=False):  # large terms cancel here, so it needs fp32
            length = cross_entropy(self.model.length_head(summaries), lengths - 1)
        return terms | {"loss": terms["loss"] + _LENGTH_WEIGHT * length, "length": length}

    def save(self, folder: Path) -> None:
        """Save the length head separately, so that transformers can load the rest."""
        if self.layout:
            save_file(self.model.length_head.state_dict(), folder / LENGTH_HEAD)
            del self.model.length_head
        super().save(folder)


def _initial_length_head(sources: np.ndarray, targets: np.ndarray, longest: int, hidden: int) -> tuple[Tensor, Tensor]:
    """Fits the head's weight and bias to source and target lengths, or a short run would learn one length for all.

    They follow from Bayes' rule. The prior is the smoothed target lengths, and the log source length is taken to be
    normal about a line in the log target length. The logits are then linear in the log source length, which is the
    last feature of the head's input.
    """
    lengths, (sizes, counts) = np.arange(1, longest + 1), np.unique(targets, return_counts=True)
    prior = np.exp(-0.5 * (lengths[:, None] - sizes) ** 2) @ counts + 0.01
    x, y = np.log(targets) - np.log(targets).mean(), np.log(sources) - np.log(sources).mean()
    slope = x @ y / (x @ x + 1e-6)
    variance = max(np.var(y - slope * x), _MIN_VARIANCE)
    shifts = slope * (np.log(lengths) - np.log(targets).mean())
    weight = np.column_stack([np.zeros((longest, hidden)), shifts / variance])
    bias = np.log(prior / prior.sum()) - shifts * (np.log(sources).mean() + shifts / 2) / variance
    return torch.tensor(weight, dtype=torch.float32), torch.tensor(bias, dtype=torch.float32)
