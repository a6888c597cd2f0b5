"""Bootstrap confidence intervals. A statistic is a function of a table, and the table's rows are resampled."""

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

    def percent(self) -> "Estimate":
        return Estimate(100 * self.value, 100 * self.low, 100 * self.high)


def estimate(statistic: Statistic, rows: np.ndarray) -> Estimate:
    """Returns a statistic of independent rows, and its 95% interval."""
    rng = np.random.default_rng(0)
    values = [statistic(rows[rng.integers(len(rows), size=len(rows))]) for _ in range(DRAWS)]
    return with_interval(statistic(rows), values)


def with_interval(value: float, resampled: Sequence[float]) -> Estimate:
    """Returns the value, with the 95% interval of its finite resampled values."""
    low, high = np.percentile([number for number in resampled if np.isfinite(number)] or [value], [2.5, 97.5])
    return Estimate(float(value), float(low), float(high))


def gap(statistic: Statistic, first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> Estimate:
    """Returns the paired difference `first` − `second`, each averaged over its tables. Row i is one item in all."""

    def difference(items: np.ndarray) -> float:
        means = [np.mean([statistic(table[items]) for table in tables]) for tables in (first, second)]
        return float(means[0] - means[1])

    return estimate(difference, np.arange(len(first[0])))


def by_group(counts: np.ndarray, groups: Sequence[int]) -> np.ndarray:
    """Sum the rows of each group. The variants of one text are not independent, so they are resampled together."""
    names, index = np.unique(groups, return_inverse=True)
    totals = np.zeros((len(names), counts.shape[1]))
    np.add.at(totals, index, counts)
    return totals


def ratio(counts: np.ndarray) -> float:
    """Returns the sum of the parts over the sum of the wholes, for rows of [part, whole]. No whole gives 0."""
    part, whole = counts.sum(0)
    return float(part / whole) if whole else 0.0


def as_json(value: Any) -> Any:
    """Returns nested figures, with each `Estimate` turned into a dict."""
    if isinstance(value, Estimate):
        return value._asdict()
    if isinstance(value, dict):
        return {key: as_json(inner) for key, inner in value.items()}
    return [as_json(inner) for inner in value] if isinstance(value, list) else value


def from_json(value: Any) -> Any:
    """Undoes `as_json`."""
    if not isinstance(value, dict):
        return value
    if tuple(value) == Estimate._fields and isinstance(value["low"], float):
        return Estimate(**value)
    return {key: from_json(inner) for key, inner in value.items()}


def mean_of_means(groups: Sequence[np.ndarray]) -> Estimate:
    """Returns the unweighted mean of the groups' means. Rows are resampled within their group."""
    rng = np.random.default_rng(0)
    resampled = [[rng.choice(rows, len(rows)).mean() for rows in groups] for _ in range(DRAWS)]
    return with_interval(float(np.mean([rows.mean() for rows in groups])), np.mean(resampled, 1).tolist())
