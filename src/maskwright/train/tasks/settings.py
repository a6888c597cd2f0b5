"""The options of `train task`."""

from dataclasses import dataclass

from maskwright.checks import as_strings, check_choice
from maskwright.errors import OptionError, quote
from maskwright.train.settings import TrainSettings

KINDS = ("classify", "regress", "span", "choice")
ATTENTIONS = ("pretrained", "full")
SEQUENCE_LENGTHS = {"classify": 128, "regress": 128, "span": 384, "choice": 512}  # or the model's, if that is less


@dataclass(frozen=True)
class TaskSettings(TrainSettings):
    batch_size: int = 16
    learning_rate: float = 3e-5
    sequence_length: int | None = None
    kind: str = "classify"
    attention: str = "pretrained"
    reset_weights: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("kind", self.kind, KINDS)
        check_choice("attention", self.attention, ATTENTIONS)


@dataclass(frozen=True)
class TaskColumns:
    """Where a column is not named, those of the usual data sets are looked for."""

    text_column: tuple[str, ...] = ()
    label_column: str | None = None
    options_column: str | None = None

    def check(self, kind: str) -> None:
        count = len(as_strings("text_column", self.text_column))
        if count > 2 or (kind == "span" and count == 1):
            wanted = "the question's and then the passage's" if kind == "span" else "one or two"
            raise OptionError(f"For {kind!r}, --text-column names {wanted}; got {quote(self.text_column)}.")
        if self.options_column and kind != "choice":
            raise OptionError(f"--options-column {quote(self.options_column)} is for --kind choice, not {kind!r}.")
