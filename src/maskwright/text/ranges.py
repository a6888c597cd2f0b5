"""Sets of character ranges."""

from collections.abc import Iterable


class RangeSet:
    """The characters of a text that some ranges cover. An empty range covers the point between two characters."""

    def __init__(self, length: int, ranges: Iterable[tuple[int, int]] = ()) -> None:
        self._marks = bytearray(2 * length + 1)  # points at even indices, characters at odd ones
        self.add(ranges)

    def add(self, ranges: Iterable[tuple[int, int]]) -> None:
        for start, end in ranges:
            low, high = (2 * start + 1, 2 * end) if end > start else (2 * start, 2 * start + 1)
            self._marks[low:high] = b"\1" * (high - low)

    def touches(self, start: int, end: int) -> bool:
        return self._marks.find(1, 2 * start + 1, 2 * end) >= 0
