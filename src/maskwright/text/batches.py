"""Splitting work to fit a model: many items into batches, and a long text into overlapping windows."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from more_itertools import constrained_batches

T = TypeVar("T")


def batched(items: Iterable[T], size: Callable[[T], int], budget: int) -> Iterator[list[T]]:
    """Returns runs of items, in order, whose sizes add up to at most the budget. A larger item goes alone."""
    return map(list, constrained_batches(items, max(budget, 1), get_len=size, strict=False))


class Window(NamedTuple):
    start: int
    end: int
    slots: range  # indices of the positions that are assigned to this window


def plan_windows(length: int, positions: Sequence[int], size: int) -> list[Window]:
    """Divides the sorted `positions` among windows of at most `size` tokens, each with context on both sides."""
    if length <= size:
        return [Window(0, length, range(len(positions)))] if positions else []
    margin = size // 10
    core = size - 2 * margin
    windows = []
    first = 0
    while first < len(positions):
        # Make the windows equal, so that the last one is not mostly margin.
        remaining = positions[-1] - positions[first] + 1
        count = math.ceil(remaining / core)
        stop = bisect_right(positions, positions[first] + math.ceil(remaining / count) - 1)
        start, end = max(0, positions[first] - margin), min(length, positions[stop - 1] + 1 + margin)
        windows.append(Window(start, end, range(first, stop)))
        first = stop
    return windows
