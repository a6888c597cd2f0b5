"""A row's label: one class, several, or a quantity."""

import math
import numbers
import random
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from maskwright.errors import InputError, quote
from maskwright.result import Span

Passages = Sequence[tuple[str, tuple[Span, ...]]]  # the texts of one row, each with its spans
Label = tuple[str, ...]  # empty for a row that has none

MAX_CLASSES = 200  # rarer ones are not learnt
LABELLED_CHARACTERS = 5000  # the characters of a text that its label is learnt from
_ROWS_PER_LABEL, _RESERVOIR_ROWS = 10, 4000
_FEW_VALUES = 20  # numbers with more values than this, and not all whole, are a quantity
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?")


def read_label(value: object) -> Label:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ()
    if isinstance(value, Mapping | bytes):
        raise InputError(f"A label must be a name, a number or a list of those; got {quote(value)}.")
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(sorted({name for item in value for name in read_label(item)}))
    name = str(value).strip()
    if isinstance(value, str | numbers.Number) and re.fullmatch(r"-?\d+\.0+", name):  # spreadsheets store 1 as 1.0
        name = name.partition(".")[0]
    return (name,) if name else ()


class LabelScheme:
    """The classes of a corpus, commonest first. `several` means multi-label, and `quantity` a number to regress."""

    def __init__(self, labels: Sequence[Label]) -> None:
        counts = Counter(name for label in labels for name in label)
        self.several = any(len(label) > 1 for label in labels)
        numeric = not self.several and all(map(_NUMBER.fullmatch, counts))
        self.quantity = numeric and len(counts) > _FEW_VALUES and any(float(name) % 1 for name in counts)
        self.classes = sorted(counts, key=lambda name: (-counts[name], name))[:MAX_CLASSES]

    def targets(self, label: Label) -> list[float]:
        return [float(label[0])] if self.quantity else [float(name in label) for name in self.classes]

    def directions(self, label: Label) -> list[float]:
        return [0.0] if self.quantity else [2 * target - 1 for target in self.targets(label)]


def likeliest_label(shares: Mapping[str, float], several: bool) -> tuple[Label, float]:
    """Returns the likeliest label for these probabilities, and the probability of its least certain decision."""
    if several:
        chosen = tuple(sorted(name for name, share in shares.items() if share > 0.5))
        return chosen, min(max(share, 1 - share) for share in shares.values())
    name = max(shares, key=shares.__getitem__)
    return (name,), shares[name]


class LabelledSample:
    """Rows to learn labels from, in bounded memory: the first few of each label, and a random sample of the rest."""

    def __init__(self) -> None:
        self._first: list[tuple[Passages, Label]] = []
        self._reservoir: list[tuple[Passages, Label]] = []
        self._counts: Counter[Label] = Counter()
        self._seen, self._random = 0, random.Random(0).random

    @property
    def rows(self) -> list[tuple[Passages, Label]]:
        return self._first + self._reservoir

    def add(self, passages: Passages, label: Label) -> None:
        if not label or not any(text.strip() for text, _ in passages):
            return
        row = [_truncated(*passage) for passage in passages], label
        if self._counts[label] < _ROWS_PER_LABEL and (label in self._counts or len(self._counts) < MAX_CLASSES):
            self._counts[label] += 1
            self._first.append(row)
            return
        self._seen += 1
        if len(self._reservoir) < _RESERVOIR_ROWS:
            self._reservoir.append(row)
        elif (index := int(self._random() * self._seen)) < _RESERVOIR_ROWS:
            self._reservoir[index] = row

    def check(self, where: str) -> None:
        check_learnable([label for _, label in self.rows], where)


def _truncated(text: str, spans: tuple[Span, ...]) -> tuple[str, tuple[Span, ...]]:
    cut = len(text)
    if cut > LABELLED_CHARACTERS:
        cut = text.rfind(" ", 0, LABELLED_CHARACTERS) + 1 or LABELLED_CHARACTERS
    return text[:cut], tuple(Span(min(s.start, cut), min(s.end, cut), s.label) for s in spans)


def check_learnable(labels: Sequence[Label], where: str) -> None:
    """Refuse labels that are all the same or all different, since nothing can be learnt from them."""
    counts = Counter(label for label in labels if label)
    if len(counts) < 2:
        held = f"only {quote(', '.join(next(iter(counts))))}" if counts else "no label"
        raise InputError(f"There is {held} in {where}, and at least two labels are needed to learn from.")
    scheme = LabelScheme(list(counts))
    if len(counts) == counts.total() > _FEW_VALUES and not (scheme.quantity or scheme.several):
        raise InputError(f"No two rows share a value in {where}, so it is not a label. Name the column of classes.")
