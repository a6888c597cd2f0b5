"""The options of the `train` commands."""

from dataclasses import dataclass

from maskwright.checks import Settings, check_choice, check_integer, check_number
from maskwright.errors import OptionError

EPOCHS = 3
LONGEST_TARGET = 128  # tokens, unless max_length says otherwise
MIN_STEPS = 10  # neither the clock nor a count of epochs ends a run sooner, so that it has a curve to show


@dataclass(frozen=True)
class Optimiser(Settings):
    warmup: float = 0.06  # a share of the run
    schedule: str = "linear"
    weight_decay: float = 0.01
    adam_beta1: float = 0.9
    adam_beta2: float = 0.999
    clip: float = 1.0
    micro_batch_size: int | None = None  # the most rows that one process reads at once
    fsdp: bool = False

    def __post_init__(self) -> None:
        check_choice("schedule", self.schedule, ("linear", "cosine"))
        bounds = {"warmup": 0.99, "weight_decay": 1, "adam_beta1": 0.99999, "adam_beta2": 0.99999, "clip": 1e6}
        for name, high in bounds.items():
            self._set(name, check_number(name, getattr(self, name), 0, high))
        if self.micro_batch_size is not None:
            self._set("micro_batch_size", check_integer("micro_batch_size", self.micro_batch_size, 1))


@dataclass(frozen=True)
class TrainSettings(Settings):
    max_steps: int | None = None
    max_minutes: float | None = None
    epochs: float | None = None
    batch_size: int = 8
    learning_rate: float = 5e-5
    sequence_length: int | None = 128
    seed: int = 0

    def __post_init__(self) -> None:
        for name, low, high in (("batch_size", 1, 1 << 16), ("seed", 0, 2**32 - 1)):
            self._set(name, check_integer(name, getattr(self, name), low, high))
        for name, low in (("max_steps", 1), ("sequence_length", 8)):
            if getattr(self, name) is not None:
                self._set(name, check_integer(name, getattr(self, name), low, 10**9))
        for name in ("max_minutes", "epochs", "learning_rate"):
            if name == "learning_rate" or getattr(self, name) is not None:
                self._set(name, check_number(name, getattr(self, name), 0, 1e30))
                if not getattr(self, name):
                    raise OptionError(f"{name} must be above 0; got 0.")

    @property
    def optimiser(self) -> Optimiser:
        return Optimiser()

    def pieces(self, processes: int) -> tuple[int, int]:
        """How each process takes its share of a batch: so many rows at once, so many times."""
        share, rest = divmod(self.batch_size, processes)
        if rest:
            raise OptionError(f"batch_size must be a multiple of the {processes} processes; got {self.batch_size}.")
        rows = next(n for n in range(min(self.optimiser.micro_batch_size or share, share), 0, -1) if not share % n)
        return rows, share // rows

    def steps(self, examples: int) -> int | None:
        """The step at which training ends, or None if only the clock ends it."""
        epochs = self.epochs or (None if self.max_steps or self.max_minutes else EPOCHS)
        limits = [self.max_steps, epochs and max(MIN_STEPS, round(min(epochs * examples / self.batch_size, 1e9)))]
        return min((int(limit) for limit in limits if limit), default=None)


@dataclass(frozen=True)
class AdaptSettings(TrainSettings):
    rate: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("rate", check_number("rate", self.rate, 0.01, 1))


@dataclass(frozen=True)
class GeneratorSettings(TrainSettings):
    learning_rate: float = 1e-4
    sequence_length: int | None = None  # the model's own
    max_length: int | None = None  # the longest target's

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_length is not None:
            self._set("max_length", check_integer("max_length", self.max_length, 1))


@dataclass(frozen=True)
class PreferSettings(TrainSettings):
    learning_rate: float = 2e-5
    dpo_weight: float = 0.5
    penalty_weight: float = 5.0
    beta: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("dpo_weight", "penalty_weight", "beta"):
            self._set(name, check_number(name, getattr(self, name), 0, 1000))
