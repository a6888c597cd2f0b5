"""Batches by budget."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batched(items: Iterable[T], size: Callable[[T], int], budget: int) -> Iterator[list[T]]:
    """Runs of items, in order, whose sizes add up to at most the budget. An item past it goes alone."""
    batch: list[T] = []
    total = 0
    for item in items:
        weight = size(item)
        if batch and total + weight > budget:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += weight
    if batch:
        yield batch
