"""What the stages take: one row of a corpus, and the identifiers that are marked in it."""

from collections.abc import Sequence
from typing import NamedTuple

from maskwright.io.corpus import ParsedRow
from maskwright.result import Span
from maskwright.text.classes import Passages


class Record(NamedTuple):
    passages: Passages  # each text, with the user's own spans
    identifiers: Sequence[Sequence[Span]] = ()  # for each text, what the detector or a review has marked
    subject: str = ""  # whom the row is about; the rows of one subject share their surrogates
    cells: int = 0  # how many of the passages, from the last, are other cells of the row, which no model rewrites

    @property
    def texts(self) -> Passages:
        return self.passages[: len(self.passages) - self.cells]


def record_of(item: ParsedRow) -> Record:
    passages = [*item.passages, *((cell.text, ()) for cell in item.cells)]
    return Record(passages, item.identifiers, item.subject, len(item.cells))
