"""Searches a finished text for what is hidden."""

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
_SHORT_NUMBER = 6


def verified_edits(replacer: Replacer, row: LinkedRow, longest_text: int | None = None) -> list[list[Edit]] | None:
    """For each text of a row, edits that leave nothing hidden in it. None means that the row must be withheld.

    `longest_text` is the most characters that the output can hold in one text.
    """
    for variant in range(1 + TRIES_AFTER_A_LEAK):
        edits = replacer.edits(row, variant)
        texts = [apply_edits(reading.original, own) for reading, own in zip(row.readings, edits, strict=True)]
        if not any(leaks(row, text) or (longest_text and len(text) > longest_text) for text in texts):
            return edits
    return None


def leaks(row: LinkedRow, finished: str) -> bool:
    """Whether a finished text has a form of a secret. A shifted date or a short number may equal one by chance."""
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
    return not all(may_recur(text[span.start : span.end], span.label) for span in found)
