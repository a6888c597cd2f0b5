"""`train adapt`: continue masked training on a corpus."""

from typing import TYPE_CHECKING

from maskwright.corpus.records import read_texts
from maskwright.corpus.synth import Progress
from maskwright.settings import CorpusSettings, ModelSettings
from maskwright.train.examples import hold_out
from maskwright.train.runs import Outcome, Recipe, train
from maskwright.train.settings import AdaptSettings

if TYPE_CHECKING:
    from maskwright.train.fitting import Objective


def adapt(
    data: str,
    validation: str | None,
    output: str,
    reading: CorpusSettings,
    model: ModelSettings,
    settings: AdaptSettings,
    progress: Progress,
    force: bool,
) -> Outcome:
    progress("checking", 0, 0)
    texts = hold_out(read_texts(data, reading), read_texts(validation, reading) if validation else None, data)
    inputs = [name for name in (data, validation) if name]
    return train(recipe(model, settings), texts, output, model, settings, progress, inputs, force)


def recipe(model: ModelSettings, settings: AdaptSettings) -> Recipe:
    def build() -> "Objective":
        from maskwright.train.masked import Masked

        return Masked(model, settings)

    return Recipe(
        "adapt", f"adapted to a corpus by masked training at a rate of {settings.rate:.0%}", "fill-mask", build
    )
