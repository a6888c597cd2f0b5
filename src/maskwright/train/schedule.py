"""What happens at each step of a run: the learning rate, and when to log, validate, save and stop."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

from transformers import TrainerCallback

from maskwright.config.training import MIN_STEPS, OptimiserSettings, TrainSettings
from maskwright.errors import ModelError
from maskwright.jobs.resumable import Progress
from maskwright.train import processes
from maskwright.train.folder import RunFolder

_LOGS, _VALIDATIONS = 100, 10  # in a whole run
_SAVE_SECONDS = 300


@dataclass
class Schedule:
    """The learning rate over a run, which ends after `steps` or `max_minutes`, whichever comes first."""

    optimiser: OptimiserSettings
    steps: int | None
    max_minutes: float | None = None
    seconds: float = 0.0  # elapsed; `RunMonitor` updates it

    def progress(self, step: int) -> float:
        by_clock = self.seconds / 60 / (self.max_minutes or math.inf)
        return min(1.0, max(step / (self.steps or math.inf), min(by_clock, step / MIN_STEPS)))

    def rate(self, step: int) -> float:
        """Returns the share of the peak learning rate for the next step. It warms up, and then decays to 0."""
        warmup, lowest = self.optimiser.warmup, 0.02 if self.max_minutes else 0.0  # the clock starts at 0
        rising = max(self.progress(step + 1) / warmup, lowest) if warmup else 1.0
        left = min((1 - self.progress(step)) / (1 - warmup), 1.0)
        return min(rising, left if self.optimiser.schedule == "linear" else (1 - math.cos(math.pi * left)) / 2)


@dataclass
class RunState:
    """What a checkpoint stores beside Trainer's own state. The fields are the keys of its complete.json."""

    step: int = 0
    seconds: float = 0.0
    progress: float = 0.0
    validated_step: int = 0
    validated_progress: float = 0.0
    losses: list[tuple[int, float]] = field(default_factory=list)  # the step and loss of each validation
    keeps_best: bool = True
    working_seconds: float = 0.0  # spent in training steps
    waiting_seconds: float = 0.0  # spent waiting for batches

    @property
    def best_step(self) -> int:
        """The checkpoint to keep, or 0 if there is none yet. The untrained model is not a candidate."""
        if not self.losses:  # the run has no validation rows
            return self.step
        candidates = {step: loss for step, loss in (self.losses if self.keeps_best else self.losses[-1:]) if step}
        return min(candidates, key=candidates.__getitem__, default=0)

    @property
    def best_loss(self) -> float | None:
        return dict(self.losses).get(self.best_step)

    def has_stalled(self, patience: int | None) -> bool:
        """Returns whether the last `patience` validations all came after the best one."""
        return bool(patience and sum(step > self.best_step for step, _ in self.losses) >= patience)


class RunMonitor(TrainerCallback):  # type: ignore[misc]
    """Tells Trainer when to log, validate, save and stop, and keeps the `RunState` up to date."""

    def __init__(
        self,
        settings: TrainSettings,
        schedule: Schedule,
        gap: float,
        patience: int | None,
        folder: RunFolder,
        run: RunState,
        show: Progress,
    ) -> None:
        """Sets up the monitor. `gap` is the fewest steps between two validations."""
        self._settings, self._schedule, self._gap, self._patience = settings, schedule, gap, patience
        self._folder, self._run, self._show = folder, run, show
        self._began = time.monotonic() - run.seconds

    @contextmanager
    def waiting_for_batch(self) -> Iterator[None]:
        asked = time.monotonic()
        yield
        self._step_began = time.monotonic()
        self._run.waiting_seconds += self._step_began - asked

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        run, step = self._run, state.global_step
        run.working_seconds += time.monotonic() - self._step_began
        unsaved_seconds = self._read_clock() - run.seconds
        progress = self._schedule.progress(step)
        validation_due = int(progress * _VALIDATIONS) > int(run.validated_progress * _VALIDATIONS)
        log_due = int(progress * _LOGS) > int(run.progress * _LOGS)
        control.should_training_stop = progress >= 1
        is_milestone = progress >= 1 or (validation_due and step - run.validated_step >= self._gap)
        control.should_evaluate = is_milestone and bool(run.losses)
        control.should_save = is_milestone or unsaved_seconds > _SAVE_SECONDS
        control.should_log = bool(run.losses) and (log_due or step <= MIN_STEPS or control.should_save)
        run.step, run.progress = step, progress
        if is_milestone:
            run.validated_step, run.validated_progress = step, progress
        if not run.losses:
            self._show(f"Training: step {step:,}", int(1e6 * progress), 10**6)

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        if "loss" in logs:
            label = f"Training: step {state.global_step:,}, loss {logs['loss']:.3f}"
            self._show(label, int(1e6 * self._run.progress), 10**6)

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: dict[str, float], **_: Any) -> None:
        self._run.losses.append((self._run.step, metrics["eval_loss"]))
        if self._run.has_stalled(self._patience):
            control.should_training_stop, self._run.progress = True, 1.0

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        processes.wait()  # until every process has written its part of the checkpoint
        self._run.seconds = self._read_clock()
        if processes.is_main():
            self._folder.mark_complete(self._run.step, asdict(self._run))
            self._folder.prune(keep=[self._run.step, self._run.best_step])

    def check_finite(self, loss: float, training: bool) -> None:
        if math.isfinite(loss):
            return
        step, best = self._run.step + 1 if training else self._run.step, self._run.best_step
        advice = f"Start again with --force and a --learning-rate below {self._settings.learning_rate:g}."
        if not self._run.step:
            advice = "The model gives that loss before any training: check its weights, or try --precision fp32."
        is_whole = (self._folder.checkpoint(best) / "config.json").exists()  # a low-rank run saves only its update
        kept = f" The best weights until then are in {self._folder.checkpoint(best)}." if is_whole else ""
        raise ModelError(f"Training stopped at step {step:,}: the loss is {loss}, not a finite number. {advice}{kept}")

    def _read_clock(self) -> float:
        """Reads the first process's clock. With their own, processes would stop and save at different steps."""
        self._schedule.seconds = processes.broadcast(time.monotonic() - self._began)
        return self._schedule.seconds
