"""From rows to examples. Order and masks depend only on (seed, epoch, row), so a resumed run sees the same ones."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from maskwright.errors import InputError
from maskwright.io.rows import Source
from maskwright.text.seeds import text_key

MIN_ROWS = 4
_HELD_OUT_SHARE, _HELD_OUT_CHARACTERS = 0.1, 40_000
_POOL_BATCHES, _MIN_POOLS = 32, 2  # the most batches that are sorted together, and the fewest such pools in an epoch

Example = Mapping[str, Any]
Pair = tuple[str, ...]  # the sources, and then the target
T = TypeVar("T")


class Split(NamedTuple, Generic[T]):
    train: Sequence[T]
    validation: Sequence[T]


def hold_out(
    rows: Sequence[T],
    validation: Sequence[T] | None,
    name: Source,
    text_of: Callable[[T], str] = str,
    characters: int = _HELD_OUT_CHARACTERS,
) -> Split[T]:
    """Split so that no text is on both sides. Without `validation`, hold out a tenth, up to about `characters`."""
    rows = [row for row in rows if text_of(row).strip()]
    distinct = sorted({text_of(row): row for row in reversed(rows)}.items(), key=lambda pair: text_key(0, pair[0], 0))
    held, size = [row for row in validation or () if text_of(row).strip()], 0
    if validation is None:
        for text, row in distinct[: max(1, int(_HELD_OUT_SHARE * len(distinct)))]:
            held.append(row)
            if (size := size + len(text)) > characters:
                break
    excluded = set(map(text_of, held))
    if len(distinct) < MIN_ROWS or excluded.issuperset(dict(distinct)):
        cause = f"{len(distinct)} distinct texts" if len(distinct) < MIN_ROWS else "only texts that are for validation"
        raise InputError(f"{name} has {cause}: too few rows to train on. At least {MIN_ROWS} are needed.")
    if not held:
        raise InputError("The validation file has only empty texts.")
    return Split([row for row in rows if text_of(row) not in excluded], held)


def equal_chunks(rows: Iterable[Sequence[int]], max_length: int) -> list[np.ndarray]:
    """Cut each long row of tokens into chunks of equal length, so that all of it is used."""
    arrays = (np.array(row, dtype=np.int32) for row in rows if row)
    return [chunk for row in arrays for chunk in np.array_split(row, -(-len(row) // max_length))]


class ExampleStream:
    """A data set of any length: shuffled epochs of the items, each of which makes a new example every epoch."""

    def __init__(
        self,
        items: Sequence[Any],
        make: Callable[[Any, np.random.Generator], Example],
        seed: int,
        length: int,
        from_end: bool = False,
    ) -> None:
        self._items, self._make, self._seed, self._length, self._from_end = items, make, seed, length, from_end

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> Example:
        epoch, row = self._epoch_and_row(index)
        return self._make(self._items[row], np.random.default_rng([self._seed, epoch, row, 1]))

    def item(self, index: int) -> Any:
        return self._items[self._epoch_and_row(index)[1]]

    def _epoch_and_row(self, index: int) -> tuple[int, int]:
        epoch, position = divmod(index, len(self._items))
        return epoch, int(_shuffled(self._seed, epoch, len(self._items))[-1 - position if self._from_end else position])


class LengthGrouped:
    """Reorders a stream so that each batch has items of similar length, and needs little padding."""

    def __init__(self, stream: ExampleStream, size: Callable[[Any], int], batch_size: int, epoch_size: int) -> None:
        self._stream, self._size, self._batch_size = stream, size, batch_size
        self._pool_size = batch_size * min(_POOL_BATCHES, max(1, epoch_size // batch_size // _MIN_POOLS))
        self._pool_number = -1

    def __len__(self) -> int:
        return len(self._stream)

    def __getitem__(self, index: int) -> Example:
        number, position = divmod(index, self._pool_size)
        if self._pool_number != number:
            pool = range(len(self))[number * self._pool_size :][: self._pool_size]
            by_size = sorted(pool, key=lambda index: self._size(self._stream.item(index)))
            batches = [by_size[start : start + self._batch_size] for start in range(0, len(pool), self._batch_size)]
            full = len(pool) // self._batch_size  # shuffle the full batches; a short one stays last
            order = [*np.random.default_rng(number).permutation(full), *range(full, len(batches))]
            self._pool_number, self._pool = number, [index for batch in order for index in batches[batch]]
        return self._stream[self._pool[position]]


@lru_cache(maxsize=4)
def _shuffled(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch]).permutation(count)
