"""`train adapt`: continue masked training on a corpus."""

from typing import TYPE_CHECKING

from maskwright.config.model import ModelSettings
from maskwright.config.training import AdaptSettings
from maskwright.train.outcome import Outcome, Recipe
from maskwright.train.runs import TrainingJob

if TYPE_CHECKING:
    from maskwright.train.objective import Objective


def adapt(job: TrainingJob, settings: AdaptSettings) -> Outcome | None:
    return job.train(recipe(job.model, settings), job.plain_texts(), settings)


def recipe(model: ModelSettings, settings: AdaptSettings) -> Recipe:
    def build() -> "Objective":
        from maskwright.train.masked import MaskedLanguageModelling

        return MaskedLanguageModelling(model, settings)

    return Recipe(
        "adapt", f"adapted to a corpus by masked training at a rate of {settings.rate:.0%}", "fill-mask", build
    )
