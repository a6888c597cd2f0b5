"""The one training loop, on transformers' Trainer. It runs with checkpoints in a folder, or in memory alone."""

import copy
import math
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainerState, TrainingArguments

from maskwright.config.model import ModelSettings
from maskwright.config.training import OptimiserSettings, TrainSettings
from maskwright.errors import OptionError
from maskwright.jobs.resumable import Progress
from maskwright.model import hardware
from maskwright.text.seeds import text_key
from maskwright.train import processes
from maskwright.train.examples import ExampleStream, LengthGrouped, Split
from maskwright.train.folder import RunFolder
from maskwright.train.objective import IGNORED, Batch, Objective
from maskwright.train.schedule import RunMonitor, RunState, Schedule
from maskwright.train.seeding import no_side_effects

_NO_STEP_LIMIT = 10**9


def device_and_precision(settings: ModelSettings) -> tuple[torch.device, str]:
    """Returns the device and precision to train in. With bf16, only the products use it, and weights stay fp32."""
    hardware.limit_kernel_caches()
    device = hardware.choose_device(settings.device)
    native = hardware.has_native_bf16(device)
    if device.index:
        raise OptionError(f"Training cannot use device {settings.device!r}. Choose the GPU with CUDA_VISIBLE_DEVICES.")
    if settings.precision == "int8" or (settings.precision == "bf16" and not native):
        raise OptionError(f"This machine's {device.type} cannot train in {settings.precision!r}. Use 'auto' or 'fp32'.")
    return device, hardware.fastest_precision(device) if settings.precision == "auto" else settings.precision


def train_with_checkpoints(
    objective: Objective,
    items: Split[Any],
    settings: TrainSettings,
    model_settings: ModelSettings,
    folder: RunFolder,
    run: RunState,
    progress: Progress,
) -> Any:
    """Train from `run.step` to the end. Leaves the model with the weights to keep, and returns Trainer's state."""
    schedule = Schedule(settings.optimiser, settings.steps(len(items.train)), settings.max_minutes, run.seconds)
    validation_steps = objective.forward_share * len(items.validation) / settings.batch_size  # its cost, in steps
    # With this gap between validations, they add at most a sixth to the training time.
    gap = max(round(6 * validation_steps, 6), objective.validation_gap)
    monitor = RunMonitor(settings, schedule, gap, objective.patience, folder, run, progress)
    validates = len(items.validation) > 0
    with no_side_effects():
        unsharded = copy.deepcopy(objective.model) if settings.optimiser.fsdp else None
        options: dict[str, Any] = {"output_dir": str(folder.path), "eval_on_start": validates and not run.step}
        options |= _fsdp_options(unsharded) if unsharded else {}
        arguments = _arguments(settings, schedule, *device_and_precision(model_settings), **options)
        objective.choose_trained_weights()
        trainer = _Trainer(objective, items.train, settings, schedule, arguments, monitor)
        trainer.eval_dataset = _dataset(objective, items.validation, settings.batch_size, 0, len(items.validation))
        trainer.processing_class = objective.tokenizer
        if run.progress < 1:
            with (
                objective.low_rank.in_bf16() if objective.low_rank and arguments.bf16 else nullcontext(),
                objective.privacy.attached(objective.model) if objective.privacy else nullcontext(),
            ):
                trainer.train(str(folder.checkpoint(run.step)) if run.step else None)
        if unsharded is None:
            trainer._load_from_checkpoint(str(folder.checkpoint(run.best_step)))
        else:
            objective.model = unsharded
            unsharded.load_state_dict(load_file(folder.checkpoint(run.best_step) / "model.safetensors"))
        if objective.low_rank:
            objective.low_rank.merge()
    state = TrainerState.load_from_json(str(folder.checkpoint(run.step) / "trainer_state.json"))
    state.best_global_step, state.best_metric = run.best_step, run.best_loss
    # Trainer sees the whole stream as one epoch, so its counts of epochs need correcting.
    state.max_steps, state.epoch = state.global_step, state.global_step * settings.batch_size / len(items.train)
    state.num_train_epochs = math.ceil(state.epoch)
    for entry in state.log_history:
        entry["epoch"] = entry["step"] * settings.batch_size / len(items.train)
    return state


def train_in_memory(
    objective: Objective, items: Sequence[Any], settings: TrainSettings, on_step: Callable[[], None]
) -> None:
    """Train the model's unfrozen weights on their own device, in fp32, with no validation, checkpoints or output."""
    schedule = Schedule(OptimiserSettings(warmup=0.1), settings.steps(len(items)))
    device = next(objective.model.parameters()).device
    callback = TrainerCallback()
    callback.on_step_end = lambda *_, **__: on_step()
    with no_side_effects(), TemporaryDirectory() as unused:  # Trainer always creates its output folder
        arguments = _arguments(settings, schedule, device, "fp32", output_dir=unused)
        arguments._setup_devices = arguments.distributed_state.device = device  # or it would take the first GPU
        trainer = _Trainer(objective, items, settings, schedule, arguments)
        trainer.add_callback(callback)
        trainer.train()


class _Trainer(Trainer):  # type: ignore[misc]
    def __init__(
        self,
        objective: Objective,
        items: Sequence[Any],
        settings: TrainSettings,
        schedule: Schedule,
        arguments: Any,
        monitor: RunMonitor | None = None,
    ) -> None:
        self._objective, self._schedule, self._monitor, self._step_is_new = objective, schedule, monitor, False
        self._loss_terms: dict[str, list[float]] = defaultdict(list)
        examples = _dataset(
            objective, items, settings.batch_size, settings.seed, arguments.max_steps * settings.batch_size
        )
        super().__init__(objective.model, arguments, objective.collate, examples, callbacks=monitor and [monitor])
        self.remove_callback(PrinterCallback)
        self.model_accepts_loss_kwargs = False  # an objective's loss is already a mean

    def get_batch_samples(self, *arguments: Any) -> tuple[list[Batch], None]:
        """Weight each micro-batch by its number of labels, since Trainer takes the plain mean of their losses."""
        with self._monitor.waiting_for_batch() if self._monitor else nullcontext():
            batches: list[Batch] = super().get_batch_samples(*arguments)[0]
        if len(batches) * processes.count() > 1:
            counts = torch.stack([(batch["labels"] != IGNORED).sum() for batch in batches]).float()
            for batch, weight in zip(batches, counts / self.accelerator.gather(counts).mean(), strict=True):
                batch["weight"] = weight
        self._step_is_new = True
        return batches, None

    def training_step(self, model: Any, *arguments: Any) -> Any:
        if not self._objective.privacy:
            return super().training_step(model, *arguments)
        self._objective.privacy.compute(model.train())
        return torch.zeros((), device=self.args.device)  # the loss would tell of the rows

    def compute_loss(self, model: Any, inputs: Batch, return_outputs: bool = False, **_: Any) -> Any:
        if self._step_is_new:  # seed dropout by the step, so that a resumed run needs no saved random state
            torch.manual_seed(text_key(self.args.seed, str(self.args.process_index), self.state.global_step))
            self._step_is_new = False
        weight = inputs.pop("weight", 1)
        terms = self._objective.loss(model, inputs)
        loss = terms.pop("loss") * weight
        if self._monitor:
            self._monitor.check_finite(loss.item(), model.training)
        for name, term in terms.items():
            self._loss_terms[f"{'' if model.training else 'eval_'}{name}_loss"].append(term.item())
        return (loss, {}) if return_outputs else loss

    def _save(self, output_dir: str, state_dict: Any = None) -> None:
        """Saves weights under today's names. Trainer would write old ones, such as `gamma`, and not load them."""
        if self.args.should_save and self._objective.low_rank:
            trained = {name: weight.detach() for name, weight in self.model.named_parameters() if weight.requires_grad}
            os.makedirs(output_dir, exist_ok=True)
            save_file(trained, os.path.join(output_dir, "model.safetensors"))
        elif self.args.should_save:
            self.model.save_pretrained(output_dir, state_dict=state_dict, save_original_format=False)
            self.processing_class.save_pretrained(output_dir)

    def log(self, logs: dict[str, float], *arguments: Any) -> None:
        """Also log the mean of each term of the loss since the last entry."""
        terms, self._loss_terms = self._loss_terms, defaultdict(list)
        super().log(logs | {name: fmean(values) for name, values in terms.items()}, *arguments)

    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> Any:
        schedule = self._schedule  # LambdaLR leaves a lambda out of its checkpoint, unlike a method
        self.lr_scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer or self.optimizer, lambda n: schedule.rate(n))
        return self.lr_scheduler


def _dataset(objective: Objective, items: Sequence[Any], batch_size: int, seed: int, length: int) -> Any:
    stream = ExampleStream(items, objective.example, seed, length, objective.from_end)
    return LengthGrouped(stream, objective.size, batch_size, len(items)) if objective.size else stream


def _arguments(settings: TrainSettings, schedule: Schedule, device: torch.device, precision: str, **more: Any) -> Any:
    micro_batch_size, micro_batches = settings.micro_batches(processes.count())
    arguments = TrainingArguments(
        max_steps=schedule.steps or _NO_STEP_LIMIT,
        per_device_train_batch_size=micro_batch_size,
        per_device_eval_batch_size=micro_batch_size,
        gradient_accumulation_steps=micro_batches,
        learning_rate=settings.learning_rate,
        weight_decay=schedule.optimiser.weight_decay,
        adam_beta1=schedule.optimiser.adam_beta1,
        adam_beta2=schedule.optimiser.adam_beta2,
        max_grad_norm=schedule.optimiser.clip,
        ddp_find_unused_parameters=False,  # it would mistake an objective's extra head for an unused one
        seed=settings.seed,
        use_cpu=device.type == "cpu",
        bf16=precision == "bf16",
        train_sampling_strategy="sequential",
        logging_strategy="no",  # `RunMonitor` decides when to log, validate and save
        save_strategy="no",
        prediction_loss_only=True,
        label_names=["labels"],
        remove_unused_columns=False,
        dataloader_pin_memory=False,
        disable_tqdm=True,
        log_level="critical",
        report_to=[],
        **more,
    )
    arguments._n_gpu = min(arguments.n_gpu, 1)  # Trainer would multiply the batch size by the number of GPUs
    return arguments


def _fsdp_options(model: Any) -> dict[str, Any]:
    """Shard by layer. The embeddings stay in the root unit, with the output head that is tied to them."""
    layers = next(module for module in model.base_model.modules() if isinstance(module, torch.nn.ModuleList))
    wrapped = {"transformer_layer_cls_to_wrap": type(layers[0]).__name__}
    return {"fsdp": True, "fsdp_config": {"version": 2, "state_dict_type": "FULL_STATE_DICT", **wrapped}}
