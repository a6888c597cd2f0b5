"""A model's marks before and after training, side by side."""

from collections.abc import Mapping, Sequence

import numpy as np

from maskwright.metrics.intervals import Estimate, mean_of_means
from maskwright.train.fewshot.exams import Exam
from maskwright.train.outcome import Verdict

Marks = Mapping[str, Sequence[float]]  # for each exam, a mark for each question


def verdict(exams: Sequence[Exam], before: Marks, after: Marks, shots: int) -> Verdict:
    groups = {exam.name: [exam.name] for exam in exams}
    for name, has_options in (("SuperGLUE", True), ("Natural Instructions", False)):
        if members := [exam.name for exam in exams if bool(exam.questions[0].options) == has_options]:
            groups[f"{name}, mean"] = members
    figures = {name: compared(before, after, members) for name, members in groups.items()}
    table = [
        [name, f"{sum(len(before[member]) for member in members):,}"]
        + [figure.show(1, signed=column == "gap") for column, figure in figures[name].items()]
        for name, members in groups.items()
    ]
    note = (
        f"Accuracy for SuperGLUE and ROUGE-L for Natural Instructions, with up to {shots} shots. "
        "Intervals are 95% bootstraps, and each gap is paired by question."
    )
    return Verdict(
        ["Task", "Items", "Before", "After", "Gap"], table, note, figures, {"before": before, "after": after}
    )


def compared(before: Marks, after: Marks, members: Sequence[str]) -> dict[str, Estimate]:
    old, new = ([np.array(marks[name]) for name in members] for marks in (before, after))
    gaps = [b - a for a, b in zip(old, new, strict=True)]
    return {"before": mean_of_means(old), "after": mean_of_means(new), "gap": mean_of_means(gaps)}
