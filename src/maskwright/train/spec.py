"""What a run trains, and its results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from maskwright.train.objective import Objective

_MEMORISES = "A model can memorise its training text and write it back. Share it only where you would share that text."


@dataclass(frozen=True)
class Scores:
    """The trained model's scores on held-out rows."""

    header: Sequence[str] = field(repr=False)
    table: Sequence[Sequence[str]] = field(repr=False)
    note: str
    figures: dict[str, Any]  # the table's numbers, for JSON
    items: Any = field(repr=False)  # a result for each row. It may hold users' text, so it is not saved with the model.
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class TrainingSpec:
    """How to build an objective, and how to describe and evaluate the model that it trains."""

    name: str
    summary: str  # for the model card: "This is BASE, ..."
    pipeline: str | None  # the hub's pipeline tag
    build: Callable[[], "Objective"]
    notes: Sequence[str] = ()  # about rows that were left out
    evaluate: Callable[[Any], Scores] | None = None  # takes the trained objective
    from_scratch: bool = False
    usage: Sequence[str] = ()  # lines of Markdown for the model card
    caution: str = _MEMORISES  # for the model card too


@dataclass(frozen=True)
class TrainingResult:
    """What a training run did. The losses and the scores are those of the validation rows."""

    folder: str
    steps: int
    resumed: int  # steps that an earlier run had done
    best_step: int  # the step whose weights are kept
    loss_before: float | None  # None for a run with differential privacy, which validates on nothing
    best_loss: float | None
    minutes: float
    rows_a_second: float  # not counting the time for validation and checkpoints
    waiting: float  # the share of that time spent waiting for batches
    notes: list[str]
    scores: Scores | None

    @property
    def warnings(self) -> Sequence[str]:
        """The reasons to doubt that the model is of use."""
        if self.scores:
            return self.scores.warnings
        if self.best_loss is not None and self.loss_before is not None and self.best_loss >= self.loss_before:
            return ["the validation loss did not improve. Try a lower --learning-rate, or more rows."]
        return []

    def record(self) -> dict[str, Any]:
        """Returns the `outcome` of training.json."""
        facts = {name: value for name, value in vars(self).items() if name not in ("folder", "scores")}
        return facts | ({"figures": self.scores.figures} if self.scores else {})
