"""A causal model answers questions after a few examples."""

import copy
import inspect
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
import torch

from maskwright.eval.metrics.intervals import Estimate, mean_of_means
from maskwright.eval.metrics.overlap import rouge
from maskwright.model.loading import load_causal_model, quiet_transformers
from maskwright.text.seeds import text_key
from maskwright.train.fewshot.eval_tasks import EvalTask, Question
from maskwright.train.fewshot.prompts import Prompter
from maskwright.train.objective import Objective
from maskwright.train.outcome import Scores
from maskwright.train.runs import TrainingJob

LONGEST_ANSWER = 48  # tokens
Marks = Mapping[str, Sequence[float]]  # for each task, a score for each question


class FewShotEvaluator:
    def __init__(self, model: Any, tokenizer: Any, shots: int) -> None:
        self._model, self._prompter, self._shots = model.eval(), Prompter(model, tokenizer), shots
        self._answer_room = min(LONGEST_ANSWER, self._prompter.longest // 2)

    def sit(self, exam: EvalTask, done: Callable[[], None]) -> list[float]:
        """From 0 to 100 for each question: right or wrong, or the ROUGE-L of a free answer."""
        marks = []
        for question in exam.questions:
            answer = self.answer(exam, question)
            best = (answer == text if question.options else rouge(text, answer)[2] for text in question.answers)
            marks.append(100.0 * max(best))
            done()
        return marks

    @torch.inference_mode()
    def answer(self, exam: EvalTask, question: Question) -> str:
        """Each question draws its own shots, which are the same for every model."""
        order = np.random.default_rng(text_key(0, question.input, 0)).permutation(len(exam.shots))[: self._shots]
        room = self._prompter.longest - self._answer_room
        prompt = self._prompter.prompt(exam.instruction, [exam.shots[n] for n in order], question.input, room)
        if not question.options:
            return self._write(prompt)
        return question.options[int(np.argmax(self.option_scores(prompt, question.options)))]

    def option_scores(self, prompt: list[int], options: Sequence[str]) -> list[float]:
        """The mean log-probability of each option's tokens. The prompt is read once."""
        read, scores = self._read(prompt, None, 1), []
        for option in options:
            tokens, logits = self._prompter.encode(f" {option}")[: self._answer_room], read.logits[0, -1:]
            if len(tokens) > 1:
                logits = torch.cat([logits, self._read(tokens[:-1], copy.deepcopy(read.past_key_values), 0).logits[0]])
            scores.append(float(logits.float().log_softmax(1)[range(len(tokens)), tokens].mean()))
        return scores

    def _write(self, prompt: list[int]) -> str:
        tokenizer, tokens = self._prompter.tokenizer, torch.tensor([prompt], device=self._model.device)
        written = self._model.generate(
            input_ids=tokens,
            attention_mask=torch.ones_like(tokens),
            max_new_tokens=self._answer_room,
            do_sample=False,
            num_beams=1,
            stopping_criteria=[
                lambda tokens, *_, **__: torch.tensor(["\n" in tokenizer.decode(tokens[0, -1:])]).to(tokens.device)
            ],
        )
        return str(tokenizer.decode(written[0, len(prompt) :], skip_special_tokens=True)).partition("\n")[0].strip()

    def _read(self, tokens: list[int], cache: Any, keep: int) -> Any:
        inputs = torch.tensor([tokens], device=self._model.device)
        name = "cache" if "cache" in inspect.signature(self._model.forward).parameters else "past_key_values"
        return self._model(input_ids=inputs, use_cache=True, logits_to_keep=keep, **{name: cache})


def evaluate(job: TrainingJob, objective: Objective, exams: Sequence[EvalTask], shots: int) -> Scores:
    """Evaluate the trained model, and the model that it started from."""

    def marks(stage: str, model: Any, tokenizer: Any) -> Marks:
        candidate, done, total = (
            FewShotEvaluator(model, tokenizer, shots),
            count(1),
            sum(len(e.questions) for e in exams),
        )
        with quiet_transformers():
            label = f"Evaluating the model {stage} training"
            return {exam.name: candidate.sit(exam, lambda: job.progress(label, next(done), total)) for exam in exams}

    after = marks("after", objective.model, objective.tokenizer)
    base, tokenizer = load_causal_model(job.model.model, job.model.trust_remote_code)
    return verdict(exams, marks("before", base.to(objective.model.device), tokenizer), after, shots)


def verdict(exams: Sequence[EvalTask], before: Marks, after: Marks, shots: int) -> Scores:
    groups = {exam.name: [exam.name] for exam in exams}
    for name, has_options in (("SuperGLUE", True), ("Natural Instructions", False)):
        if members := [exam.name for exam in exams if bool(exam.questions[0].options) == has_options]:
            groups[f"{name}, mean"] = members
    figures = {name: compare_means(before, after, members) for name, members in groups.items()}
    table = [
        [name, f"{sum(len(before[member]) for member in members):,}"]
        + [figure.show(1, signed=column == "gap") for column, figure in figures[name].items()]
        for name, members in groups.items()
    ]
    note = (
        f"Accuracy for SuperGLUE and ROUGE-L for Natural Instructions, with up to {shots} shots. "
        "Intervals are 95% bootstraps, and each gap is paired by question."
    )
    return Scores(["Task", "Items", "Before", "After", "Gap"], table, note, figures, {"before": before, "after": after})


def compare_means(before: Marks, after: Marks, members: Sequence[str]) -> dict[str, Estimate]:
    old, new = ([np.array(marks[name]) for name in members] for marks in (before, after))
    gaps = [b - a for a, b in zip(old, new, strict=True)]
    return {"before": mean_of_means(old), "after": mean_of_means(new), "gap": mean_of_means(gaps)}
