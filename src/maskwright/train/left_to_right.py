"""Writing left to right: one mask for each token of the target and one for its end, all trained in one pass."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import cross_entropy

from maskwright.config.training import LEFT_TO_RIGHT
from maskwright.decode.left_to_right import WordStarts, word_runs
from maskwright.model.layout import GeneratorLayout
from maskwright.model.metadata import TARGET_MARKER
from maskwright.model.next_token import next_token_logits, next_token_row
from maskwright.train.examples import Example, Pair
from maskwright.train.objective import IGNORED, Batch, labelled
from maskwright.train.pairs import PairObjective, TokenPair

_BANS = range(2, 7)  # the numbers of words that a banned run may have
_REPEATING_SHARE = 0.2  # of the targets, which may have a banned run. A model repeats itself far more than they do.
_SAMPLED_TARGETS = 5000
_CPU_LOSS_ROWS = 32  # of the logits at a time, so that their copies stay in the CPU's cache


class LeftToRight(PairObjective):
    order = LEFT_TO_RIGHT

    def add_own_layer(self, weights: dict[str, Tensor]) -> None:
        self.model.target_marker = torch.nn.Embedding.from_pretrained(weights["weight"], freeze=False)
        self.new_layers = [self.model.target_marker]

    def fit_layout(
        self, layout: GeneratorLayout, pairs: Sequence[Pair], targets: Sequence[list[int]]
    ) -> GeneratorLayout:
        if not self.layout:
            self.add_own_layer({"weight": torch.zeros(1, self.model.get_input_embeddings().embedding_dim)})
        sample = targets[:: -(-len(targets) // _SAMPLED_TARGETS)]
        return replace(layout, no_repeat=shortest_unrepeated_run(sample, self.vocabulary.word_starts))

    def example(self, item: TokenPair, rng: np.random.Generator) -> Example:
        source, target = item.source.tolist(), item.target.tolist()
        row = next_token_row(source, target, range(len(target) + 1), self.vocabulary.mask_id)
        return row | {"labels": [IGNORED] * (len(source) + len(target)) + [*target, int(self.frame.after[-1])]}

    def loss(self, model: torch.nn.Module, batch: Batch) -> dict[str, Tensor]:
        return {"loss": self.token_losses(model, batch).mean()}

    def token_losses(self, model: torch.nn.Module, batch: Batch) -> Tensor:
        """Returns the loss [labels] of each labelled position, row after row."""
        logits = next_token_logits(model, self.model.target_marker.weight[0], batch)
        labels = batch["labels"][labelled(batch)]
        size = _CPU_LOSS_ROWS if logits.device.type == "cpu" else len(labels)
        parts = zip(logits.split(size), labels.split(size), strict=True)
        return torch.cat([cross_entropy(own.float(), wanted, reduction="none") for own, wanted in parts])

    def save(self, folder: Path) -> None:
        """Save the marker separately, so that transformers can load the rest."""
        save_file(self.model.target_marker.state_dict(), folder / TARGET_MARKER)
        del self.model.target_marker
        super().save(folder)


def shortest_unrepeated_run(targets: Sequence[Sequence[int]], word_starts: WordStarts) -> int:
    """Returns the fewest words in a row that the targets seldom repeat, or 0 if they repeat long runs too."""
    for size in _BANS:
        counts = (Counter(word_runs(target, size, word_starts)) for target in targets)
        if sum(max(own.values(), default=0) > 1 for own in counts) <= _REPEATING_SHARE * len(targets):
            return size
    return 0
