"""How far a run is, by steps or by the clock, and what follows from that: rate, logs, validation and checkpoints."""

import math
import time
from dataclasses import asdict, dataclass, field
from typing import Any

from transformers import TrainerCallback

from maskwright.corpus.running import Progress
from maskwright.errors import ModelError
from maskwright.train.folder import RunFolder
from maskwright.train.settings import MIN_STEPS, TrainSettings

_WARMUP = 0.06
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

    @property
    def best(self) -> tuple[int, float]:
        """Of the checkpoints; the model as it came is not one."""
        return min((entry for entry in self.losses if entry[0]), key=lambda entry: entry[1], default=(0, math.inf))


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
        self._saved_at = time.monotonic()
        self._began = self._saved_at - standing.seconds

    def progress(self, step: int) -> float:
        by_clock = (time.monotonic() - self._began) / 60 / (self._settings.max_minutes or math.inf)
        return min(1.0, max(step / (self._steps or math.inf), min(by_clock, step / MIN_STEPS)))

    def rate(self, step: int) -> float:
        """The share of the learning rate for the step after this one: up from near 0, and then straight down."""
        return min(max(self.progress(step + 1) / _WARMUP, 0.02), (1 - self.progress(step)) / (1 - _WARMUP), 1.0)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        standing, step, progress = self.standing, state.global_step, self.progress(state.global_step)
        due = int(progress * _VALIDATIONS) > int(standing.validated_progress * _VALIDATIONS)
        control.should_training_stop = progress >= 1
        control.should_evaluate = progress >= 1 or (due and step - standing.validated_step >= self._rest)
        control.should_save = control.should_evaluate or time.monotonic() - self._saved_at > _SAVE_SECONDS
        moved = int(progress * _LOGS) > int(standing.progress * _LOGS)
        control.should_log = moved or step <= MIN_STEPS or control.should_save
        standing.step, standing.progress = step, progress

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        if "loss" in logs:
            label = f"Training: step {state.global_step:,}, loss {logs['loss']:.3f}"
            self._show(label, int(1000 * self.standing.progress), 1000)

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: dict[str, float], **_: Any) -> None:
        standing = self.standing
        standing.losses.append((standing.step, metrics["eval_loss"]))
        standing.validated_step, standing.validated_progress = standing.step, standing.progress

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._saved_at = time.monotonic()
        self.standing.seconds = self._saved_at - self._began
        self._folder.seal(self.standing.step, asdict(self.standing))
        self._folder.prune([self.standing.step, self.standing.best[0]])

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
