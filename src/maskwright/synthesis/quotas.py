"""How many rows each label is to have, and how many more to draw for it."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from maskwright.synthesis.record import classes_of
from maskwright.text.classes import Label

# A label runs short once it has had this many draws, and this many more for each row that was kept.
_FREE_DRAWS, _DRAWS_A_ROW = 60, 20
_MARGIN = 1.1  # on the draws that are expected to be needed, after the first round


class Draw(NamedTuple):
    """What fixes a new row, together with the seed: its label, and its number among the draws of that label."""

    label: Label
    number: int


def in_proportion(counts: Mapping[Label, int], total: int) -> dict[Label, int]:
    """Divides `total` as the counts are divided. The largest remainders round up."""
    whole = sum(counts.values())
    shares = {label: count * total // whole for label, count in counts.items()}
    for label in sorted(counts, key=lambda label: -(counts[label] * total % whole))[: total - sum(shares.values())]:
        shares[label] += 1
    return shares


def for_each_class(counts: Mapping[Label, int], rows: int) -> dict[Label, int]:
    """Gives each class this many rows. Where rows have several classes, a common one may get more."""
    wanted = Counter[Label]()
    with_class = {name: {label: n for label, n in counts.items() if name in label} for name in classes_of(counts)}
    for own in sorted(with_class.values(), key=lambda own: sum(own.values())):
        wanted.update(in_proportion(own, max(0, rows - sum(wanted[label] for label in own))))
    return dict(wanted)


class Quotas:
    def __init__(self, wanted: Mapping[Label, int]) -> None:
        self.wanted, self.kept, self._drawn = wanted, Counter[Label](), Counter[Label]()

    def next_round(self) -> list[Draw]:
        """Returns the draws that should fill the quotas, at the rate at which each label's rows have been kept."""
        draws = []
        for label, wanted in self.wanted.items():
            kept, drawn = self.kept[label], self._drawn[label]
            needed = math.ceil((wanted - kept) * (_MARGIN * (drawn + 1) / (kept + 1) if drawn else 1))
            allowed = _FREE_DRAWS + _DRAWS_A_ROW * kept - drawn
            count = max(0, min(needed, allowed))
            draws += [Draw(label, number) for number in range(drawn, drawn + count)]
            self._drawn[label] += count
        return draws

    def has_room(self, label: Label) -> bool:
        return self.kept[label] < self.wanted[label]

    def short(self) -> dict[Label, int]:
        """Returns how many rows each label lacks."""
        return {label: wanted - self.kept[label] for label, wanted in self.wanted.items() if self.has_room(label)}
