"""The training that every objective shares, on transformers' Trainer."""

import math
import random
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import PrinterCallback, Trainer, TrainerState, TrainingArguments

from maskwright.corpus.running import Progress
from maskwright.errors import InputError, OptionError
from maskwright.model import hardware
from maskwright.model.loading import unobtrusive
from maskwright.settings import ModelSettings
from maskwright.text.seeds import text_key
from maskwright.train.examples import Example, Grouped, Stream
from maskwright.train.folder import RunFolder
from maskwright.train.pace import Pace, Standing
from maskwright.train.settings import TrainSettings

IGNORED = -100  # a label that is not scored
_ENDLESS = 10**9


class Objective(ABC):
    model: Any
    tokenizer: Any
    size: Callable[[Any], int] | None = None  # of an item, if sizes differ enough to batch by them
    forward_share = 1 / 3  # of a training step's time; a validation batch takes that long

    @abstractmethod
    def items(self, texts: Sequence[Any]) -> Sequence[Any]:
        """What is the same in every epoch, such as a text's tokens."""

    @abstractmethod
    def example(self, item: Any, draw: np.random.Generator) -> Example:
        """`input_ids`, `labels` and any other values for each token. All that is random must come from `draw`."""

    @abstractmethod
    def loss(self, model: Any, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """The `loss`, and any parts of it that are to be logged."""

    def notes(self) -> list[str]:
        """What `items` left out or cut."""
        return []

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)


def placement(settings: ModelSettings) -> tuple[torch.device, str]:
    """Where training runs, and its precision. Weights stay in fp32; in bf16, the products do not."""
    device = hardware.choose_device(settings.device)
    native = hardware.has_native_bf16(device)
    if device.index:
        raise OptionError(f"Training cannot take device {settings.device!r}. Choose the GPU with CUDA_VISIBLE_DEVICES.")
    if settings.precision == "int8" or (settings.precision == "bf16" and not native):
        raise OptionError(f"This machine's {device.type} cannot train in {settings.precision!r}. Use 'auto' or 'fp32'.")
    return device, hardware.fastest_precision(device) if settings.precision == "auto" else settings.precision


def fit(
    objective: Objective,
    texts: tuple[Sequence[Any], Sequence[Any]],
    settings: TrainSettings,
    model_settings: ModelSettings,
    folder: RunFolder,
    standing: Standing,
    progress: Progress,
) -> Any:
    """Train on the first texts from where `standing` is, and leave the model at its best on the second.

    Gives Trainer's state.
    """
    items, held_out = map(objective.items, texts)
    if not items or not held_out:
        raise InputError("The texts have no tokens that the model knows: too few rows to train on.")
    steps = settings.steps(len(items))
    validation_cost = objective.forward_share * len(held_out) / settings.batch_size
    pace = Pace(settings, steps, validation_cost, folder, standing, progress)

    def stream(items: Sequence[Any], seed: int, length: int) -> Stream | Grouped:
        plain = Stream(items, objective.example, seed, length)
        return Grouped(plain, objective.size, settings.batch_size, len(items)) if objective.size else plain

    with unobtrusive(), _own_randomness():
        trainer = _Trainer(
            objective,
            pace,
            model=objective.model.requires_grad_(True),
            processing_class=objective.tokenizer,
            args=_arguments(settings, model_settings, folder, steps, fresh=not standing.step),
            train_dataset=stream(items, settings.seed, (steps or _ENDLESS) * settings.batch_size),
            eval_dataset=stream(held_out, 0, len(held_out)),
            data_collator=partial(_collate, padding=objective.tokenizer.pad_token_id or 0),
            callbacks=[pace],
        )
        trainer.remove_callback(PrinterCallback)
        if standing.progress < 1:
            trainer.train(str(folder.checkpoint(standing.step)) if standing.step else None)
        trainer._load_from_checkpoint(str(folder.checkpoint(standing.best[0])))
    state = TrainerState.load_from_json(str(folder.checkpoint(standing.step) / "trainer_state.json"))
    state.best_global_step, state.best_metric = standing.best
    # To Trainer the whole stream is one epoch.
    state.max_steps, state.epoch = state.global_step, state.global_step * settings.batch_size / len(items)
    state.num_train_epochs = math.ceil(state.epoch)
    for entry in state.log_history:
        entry["epoch"] = entry["step"] * settings.batch_size / len(items)
    return state


class _Trainer(Trainer):  # type: ignore[misc]
    def __init__(self, objective: Objective, pace: Pace, **arguments: Any) -> None:
        self._objective, self._pace = objective, pace
        self._parts: dict[str, list[float]] = defaultdict(list)
        super().__init__(**arguments)
        self.model_accepts_loss_kwargs = False  # the objective gives a mean

    def compute_loss(self, model: Any, inputs: dict[str, Tensor], return_outputs: bool = False, **_: Any) -> Any:
        if model.training:  # dropout then depends on the step alone
            torch.manual_seed(text_key(self.args.seed, str(self.args.process_index), self.state.global_step))
        parts = self._objective.loss(model, inputs)
        loss = parts.pop("loss")
        self._pace.check(loss.item(), model.training)
        for name, part in parts.items():
            self._parts[f"{'' if model.training else 'eval_'}{name}_loss"].append(part.item())
        return (loss, {}) if return_outputs else loss

    def log(self, logs: dict[str, float], *arguments: Any) -> None:
        """With the mean of each part of the loss since the last time."""
        parts, self._parts = self._parts, defaultdict(list)
        super().log(logs | {name: fmean(values) for name, values in parts.items()}, *arguments)

    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> Any:
        self.lr_scheduler = torch.optim.lr_scheduler.LambdaLR(
            optimizer or self.optimizer, lambda step: self._pace.rate(step)
        )
        return self.lr_scheduler


def _arguments(settings: TrainSettings, model: ModelSettings, folder: RunFolder, steps: int | None, fresh: bool) -> Any:
    device, precision = placement(model)
    arguments = TrainingArguments(
        output_dir=str(folder.path),
        max_steps=steps or _ENDLESS,
        per_device_train_batch_size=settings.batch_size,
        per_device_eval_batch_size=settings.batch_size,
        learning_rate=settings.learning_rate,
        weight_decay=0.01,
        seed=settings.seed,
        use_cpu=device.type == "cpu",
        bf16=precision == "bf16",
        train_sampling_strategy="sequential",
        eval_on_start=fresh,
        logging_strategy="no",  # `Pace` says when to log, validate and save
        save_strategy="no",
        prediction_loss_only=True,
        label_names=["labels"],
        remove_unused_columns=False,
        dataloader_pin_memory=False,
        disable_tqdm=True,
        log_level="critical",
        report_to=[],
    )
    arguments._n_gpu = min(arguments.n_gpu, 1)  # more would multiply the batch
    return arguments


def _collate(examples: Sequence[Example], padding: int) -> dict[str, Tensor]:
    def padded(name: str, value: int) -> Tensor:
        rows = [torch.as_tensor(example[name], dtype=torch.long) for example in examples]
        return pad_sequence(rows, batch_first=True, padding_value=value)

    tokens = padded("input_ids", -1)
    present = tokens >= 0
    return {
        "input_ids": tokens.masked_fill(~present, padding),
        "attention_mask": present.long(),
        "labels": padded("labels", IGNORED),
        **{name: padded(name, 0) for name in examples[0] if name not in ("input_ids", "labels")},
    }


@contextmanager
def _own_randomness() -> Iterator[None]:
    """Trainer seeds the global generators. `unobtrusive` puts torch's back."""
    python, numpy = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
