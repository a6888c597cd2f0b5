"""`train fewshot`, from its files to a run."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from maskwright.config.evaluation import FewShotEvalSettings
from maskwright.config.training import FewShotSettings
from maskwright.errors import InputError, OptionError, require
from maskwright.train.examples import hold_out
from maskwright.train.fewshot.eval_tasks import EvalTask, named, read_eval_tasks, read_instructions
from maskwright.train.fewshot.training_tasks import passages_of
from maskwright.train.outcome import Outcome, Recipe, Scores
from maskwright.train.runs import Rows, TrainingJob

if TYPE_CHECKING:
    from maskwright.train.objective import Objective

Evaluate = Callable[[TrainingJob, "Objective", Sequence[EvalTask], int], Scores]  # the last is the number of shots


def fewshot(
    job: TrainingJob, settings: FewShotSettings, examining: FewShotEvalSettings, evaluate: Evaluate
) -> Outcome | None:
    taught, texts = _instances(job, settings.cross_task) if settings.cross_task else ([], _texts(job))
    exams = read_eval_tasks(examining.evaluate, examining.evaluate_limit, taught) if examining.evaluate else []
    if exams:
        require("sacrebleu", "--evaluate", "eval")

    def build() -> "Objective":
        from maskwright.train.fewshot.learning import SelfSupervised, Supervised

        return (Supervised if taught else SelfSupervised)(job.model, settings)

    def judge(objective: "Objective") -> Scores:
        return evaluate(job, objective, exams, examining.shots)

    source = "labelled tasks" if taught else "tasks made from raw text"
    recipe = Recipe(
        "fewshot", f"trained on examples of {source}", "text-generation", build, (), judge if exams else None
    )
    return job.train(recipe, texts, settings)


def _texts(job: TrainingJob) -> Rows:
    split = job.plain_texts()
    for name, texts in zip((job.data, job.validation or f"What is held out of {job.data}"), split, strict=True):
        if len({passage.document for passage in passages_of(texts)}) < 2:
            raise InputError(f"{name} has too few texts of three sentences or more. At least 2 are needed.")
    return split


def _instances(job: TrainingJob, names: Sequence[str]) -> tuple[list[str], Rows]:
    if job.validation:
        raise OptionError("--cross-task holds out instances of its own tasks, and takes no --validation.")
    exams = named(read_instructions(Path(job.data).expanduser()), names)
    rows = [(exam.instruction, *question.shot) for exam in exams for question in exam.questions[: job.reading.limit]]
    return [exam.name for exam in exams], hold_out(rows, None, job.data, lambda row: row[1])
