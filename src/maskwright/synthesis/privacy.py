"""How `--epsilon` is spent: on the counts of the classes, and on training."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from maskwright.synthesis.real_rows import RealRow
from maskwright.text.classes import Label

DELTA = 1e-6
_COUNTS_SHARE = 0.1  # of ε. The counts and the training each take half of δ.
_COVERS = (
    "The new rows, their number and labels, this file and the saved model. "
    "The names of the columns and of the spans' labels are taken to be public."
)


def training_budget(epsilon: float) -> tuple[float, float]:
    return (1 - _COUNTS_SHARE) * epsilon, DELTA / 2


def least_count(epsilon: float) -> int:
    """Returns the noisy count that a label must reach. One record's own label does so with a chance under δ / 2."""
    return 1 + math.ceil(math.log(2 / DELTA) / (_COUNTS_SHARE * epsilon))


def noisy_counts(records: Sequence[Sequence[RealRow]], epsilon: float, rng: np.random.Generator) -> dict[Label, int]:
    """Counts the label of one row of each record, with discrete Laplace noise, and leaves out the rare labels."""
    counts = Counter(record[int(rng.integers(len(record)))].row.label for record in records)
    chance = 1 - math.exp(-_COUNTS_SHARE * epsilon)
    noisy = {label: counts[label] + int(rng.geometric(chance) - rng.geometric(chance)) for label in sorted(counts)}
    return {label: count for label, count in noisy.items() if count >= least_count(epsilon)}


def guarantee(epsilon: float, by_subject: bool, plan: dict[str, Any]) -> dict[str, Any]:
    """Returns the entry `privacy` of the meta file and of the saved model."""
    return {
        "epsilon": epsilon,
        "delta": DELTA,
        "record": "subject" if by_subject else "row",
        "covers": _COVERS,
        "epsilon_for_counts": round(_COUNTS_SHARE * epsilon, 6),
        "training": {"accountant": "prv", **plan},
    }


def describe_guarantee(privacy: Mapping[str, Any]) -> str:
    return f"ε = {privacy['epsilon']:g} and δ = {privacy['delta']:g} for each {privacy['record']}"
