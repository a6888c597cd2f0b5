"""Bootstrap intervals."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

DRAWS = 1000
SIGNATURE = f"95% percentile bootstrap|draws:{DRAWS}|seed:0"

Statistic = Callable[[np.ndarray], float]


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def show(self, digits: int = 3, signed: bool = False) -> str:
        value, low, high = (f"{number:{'+' if signed else ''}.{digits}f}" for number in self)
        return f"{value} ({low} to {high})"


def estimate(statistic: Statistic, rows: np.ndarray) -> Estimate:
    """A statistic of independent rows, and its 95% interval."""
    draw = np.random.default_rng(0)
    values = [statistic(rows[draw.integers(len(rows), size=len(rows))]) for _ in range(DRAWS)]
    return around(statistic(rows), values)


def around(value: float, resampled: Sequence[float]) -> Estimate:
    low, high = np.percentile([number for number in resampled if np.isfinite(number)] or [value], [2.5, 97.5])
    return Estimate(float(value), float(low), float(high))


def gap(statistic: Statistic, ours: Sequence[np.ndarray], theirs: Sequence[np.ndarray]) -> Estimate:
    """The mean difference between tables that have a row for each of the same items, which are resampled together."""

    def difference(items: np.ndarray) -> float:
        ahead, behind = (np.mean([statistic(table[items]) for table in side]) for side in (ours, theirs))
        return float(ahead - behind)

    return estimate(difference, np.arange(len(ours[0])))


def by_group(counts: np.ndarray, groups: Sequence[int]) -> np.ndarray:
    """Counts added up within each group. The variants of one text are not independent, so they are drawn as one."""
    names, index = np.unique(groups, return_inverse=True)
    totals = np.zeros((len(names), counts.shape[1]))
    np.add.at(totals, index, counts)
    return totals


def ratio(counts: np.ndarray) -> float:
    """For rows of [part, whole]: 0 if there is no whole."""
    part, whole = counts.sum(0)
    return float(part / whole) if whole else 0.0


def as_json(value: Any) -> Any:
    """The figures with each estimate as an object."""
    if isinstance(value, Estimate):
        return value._asdict()
    if isinstance(value, dict):
        return {key: as_json(inner) for key, inner in value.items()}
    return [as_json(inner) for inner in value] if isinstance(value, list) else value


def share(hits: int, count: int) -> Estimate:
    """Wilson's 95% interval, which unlike the bootstrap's has a width when all rows agree."""
    z = 1.96
    middle, reach = hits + z**2 / 2, z * (hits * (count - hits) / count + z**2 / 4) ** 0.5
    return Estimate(hits / count, (middle - reach) / (count + z**2), (middle + reach) / (count + z**2))


def mean_of_means(groups: Sequence[np.ndarray]) -> Estimate:
    """Each group counts alike, and its rows are resampled within it."""
    draw = np.random.default_rng(0)
    resampled = [[draw.choice(rows, len(rows)).mean() for rows in groups] for _ in range(DRAWS)]
    return around(float(np.mean([rows.mean() for rows in groups])), np.mean(resampled, 1).tolist())
