"""From rows to batches. Order and masks follow from (seed, epoch, row) alone, so a resumed run meets the same ones."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from maskwright.errors import InputError
from maskwright.text.seeds import text_key

MIN_ROWS = 4
_HELD_OUT_SHARE, _HELD_OUT_CHARACTERS = 0.1, 40_000

Example = Mapping[str, Sequence[int]]


def hold_out(texts: Sequence[str], validation: Sequence[str] | None, name: str) -> tuple[list[str], list[str]]:
    """The training and validation texts, with none in both. By default, a tenth of the texts, within a bound."""
    texts = [text for text in texts if text.strip()]
    distinct = sorted(set(texts), key=lambda text: text_key(0, text, 0))
    held, size = [text for text in validation or () if text.strip()], 0
    if validation is None:
        for text in distinct[: max(1, int(_HELD_OUT_SHARE * len(distinct)))]:
            held.append(text)
            if (size := size + len(text)) > _HELD_OUT_CHARACTERS:
                break
    excluded = set(held)
    if len(distinct) < MIN_ROWS or excluded.issuperset(distinct):
        cause = f"{len(distinct)} distinct texts" if len(distinct) < MIN_ROWS else "only texts that are for validation"
        raise InputError(f"{name} has {cause}: too few rows to train on. At least {MIN_ROWS} are needed.")
    if not held:
        raise InputError("The validation file has only empty texts.")
    return [text for text in texts if text not in excluded], held


class Stream:
    """Epoch after epoch of the items, each made into an example afresh, as one data set of any length."""

    def __init__(
        self, items: Sequence[Any], make: Callable[[Any, np.random.Generator], Example], seed: int, length: int
    ) -> None:
        self._items, self._make, self._seed, self._length = items, make, seed, length

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> Example:
        epoch, place = divmod(index, len(self._items))
        row = int(_order(self._seed, epoch, len(self._items))[place])
        return self._make(self._items[row], np.random.default_rng([self._seed, epoch, row, 1]))


@lru_cache(maxsize=4)
def _order(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch]).permutation(count)
