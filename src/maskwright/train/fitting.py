"""The training that every objective shares, on transformers' Trainer."""

import copy
import math
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import fmean
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from transformers import PrinterCallback, Trainer, TrainerState, TrainingArguments

from maskwright.config.model import ModelSettings
from maskwright.config.training import TrainSettings
from maskwright.errors import OptionError
from maskwright.jobs.resumable import Progress
from maskwright.model import hardware
from maskwright.model.loading import quiet_transformers
from maskwright.text.seeds import text_key
from maskwright.train import processes
from maskwright.train.examples import Grouped, Stream
from maskwright.train.folder import RunFolder
from maskwright.train.objective import IGNORED, Batch, Objective
from maskwright.train.pace import Pace, Standing

_ENDLESS = 10**9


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
    data: tuple[Sequence[Any], Sequence[Any]],
    settings: TrainSettings,
    model_settings: ModelSettings,
    folder: RunFolder,
    standing: Standing,
    progress: Progress,
) -> Any:
    """Train on the first items from where `standing` is, and validate on the second.

    Leaves the model with the weights to keep, and gives Trainer's state.
    """
    items, held_out = data
    steps = settings.steps(len(items))
    validation_cost = objective.forward_share * len(held_out) / settings.batch_size
    pace = Pace(settings, steps, validation_cost, folder, standing, progress)

    def stream(items: Sequence[Any], seed: int, length: int) -> Stream | Grouped:
        plain = Stream(items, objective.example, seed, length)
        return Grouped(plain, objective.size, settings.batch_size, len(items)) if objective.size else plain

    with quiet_transformers(), _own_randomness():
        unsharded = copy.deepcopy(objective.model) if settings.optimiser.fsdp else None
        trainer = _Trainer(
            objective,
            pace,
            model=objective.model.requires_grad_(True),
            processing_class=objective.tokenizer,
            args=_arguments(
                settings, model_settings, folder, steps, not standing.step, unsharded and _sharding(unsharded)
            ),
            train_dataset=stream(items, settings.seed, (steps or _ENDLESS) * settings.batch_size),
            eval_dataset=stream(held_out, 0, len(held_out)),
            data_collator=objective.collate,
            callbacks=[pace],
        )
        trainer.remove_callback(PrinterCallback)
        if standing.progress < 1:
            trainer.train(str(folder.checkpoint(standing.step)) if standing.step else None)
        kept = folder.checkpoint(standing.best[0])
        if unsharded is None:
            trainer._load_from_checkpoint(str(kept))
        else:
            objective.model = unsharded
            unsharded.load_state_dict(load_file(kept / "model.safetensors"))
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
        self._objective, self._pace, self._step_is_new = objective, pace, False
        self._parts: dict[str, list[float]] = defaultdict(list)
        super().__init__(**arguments)
        self.model_accepts_loss_kwargs = False  # the objective gives a mean

    def get_batch_samples(self, *arguments: Any) -> tuple[list[Batch], None]:
        """The pieces of a step's batch. Trainer takes the mean of their losses, so each weighs as its labels count."""
        with self._pace.waiting():
            pieces: list[Batch] = super().get_batch_samples(*arguments)[0]
        if len(pieces) * processes.count() > 1:
            counts = torch.stack([(piece["labels"] != IGNORED).sum() for piece in pieces]).float()
            for piece, weight in zip(pieces, counts / self.accelerator.gather(counts).mean(), strict=True):
                piece["weight"] = weight
        self._step_is_new = True
        return pieces, None

    def compute_loss(self, model: Any, inputs: Batch, return_outputs: bool = False, **_: Any) -> Any:
        if self._step_is_new:  # dropout then depends on the step alone
            torch.manual_seed(text_key(self.args.seed, str(self.args.process_index), self.state.global_step))
            self._step_is_new = False
        weight = inputs.pop("weight", 1)
        parts = self._objective.loss(model, inputs)
        loss = parts.pop("loss") * weight
        self._pace.check(loss.item(), model.training)
        for name, part in parts.items():
            self._parts[f"{'' if model.training else 'eval_'}{name}_loss"].append(part.item())
        return (loss, {}) if return_outputs else loss

    def _save(self, output_dir: str, state_dict: Any = None) -> None:
        """Trainer would save weights under old names, such as the `gamma` of BERT, and silently not load those."""
        if self.args.should_save:
            self.model.save_pretrained(output_dir, state_dict=state_dict, save_original_format=False)
            self.processing_class.save_pretrained(output_dir)

    def log(self, logs: dict[str, float], *arguments: Any) -> None:
        """With the mean of each part of the loss since the last time."""
        parts, self._parts = self._parts, defaultdict(list)
        super().log(logs | {name: fmean(values) for name, values in parts.items()}, *arguments)

    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> Any:
        self.lr_scheduler = torch.optim.lr_scheduler.LambdaLR(
            optimizer or self.optimizer, lambda step: self._pace.rate(step)
        )
        return self.lr_scheduler


def _arguments(
    settings: TrainSettings,
    model: ModelSettings,
    folder: RunFolder,
    steps: int | None,
    fresh: bool,
    sharding: dict[str, Any] | None,
) -> Any:
    (device, precision), optimiser = placement(model), settings.optimiser
    rows, pieces = settings.micro_batches(processes.count())
    arguments = TrainingArguments(
        output_dir=str(folder.path),
        max_steps=steps or _ENDLESS,
        per_device_train_batch_size=rows,
        per_device_eval_batch_size=rows,
        gradient_accumulation_steps=pieces,
        learning_rate=settings.learning_rate,
        weight_decay=optimiser.weight_decay,
        adam_beta1=optimiser.adam_beta1,
        adam_beta2=optimiser.adam_beta2,
        max_grad_norm=optimiser.clip,
        fsdp=bool(sharding) or None,
        fsdp_config=sharding,
        ddp_find_unused_parameters=False,  # it would take a head beside the stock model's for unused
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


def _sharding(model: Any) -> dict[str, Any]:
    """A unit for each layer. The table of tokens stays in the root's, with the head that is tied to it."""
    layers = next(module for module in model.base_model.modules() if isinstance(module, torch.nn.ModuleList))
    return {
        "version": 2,
        "state_dict_type": "FULL_STATE_DICT",
        "transformer_layer_cls_to_wrap": type(layers[0]).__name__,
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
