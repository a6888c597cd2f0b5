"""The options of the `train` commands, apart from `train pretrain`."""

from dataclasses import dataclass

from maskwright.config.checks import choice, integer, names, number, positive, strings
from maskwright.config.option import COLUMNS, Settings, option
from maskwright.errors import OptionError, quote

EPOCHS = 3
LONGEST_TARGET = 128  # tokens, unless max_length says otherwise
MIN_STEPS = 10  # neither max_minutes nor epochs ends a run sooner, so that it has a loss curve
TASK_KINDS = ("classify", "regress", "span", "choice")
SEQUENCE_LENGTHS = {"classify": 128, "regress": 128, "span": 384, "choice": 512}  # or the model's, if that is less
DEFAULT_FEWSHOT_MODEL = "distilbert/distilgpt2"
FEWSHOT_TASKS = ("next-sentence", "masked-words", "last-phrase", "classification")

TRAINING, _OPTIMISER = "Training", "Optimiser"


@dataclass(frozen=True)
class OptimiserSettings(Settings):
    warmup: float = option(
        0.06, "Share of the run in which the learning rate rises.", number(0, 0.99), panel=_OPTIMISER
    )
    schedule: str = option(
        "linear", "How the learning rate then falls: linear or cosine.", choice(["linear", "cosine"]), panel=_OPTIMISER
    )
    weight_decay: float = option(0.01, "AdamW's weight decay.", number(0, 1), panel=_OPTIMISER)
    adam_beta1: float = option(0.9, "The decay of the mean gradient.", number(0, 0.99999), panel=_OPTIMISER)
    adam_beta2: float = option(0.999, "The decay of the mean squared gradient.", number(0, 0.99999), panel=_OPTIMISER)
    clip: float = option(1.0, "The largest norm of a gradient, or 0 for no limit.", number(0, 1e6), panel=_OPTIMISER)
    micro_batch_size: int | None = option(
        None, "The most sequences that one process reads at once.", integer(1), panel=TRAINING
    )
    fsdp: bool = option(False, "Under torchrun, shard the model over the GPUs.", panel=TRAINING)


@dataclass(frozen=True)
class TrainSettings(Settings):
    max_steps: int | None = option(None, "Stop after this many steps.", integer(1, 10**9), panel=TRAINING)
    max_minutes: float | None = option(
        None, "Stop after this long. The learning rate's schedule is fitted to it.", positive, panel=TRAINING
    )
    epochs: float | None = option(
        None, "Passes over the data.", positive, panel=TRAINING, shown_default=f"{EPOCHS}, if nothing else ends the run"
    )
    batch_size: int = option(8, "Sequences in a step, over all processes.", integer(1, 1 << 16), panel=TRAINING)
    learning_rate: float = option(5e-5, "The peak learning rate.", positive, panel=TRAINING)
    sequence_length: int | None = option(128, "Tokens in a sequence.", integer(8, 10**9), panel=TRAINING)
    seed: int = option(0, "Fixes new weights, the order, the masks and dropout.", integer(0, 2**32 - 1), panel=TRAINING)

    @property
    def optimiser(self) -> OptimiserSettings:
        return OptimiserSettings()

    def micro_batches(self, processes: int) -> tuple[int, int]:
        """The size and the number of the micro-batches in each process's share of a batch."""
        share, rest = divmod(self.batch_size, processes)
        if rest:
            raise OptionError(f"batch_size must be a multiple of the {processes} processes; got {self.batch_size}.")
        largest = min(self.optimiser.micro_batch_size or share, share)
        size = next(n for n in range(largest, 0, -1) if share % n == 0)
        return size, share // size

    def steps(self, examples: int) -> int | None:
        """The step at which training ends, or None if only max_minutes ends it."""
        epochs = self.epochs or (None if self.max_steps or self.max_minutes else EPOCHS)
        limits = [self.max_steps, epochs and max(MIN_STEPS, round(min(epochs * examples / self.batch_size, 1e9)))]
        return min((int(limit) for limit in limits if limit), default=None)


@dataclass(frozen=True)
class AdaptSettings(TrainSettings):
    rate: float = option(0.5, "Share of the tokens to mask.", number(0.01, 1), panel=TRAINING)


@dataclass(frozen=True)
class GeneratorSettings(TrainSettings):
    learning_rate: float = 1e-4
    sequence_length: int | None = None  # the model's own
    max_length: int | None = option(
        None,
        "Leave out targets of more tokens than this.",
        integer(1),
        panel=TRAINING,
        shown_default=f"the longest, up to {LONGEST_TARGET}",
    )


@dataclass(frozen=True)
class PreferSettings(TrainSettings):
    learning_rate: float = 2e-5
    dpo_weight: float = option(0.5, "The weight of the preference loss.", number(0, 1000), panel=TRAINING)
    penalty_weight: float = option(
        5.0, "The weight of the penalty on outputs that become less likely.", number(0, 1000), panel=TRAINING
    )
    beta: float = option(0.1, "Scales the log-ratios in the preference loss.", number(0, 1000), panel=TRAINING)


@dataclass(frozen=True)
class TaskSettings(TrainSettings):
    batch_size: int = 16
    learning_rate: float = 3e-5
    sequence_length: int | None = None  # by the kind
    kind: str = option("classify", f"{', '.join(TASK_KINDS)}.", choice(TASK_KINDS))
    attention: str = option(
        "pretrained",
        "For a model pretrained with unidir or bidir: pretrained, or full.",
        choice(["pretrained", "full"]),
        panel=TRAINING,
    )
    reset_weights: bool = option(False, "Start from random weights, to see what pretraining gave.", panel=TRAINING)


@dataclass(frozen=True)
class TaskColumns(Settings):
    """A column that is not named is looked for under the names that the usual data sets give it."""

    text_column: tuple[str, ...] = option(
        (), "One or two. For span, the question and then the passage.", strings, panel=COLUMNS
    )
    label_column: str | None = option(
        None, "The class, number, answers or right option.", panel=COLUMNS, shown_default="label"
    )
    options_column: str | None = option(
        None, "For choice: the list of options.", panel=COLUMNS, shown_default="options"
    )

    def check(self, kind: str) -> None:
        if len(self.text_column) > 2 or (kind == "span" and len(self.text_column) == 1):
            wanted = "the question's and then the passage's" if kind == "span" else "one or two"
            raise OptionError(f"For {kind!r}, --text-column names {wanted}; got {quote(self.text_column)}.")
        if self.options_column and kind != "choice":
            raise OptionError(f"--options-column {quote(self.options_column)} is for --kind choice, not {kind!r}.")


@dataclass(frozen=True)
class FewShotSettings(TrainSettings):
    batch_size: int = 4
    sequence_length: int | None = 512
    tasks: tuple[str, ...] = option(
        (), f"Any of {', '.join(FEWSHOT_TASKS)}.", names(FEWSHOT_TASKS), panel=TRAINING, shown_default="all"
    )
    cross_task: tuple[str, ...] = option(
        (), "Train on these tasks of Natural Instructions. DATA is then its folder.", names(), panel=TRAINING
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tasks and self.cross_task:
            raise OptionError("Give --tasks, to train on raw text, or --cross-task, to train on labelled tasks.")
        # Lists, because a resumed run compares them with what it reads from JSON.
        self._set("tasks", [] if self.cross_task else list(self.tasks or FEWSHOT_TASKS))
        self._set("cross_task", list(self.cross_task))
