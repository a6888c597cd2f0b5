"""Few-shot evaluation of a causal model, before and after `train fewshot`."""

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
from maskwright.train.fewshot.objectives import Prompter
from maskwright.train.objective import Objective
from maskwright.train.runs import TrainingJob
from maskwright.train.spec import Scores

MAX_ANSWER_TOKENS = 48
ScoresByTask = Mapping[str, Sequence[float]]  # for each task, a score for each question


class FewShotEvaluator:
    def __init__(self, model: Any, tokenizer: Any, shots: int) -> None:
        self._model, self._prompter, self._shots = model.eval(), Prompter(model, tokenizer), shots
        self._answer_room = min(MAX_ANSWER_TOKENS, self._prompter.longest // 2)

    def score(self, task: EvalTask, on_answer: Callable[[], None]) -> list[float]:
        """Returns a score from 0 to 100 for each question: right or wrong if it has options, and otherwise ROUGE-L."""
        scores = []
        for question in task.questions:
            answer = self.answer(task, question)
            best = (answer == text if question.options else rouge(text, answer)[2] for text in question.answers)
            scores.append(100.0 * max(best))
            on_answer()
        return scores

    @torch.inference_mode()
    def answer(self, task: EvalTask, question: Question) -> str:
        """Answers a question after its own sample of shots, which is the same for every model."""
        order = np.random.default_rng(text_key(0, question.input, 0)).permutation(len(task.shots))[: self._shots]
        room = self._prompter.longest - self._answer_room
        prompt = self._prompter.prompt(task.instruction, [task.shots[n] for n in order], question.input, room)
        if not question.options:
            return self._generate(prompt)
        return question.options[int(np.argmax(self.option_scores(prompt, question.options)))]

    def option_scores(self, prompt: list[int], options: Sequence[str]) -> list[float]:
        """Returns the mean log-probability of each option's tokens. The prompt is run once, and its cache reused."""
        output, scores = self._forward(prompt, None, 1), []
        for option in options:
            tokens, logits = self._prompter.encode(f" {option}")[: self._answer_room], output.logits[0, -1:]
            if len(tokens) > 1:
                rest = self._forward(tokens[:-1], copy.deepcopy(output.past_key_values), 0)
                logits = torch.cat([logits, rest.logits[0]])
            scores.append(float(logits.float().log_softmax(1)[range(len(tokens)), tokens].mean()))
        return scores

    def _generate(self, prompt: list[int]) -> str:
        tokenizer, tokens = self._prompter.tokenizer, torch.tensor([prompt], device=self._model.device)
        generated = self._model.generate(
            input_ids=tokens,
            attention_mask=torch.ones_like(tokens),
            max_new_tokens=self._answer_room,
            do_sample=False,
            num_beams=1,
            stopping_criteria=[
                lambda tokens, *_, **__: torch.tensor(["\n" in tokenizer.decode(tokens[0, -1:])]).to(tokens.device)
            ],
        )
        return str(tokenizer.decode(generated[0, len(prompt) :], skip_special_tokens=True)).partition("\n")[0].strip()

    def _forward(self, tokens: list[int], cache: Any, keep: int) -> Any:
        inputs = torch.tensor([tokens], device=self._model.device)
        name = "cache" if "cache" in inspect.signature(self._model.forward).parameters else "past_key_values"
        return self._model(input_ids=inputs, use_cache=True, logits_to_keep=keep, **{name: cache})


def evaluate(job: TrainingJob, objective: Objective, tasks: Sequence[EvalTask], shots: int) -> Scores:
    """Evaluate the trained model, and the model that it started from."""

    def score_all(stage: str, model: Any, tokenizer: Any) -> ScoresByTask:
        evaluator, label = FewShotEvaluator(model, tokenizer, shots), f"Evaluating the model {stage} training"
        done, total = count(1), sum(len(task.questions) for task in tasks)
        with quiet_transformers():
            return {task.name: evaluator.score(task, lambda: job.progress(label, next(done), total)) for task in tasks}

    after = score_all("after", objective.model, objective.tokenizer)
    base, tokenizer = load_causal_model(job.model.model, job.model.trust_remote_code)
    return _comparison(tasks, score_all("before", base.to(objective.model.device), tokenizer), after, shots)


def _comparison(tasks: Sequence[EvalTask], before: ScoresByTask, after: ScoresByTask, shots: int) -> Scores:
    groups = {task.name: [task.name] for task in tasks}
    for name, has_options in (("SuperGLUE", True), ("Natural Instructions", False)):
        if members := [task.name for task in tasks if bool(task.questions[0].options) == has_options]:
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


def compare_means(before: ScoresByTask, after: ScoresByTask, members: Sequence[str]) -> dict[str, Estimate]:
    old, new = ([np.array(scores[name]) for name in members] for scores in (before, after))
    gaps = [b - a for a, b in zip(old, new, strict=True)]
    return {"before": mean_of_means(old), "after": mean_of_means(new), "gap": mean_of_means(gaps)}
