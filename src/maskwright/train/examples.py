"""From rows to batches. Order and masks follow from (seed, epoch, row) alone, so a resumed run meets the same ones."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from maskwright.errors import InputError
from maskwright.text.seeds import text_key

MIN_ROWS = 4
_HELD_OUT_SHARE, _HELD_OUT_CHARACTERS = 0.1, 40_000
_POOL, _MIXED = 32, 2  # batches that are sorted together, and the fewest such pools in an epoch

Example = Mapping[str, Any]
Pair = tuple[str, ...]  # the sources, and then the target
T = TypeVar("T")


def hold_out(
    rows: Sequence[T],
    validation: Sequence[T] | None,
    name: str,
    text_of: Callable[[T], str] = str,
    characters: int = _HELD_OUT_CHARACTERS,
) -> tuple[list[T], list[T]]:
    """The training and validation rows, with no text in both. By default, a tenth of the texts, within a bound."""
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
    return [row for row in rows if text_of(row) not in excluded], held


def even_pieces(rows: Iterable[Sequence[int]], length: int) -> list[np.ndarray]:
    """A long row of tokens is cut into equal pieces, so that all of it is used."""
    arrays = (np.array(row, dtype=np.int32) for row in rows if row)
    return [piece for row in arrays for piece in np.array_split(row, -(-len(row) // length))]


class Stream:
    """Epoch after epoch of the items, each made into an example afresh, as one data set of any length."""

    def __init__(
        self, items: Sequence[Any], make: Callable[[Any, np.random.Generator], Example], seed: int, length: int
    ) -> None:
        self._items, self._make, self._seed, self._length = items, make, seed, length

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> Example:
        epoch, row = self._place(index)
        return self._make(self._items[row], np.random.default_rng([self._seed, epoch, row, 1]))

    def item(self, index: int) -> Any:
        return self._items[self._place(index)[1]]

    def _place(self, index: int) -> tuple[int, int]:
        epoch, place = divmod(index, len(self._items))
        return epoch, int(_order(self._seed, epoch, len(self._items))[place])


class Grouped:
    """A stream whose batches each hold items of like size, so that little is padding."""

    def __init__(self, stream: Stream, size: Callable[[Any], int], batch: int, epoch: int) -> None:
        self._stream, self._size, self._batch = stream, size, batch
        self._span = batch * min(_POOL, max(1, epoch // batch // _MIXED))
        self._pool: tuple[int, list[int]] = -1, []

    def __len__(self) -> int:
        return len(self._stream)

    def __getitem__(self, index: int) -> Example:
        number, place = divmod(index, self._span)
        if self._pool[0] != number:
            pool = range(len(self))[number * self._span :][: self._span]
            by_size = sorted(pool, key=lambda index: self._size(self._stream.item(index)))
            whole, order = len(pool) // self._batch, np.random.default_rng(number).permutation
            starts = [*order(whole) * self._batch, whole * self._batch]
            self._pool = number, [index for start in starts for index in by_size[start : start + self._batch]]
        return self._stream[self._pool[1][place]]


@lru_cache(maxsize=4)
def _order(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch]).permutation(count)
