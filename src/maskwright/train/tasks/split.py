"""Holding rows out for validation, so that the variants of one row are never on both sides."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from maskwright.text.seeds import text_key
from maskwright.train.tasks.rows import TaskRow

_SHARE, _SHARE_OF_FEW, _FEW, _MOST = 0.1, 0.2, 10, 2000


class SourcedRow(NamedTuple):
    row: TaskRow
    source: str | None = None  # rows with one value here came from the same original
    is_original: bool | None = None  # None if the file does not tell


def group_numbers(rows: Sequence[SourcedRow], text_of: Callable[[TaskRow], str]) -> list[int]:
    """Numbers the rows, so that those which are linked by a source or a text share a number."""
    parents, first = list(range(len(rows))), dict[Hashable, int]()

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = index = parents[parents[index]]
        return index

    for index, entry in enumerate(rows):
        for key in [text_of(entry.row), *([] if entry.source is None else [(entry.source,)])]:
            low, high = sorted((root(index), root(first.setdefault(key, index))))
            parents[high] = low
    return [root(index) for index in range(len(rows))]


def stratified_groups(
    rows: Sequence[SourcedRow], groups: Sequence[int], classes_of: Callable[[TaskRow], set[str]]
) -> set[int]:
    """Chooses a tenth of the groups, or up to a fifth of a few, over all classes. No class loses its last group.

    A group that holds no labelled original, only rows that a model labelled, is never chosen.
    """
    classes: dict[int, set[str]] = defaultdict(set)
    for entry, group in zip(rows, groups, strict=True):
        classes[group] |= classes_of(entry.row)
    left = Counter(name for own in classes.values() for name in own)
    usable = {
        group for entry, group in zip(rows, groups, strict=True) if entry.source or entry.is_original is not False
    }
    strata: dict[str, list[int]] = defaultdict(list)
    for group in sorted(usable, key=lambda group: text_key(0, "\0".join(rows[group].row.texts), 0)):
        strata[min(sorted(classes_of(rows[group].row)), key=left.__getitem__, default="")].append(group)
    ranked = [((place + 0.5) / len(own), group) for own in strata.values() for place, group in enumerate(own)]
    wanted = min(max(1, int(_SHARE * len(usable)), min(_FEW, int(_SHARE_OF_FEW * len(usable)))), _MOST)
    chosen: set[int] = set()
    for _, group in sorted(ranked, key=lambda pair: pair[0]):
        if len(chosen) < wanted and all(left[name] > 1 for name in classes[group]):
            chosen.add(group)
            left.subtract(classes[group])
    return chosen
