"""Draws rows in rounds until each label has its quota, and keeps each draw's outcome in the resume file."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from more_itertools import chunked

from maskwright.jobs.journal import Journal
from maskwright.jobs.resumable import Progress
from maskwright.result import Span
from maskwright.synthesis.corpus import TextRow
from maskwright.synthesis.faults import Fault
from maskwright.synthesis.quotas import Draw, Quotas
from maskwright.synthesis.real_rows import wording_of
from maskwright.synthesis.writing import RowSource
from maskwright.text.classes import Label
from maskwright.text.words import words_of

_CHUNK_PASSAGES, _FEWEST_DRAWS = 512, 96


class Drawing:
    """The same outcomes always lead to the same rounds, so a stopped run goes through its stored ones again."""

    def __init__(self, wanted: Mapping[Label, int], can_hold: Callable[[TextRow], bool], progress: Progress) -> None:
        self.quotas, self._can_hold, self._progress = Quotas(wanted), can_hold, progress
        self.refused = Counter[Fault]()
        self.resumed = 0  # rows that an earlier run had kept
        self.words_per_second = 0.0  # of the rows that this run kept
        self._rows: dict[str, TextRow] = {}

    def run(
        self, writer: Callable[[], RowSource], stored: Iterator[Any], journal: Journal | None, passages: int
    ) -> None:
        """Fills the quotas. `writer` is called only if `stored` runs out. A row has up to this many `passages`."""
        words, seconds, total = 0, 0.0, sum(self.quotas.wanted.values())
        while draws := self.quotas.next_round():
            earlier = list(islice(stored, len(draws)))
            self.resumed += sum(map(self._take, draws, map(_unpacked, draws, earlier)))
            if not (draws := draws[len(earlier) :]):
                continue
            source, size = writer(), max(_CHUNK_PASSAGES // passages, _FEWEST_DRAWS)
            self._progress("writing", len(self._rows), total)
            started = time.perf_counter()
            for chunk, outcomes in source.stream(chunked(draws, size)):
                if journal:
                    journal.save_rows(list(map(_packed, outcomes)))
                kept = [row for draw, row in zip(chunk, outcomes, strict=True) if self._take(draw, row)]
                words += sum(len(words_of(row.text)) for row in kept if isinstance(row, TextRow))
                self._progress("writing", len(self._rows), total)
            seconds += time.perf_counter() - started
            self.words_per_second = words / seconds

    def shuffled_rows(self, seed: int | None) -> Sequence[TextRow]:
        return random.Random(seed).sample(list(self._rows.values()), len(self._rows))

    def _take(self, draw: Draw, outcome: TextRow | Fault) -> bool:
        """Counts an outcome, and returns whether its row is kept."""
        if not self.quotas.has_room(draw.label):
            return False
        if isinstance(outcome, TextRow):
            if (key := wording_of(outcome.text)) not in self._rows and self._can_hold(outcome):
                self._rows[key] = outcome
                self.quotas.kept[draw.label] += 1
                return True
            outcome = Fault.REPEAT if key in self._rows else Fault.ILL_FORMED
        self.refused[outcome] += 1
        return False


def _packed(outcome: TextRow | Fault) -> Any:
    """A refused row is stored as its fault alone, since its text may be a real one."""
    if isinstance(outcome, Fault):
        return outcome.value
    return [outcome.text, [[span.start, span.end, span.label] for span in outcome.spans]]


def _unpacked(draw: Draw, stored: Any) -> TextRow | Fault:
    if isinstance(stored, str):
        return Fault(stored)
    return TextRow(stored[0], tuple(Span(*span) for span in stored[1]), draw.label)
