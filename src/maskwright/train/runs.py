"""A training run from start to end. It validates the input before importing torch, so that errors are fast."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Protocol

from maskwright._version import __version__
from maskwright.config.corpus import CorpusSettings
from maskwright.config.model import ModelSettings
from maskwright.config.option import hash_of
from maskwright.config.revisions import pinned_to, revisions_in
from maskwright.config.training import RunSettings, TrainSettings
from maskwright.errors import InputError, OptionError, require
from maskwright.io.paths import explain_os_errors, output_name
from maskwright.io.records import read_texts
from maskwright.io.rows import Source
from maskwright.jobs.frames import as_source
from maskwright.jobs.resumable import Progress
from maskwright.model.adapters import Adapter
from maskwright.train import processes
from maskwright.train.examples import Split, hold_out
from maskwright.train.folder import RunFolder
from maskwright.train.model_card import model_card
from maskwright.train.spec import TrainingResult, TrainingSpec

if TYPE_CHECKING:
    from maskwright.train.objective import Objective

Rows = tuple[Sequence[Any], Sequence[Any]]  # a `Split`, or any pair of training and validation rows


class TrainingData(Protocol):
    fingerprint: dict[str, Any]  # identifies the data, so that a run does not resume on other data

    def items(self, objective: "Objective") -> Split[Any]: ...


class _RowsInMemory:
    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.fingerprint = {"sha256": hash_of([list(part) for part in rows]), "rows": [len(part) for part in rows]}

    def items(self, objective: "Objective") -> Split[Any]:
        items = Split(objective.items([*self.rows[0], *objective.added_rows]), objective.items(self.rows[1]))
        if not items.train or not items.validation:
            raise InputError("The texts have no tokens that the model knows: too few rows to train on.")
        return items


@dataclass(frozen=True)
class TrainingJob:
    """The arguments that every `train` command takes."""

    data: Source
    validation: Source | None
    output: str
    reading: CorpusSettings
    model: ModelSettings
    progress: Progress
    force: bool

    @property
    def inputs(self) -> list[Source]:
        return [name for name in (self.data, self.validation) if name]

    def train(self, spec: TrainingSpec, data: Rows | TrainingData, settings: TrainSettings) -> TrainingResult | None:
        return train(spec, data, self.output, self.model, settings, self.progress, self.inputs, self.force)

    def plain_texts(self) -> Split[str]:
        self.progress("checking", 0, 0)
        texts = read_texts(self.data, self.reading)
        return hold_out(texts, read_texts(self.validation, self.reading) if self.validation else None, self.data)


@contextmanager
def open_job(data: Any, output: Any, options: Mapping[str, Any], progress: Progress | None) -> Iterator[TrainingJob]:
    """Yields the job for these arguments. A DataFrame or a Dataset can be read until the block ends."""
    run, reading, model = RunSettings.among(options), CorpusSettings.among(options), ModelSettings.among(options)
    folder = output_name(output)
    with ExitStack() as stack:
        source = stack.enter_context(as_source(data))
        validation = None if run.validation is None else stack.enter_context(as_source(run.validation, "validation"))
        yield TrainingJob(source, validation, folder, reading, model, progress or (lambda *_: None), run.force)


def train(
    spec: TrainingSpec,
    data: Rows | TrainingData,
    output: str,
    model: ModelSettings,
    settings: TrainSettings,
    progress: Progress,
    inputs: Collection[Source] = (),
    force: bool = False,
) -> TrainingResult | None:
    """Trains into `output`, which must not overwrite `inputs`. Only the first process returns a result."""
    data, is_first = _RowsInMemory(data) if isinstance(data, tuple) else data, processes.is_main()
    base = None if spec.from_scratch else model.model
    settings.micro_batches(processes.count())  # raises if the processes cannot share a batch equally
    header: dict[str, Any] = {
        "package_version": __version__,
        "input": data.fingerprint,
        "settings": {"objective": spec.name, "model": base, **asdict(settings), "processes": processes.count()},
    }
    models = [base, adapter.base] if base and (adapter := Adapter.at(base)) else [base]
    protected = [*inputs, *(name for name in models if name and os.path.isabs(name))]
    folder = RunFolder(output, settings)
    with explain_os_errors(output), folder.locked(header, protected, force) if is_first else nullcontext():
        progress("loading" if base else "Starting", 0, 0)
        require("accelerate", "Training", "train")
        from maskwright.model.loading import quiet_transformers, revision
        from maskwright.train.loop import device_and_precision, train_with_checkpoints
        from maskwright.train.schedule import RunState

        device, precision = device_and_precision(model)
        if settings.optimiser.fsdp and not processes.can_shard(device.type):
            raise OptionError("--fsdp shards a model over GPUs, so it needs several of them, under torchrun.")
        processes.join_group(on_cpu=device.type == "cpu")
        stopped = {"name": base, "revision": None if force else folder.stopped_revision()}
        with pinned_to(revisions_in(stopped)):
            with processes.first_before_others():
                objective = spec.build()
                items = data.items(objective)
            header["model"] = {"revision": base and revision(base), "precision": precision}
        saved = processes.broadcast(folder.begin(header, force) if is_first else None)
        run = RunState(**saved) if saved else RunState(keeps_best=objective.keeps_best)
        resumed = run.step
        progress(f"Training: resuming from step {resumed:,}" if resumed else "Training: validating", 0, 0)
        trainer_state = train_with_checkpoints(objective, items, settings, model, folder, run, progress)
        processes.wait()
        processes.leave_group()
        if not is_first:
            return None
        step_seconds = run.working_seconds + run.waiting_seconds
        outcome = TrainingResult(
            folder=str(folder.path),
            steps=run.step,
            resumed=resumed,
            best_step=run.best_step,
            loss_before=dict(run.losses).get(0),
            best_loss=run.best_loss,
            minutes=run.seconds / 60,
            rows_a_second=run.step * settings.batch_size / step_seconds,
            waiting=run.waiting_seconds / step_seconds,
            notes=[*spec.notes, *objective.notes()],
            scores=spec.evaluate(objective) if spec.evaluate else None,
        )
        record = {"steps": run.step} if objective.privacy else outcome.record()  # times tell of the rows' lengths
        with folder.publishing(header | {"outcome": record}) as draft, quiet_transformers():
            objective.save(draft)
            if not objective.privacy:
                trainer_state.save_to_json(str(draft / "trainer_state.json"))
            counts = header["input"].get("rows") or [len(part) for part in items]
            (draft / "README.md").write_text(model_card(spec, header, counts, outcome), encoding="utf-8")
        return outcome
