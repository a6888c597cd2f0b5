"""A training run from start to end: checks, resuming, and the folder that it leaves. Refusals come before torch."""

import os
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Protocol

from maskwright._version import __version__
from maskwright.config.corpus import CorpusSettings
from maskwright.config.model import ModelSettings
from maskwright.config.option import hash_of
from maskwright.config.training import TrainSettings
from maskwright.errors import InputError, OptionError, require
from maskwright.io.paths import explain_os_errors
from maskwright.io.records import read_texts
from maskwright.jobs.resumable import Progress
from maskwright.train import processes
from maskwright.train.card import model_card
from maskwright.train.examples import hold_out
from maskwright.train.folder import RunFolder
from maskwright.train.outcome import Outcome, Recipe

if TYPE_CHECKING:
    from maskwright.train.objective import Objective

Split = tuple[Sequence[Any], Sequence[Any]]  # to train on, and to validate on


class Material(Protocol):
    def describe(self) -> dict[str, Any]:
        """What tells it from any other input."""

    def items(self, objective: "Objective") -> Split: ...


@dataclass(frozen=True)
class _InMemory:
    texts: Split

    def describe(self) -> dict[str, Any]:
        return {"sha256": hash_of([list(part) for part in self.texts]), "rows": [len(part) for part in self.texts]}

    def items(self, objective: "Objective") -> Split:
        items, held_out = map(objective.items, self.texts)
        if not items or not held_out:
            raise InputError("The texts have no tokens that the model knows: too few rows to train on.")
        return items, held_out


@dataclass(frozen=True)
class TrainingJob:
    """What every `train` command is given."""

    data: str
    validation: str | None
    output: str
    reading: CorpusSettings
    model: ModelSettings
    progress: Progress
    force: bool

    def train(self, recipe: Recipe, texts: Split | Material, settings: TrainSettings) -> Outcome | None:
        inputs = [name for name in (self.data, self.validation) if name]
        return train(recipe, texts, self.output, self.model, settings, self.progress, inputs, self.force)

    def plain_texts(self) -> tuple[list[str], list[str]]:
        self.progress("checking", 0, 0)
        texts = read_texts(self.data, self.reading)
        return hold_out(texts, read_texts(self.validation, self.reading) if self.validation else None, self.data)


def train(
    recipe: Recipe,
    texts: Split | Material,
    output: str,
    model: ModelSettings,
    settings: TrainSettings,
    progress: Progress,
    inputs: Collection[str] = (),
    force: bool = False,
) -> Outcome | None:
    """`inputs` are paths that the output must not touch. Of several processes, the first alone has an outcome."""
    material, first = _InMemory(texts) if isinstance(texts, tuple) else texts, processes.is_first()
    base = None if recipe.from_scratch else model.model
    settings.micro_batches(processes.count())
    header: dict[str, Any] = {
        "package_version": __version__,
        "input": material.describe(),
        "settings": {"objective": recipe.name, "model": base, **asdict(settings), "processes": processes.count()},
    }
    folder, guarded = RunFolder(output, settings), [*inputs, *filter(os.path.isabs, [base or ""])]
    with explain_os_errors(output), folder.claimed(header, guarded, force) if first else nullcontext():
        progress("loading" if base else "Starting", 0, 0)
        require("accelerate", "Training", "train")
        from maskwright.model.loading import quiet_transformers, revision
        from maskwright.train.fitting import fit, placement
        from maskwright.train.pace import Standing

        device, precision = placement(model)
        if settings.optimiser.fsdp and not processes.can_shard(device.type):
            raise OptionError("--fsdp shards a model over GPUs, so it needs several of them, under torchrun.")
        processes.join(on_cpu=device.type == "cpu")
        with processes.first_goes_first():
            objective = recipe.build()
            data = material.items(objective)
        header["model"] = {"revision": base and revision(base), "precision": precision}
        seal = processes.agreed(folder.begin(header, force) if first else None)
        standing = Standing(**seal or {"keeps_best": objective.keeps_best})
        resumed = standing.step
        progress("Training: validating" if not resumed else f"Training: going on from step {resumed:,}", 0, 0)
        state = fit(objective, data, settings, model, folder, standing, progress)
        processes.wait()
        processes.leave()
        if not first:
            return None
        busy = standing.working_seconds + standing.waiting_seconds
        outcome = Outcome(
            steps=standing.step,
            resumed=resumed,
            best_step=standing.best[0],
            loss_before=standing.losses[0][1],
            best_loss=standing.best[1],
            minutes=standing.seconds / 60,
            rows_a_second=standing.step * settings.batch_size / busy,
            waiting=standing.waiting_seconds / busy,
            notes=[*recipe.notes, *objective.notes()],
            scores=recipe.judge(objective) if recipe.judge else None,
        )
        with folder.publishing(header | {"outcome": outcome.record()}) as draft, quiet_transformers():
            objective.save(draft)
            state.save_to_json(str(draft / "trainer_state.json"))
            rows = header["input"].get("rows") or [len(part) for part in data]
            (draft / "README.md").write_text(model_card(recipe, header, rows, outcome), encoding="utf-8")
        return outcome
