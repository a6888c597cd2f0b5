"""A training run from start to end: checks, resuming, and the folder that it leaves. Refusals come before torch."""

import json
import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from maskwright._version import __version__
from maskwright.corpus.manifest import hash_of
from maskwright.corpus.paths import explained
from maskwright.corpus.records import read_texts
from maskwright.corpus.running import Progress
from maskwright.errors import require
from maskwright.settings import CorpusSettings, ModelSettings
from maskwright.train.examples import hold_out
from maskwright.train.folder import RunFolder
from maskwright.train.settings import TrainSettings

if TYPE_CHECKING:
    from maskwright.train.fitting import Objective


@dataclass(frozen=True)
class Recipe:
    name: str
    summary: str  # for the model card: "It is BASE, ..."
    pipeline: str  # the hub's name for what the model does
    build: Callable[[], "Objective"]
    notes: Sequence[str] = ()  # on rows that were left out


@dataclass(frozen=True)
class Outcome:
    steps: int
    resumed: int  # steps that an earlier run had done
    best_step: int
    loss_before: float
    best_loss: float
    minutes: float
    notes: list[str]


@dataclass(frozen=True)
class Job:
    """What every `train` command is given."""

    data: str
    validation: str | None
    output: str
    reading: CorpusSettings
    model: ModelSettings
    progress: Progress
    force: bool

    def train(self, recipe: Recipe, texts: tuple[Sequence[Any], Sequence[Any]], settings: TrainSettings) -> Outcome:
        inputs = [name for name in (self.data, self.validation) if name]
        return train(recipe, texts, self.output, self.model, settings, self.progress, inputs, self.force)

    def plain_texts(self) -> tuple[list[str], list[str]]:
        self.progress("checking", 0, 0)
        texts = read_texts(self.data, self.reading)
        return hold_out(texts, read_texts(self.validation, self.reading) if self.validation else None, self.data)


def train(
    recipe: Recipe,
    texts: tuple[Sequence[Any], Sequence[Any]],
    output: str,
    model: ModelSettings,
    settings: TrainSettings,
    progress: Progress,
    inputs: Collection[str] = (),
    force: bool = False,
) -> Outcome:
    """Train on the first texts and validate on the second. `inputs` are paths that the output must not touch."""
    header: dict[str, Any] = {
        "package_version": __version__,
        "input": {"sha256": hash_of([list(part) for part in texts]), "rows": [len(part) for part in texts]},
        "settings": {"objective": recipe.name, "model": model.model, **asdict(settings)},
    }
    folder = RunFolder(output)
    with explained(output), folder.claimed(header, [*inputs, *filter(os.path.isabs, [model.model])], force):
        progress("loading", 0, 0)
        require("accelerate", "Training", "train")
        from maskwright.model.loading import revision, unobtrusive
        from maskwright.train.fitting import fit, placement
        from maskwright.train.pace import Standing

        precision, objective = placement(model)[1], recipe.build()
        header["model"] = {"revision": revision(model.model), "precision": precision}
        standing = Standing(**folder.begin(header, force) or {})
        resumed = standing.step
        progress("Training: validating" if not resumed else f"Training: going on from step {resumed:,}", 0, 0)
        state = fit(objective, texts, settings, model, folder, standing, progress)
        notes = [*recipe.notes, *objective.notes()]
        (best_step, best_loss), before = standing.best, standing.losses[0][1]
        outcome = Outcome(standing.step, resumed, best_step, before, best_loss, standing.seconds / 60, notes)
        with folder.publishing(header | {"outcome": asdict(outcome)}) as draft, unobtrusive():
            objective.save(draft)
            state.save_to_json(str(draft / "trainer_state.json"))
            (draft / "README.md").write_text(_card(recipe, header, outcome), encoding="utf-8")
        return outcome


def _card(recipe: Recipe, header: dict[str, Any], outcome: Outcome) -> str:
    settings, (rows, held_out) = dict(header["settings"]), header["input"]["rows"]
    base = settings.pop("model")
    on_hub = not os.path.isabs(base)
    base = base if on_hub else os.path.basename(base)  # the card may be published, and a path is private
    facts = {name: value for name, value in (settings | header["model"]).items() if value is not None}
    lines = [
        "---",
        "library_name: transformers",
        f"pipeline_tag: {recipe.pipeline}",
        *([f"base_model: {json.dumps(base)}"] if on_hub else []),
        "tags: [maskwright]",
        "---",
        "",
        f"# {base}, trained with maskwright {header['package_version']}",
        "",
        f"This is `{base}`, {recipe.summary}. It was trained on {rows:,} rows for {outcome.steps:,} steps.",
        f"These are the weights of step {outcome.best_step:,}, the best on {held_out:,} validation rows: "
        f"their loss is {outcome.best_loss:.3f}, against {outcome.loss_before:.3f} before training.",
        "",
        "A model can memorise its training text and write it back. Share it only where you would share that text.",
        "The licence of the base model applies.",
        "",
        "| Setting | Value |",
        "|---|---|",
        *(f"| {name} | {value} |" for name, value in facts.items()),
    ]
    return "\n".join(lines) + "\n"
