"""`train fewshot`, from its files to a run."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from maskwright.errors import InputError, OptionError, require
from maskwright.train.examples import hold_out
from maskwright.train.fewshot.drills import passages_of
from maskwright.train.fewshot.exams import Exam, named, read_exams, read_instructions
from maskwright.train.fewshot.settings import ExamSettings, FewShotSettings
from maskwright.train.fewshot.verdict import Marks, verdict
from maskwright.train.outcome import Outcome, Recipe, Verdict
from maskwright.train.runs import Job, Split

if TYPE_CHECKING:
    from maskwright.train.objective import Objective


def fewshot(job: Job, settings: FewShotSettings, examining: ExamSettings) -> Outcome | None:
    taught, texts = _instances(job, settings.cross_task) if settings.cross_task else ([], _texts(job))
    exams = read_exams(examining.evaluate, examining.evaluate_limit, taught) if examining.evaluate else []
    if exams:
        require("sacrebleu", "--evaluate", "eval")

    def build() -> "Objective":
        from maskwright.train.fewshot.learning import SelfSupervised, Supervised

        return (Supervised if taught else SelfSupervised)(job.model, settings)

    def judge(objective: "Objective") -> Verdict:
        from maskwright.model.loading import load_causal_model

        after = _sit(job, "after", objective.model, objective.tokenizer, exams, examining.shots)
        base, tokenizer = load_causal_model(job.model.model, job.model.trust_remote_code)
        before = _sit(job, "before", base.to(objective.model.device), tokenizer, exams, examining.shots)
        return verdict(exams, before, after, examining.shots)

    source = "labelled tasks" if taught else "tasks made from raw text"
    recipe = Recipe(
        "fewshot", f"trained on examples of {source}", "text-generation", build, (), judge if exams else None
    )
    return job.train(recipe, texts, settings)


def _texts(job: Job) -> Split:
    split = job.plain_texts()
    for name, texts in zip((job.data, job.validation or f"What is held out of {job.data}"), split, strict=True):
        if len({passage.document for passage in passages_of(texts)}) < 2:
            raise InputError(f"{name} has too few texts of three sentences or more. At least 2 are needed.")
    return split


def _instances(job: Job, names: Sequence[str]) -> tuple[list[str], Split]:
    if job.validation:
        raise OptionError("--cross-task holds out instances of its own tasks, and takes no --validation.")
    exams = named(read_instructions(Path(job.data).expanduser()), names)
    rows = [(exam.instruction, *question.shot) for exam in exams for question in exam.questions[: job.reading.limit]]
    return [exam.name for exam in exams], hold_out(rows, None, job.data, lambda row: row[1])


def _sit(job: Job, stage: str, model: Any, tokenizer: Any, exams: Sequence[Exam], shots: int) -> Marks:
    from maskwright.model.loading import unobtrusive
    from maskwright.train.fewshot.sitting import Candidate

    candidate, done, total = Candidate(model, tokenizer, shots), count(1), sum(len(e.questions) for e in exams)
    with unobtrusive():
        label = f"Evaluating the model {stage} training"
        return {exam.name: candidate.sit(exam, lambda: job.progress(label, next(done), total)) for exam in exams}
