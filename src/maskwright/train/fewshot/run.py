"""`train fewshot`: read its files and start the run."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from maskwright.config.evaluation import FewShotEvalSettings
from maskwright.config.training import FewShotSettings
from maskwright.errors import InputError, OptionError, require
from maskwright.io.rows import path_of
from maskwright.train.examples import hold_out
from maskwright.train.fewshot.eval_tasks import EvalTask, read_eval_tasks, read_instructions, select_tasks
from maskwright.train.fewshot.training_tasks import excerpts_of
from maskwright.train.runs import Rows, TrainingJob
from maskwright.train.spec import Scores, TrainingResult, TrainingSpec

if TYPE_CHECKING:
    from maskwright.train.objective import Objective

Evaluate = Callable[[TrainingJob, "Objective", Sequence[EvalTask], int], Scores]  # the last is the number of shots


def fewshot(
    job: TrainingJob, settings: FewShotSettings, evaluation: FewShotEvalSettings, evaluate: Evaluate
) -> TrainingResult | None:
    trained_on, texts = _instances(job, settings.cross_task) if settings.cross_task else ([], _texts(job))
    tasks = read_eval_tasks(evaluation.evaluate, evaluation.evaluate_limit, trained_on) if evaluation.evaluate else []
    if tasks:
        for module in ("rouge_score", "sacrebleu"):
            require(module, "--evaluate", "eval")

    def build() -> "Objective":
        from maskwright.train.fewshot.objectives import SelfSupervised, Supervised

        return (Supervised if settings.cross_task else SelfSupervised)(job.model, settings)

    def score(objective: "Objective") -> Scores:
        return evaluate(job, objective, tasks, evaluation.shots)

    source = "labelled tasks" if settings.cross_task else "tasks made from raw text"
    spec = TrainingSpec(
        "fewshot", f"trained on examples of {source}", "text-generation", build, (), score if tasks else None
    )
    return job.train(spec, texts, settings)


def _texts(job: TrainingJob) -> Rows:
    split = job.plain_texts()
    for name, texts in zip((job.data, job.validation or f"The validation split of {job.data}"), split, strict=True):
        if len({excerpt.document for excerpt in excerpts_of(texts)}) < 2:
            raise InputError(f"{name} has too few texts of three sentences or more. At least 2 are needed.")
    return split


def _instances(job: TrainingJob, names: Sequence[str]) -> tuple[list[str], Rows]:
    """Returns the full names of the chosen tasks, and their instances."""
    if job.validation:
        raise OptionError("--cross-task holds out instances of its own tasks, and takes no --validation.")
    tasks = select_tasks(read_instructions(path_of(job.data)), names)
    rows = [(task.instruction, *question.shot) for task in tasks for question in task.questions[: job.reading.limit]]
    return [task.name for task in tasks], hold_out(rows, None, job.data, lambda row: row[1])
