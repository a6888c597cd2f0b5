"""The options of the `train` commands, apart from `train pretrain`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from maskwright.config.checks import choice, integer, names, number, positive, strings
from maskwright.config.option import COLUMNS, Settings, option
from maskwright.errors import OptionError, quote

EPOCHS = 3
LONGEST_TARGET = 128  # tokens, unless max_length says otherwise
WORD_NOISE = 0.15
ORDERS = LEFT_TO_RIGHT, ANY_ORDER = "left-to-right", "any"
ADAPTER_LEARNING_RATE = 5e-4
WRITER_MODULES = ("accelerate", "peft")  # of the extra `train`, for the writer of new rows
MIN_STEPS = 10  # neither max_minutes nor epochs ends a run sooner, so that it has a loss curve
TASK_KINDS = ("classify", "tag", "regress", "span", "choice")
SEQUENCE_LENGTHS = {"classify": 128, "tag": 128, "regress": 128, "span": 384, "choice": 512}  # at most the model's
FEW_ROWS = 2000  # up to this many, the recipe `auto` trains only the upper layers, at a higher rate
_FEWEST_STEPS, _MOST_EPOCHS = {"classify": 80, "tag": 200}, 20  # for the recipe `auto`
DEFAULT_FEWSHOT_MODEL = "distilbert/distilgpt2"
FEWSHOT_TASKS = ("next-sentence", "masked-words", "last-phrase", "classification")
ENCODER_LOSSES = {
    "discourse": ("neighbours", "nesting", "position", "titles"),
    "vgvae": ("reconstruction", "paraphrase", "margin", "word-position"),
}
ENCODER_DEFAULTS: dict[str, dict[str, Any]] = {
    "discourse": {"batch_size": 32, "learning_rate": 1e-4},
    "vgvae": {"batch_size": 30, "learning_rate": 1e-3},
}

TRAINING = "Training"
_training = partial(option, panel=TRAINING)
_optimiser = partial(option, panel="Optimiser")
_column = partial(option, panel=COLUMNS)


@dataclass(frozen=True)
class RunSettings(Settings):
    validation: str | None = option(None, "Rows to validate on. Without it, some are held out.", metavar="FILE")
    force: bool = option(False, "Replace a finished model, and discard a stopped run that had other settings.")


@dataclass(frozen=True)
class PairColumns(Settings):
    source_column: tuple[str, ...] = _column(
        (), "The column to write from. May repeat.", strings, shown_default="source"
    )
    target_column: str | None = _column(None, "The column to learn to write.", shown_default="target")


@dataclass(frozen=True)
class OptimiserSettings(Settings):
    warmup: float = _optimiser(0.06, "Share of the run in which the learning rate rises.", number(0, 0.99))
    schedule: str = _optimiser("linear", "The decay after warm-up: linear or cosine.", choice(["linear", "cosine"]))
    weight_decay: float = _optimiser(0.01, "AdamW's weight decay.", number(0, 1))
    adam_beta1: float = _optimiser(0.9, "The decay of the mean gradient.", number(0, 0.99999))
    adam_beta2: float = _optimiser(0.999, "The decay of the mean squared gradient.", number(0, 0.99999))
    clip: float = _optimiser(1.0, "The largest norm of a gradient, or 0 for no limit.", number(0, 1e6))
    micro_batch_size: int | None = _training(None, "The most sequences that one process reads at once.", integer(1))
    fsdp: bool = _training(False, "Under torchrun, shard the model over the GPUs.")


@dataclass(frozen=True)
class TrainSettings(Settings):
    max_steps: int | None = _training(None, "Stop after this many steps.", integer(1, 10**9))
    max_minutes: float | None = _training(
        None, "Stop after this long. The learning rate's schedule is fitted to it.", positive
    )
    epochs: float | None = _training(
        None, "Passes over the data.", positive, shown_default=f"{EPOCHS}, if nothing else ends the run"
    )
    batch_size: int = _training(8, "Sequences in a step, over all processes.", integer(1, 1 << 16))
    learning_rate: float = _training(5e-5, "The peak learning rate.", positive)
    sequence_length: int | None = _training(128, "Tokens in a sequence.", integer(8, 10**9))
    seed: int = _training(0, "Fixes new weights, the order, the masks and dropout.", integer(0, 2**32 - 1))

    @property
    def optimiser(self) -> OptimiserSettings:
        return OptimiserSettings()

    def micro_batches(self, processes: int) -> tuple[int, int]:
        """Returns the size and the number of the micro-batches in each process's share of a batch."""
        share, rest = divmod(self.batch_size, processes)
        if rest:
            raise OptionError(f"batch_size must be a multiple of the {processes} processes; got {self.batch_size}.")
        largest = min(self.optimiser.micro_batch_size or share, share)
        size = next(n for n in range(largest, 0, -1) if share % n == 0)
        return size, share // size

    def steps(self, examples: int) -> int | None:
        """Returns the step at which training ends, or None if only max_minutes ends it."""
        epochs = self.epochs or (None if self.max_steps or self.max_minutes else EPOCHS)
        limits = [self.max_steps, epochs and max(MIN_STEPS, round(min(epochs * examples / self.batch_size, 1e9)))]
        return min((int(limit) for limit in limits if limit), default=None)


@dataclass(frozen=True)
class AdapterSettings(TrainSettings):
    """The settings of a command that can train an adapter."""

    adapter: bool = option(False, "Save a LoRA adapter of a few megabytes, in place of a whole model.")

    @classmethod
    def with_defaults(cls, options: Mapping[str, Any]) -> Self:
        """Returns the given options. An adapter needs a higher learning rate than a whole model does."""
        return cls.among(({"learning_rate": ADAPTER_LEARNING_RATE} if options.get("adapter") else {}) | dict(options))


@dataclass(frozen=True)
class AdaptSettings(AdapterSettings):
    rate: float = _training(0.5, "Share of the tokens to mask.", number(0.01, 1))


@dataclass(frozen=True)
class GeneratorSettings(AdapterSettings):
    order: str | None = option(
        None,
        "left-to-right writes a token at a time, and writes better. any fills many at once, as in the paper.",
        choice(ORDERS),
        shown_default="left-to-right; with --exemplar, any",
    )
    learning_rate: float = 1e-4
    sequence_length: int | None = None  # the model's own
    max_length: int | None = _training(
        None,
        "Leave out targets of more tokens than this.",
        integer(1),
        shown_default=f"the longest, up to {LONGEST_TARGET}",
    )
    short_run: bool | None = _training(
        None,
        "Make the most of few steps: no dropout, fixed word embeddings and, left to right, a low-rank update.",
        shown_default="by the rows and the time",
    )
    exemplar: bool = option(False, "Learn from pairs of paraphrases to follow the syntax of an exemplar.")
    word_noise: float | None = _training(
        None,
        "With --exemplar: the share of function words that noising replaces. More lets the model stray further.",
        number(0, 1),
        shown_default=str(WORD_NOISE),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.word_noise is not None and not self.exemplar:
            raise OptionError("--word-noise is only for --exemplar. Add that, or leave it out.")
        if self.exemplar and self.word_noise is None:
            self._set("word_noise", WORD_NOISE)
        if self.exemplar and self.order == LEFT_TO_RIGHT:
            raise OptionError("--exemplar needs --order any, since the exemplar sets the length. Leave out --order.")

    @property
    def is_low_rank(self) -> bool:
        return self.adapter or bool(self.short_run and self.order == LEFT_TO_RIGHT)


@dataclass(frozen=True)
class PreferSettings(TrainSettings):
    learning_rate: float = 2e-5
    dpo_weight: float = _training(0.5, "The weight of the preference loss.", number(0, 1000))
    penalty_weight: float = _training(5.0, "The weight of the penalty on a loss of likelihood.", number(0, 1000))
    beta: float = _training(0.1, "Scales the log-ratios in the preference loss.", number(0, 1000))


@dataclass(frozen=True)
class EncoderSettings(TrainSettings):
    objective: str = option(
        "discourse",
        "discourse learns from documents with headings; vgvae learns from pairs of paraphrases.",
        choice(ENCODER_LOSSES),
    )
    losses: tuple[str, ...] = _training(
        (),
        " ".join(f"For {objective}, any of {', '.join(own)}." for objective, own in ENCODER_LOSSES.items()),
        names([loss for own in ENCODER_LOSSES.values() for loss in own]),
        shown_default="all",
    )

    @classmethod
    def with_defaults(cls, options: Mapping[str, Any]) -> Self:
        """Returns the given options, with their objective's defaults for the rest."""
        return cls.among(ENCODER_DEFAULTS.get(options.get("objective", cls.objective), {}) | dict(options))

    def __post_init__(self) -> None:
        super().__post_init__()
        own = ENCODER_LOSSES[self.objective]
        if extra := [loss for loss in self.losses if loss not in own]:
            raise OptionError(f"The objective {self.objective!r} has no loss {extra[0]!r}. It has {', '.join(own)}.")
        # A list, because a resumed run compares it with what it reads from JSON.
        self._set("losses", [loss for loss in own if loss in self.losses or not self.losses])


@dataclass(frozen=True)
class TaskSettings(AdapterSettings):
    batch_size: int = 16
    learning_rate: float = 3e-5
    sequence_length: int | None = None  # by the kind
    kind: str = option("classify", f"{', '.join(TASK_KINDS)}.", choice(TASK_KINDS))
    attention: str = _training(
        "pretrained",
        "For a model pretrained with unidir or bidir: pretrained, or full.",
        choice(["pretrained", "full"]),
    )
    reset_weights: bool = _training(False, "Start from random weights, to see what pretraining gave.")
    recipe: str = _training(
        "auto",
        "For classify and tag: auto suits the model and the schedule to the rows; plain is the usual fine-tuning.",
        choice(["auto", "plain"]),
    )
    augment: bool = option(False, "Also train on variants that a teacher labels.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.augment and self.kind not in _FEWEST_STEPS:
            raise OptionError(f"--augment is for --kind classify and tag, not {self.kind!r}.")
        if self.adapter and self.reset_weights:
            raise OptionError("An adapter changes a model's weights, so --adapter cannot go with --reset-weights.")
        if self.reset_weights or self.kind not in _FEWEST_STEPS:
            self._set("recipe", "plain")

    def steps(self, examples: int) -> int | None:
        steps = super().steps(examples)
        if self.recipe == "plain" or self.max_steps or self.max_minutes or self.epochs:
            return steps
        return max(steps or 0, min(_FEWEST_STEPS[self.kind], _MOST_EPOCHS * examples // self.batch_size))


@dataclass(frozen=True)
class TaskColumns(Settings):
    """The columns of `train task`. One that is not named is looked for under its name in the usual data sets."""

    text_column: tuple[str, ...] = _column((), "One or two. For span, the question and then the passage.", strings)
    label_column: str | None = _column(None, "The class, number, answers or right option.", shown_default="label")
    options_column: str | None = _column(None, "For choice: the list of options.", shown_default="options")
    spans_column: tuple[str, ...] = _column((), "For tag: the labelled spans.", strings, shown_default="the only one")
    group_column: str | None = _column(
        None, "Rows with one value here are held out together.", shown_default="source_row"
    )

    def check(self, kind: str) -> None:
        if len(self.text_column) > 2 or (kind == "span" and len(self.text_column) == 1):
            wanted = "the question's and then the passage's" if kind == "span" else "one or two"
            raise OptionError(f"For {kind!r}, --text-column names {wanted}; got {quote(self.text_column)}.")
        if kind == "tag" and (len(self.text_column) > 1 or self.label_column):
            raise OptionError("--kind tag reads one --text-column, and its --spans-column or --tags-column.")
        if self.spans_column and kind != "tag":
            raise OptionError(f"--spans-column {quote(self.spans_column[0])} is for --kind tag, not {kind!r}.")
        if self.options_column and kind != "choice":
            raise OptionError(f"--options-column {quote(self.options_column)} is for --kind choice, not {kind!r}.")


@dataclass(frozen=True)
class FewShotSettings(TrainSettings):
    batch_size: int = 4
    sequence_length: int | None = 512
    tasks: tuple[str, ...] = _training(
        (), f"Any of {', '.join(FEWSHOT_TASKS)}.", names(FEWSHOT_TASKS), shown_default="all"
    )
    cross_task: tuple[str, ...] = _training(
        (), "Train on these tasks of Natural Instructions. DATA is then its folder.", names()
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tasks and self.cross_task:
            raise OptionError("Give --tasks, to train on raw text, or --cross-task, to train on labelled tasks.")
        # Lists, because a resumed run compares them with what it reads from JSON.
        self._set("tasks", [] if self.cross_task else list(self.tasks or FEWSHOT_TASKS))
        self._set("cross_task", list(self.cross_task))
