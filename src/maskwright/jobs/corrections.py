"""A person's corrections to the findings in a file. No detector runs to apply them."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import regex

from maskwright.deidentification.labels import SHIFTED
from maskwright.deidentification.link.forms import Secrets
from maskwright.deidentification.normalise import PlainText
from maskwright.errors import InputError, quote
from maskwright.jobs.review import FoundText
from maskwright.result import Finding, Span
from maskwright.text.characters import LETTER
from maskwright.text.languages import get_language
from maskwright.text.splice import merge_spans, without_ranges
from maskwright.text.words import Phrases

_WORD = regex.compile(rf"{LETTER}++", regex.V1)


class Place(NamedTuple):
    row: int
    column: str
    span: Span


class Added(NamedTuple):
    """A term that is hidden in all its forms, in every row."""

    term: str
    label: str


class Removed(NamedTuple):
    """A term that stays as it is: in one place or, without one, wherever no longer finding includes it."""

    term: str
    place: Place | None = None


Correction = Added | Removed


class Review:
    """The texts of a file, with their findings after the corrections. A later correction overrules an earlier one."""

    def __init__(self, found: Sequence[FoundText], language: str, corrections: Sequence[Correction] = ()) -> None:
        self._found = list(found)
        self._language = get_language(language)
        self.start_over(corrections)

    def start_over(self, corrections: Sequence[Correction]) -> None:
        """Applies these corrections in place of those that were made."""
        texts = self._found
        for correction in corrections:
            texts = self._corrected(texts, correction)
        self.corrections, self.texts = tuple(corrections), texts

    def add(self, term: str, label: str) -> None:
        added = Added(" ".join(term.split()), label)
        if not added.term:
            raise InputError("Type what to hide, or select it in the text.")
        texts = self._corrected(self.texts, added)
        if all(new is old for new, old in zip(texts, self.texts, strict=True)):
            raise InputError(f"{quote(added.term)} is not in the text. Check its spelling, or select it there.")
        self.corrections, self.texts = (*self.corrections, added), texts

    def remove(self, index: int, finding: Finding) -> None:
        """Leaves one finding in one of the `texts` as it is. The term stays hidden in its other places."""
        if finding.recognizer == "own_span":
            raise InputError("The file's own labels mark this as an identifier. Change its label in the file.")
        own, reading = self.texts[index], self._readings[index]
        span = reading.plain_span(finding)
        # `allow` matches whole words, and a linked form may be only a part of one.
        words = [word for word in _WORD.finditer(reading.text) if word.start() < span.end and span.start < word.end()]
        edges = [span.start, span.end, *(edge for word in words for edge in word.span())]
        removed = Removed(reading.text[min(edges) : max(edges)], Place(own.row, own.column, finding))
        self.corrections, self.texts = (*self.corrections, removed), self._corrected(self.texts, removed)

    def remove_everywhere(self, term: str) -> None:
        removed = Removed(term)
        others = [own for own in self.corrections if not (isinstance(own, Removed) and own.term == term)]
        self.corrections, self.texts = (*others, removed), self._corrected(self.texts, removed)

    @property
    def allowed(self) -> list[str]:
        """The terms for the option `allow`. Without it, linking would hide a removed finding again."""
        return [own.term for own in self.corrections if isinstance(own, Removed)]

    @cached_property
    def _readings(self) -> list[PlainText]:
        return [PlainText(own.text) for own in self._found]

    def _corrected(self, texts: list[FoundText], correction: Correction) -> list[FoundText]:
        if isinstance(correction, Added):
            return list(map(_with_marks, texts, self._marks(correction)))
        if place := correction.place:
            return [_without(own, place.span) if own[:2] == place[:2] else own for own in texts]
        phrase = Phrases([correction.term])

        def outside_the_term(own: FoundText, reading: PlainText) -> FoundText:
            ranges = list(phrase.find(reading.text)) if own.findings else []
            spans = [reading.original_span(Span(*pair)) for pair in ranges]
            kept = without_ranges(own.text, own.findings, [(span.start, span.end) for span in spans])
            return own._replace(findings=tuple(kept))

        return list(map(outside_the_term, texts, self._readings))

    def _marks(self, added: Added) -> list[list[Finding]]:
        """For each text, every form of an added term. Linking alone would skip those that read as ordinary words."""
        term, label = PlainText(added.term).text, added.label
        phrase, forms = Phrases([term]), Secrets(self._language, of_one_row=False)
        if label not in SHIFTED:
            forms.add(term, label)

        def mark(start: int, end: int) -> Finding:
            return Finding(start, end, label, 1.0, "review")

        def in_text(reading: PlainText) -> list[Finding]:
            ranges = [*phrase.find(reading.text), *((span.start, span.end) for span in forms.find(reading.text))]
            return [reading.original_span(mark(*pair)) for pair in ranges]

        if any(marks := list(map(in_text, self._readings))):
            return marks
        as_written = re.compile(re.escape(added.term), re.IGNORECASE)  # a selection may cut a word or an escape
        return [[mark(*match.span()) for match in as_written.finditer(own.text)] for own in self._found]


def _with_marks(own: FoundText, marks: Sequence[Finding]) -> FoundText:
    """The text with more findings. Where one has the range of an earlier one, the new label counts."""
    return own._replace(findings=tuple(merge_spans([*marks, *own.findings]))) if marks else own


def _without(own: FoundText, span: Span) -> FoundText:
    return own._replace(findings=tuple(f for f in own.findings if f.end <= span.start or span.end <= f.start))
