"""Conditional generation: mask a uniformly random share of the target, and train a head to predict its length."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import cross_entropy

from maskwright.config.model import ModelSettings
from maskwright.config.training import LONGEST_TARGET, GeneratorSettings
from maskwright.errors import InputError, ModelError, OptionError
from maskwright.model.conditional import conditional_forward
from maskwright.model.families import is_known_family
from maskwright.model.frame import SpecialTokens
from maskwright.model.layout import CONFIG_KEY, GeneratorLayout
from maskwright.model.loading import load_length_head, load_masked_model
from maskwright.model.metadata import LENGTH_HEAD
from maskwright.model.vocabulary import Vocabulary
from maskwright.tasks.exemplar import wording_tokens
from maskwright.tasks.generate import often_repeated
from maskwright.train.examples import Example, Pair
from maskwright.train.objective import IGNORED, Batch, Objective, labelled

_LENGTH_WEIGHT = 0.1
_LENGTH_ROWS = 5000  # the most rows that the length head is initialised from
_MIN_VARIANCE = 0.05**2


class TokenPair(NamedTuple):
    source: np.ndarray  # all the tokens before the target
    target: np.ndarray
    texts: Pair = ()  # those that the tokens came from


class Conditional(Objective):
    size = staticmethod(lambda item: len(item.source) + 2 * len(item.target))

    def __init__(self, model: ModelSettings) -> None:
        """Load the model. Unless it is a generator already, call `set_layout` before training."""
        self.model, self.tokenizer = load_masked_model(model.model, model.trust_remote_code)
        if not is_known_family(self.model):
            raise ModelError(
                f"{model.model!r} is not of a family that can hide a target from its source. "
                "Start from BERT, DistilBERT, RoBERTa, XLM-R or ModernBERT."
            )
        self.vocabulary = Vocabulary(self.tokenizer, self.model.config.vocab_size)
        self.frame = SpecialTokens.of(self.model, self.tokenizer)
        self.layout = GeneratorLayout.of(model.model, self.model.config.to_dict())
        if self.layout:
            self._add_length_head(*load_length_head(model.model))
        self._skipped = self._truncated = 0

    def turn_off_dropout(self) -> None:
        for module in self.model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0

    def prepare_for_short_run(self) -> None:
        """Turns off dropout and freezes the word embeddings, which cost time and teach little in the first epoch."""
        self.turn_off_dropout()
        self.frozen = [self.model.get_input_embeddings()]

    def set_layout(self, pairs: Sequence[Pair], columns: Sequence[str], settings: GeneratorSettings) -> None:
        """Divide the sequence between source and target, and add a length head if no fitting one is there."""
        before, after = len(self.frame.before), len(self.frame.after)
        total = self.frame.limit(settings.sequence_length)
        room = total - before - (len(columns) + 1) * after
        targets = [self.vocabulary.encode_whole(pair[-1]) for pair in pairs]
        lengths = np.array([len(target) for target in targets])
        longest = settings.max_length or int(min(max(lengths.max(), 1), LONGEST_TARGET, room // 2))
        if room - longest < len(columns):
            raise OptionError(f"max_length {longest} leaves no room for the source in a sequence of {total} tokens.")
        old, repeats = self.layout, often_repeated(targets)
        sources = (self.vocabulary.encode_whole(pair[0]) for pair in pairs)
        wording = wording_tokens(zip(sources, targets, strict=True)) if settings.exemplar else []
        self.layout = GeneratorLayout(list(columns), room - longest, longest, repeats, settings.exemplar, wording)
        setattr(self.model.config, CONFIG_KEY, self.layout.as_config())
        if not old or old.max_length != longest:
            sizes = [
                (len(self._source(pair)[0]), max(length, 1))
                for pair, length in islice(zip(pairs, lengths, strict=True), 0, None, -(-len(pairs) // _LENGTH_ROWS))
            ]
            source_lengths, target_lengths = np.array(sizes).T
            width = self.model.config.hidden_size
            self._add_length_head(*_initial_length_head(source_lengths, target_lengths, longest, width))

    def items(self, texts: Sequence[Any]) -> list[TokenPair]:
        assert self.layout
        items = []
        for pair in texts:
            target = self.vocabulary.encode_whole(pair[-1])
            self._skipped += len(target) > self.layout.max_length
            if 0 < len(target) <= self.layout.max_length:
                source, truncated = self._source(pair)
                self._truncated += truncated
                items.append(TokenPair(np.array(source, dtype=np.int32), np.array(target, dtype=np.int32), pair))
        if not items:
            raise InputError(
                f"Too few rows to train on: their targets exceed {self.layout.max_length} tokens. Raise --max-length."
            )
        return items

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

    def notes(self) -> list[str]:
        if not self.layout:
            return []
        counts = {
            f"Left out, as their targets exceed the max_length of {self.layout.max_length} tokens": self._skipped,
            f"Sources truncated to {self.layout.source_length} tokens": self._truncated,
        }
        return [f"{what}: {count:,}." for what, count in counts.items() if count]

    def save(self, folder: Path) -> None:
        """Save the length head separately, so that transformers can load the rest."""
        if self.layout:
            save_file(self.model.length_head.state_dict(), folder / LENGTH_HEAD)
            del self.model.length_head
        super().save(folder)

    def _source(self, pair: Pair) -> tuple[list[int], bool]:
        assert self.layout
        parts = [self.vocabulary.encode_whole(text) for text in pair[:-1]]
        return self.layout.source(parts, self.frame.before.tolist(), self.frame.after.tolist())

    def _add_length_head(self, weight: Tensor, bias: Tensor) -> None:
        """Make the head part of the model, so that it is trained and checkpointed with it."""
        self.model.length_head = torch.nn.Linear(weight.shape[1], len(bias), device="meta")
        self.model.length_head.load_state_dict({"weight": weight, "bias": bias}, assign=True)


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
