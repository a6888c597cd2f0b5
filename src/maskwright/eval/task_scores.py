"""A task's usual metrics, for the model and for a trivial baseline."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np

from maskwright.errors import quote
from maskwright.eval.metrics import tasks as metrics
from maskwright.eval.metrics.intervals import SIGNATURE, Estimate, Statistic, estimate, ratio
from maskwright.eval.metrics.predictions import constant_label, dictionary_tags, f1, matches
from maskwright.io.records import Record
from maskwright.result import Span
from maskwright.train.spec import Scores
from maskwright.train.tasks.rows import TaskRow

_BASELINE_WORDS, _ROUGH_ROWS = 3, 50
_INTERVAL = SIGNATURE.partition("|")[0]


def score_task(kind: str, trained: Sequence[TaskRow], rows: Sequence[TaskRow], predictions: Sequence[Any]) -> Scores:
    """Score the predictions for `rows`. `trained` are the training rows."""
    kind = "multi-label" if kind == "classify" and isinstance(rows[0].label, tuple) else kind
    baseline, guesses = _baseline(kind, trained, rows)
    classes, truths = sorted({row.label for row in trained}) if kind == "classify" else [], [row.label for row in rows]
    model, trivial = (_figures(kind, classes, list(zip(own, truths, strict=True))) for own in (predictions, guesses))
    table = [[name, model[name].show(1), trivial[name].show(1)] for name in model]
    note = f"On {len(rows):,} validation rows, with a {_INTERVAL}. The baseline is {baseline}."
    if len(rows) < _ROUGH_ROWS:
        note += " So few rows give only a rough score."
    warnings, main = [], next(iter(model))
    if kind in ("classify", "multi-label", "tag") and model[main].value <= trivial[main].value:
        same = " It gave every row the same answer." if len(rows) > 1 and len(set(map(repr, predictions))) == 1 else ""
        warnings.append(
            f"The model does not beat the baseline, which is {baseline}.{same} Check the labels, or add rows."
        )
    figures = {"model": model, "baseline": trivial}
    return Scores(["Metric", "Model", "Baseline"], table, note, figures, predictions, warnings)


def score_predictions(kind: str, classes: Sequence[str], answers: Sequence[tuple[Any, Any]]) -> Scores:
    """Scores the `answers` of `predict`, which are the predicted and the true label of each labelled row."""
    unknown = sorted({truth for _, truth in answers} - set(classes)) if kind == "classify" else []
    model = _figures(kind, [*classes, *unknown], answers)
    table, note = (
        [[name, model[name].show(1)] for name in model],
        f"On {len(answers):,} labelled rows, with a {_INTERVAL}.",
    )
    shown = ", ".join(quote(name, 30) for name in unknown[:10])
    warnings = [f"The model has no class for these labels, so their rows count as wrong: {shown}."] if unknown else []
    return Scores(["Metric", "Model"], table, note, {"model": model}, None, warnings)


def _baseline(kind: str, trained: Sequence[TaskRow], rows: Sequence[TaskRow]) -> tuple[str, list[Any]]:
    if kind == "regress":
        return "the mean label", [fmean(row.label for row in trained)] * len(rows)
    if kind == "multi-label":
        return "the commonest labels", [constant_label([row.label for row in trained])] * len(rows)
    if kind == "tag":
        known = [Record(row.texts[0], tuple(Span(*span) for span in row.label)) for row in trained]
        found = dictionary_tags(known, [row.texts[0] for row in rows])
        return "looking up the training rows' mentions", [[(s.start, s.end, s.label) for s in own] for own in found]
    if kind != "span":
        return "the commonest label", [Counter(row.label for row in trained).most_common(1)[0][0]] * len(rows)
    if not all(row.label for row in rows):
        return "never to answer", [""] * len(rows)
    return "the passage's first three words", [" ".join(row.texts[1].split()[:_BASELINE_WORDS]) for row in rows]


def _figures(kind: str, classes: Sequence[str], pairs: Sequence[tuple[Any, Any]]) -> dict[str, Estimate]:
    """Returns the metrics, the main one first. `pairs` has each row's predicted and true label."""
    if kind == "span":
        scores = np.array([metrics.answer_scores(guess, [text for _, text in truth]) for guess, truth in pairs])
        return {name: estimate(np.mean, column) for name, column in zip(("Exact match", "F1"), scores.T, strict=True)}
    if kind in ("tag", "multi-label"):
        counts = matches(*zip(*pairs, strict=True))
        precision, recall = (estimate(ratio, counts[:, [0, whole]]).percent() for whole in (1, 2))
        return {"F1": estimate(f1, counts), "Precision": precision, "Recall": recall}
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
