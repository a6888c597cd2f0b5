"""`train task`, from its files to a run."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from maskwright.config.training import TaskColumns, TaskSettings
from maskwright.errors import InputError
from maskwright.io.tables import read_table
from maskwright.train.examples import hold_out
from maskwright.train.outcome import Outcome, Recipe, Scores
from maskwright.train.runs import TrainingJob
from maskwright.train.tasks import rows
from maskwright.train.tasks.rows import TaskRow

if TYPE_CHECKING:
    from maskwright.train.tasks.base import TaskObjective

_HELD_OUT_CHARACTERS = 400_000
_PIPELINES = {"classify": "text-classification", "regress": "text-classification", "span": "question-answering"}


def task(
    job: TrainingJob, columns: TaskColumns, settings: TaskSettings, score_task: Callable[..., Scores]
) -> Outcome | None:
    job.progress("checking", 0, 0)
    columns.check(settings.kind)
    trained, held, notes = _split(job, columns, settings.kind)

    def build() -> "TaskObjective":
        from maskwright.train.tasks import labels, spans

        labelling = {"classify": labels.Classify, "regress": labels.Regress, "choice": labels.Choice}
        kinds: dict[str, Callable[..., TaskObjective]] = {**labelling, "span": spans.Spans}
        return kinds[settings.kind](job.model, settings, trained)

    def judge(model: "TaskObjective") -> Scores:
        job.progress("Judging", 0, 0)
        return score_task(settings.kind, trained, held, model.predict(held))

    summary = f"{'with new weights, and ' * settings.reset_weights}fine-tuned on a task of the kind `{settings.kind}`"
    recipe = Recipe("task", summary, _PIPELINES.get(settings.kind), build, notes, judge)
    return job.train(recipe, (trained, held), settings)


def _split(job: TrainingJob, columns: TaskColumns, kind: str) -> tuple[Sequence[TaskRow], Sequence[TaskRow], list[str]]:
    """All questions on one passage are on one side."""

    def read(name: str, limit: int | None, classes: Collection[str] | None = None) -> tuple[list[TaskRow], int]:
        return read_table(name, replace(job.reading, limit=limit), partial(rows.parser, kind, columns, classes))

    def subject(row: TaskRow) -> str:
        about = {"span": row.texts[-1:], "choice": row.texts[:1]}.get(kind, row.texts)
        return f"[{chr(0).join(about)}]"  # an empty text is a row like any other

    (given, skipped), validation = read(job.data, job.reading.limit), None
    if job.validation:
        validation, more = read(job.validation, None, {row.label for row in given} if kind == "classify" else None)
        skipped += more
    trained, held = hold_out(given, validation, job.data, subject, _HELD_OUT_CHARACTERS)
    if validation is None:
        subjects = set(map(subject, held))
        held = [row for row in given if subject(row) in subjects]
    labels = {row.label for row in trained}
    if kind == "classify" and (missing := sorted({row.label for row in held} - labels)):
        raise InputError(f"{job.data}: {rows.unseen(missing[0], labels)} Give it more rows, or a --validation file.")
    if len(labels) < 2 and kind in ("classify", "regress"):
        raise InputError(
            f"All training rows of {job.data} have one label, {labels.pop()!r}: there is nothing to learn."
        )
    counts = {
        "Bad rows left out": skipped,
        "Left out of training, as their text is also for validation": len(given) - len(trained) if validation else 0,
    }
    return trained, held, [f"{what}: {count:,}." for what, count in counts.items() if count]
