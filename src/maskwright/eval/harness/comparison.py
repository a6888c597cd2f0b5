"""The table that compares models on the same items, with confidence intervals."""

import os
from collections.abc import Sequence

import numpy as np
from scipy.stats import binomtest

from maskwright.eval.harness.run import Evaluation
from maskwright.eval.harness.tasks import GEBERT, GROUP
from maskwright.eval.metrics.intervals import Estimate, mean_of_means

NOTE = "Intervals are 95%. Accuracies are in %. A gap is the first model minus the other, paired by item."
_CONFIDENCE = 0.9500042  # z = 1.96, as in the intervals from lm-eval's standard errors


def compare(evaluations: Sequence[Evaluation], names: Sequence[str]) -> tuple[list[str], list[list[str]]]:
    """Returns the table's header and rows. The group `gebert` shows one metric for each task, and then their mean."""
    first, *others = evaluations
    labels = [os.path.basename(evaluation.model) for evaluation in evaluations]
    header = ["Task", "Metric", "Items", *labels, *(f"Gap to {label}" for label in labels[1:])]
    grouped = [(task, f"{metric},none") for task, metric in GEBERT.items() if GROUP in names]
    rows = []
    for key in grouped + [key for key in first.items if key[0] not in dict(grouped)]:
        figures = [_figure(evaluation, key) for evaluation in evaluations]
        gaps = [paired_gap(first, other, [key]) for other in others]
        rows.append([key[0], key[1].removesuffix(",none"), f"{len(first.items[key]):,}", *figures, *gaps])
    if grouped:
        means = [mean_of_means([100 * np.array(each.items[key]) for key in grouped]).show(1) for each in evaluations]
        count = sum(len(first.items[key]) for key in grouped)
        gaps = [paired_gap(first, other, grouped) for other in others]
        rows.insert(len(grouped), [GROUP, "mean", f"{count:,}", *means, *gaps])
    return header, rows


def _is_accuracy(values: Sequence[object]) -> bool:
    return all(np.isscalar(value) and value in (0, 1) for value in values)


def _figure(evaluation: Evaluation, key: tuple[str, str]) -> str:
    values, figures = evaluation.items[key], evaluation.results["results"][key[0]]
    if _is_accuracy(values):  # Wilson's interval, since a bootstrap interval has no width when all items agree
        test = binomtest(int(sum(values)), len(values))
        return Estimate(test.statistic, *test.proportion_ci(_CONFIDENCE, "wilson")).percent().show(1)
    value, error = figures.get(key[1]), figures.get(key[1].replace(",", "_stderr,", 1))
    if isinstance(value, float) and isinstance(error, float):
        return Estimate(value, value - 1.96 * error, value + 1.96 * error).show()
    return f"{value:.3f}" if isinstance(value, float) else str(value)


def paired_gap(first: Evaluation, second: Evaluation, keys: Sequence[tuple[str, str]]) -> str:
    """Returns the mean difference in accuracy over the tasks in `keys`, or "" if a metric is not an accuracy."""
    if not all(_is_accuracy(each.items[key]) for each in (first, second) for key in keys):
        return ""
    differences = [100 * np.subtract(first.items[key], second.items[key], dtype=float) for key in keys]
    return mean_of_means(differences).show(1, signed=True)
