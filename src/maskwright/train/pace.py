"""How far a run is, by steps or by the clock, and what follows from that: rate, logs, validation and checkpoints."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

from transformers import TrainerCallback

from maskwright.config.training import MIN_STEPS, TrainSettings
from maskwright.errors import ModelError
from maskwright.jobs.resumable import Progress
from maskwright.train import processes
from maskwright.train.folder import RunFolder

_LOGS, _VALIDATIONS = 100, 10
_SAVE_SECONDS = 300


@dataclass
class Standing:
    """What a checkpoint must remember, beside Trainer's own state."""

    step: int = 0
    seconds: float = 0.0
    progress: float = 0.0
    validated_step: int = 0
    validated_progress: float = 0.0
    losses: list[tuple[int, float]] = field(default_factory=list)  # on validation, by step
    keeps_best: bool = True
    working_seconds: float = 0.0  # in training steps
    waiting_seconds: float = 0.0  # for their batches

    @property
    def best(self) -> tuple[int, float]:
        """The checkpoint to keep, and its loss. The model as it came is not one."""
        candidates = [entry for entry in self.losses[0 if self.keeps_best else -1 :] if entry[0]]
        return min(candidates, key=lambda entry: entry[1], default=(0, math.inf))


class Pace(TrainerCallback):  # type: ignore[misc]
    def __init__(
        self,
        settings: TrainSettings,
        steps: int | None,
        validation_cost: float,
        folder: RunFolder,
        standing: Standing,
        progress: Progress,
    ) -> None:
        """`validation_cost` is the time that one validation takes, in training steps."""
        self.standing, self._settings, self._steps = standing, settings, steps
        self._folder, self._show = folder, progress
        self._rest = round(6 * validation_cost, 6)  # steps between validations, which then add a sixth to the time
        self._saved_at = self._seconds = standing.seconds
        self._began = time.monotonic() - standing.seconds

    def progress(self, step: int) -> float:
        by_clock = self._seconds / 60 / (self._settings.max_minutes or math.inf)
        return min(1.0, max(step / (self._steps or math.inf), min(by_clock, step / MIN_STEPS)))

    def rate(self, step: int) -> float:
        """The share of the learning rate for the step after this one: up from near 0, and then down to 0."""
        optimiser, least = self._settings.optimiser, 0.02 * bool(self._settings.max_minutes)
        rising = max(self.progress(step + 1) / optimiser.warmup, least) if optimiser.warmup else 1.0
        left = min((1 - self.progress(step)) / (1 - optimiser.warmup), 1.0)
        return min(rising, left if optimiser.schedule == "linear" else (1 - math.cos(math.pi * left)) / 2)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        asked = time.monotonic()
        yield
        self._step_began = time.monotonic()
        self.standing.waiting_seconds += self._step_began - asked

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.standing.working_seconds += time.monotonic() - self._step_began
        self._read_clock()
        standing, step, progress = self.standing, state.global_step, self.progress(state.global_step)
        due = int(progress * _VALIDATIONS) > int(standing.validated_progress * _VALIDATIONS)
        control.should_training_stop = progress >= 1
        control.should_evaluate = progress >= 1 or (due and step - standing.validated_step >= self._rest)
        control.should_save = control.should_evaluate or self._seconds - self._saved_at > _SAVE_SECONDS
        moved = int(progress * _LOGS) > int(standing.progress * _LOGS)
        control.should_log = moved or step <= MIN_STEPS or control.should_save
        standing.step, standing.progress = step, progress

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        if "loss" in logs:
            label = f"Training: step {state.global_step:,}, loss {logs['loss']:.3f}"
            self._show(label, int(1e6 * self.standing.progress), 10**6)

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: dict[str, float], **_: Any) -> None:
        standing = self.standing
        standing.losses.append((standing.step, metrics["eval_loss"]))
        standing.validated_step, standing.validated_progress = standing.step, standing.progress

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        processes.wait()  # each has written its part
        self._read_clock()
        self._saved_at = self.standing.seconds = self._seconds
        if processes.is_first():
            self._folder.seal(self.standing.step, asdict(self.standing))
            self._folder.prune([self.standing.step, self.standing.best[0]])

    def _read_clock(self) -> None:
        """One clock for all processes, or they would stop and save at different steps."""
        self._seconds = processes.agreed(time.monotonic() - self._began)

    def check(self, loss: float, training: bool) -> None:
        if math.isfinite(loss):
            return
        step = self.standing.step + training
        way_out = f"Start again with --force and a --learning-rate below {self._settings.learning_rate:g}."
        if not self.standing.step:
            way_out = "The model gives that before any training: check its weights, or try --precision fp32."
        best = self.standing.best[0]
        kept = f" The best weights until then are in {self._folder.checkpoint(best)}." if best else ""
        raise ModelError(f"Training stopped at step {step:,}: the loss is {loss}, not a finite number. {way_out}{kept}")
