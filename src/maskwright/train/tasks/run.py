"""`train task`: read its files and start the run."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from maskwright.config.training import TaskColumns, TaskSettings
from maskwright.errors import InputError
from maskwright.io.tables import read_table
from maskwright.train.examples import hold_out
from maskwright.train.runs import TrainingJob
from maskwright.train.spec import Scores, TrainingResult, TrainingSpec
from maskwright.train.tasks import rows
from maskwright.train.tasks.rows import TaskRow

if TYPE_CHECKING:
    from maskwright.train.tasks.base import TaskObjective

_HELD_OUT_CHARACTERS = 400_000
_PIPELINES = {"classify": "text-classification", "regress": "text-classification", "span": "question-answering"}


def task(
    job: TrainingJob, columns: TaskColumns, settings: TaskSettings, score_task: Callable[..., Scores]
) -> TrainingResult | None:
    job.progress("checking", 0, 0)
    columns.check(settings.kind)
    training, held_out, notes = _split(job, columns, settings.kind)

    def build() -> "TaskObjective":
        from maskwright.train.tasks import labels, spans

        labelling = {"classify": labels.Classify, "regress": labels.Regress, "choice": labels.MultipleChoice}
        kinds: dict[str, Callable[..., TaskObjective]] = {**labelling, "span": spans.Spans}
        return kinds[settings.kind](job.model, settings, training)

    def evaluate(model: "TaskObjective") -> Scores:
        job.progress("Evaluating", 0, 0)
        return score_task(settings.kind, training, held_out, model.predict(held_out))

    summary = f"fine-tuned on a task of the kind `{settings.kind}`"
    if settings.reset_weights:
        summary = f"with new weights, and {summary}"
    spec = TrainingSpec("task", summary, _PIPELINES.get(settings.kind), build, notes, evaluate)
    return job.train(spec, (training, held_out), settings)


def _split(job: TrainingJob, columns: TaskColumns, kind: str) -> tuple[Sequence[TaskRow], Sequence[TaskRow], list[str]]:
    """The training rows, the validation rows and notes. All questions about one passage stay on the same side."""

    def read(name: str, limit: int | None, classes: Collection[str] | None = None) -> tuple[list[TaskRow], int]:
        return read_table(name, replace(job.reading, limit=limit), partial(rows.parser, kind, columns, classes))

    def group(row: TaskRow) -> str:
        texts = {"span": row.texts[-1:], "choice": row.texts[:1]}.get(kind, row.texts)
        return f"[{chr(0).join(texts)}]"  # the brackets stop `hold_out` from dropping an empty text

    (given, skipped), validation = read(job.data, job.reading.limit), None
    if job.validation:
        validation, more = read(job.validation, None, {row.label for row in given} if kind == "classify" else None)
        skipped += more
    training, held_out = hold_out(given, validation, job.data, group, _HELD_OUT_CHARACTERS)
    if validation is None:
        groups = set(map(group, held_out))
        held_out = [row for row in given if group(row) in groups]
    labels = {row.label for row in training}
    if kind == "classify" and (missing := sorted({row.label for row in held_out} - labels)):
        raise InputError(f"{job.data}: {rows.unseen_label(missing[0], labels)} Add such rows, or give --validation.")
    if len(labels) < 2 and kind in ("classify", "regress"):
        raise InputError(
            f"All training rows of {job.data} have one label, {labels.pop()!r}: there is nothing to learn."
        )
    counts = {
        "Bad rows left out": skipped,
        "Left out of training, as their text is also for validation": len(given) - len(training) if validation else 0,
    }
    return training, held_out, [f"{what}: {count:,}." for what, count in counts.items() if count]
