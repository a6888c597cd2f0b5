"""What a run is to do, and what came of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from maskwright.train.objective import Objective


@dataclass(frozen=True)
class Scores:
    """How the trained model did on rows that it was not trained on."""

    header: Sequence[str]
    table: Sequence[Sequence[str]]
    note: str
    figures: dict[str, Any]  # the table's, for JSON
    items: Any  # a result for each row. These may hold users' text, so the model's folder never does.


@dataclass(frozen=True)
class Recipe:
    name: str
    summary: str  # for the model card: "It is BASE, ..."
    pipeline: str | None  # the hub's name for what the model does
    build: Callable[[], "Objective"]
    notes: Sequence[str] = ()  # on rows that were left out
    judge: Callable[[Any], Scores] | None = None  # is given the trained objective
    from_scratch: bool = False


@dataclass(frozen=True)
class Outcome:
    steps: int
    resumed: int  # steps that an earlier run had done
    best_step: int  # whose weights are kept
    loss_before: float
    best_loss: float
    minutes: float
    rows_a_second: float  # without the time of validation and checkpoints
    waiting: float  # the share of that time in which a step waited for its batch
    notes: list[str]
    scores: Scores | None

    def record(self) -> dict[str, Any]:
        facts = {name: value for name, value in vars(self).items() if name != "scores"}
        return facts | ({"figures": self.scores.figures} if self.scores else {})
