"""A task's usual metrics, for the model and for a trivial baseline."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np

from maskwright.eval.metrics import tasks as metrics
from maskwright.eval.metrics.intervals import SIGNATURE, Estimate, Statistic, estimate
from maskwright.train.spec import Scores
from maskwright.train.tasks.rows import TaskRow

_BASELINE_WORDS = 3


def score_task(kind: str, trained: Sequence[TaskRow], rows: Sequence[TaskRow], predictions: Sequence[Any]) -> Scores:
    """Score the predictions for `rows`. `trained` are the training rows."""
    baseline, guesses = _baseline(kind, trained, rows)
    classes = sorted({row.label for row in trained}) if kind == "classify" else []
    model, trivial = (_figures(kind, classes, rows, answers) for answers in (predictions, guesses))
    table = [[name, model[name].show(1), trivial[name].show(1)] for name in model]
    note = f"On {len(rows):,} validation rows, with a {SIGNATURE.partition('|')[0]}. The baseline is {baseline}."
    return Scores(["Metric", "Model", "Baseline"], table, note, {"model": model, "baseline": trivial}, predictions)


def _baseline(kind: str, trained: Sequence[TaskRow], rows: Sequence[TaskRow]) -> tuple[str, list[Any]]:
    if kind == "regress":
        return "the mean label", [fmean(row.label for row in trained)] * len(rows)
    if kind != "span":
        return "the commonest label", [Counter(row.label for row in trained).most_common(1)[0][0]] * len(rows)
    if not all(row.label for row in rows):
        return "never to answer", [""] * len(rows)
    return "the passage's first three words", [" ".join(row.texts[1].split()[:_BASELINE_WORDS]) for row in rows]


def _figures(kind: str, classes: Sequence[str], rows: Sequence[TaskRow], answers: Sequence[Any]) -> dict[str, Estimate]:
    pairs = list(zip(answers, (row.label for row in rows), strict=True))
    if kind == "span":
        scores = np.array([metrics.answer_scores(guess, [text for _, text in truth]) for guess, truth in pairs])
        return {name: estimate(np.mean, column) for name, column in zip(("Exact match", "F1"), scores.T, strict=True)}
    statistics: dict[str, Statistic] = {"Accuracy": metrics.accuracy}
    if kind == "regress":
        statistics = {"Pearson": metrics.pearson, "Spearman": metrics.spearman}
    if kind == "classify":
        numbers = {name: number for number, name in enumerate(classes)}
        pairs = [(numbers[guess], numbers[truth]) for guess, truth in pairs]
        if len(classes) == 2:
            statistics["F1"] = partial(metrics.class_f1, label=1)
        statistics["Matthews"] = metrics.matthews
    return {name: estimate(statistic, np.array(pairs)) for name, statistic in statistics.items()}
