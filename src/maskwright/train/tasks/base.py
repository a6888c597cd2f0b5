"""What the kinds of task share: an encoder under a new head, and a verdict beside a trivial baseline."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor

from maskwright.config.model import ModelSettings
from maskwright.config.training import SEQUENCE_LENGTHS, TaskSettings
from maskwright.errors import OptionError
from maskwright.model.heads import seeded, with_head
from maskwright.model.layout import forget_layout
from maskwright.model.loading import load_encoder
from maskwright.model.origin import objective_of
from maskwright.model.vocabulary import Vocabulary
from maskwright.train.examples import Example
from maskwright.train.objective import Batch, Objective, padded
from maskwright.train.tasks.directions import Directions
from maskwright.train.tasks.pairs import PairFrame
from maskwright.train.tasks.rows import TaskRow

EXTRA_LAYERS = "extra_layers.safetensors"
_INPUTS = ("input_ids", "attention_mask", "token_type_ids")


class TaskObjective(Objective):
    """An item has `rows` of tokens and its `labels`."""

    head: ClassVar[Any]
    keeps_best = False  # so that the rows that judge the model have had no part in choosing it
    size = staticmethod(lambda item: max(len(row["input_ids"]) for row in item["rows"]))

    def __init__(self, model: ModelSettings, settings: TaskSettings, rows: Sequence[TaskRow]) -> None:
        """`rows` are those to train on."""
        self._batch_size, self.cut = settings.batch_size, 0
        with seeded(settings.seed):
            encoder, self.tokenizer = load_encoder(model.model, model.trust_remote_code)
            forget_layout(encoder.config)
            self.model = with_head(encoder, self.head, not settings.reset_weights, **self.head_config(rows))
            stock = dict(self.model.named_children())
            objective = objective_of(model.model, encoder.config)
            self.is_stock = objective not in ("unidir", "bidir")
            if not self.is_stock:
                Directions(self.model, objective == "bidir", settings.attention == "full")
            elif settings.attention == "full":
                raise OptionError(
                    f"--attention full is for a model of unidir or bidir; {model.model!r} has it already."
                )
            self.equip(rows)
        self._extra = [name for name, _ in self.model.named_children() if name not in stock]
        self.vocabulary = Vocabulary(self.tokenizer, self.model.config.vocab_size)
        self.frame = PairFrame(self.model, self.tokenizer, settings.sequence_length, SEQUENCE_LENGTHS[settings.kind])

    def head_config(self, rows: Sequence[TaskRow]) -> dict[str, Any]:
        return {}

    def equip(self, rows: Sequence[TaskRow]) -> None:
        """Add to the model what its stock head lacks."""

    @abstractmethod
    def predict(self, rows: Sequence[TaskRow]) -> list[Any]: ...

    def example(self, item: Example, draw: np.random.Generator) -> Example:
        return item

    def collate(self, examples: Sequence[Example]) -> Batch:
        return {
            "labels": torch.tensor([example["labels"] for example in examples]),
            "counts": torch.tensor([len(example["rows"]) for example in examples]),
            **padded([row for example in examples for row in example["rows"]], self.tokenizer.pad_token_id or 0),
        }

    def inputs(self, batch: Batch) -> dict[str, Tensor]:
        return {name: batch[name] for name in _INPUTS if name in batch}

    def row(self, parts: Sequence[list[int]]) -> tuple[dict[str, list[int]], bool]:
        """And whether it was cut."""
        fitted = self.frame.fitted(parts)
        return self.frame.row(fitted), fitted != list(parts)

    def batches(self, items: Sequence[Example]) -> Iterator[tuple[list[int], Batch]]:
        """For prediction: items of like size, with their places."""
        self.model.eval()
        order = sorted(range(len(items)), key=lambda place: TaskObjective.size(items[place]))
        for start in range(0, len(order), self._batch_size):
            places = order[start : start + self._batch_size]
            batch = self.collate([items[place] for place in places])
            yield places, {name: values.to(self.model.device) for name, values in batch.items()}

    def notes(self) -> list[str]:
        cut = f"Rows that lost the end of a text, being past {self.frame.longest} tokens: {self.cut:,}."
        alone = "This model looks one way and pools in its own way: transformers alone would run it wrongly."
        return [cut] * bool(self.cut) + [alone] * (not self.is_stock)

    def save(self, folder: Path) -> None:
        """Layers that the stock class lacks have a file of their own."""
        if self._extra:
            weights = self.model.state_dict()
            save_file(
                {key: w for key, w in weights.items() if key.partition(".")[0] in self._extra}, folder / EXTRA_LAYERS
            )
        for name in self._extra:
            delattr(self.model, name)
        super().save(folder)
