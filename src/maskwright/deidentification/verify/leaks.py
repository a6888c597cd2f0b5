"""Searches a finished text for what is hidden."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.find.recognizers import find_by_form
from maskwright.deidentification.link.entities import LinkedRow
from maskwright.deidentification.normalise import LABEL, PlainText
from maskwright.deidentification.replace.replacer import Replacer
from maskwright.deidentification.words.dates import MONTH_NUMBERS
from maskwright.deidentification.words.lexicon import plain
from maskwright.result import Edit
from maskwright.text.splice import apply_edits, without_ranges

TRIES_AFTER_A_LEAK = 3  # after that, the row is withheld
TOO_LONG = "its length"
_SHORT_NUMBER = 6


class Verified(NamedTuple):
    """For each text of a row, edits that leave nothing hidden in it; or the `fault` for which the row is withheld."""

    edits: Sequence[Sequence[Edit]] = ()
    fault: str = ""


def verify(replacer: Replacer, row: LinkedRow, longest_text: int | None = None) -> Verified:
    """Draws surrogates until none of a row's texts leaks. `longest_text` is the most characters that one may have."""
    if not any(row.findings):  # linking has searched these very texts
        return Verified([[] for _ in row.findings])
    for variant in range(1 + TRIES_AFTER_A_LEAK):
        edits = replacer.edits(row, variant)
        texts = [apply_edits(reading.original, own) for reading, own in zip(row.readings, edits, strict=True)]
        if not (fault := leak_in(row, texts) or TOO_LONG * bool(longest_text and max(map(len, texts)) > longest_text)):
            return Verified(edits)
    return Verified(fault=fault)


def leak_in(row: LinkedRow, finished: Iterable[str]) -> str:
    """The label of the first secret that a row's finished texts have a form of. It is empty if they have none."""
    return next((label for text in finished for _, label in leaks_in(row, text)), "")


def leaks_in(row: LinkedRow, finished: str) -> list[tuple[str, str]]:
    """The secrets in a text, each with its label. A shifted date or a short number may equal one by chance."""
    reading, entities = PlainText(finished), row.entities
    text = reading.text

    def may_recur(found: str, label: str) -> bool:
        is_short = len(found) < _SHORT_NUMBER and not found.isalpha()
        return is_short or len(found) == 1 or entities.kind_of(found, label) in kinds.SHIFTED

    found = list(map(reading.plain_span, row.find(finished)))
    if entities.redaction.surrogates == "label":
        found = without_ranges(text, found, (match.span() for match in LABEL.finditer(text)))
    if any(plain(text[span.start : span.end]) in MONTH_NUMBERS for span in found):  # a date moved into "May"
        dates = (span for span in find_by_form(text, entities.language, False) if span.label == kinds.DATE_TIME)
        found = without_ranges(text, found, ((span.start, span.end) for span in dates))
    written = ((text[span.start : span.end], str(span.label)) for span in found)
    return [(form, label) for form, label in written if not may_recur(form, label)]
