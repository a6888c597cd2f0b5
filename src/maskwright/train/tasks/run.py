"""`train task`: read its files and start the run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from maskwright.config.training import TaskColumns, TaskSettings
from maskwright.errors import InputError, OptionError, require
from maskwright.io.rows import Source
from maskwright.model.task_record import TaskRecord
from maskwright.train.examples import hold_out
from maskwright.train.folder import RunFolder
from maskwright.train.runs import TrainingJob
from maskwright.train.spec import Scores, TrainingResult, TrainingSpec
from maskwright.train.tasks import recipe
from maskwright.train.tasks.card import PIPELINES, usage
from maskwright.train.tasks.reading import read_task
from maskwright.train.tasks.rows import TaskRow, class_shares, unseen_label
from maskwright.train.tasks.split import SourcedRow, group_numbers, stratified_groups

if TYPE_CHECKING:
    from maskwright.train.tasks.base import TaskObjective

_HELD_OUT_CHARACTERS = 400_000


class _Data(NamedTuple):
    training: Sequence[TaskRow]
    held_out: Sequence[TaskRow]
    sources: int  # the number of rows, not counting their variants
    record: TaskRecord
    notes: list[str]


def task(job: TrainingJob, options: Mapping[str, Any], score_task: Callable[..., Scores]) -> TrainingResult | None:
    """Trains and scores a task model. `options` are those that the user gave."""
    job.progress("checking", 0, 0)
    predates_recipes = not job.force and RunFolder(job.output).predates_recipes()  # it goes on as it began
    names_tags = any(options.get(name) for name in ("spans_column", "tags_column"))
    defaults = {"kind": "tag" if names_tags else "classify"} | ({"recipe": "plain"} if predates_recipes else {})
    columns, settings = TaskColumns.among(options), TaskSettings.with_defaults({**defaults, **options})
    columns.check(settings.kind)
    if settings.kind == "regress":  # its score needs this, and must not fail after the training
        require("scipy", "train task", "train")
    data = _read(job, columns, settings, by_source=not predates_recipes)
    if settings.augment and len(data.training[0].texts) > 1:
        raise OptionError("--augment cannot teach a relation between two texts, such as entailment. Leave it out.")
    settings, masked_model = recipe.with_defaults(settings, options, data.sources), job.model
    if not (options.get("model") or options.get("revision")):
        job = replace(job, model=recipe.default_model(job.model, settings, data.training))

    def build() -> "TaskObjective":
        from maskwright.train.loop import device_and_precision
        from maskwright.train.tasks import augment, labels, spans, tags

        labelling = {"classify": labels.Classify, "regress": labels.Regress, "choice": labels.MultipleChoice}
        kinds: dict[str, Callable[..., TaskObjective]] = {**labelling, "span": spans.Spans, "tag": tags.Tag}
        added = augment.variants(data.training, settings, masked_model, job.progress) if settings.augment else []
        objective = kinds[settings.kind](job.model, settings, [*data.training, *added])
        objective.added_rows = added
        objective.record(data.record)
        if settings.recipe == "auto":
            job.progress("Fitting the head", 0, 0)
            objective.start_from_probe([*data.training, *added], data.sources, *device_and_precision(job.model))
        if settings.adapter:
            objective.use_low_rank(job.model.model, settings.seed, saves_adapter=True)
        return objective

    def evaluate(model: "TaskObjective") -> Scores:
        job.progress("Evaluating", 0, 0)
        return score_task(settings.kind, data.training, data.held_out, model.predict(data.held_out))

    summary = f"fine-tuned on a task of the kind `{settings.kind}`"
    if settings.reset_weights:
        summary = f"with new weights, and {summary}"
    if settings.augment:
        summary += ", with model-labelled variants of its rows"
    pipeline, lines = PIPELINES.get(settings.kind), usage(settings.kind, data.training[0], settings.adapter)
    spec = TrainingSpec("task", summary, pipeline, build, data.notes, evaluate, usage=lines)
    return job.train(spec, (data.training, data.held_out), settings)


def _read(job: TrainingJob, columns: TaskColumns, settings: TaskSettings, by_source: bool) -> _Data:
    kind, text_of = settings.kind, partial(_grouping_text, settings.kind)
    file = read_task(job.data, job.reading, kind, columns, None)
    given, skipped, validation = file.rows, file.skipped, None
    if job.validation:
        classes = {name for entry in given for name in entry.row.label} if kind == "classify" else None
        spans = tuple(file.record.spans_columns)
        reading, named = replace(job.reading, limit=None, spans_column=spans), replace(columns, group_column=None)
        other = read_task(job.validation, reading, kind, named, classes)
        validation, skipped = [entry.row for entry in other.rows], skipped + other.skipped
    if kind == "classify" and all(
        len(row.label) == 1 for row in [*(entry.row for entry in given), *(validation or ())]
    ):
        given = [entry._replace(row=_with_one_class(entry.row)) for entry in given]
        validation = validation and list(map(_with_one_class, validation))
    if not by_source:
        given = [SourcedRow(entry.row) for entry in given]
    rows, groups = [entry.row for entry in given], group_numbers(given, text_of)
    training, held_out = hold_out(rows, validation, job.data, text_of, _HELD_OUT_CHARACTERS)
    _check_labels(job.data, kind, rows, ())
    if validation is None:
        texts = set(map(text_of, held_out))
        chosen = {group for row, group in zip(rows, groups, strict=True) if text_of(row) in texts}
        if settings.recipe == "auto" and not (chosen := stratified_groups(given, groups, partial(_classes, kind))):
            raise InputError(
                f"No row of {job.data} can be held out, as each is the only source of its class. "
                "Add rows, or give --validation."
            )
        training = [row for row, group in zip(rows, groups, strict=True) if group not in chosen]
        held = [entry for entry, group in zip(given, groups, strict=True) if group in chosen]
        # Where the file has a source's original, that alone scores the model, since its variants are model-made.
        held_out = [entry.row for entry in held if entry.is_original] or [entry.row for entry in held]
    _check_labels(job.data, kind, training, held_out)
    counts = {
        "Bad rows left out": skipped,
        "Left out of training, as their text is also for validation": len(rows) - len(training) if validation else 0,
        "Sources of the rows, each of which was kept on one side of the split": (
            0 if validation or not any(entry.source for entry in given) else len(set(groups))
        ),
    }
    notes = [f"{what}: {count:,}." for what, count in counts.items() if count]
    return _Data(training, held_out, len(set(groups)), file.record, notes)


def _grouping_text(kind: str, row: TaskRow) -> str:
    """Returns the text that keeps rows on one side of the split, as all questions about a passage must be."""
    texts = {"span": row.texts[-1:], "choice": row.texts[:1]}.get(kind, row.texts)
    return f"[{chr(0).join(texts)}]"  # the brackets stop `hold_out` from dropping an empty text


def _with_one_class(row: TaskRow) -> TaskRow:
    return row._replace(label=row.label[0])


def _classes(kind: str, row: TaskRow) -> set[str]:
    return {label for *_, label in row.label} if kind == "tag" else set(class_shares(row.label))


def _check_labels(name: Source, kind: str, training: Sequence[TaskRow], held_out: Sequence[TaskRow]) -> None:
    labels = {row.label for row in training}
    if not labels:
        raise InputError(f"All rows of {name} have one source, so none is left to train on. Give --validation.")
    if kind == "classify":
        known, wanted = ({own for row in rows for own in _classes(kind, row)} for rows in (training, held_out))
        if missing := wanted - known:
            raise InputError(f"{name}: {unseen_label(min(missing), known)} Add such rows, or give --validation.")
    if kind == "tag" and not any(labels):
        raise InputError(f"No training row of {name} has a labelled span: there is nothing to learn.")
    if len(labels) < 2 and kind in ("classify", "regress"):
        raise InputError(f"All training rows of {name} have one label, {labels.pop()!r}: there is nothing to learn.")
