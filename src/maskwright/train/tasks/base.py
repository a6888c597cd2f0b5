"""What the kinds of task share: an encoder under a new head, and an input of one text or two."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import torch
from safetensors.torch import save_file
from torch import Tensor

from maskwright.config.model import ModelSettings
from maskwright.config.training import FEW_ROWS, SEQUENCE_LENGTHS, TaskSettings
from maskwright.errors import OptionError
from maskwright.model.frame import PairFrame
from maskwright.model.layout import remove_layout
from maskwright.model.loading import load_encoder, with_head
from maskwright.model.metadata import objective_of
from maskwright.model.task_record import CONFIG_KEY, TaskRecord
from maskwright.model.vocabulary import Vocabulary
from maskwright.train.examples import Example
from maskwright.train.objective import Batch, Objective, padded
from maskwright.train.seeding import seeded
from maskwright.train.tasks.one_way import OneWayAttention
from maskwright.train.tasks.probing import fit_head, lower_layers
from maskwright.train.tasks.rows import TaskRow

EXTRA_LAYERS = "extra_layers.safetensors"
_INPUTS = ("input_ids", "attention_mask", "token_type_ids")


class TaskObjective(Objective):
    """The base of the task objectives. An item has `labels`, and `sequences` of inputs, one for each option."""

    head: ClassVar[Any]
    keeps_best = False  # the validation rows also score the model, so they must not choose its weights
    validation_gap = 100
    # For the recipe `auto`: the penalty of the head's first fit, and the share of layers that few rows leave frozen.
    probe_penalty, frozen_share = 0.3, 0.5
    size = staticmethod(lambda item: max(len(sequence["input_ids"]) for sequence in item["sequences"]))

    def __init__(self, model: ModelSettings, settings: TaskSettings, rows: Sequence[TaskRow]) -> None:
        """Builds the model and its head for these training rows."""
        self._batch_size, self.truncated = settings.batch_size, 0
        with seeded(settings.seed):
            encoder, self.tokenizer = load_encoder(model.model, model.trust_remote_code)
            remove_layout(encoder.config)
            self.model = with_head(encoder, self.head, not settings.reset_weights, **self.head_config(rows))
            standard_layers = dict(self.model.named_children())
            objective = objective_of(model.model, encoder.config)
            self._one_way = objective in ("unidir", "bidir")
            if self._one_way:
                OneWayAttention(self.model, objective == "bidir", settings.attention == "full")
            elif settings.attention == "full":
                raise OptionError(
                    f"--attention full is for a model of unidir or bidir; {model.model!r} has it already."
                )
            self.prepare(rows)
        self._extra_layers = [name for name, _ in self.model.named_children() if name not in standard_layers]
        # A masked model's checkpoint has no pooler, so that is new too.
        pooler, children = getattr(self.model.base_model, "pooler", None), self.model.children()
        heads = (module for module in (*children, pooler) if module is not None and module is not self.model.base_model)
        self.new_layers = [module for module in heads if list(module.parameters())]
        self.vocabulary = Vocabulary(self.tokenizer, self.model.config.vocab_size)
        self.frame = PairFrame(self.model, self.tokenizer, settings.sequence_length, SEQUENCE_LENGTHS[settings.kind])

    def start_from_probe(self, rows: Sequence[TaskRow], sources: int, device: torch.device, precision: str) -> None:
        """Fits the head to the frozen encoder. `sources` is the number of rows, not counting their variants."""
        if self._one_way:
            return
        self.model.to(device)
        fit_head(self, self.items(rows), self.probe_penalty, precision)
        self.frozen, self.truncated = lower_layers(self.model, self.frozen_share) if sources <= FEW_ROWS else [], 0

    def record(self, record: TaskRecord) -> None:
        setattr(self.model.config, CONFIG_KEY, replace(record, sequence_length=self.frame.longest).as_config())

    def head_config(self, rows: Sequence[TaskRow]) -> dict[str, Any]:
        return {}

    def prepare(self, rows: Sequence[TaskRow]) -> None:
        """Adapt the new model to the training rows, for example by adding a layer."""

    @abstractmethod
    def predict(self, rows: Sequence[TaskRow]) -> list[Any]: ...

    def collate(self, examples: Sequence[Example]) -> Batch:
        sequences = [sequence for example in examples for sequence in example["sequences"]]
        return {
            "labels": torch.tensor([example["labels"] for example in examples]),
            "counts": torch.tensor([len(example["sequences"]) for example in examples]),
            **padded(sequences, self.tokenizer.pad_token_id or 0),
        }

    def inputs(self, batch: Batch) -> dict[str, Tensor]:
        return {name: batch[name] for name in _INPUTS if name in batch}

    def batches(self, items: Sequence[Example]) -> Iterator[tuple[list[int], Batch]]:
        """Yields batches of similar length for prediction, each with its items' indices."""
        self.model.eval()
        order = sorted(range(len(items)), key=lambda index: TaskObjective.size(items[index]))
        for start in range(0, len(order), self._batch_size):
            indices = order[start : start + self._batch_size]
            batch = self.collate([items[index] for index in indices])
            yield indices, {name: values.to(self.model.device) for name, values in batch.items()}

    def notes(self) -> list[str]:
        notes = [f"Rows truncated to {self.frame.longest} tokens: {self.truncated:,}."] if self.truncated else []
        if self.added_rows:
            notes.append(f"Model-labelled variants that were trained on too: {len(self.added_rows):,}.")
        if self._one_way:
            notes.append("This model has its own attention mask and pooling: transformers alone would run it wrongly.")
        return notes

    def save(self, folder: Path) -> None:
        """Save layers that transformers' class lacks in a separate file."""
        if self._extra_layers:
            weights = self.model.state_dict()
            extra = {key: weights[key] for key in weights if key.partition(".")[0] in self._extra_layers}
            save_file(extra, folder / EXTRA_LAYERS)
        for name in self._extra_layers:
            delattr(self.model, name)
        super().save(folder)
