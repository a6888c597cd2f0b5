"""Writing a target from a source: a uniform share of the target is masked, and a head learns its length."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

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
from maskwright.model.frame import Frame
from maskwright.model.layout import CONFIG_KEY, LENGTH_HEAD, Layout
from maskwright.model.loading import load_length_head, load_masked_model
from maskwright.model.vocabulary import Vocabulary
from maskwright.text.stutter import often_doubled
from maskwright.train.examples import Example, Pair
from maskwright.train.lengths import first_head
from maskwright.train.objective import IGNORED, Objective, labelled

_LENGTH_WEIGHT = 0.1
_SAMPLE = 5000  # the most rows that the length head starts from

Item = tuple[np.ndarray, np.ndarray]  # the tokens before the target, and the target's


class Conditional(Objective):
    size = staticmethod(lambda item: len(item[0]) + 2 * len(item[1]))

    def __init__(self, model: ModelSettings) -> None:
        """A generator as it was trained. `fit_to` makes one of any model, or gives it a new layout."""
        self.model, self.tokenizer = load_masked_model(model.model, model.trust_remote_code)
        if not is_known_family(self.model):
            raise ModelError(
                f"{model.model!r} is not of a family that can hide a target from its source. "
                "Start from BERT, DistilBERT, RoBERTa, XLM-R or ModernBERT."
            )
        self.vocabulary = Vocabulary(self.tokenizer, self.model.config.vocab_size)
        self.frame = Frame.of(self.model, self.tokenizer)
        self.layout = Layout.of(model.model, self.model.config.to_dict())
        if self.layout:
            self._attach(*load_length_head(model.model))
        self._overlong = self._cut = 0

    def fit_to(self, pairs: Sequence[Pair], columns: Sequence[str], settings: GeneratorSettings) -> None:
        before, after = len(self.frame.before), len(self.frame.after)
        total = self.frame.limit(settings.sequence_length)
        room = total - before - (len(columns) + 1) * after
        targets = [self.vocabulary.encode_whole(pair[-1]) for pair in pairs]
        lengths = np.array([len(target) for target in targets])
        longest = settings.max_length or int(min(max(lengths.max(), 1), LONGEST_TARGET, room // 2))
        if room - longest < len(columns):
            raise OptionError(f"max_length {longest} leaves no room for the source in a sequence of {total} tokens.")
        self.layout, old = Layout(list(columns), room - longest, longest, often_doubled(targets)), self.layout
        setattr(self.model.config, CONFIG_KEY, self.layout.as_config())
        if not old or old.max_length != longest:
            sizes = [
                (len(self._source(pair)[0]), max(length, 1))
                for pair, length in islice(zip(pairs, lengths, strict=True), 0, None, -(-len(pairs) // _SAMPLE))
            ]
            sources, own = np.array(sizes).T
            self._attach(*first_head(sources, own, longest, self.model.config.hidden_size))

    def items(self, texts: Sequence[Any]) -> list[Item]:
        assert self.layout
        items = []
        for pair in texts:
            target = self.vocabulary.encode_whole(pair[-1])
            self._overlong += len(target) > self.layout.max_length
            if 0 < len(target) <= self.layout.max_length:
                source, cut = self._source(pair)
                self._cut += cut
                items.append((np.array(source, dtype=np.int32), np.array(target, dtype=np.int32)))
        if not items:
            raise InputError(
                f"Too few rows to train on: their targets are past {self.layout.max_length} tokens. Raise --max-length."
            )
        return items

    def example(self, item: Item, draw: np.random.Generator) -> Example:
        """The target comes twice, and its twin masks what the first shows. So every token is learnt from.

        They share one mask, which makes the count of each uniform from one token to all.
        """
        order, count = draw.permutation(len(item[1])), draw.integers(len(item[1])) + 1
        return self.masked(item, order[:count], order[count - 1 :])

    def masked(self, item: Item, *choices: np.ndarray) -> Example:
        """The source, and the target once for each choice of its tokens to mask."""
        source, target = item[0], np.concatenate([item[1], self.frame.after.numpy()])
        tokens = np.concatenate([source, *[target] * len(choices)])
        chosen = len(source) + np.concatenate([len(target) * n + choice for n, choice in enumerate(choices)])
        labels, after_source = np.full(len(tokens), IGNORED), np.arange(len(tokens)) - len(source)
        labels[chosen], tokens[chosen] = tokens[chosen], self.vocabulary.mask_id
        parts = {"in_source": after_source < 0, "twin": after_source >= len(target)}
        return {name: values.tolist() for name, values in {"input_ids": tokens, "labels": labels, **parts}.items()}

    def loss(self, model: torch.nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        where = labelled(batch)
        inputs = batch["input_ids"], batch["attention_mask"], batch["in_source"]
        logits, summaries = conditional_forward(model, *inputs, where, batch["twin"])
        parts = {"mlm": cross_entropy(logits.float(), batch["labels"][where])}
        return self.with_length({"loss": parts["mlm"], **parts}, summaries, batch)

    def with_length(self, parts: dict[str, Tensor], summaries: Tensor, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        lengths = (batch["attention_mask"] - batch["in_source"] - batch["twin"]).sum(1) - len(self.frame.after)
        with torch.autocast(summaries.device.type, enabled=False):  # its large terms cancel
            length = cross_entropy(self.model.length_head(summaries), lengths - 1)
        return parts | {"loss": parts["loss"] + _LENGTH_WEIGHT * length, "length": length}

    def notes(self) -> list[str]:
        if not self.layout:
            return []
        counts = {
            f"Left out, as their targets are past the max_length of {self.layout.max_length} tokens": self._overlong,
            f"Sources that lost their ends, being past {self.layout.source_length} tokens": self._cut,
        }
        return [f"{what}: {count:,}." for what, count in counts.items() if count]

    def save(self, folder: Path) -> None:
        """The head has a file of its own, so that the rest is a stock model."""
        if self.layout:
            save_file(self.model.length_head.state_dict(), folder / LENGTH_HEAD)
            del self.model.length_head
        super().save(folder)

    def _source(self, pair: Pair) -> tuple[list[int], bool]:
        assert self.layout
        parts = [self.vocabulary.encode_whole(text) for text in pair[:-1]]
        return self.layout.source(parts, self.frame.before.tolist(), self.frame.after.tolist())

    def _attach(self, weight: Tensor, bias: Tensor) -> None:
        """As a part of the model, it is trained and checkpointed with it."""
        self.model.length_head = torch.nn.Linear(weight.shape[1], len(bias), device="meta")
        self.model.length_head.load_state_dict({"weight": weight, "bias": bias}, assign=True)
