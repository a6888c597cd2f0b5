"""Overlapping windows over a text that is longer than the model reads."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple


class Window(NamedTuple):
    start: int
    end: int
    slots: range  # indices of the positions that this window answers for


def plan_windows(length: int, positions: Sequence[int], size: int) -> list[Window]:
    """Windows of at most `size` tokens that share out the sorted `positions`, each with context on both sides."""
    if length <= size:
        return [Window(0, length, range(len(positions)))] if positions else []
    margin = size // 10
    core = size - 2 * margin
    windows = []
    first = 0
    while first < len(positions):
        # Even shares, so that the last window is not a stub that is mostly margin.
        remaining = positions[-1] - positions[first] + 1
        count = -(-remaining // core)
        stop = bisect_right(positions, positions[first] + -(-remaining // count) - 1)
        start, end = max(0, positions[first] - margin), min(length, positions[stop - 1] + 1 + margin)
        windows.append(Window(start, end, range(first, stop)))
        first = stop
    return windows
