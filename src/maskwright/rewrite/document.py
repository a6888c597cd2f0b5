"""The values that the stages of the pipeline pass along. No torch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from maskwright.result import Edit, Result, Span
from maskwright.rewrite.redaction import HiddenWord, Secrets
from maskwright.text.classes import Label
from maskwright.text.languages import Language
from maskwright.text.splice import RangeSet, apply_edits, compose, move_spans
from maskwright.text.words import Phrases, Word, WordShape

Candidate = Sequence[Edit]  # one way to rewrite a region


class Region(NamedTuple):
    """A range of a text that is to be rewritten."""

    start: int
    end: int
    label: str | None = None  # the label of a mention that is to be swapped for another
    shape: WordShape | None = None  # the script and case that a new word must have; None allows any token
    follows_number: bool = False  # a unit of measurement written here would change the number's meaning
    hidden_word: str | None = None  # the redacted word, case-folded, so that its repeats get the same surrogate
    fallback: str | None = None  # is written if no candidate is accepted; with None, the text stays


@dataclass(frozen=True)
class Detection:
    """What the detect stage found in a text."""

    language: Language
    words: Sequence[Word]
    protected: Sequence[Span]  # the ranges that must stay, each labelled with the reason
    mentions: Phrases  # the text of its labelled spans, which a new word must not spell
    cache: dict[object, Any] = field(default_factory=dict)  # for what later stages find, and variants can share


@dataclass(frozen=True)
class Original:
    """A user's text, with what was detected in it as part of its row. All its variants share this."""

    text: str
    spans: tuple[Span, ...]
    hidden: Sequence[HiddenWord]
    secrets: Secrets  # the redacted strings of the whole row
    swappable: Sequence[Span]  # the mentions that `replace` may swap
    detections: dict[object, Detection] = field(default_factory=dict)  # a cache, by detector

    @property
    def visible_text(self) -> str:
        """The text without what is redacted."""
        return apply_edits(self.text, [Edit(word.start, word.end, "", "") for word in self.hidden])


class Document:
    """One variant of one text, on its way through the pipeline."""

    detection: Detection  # set by the detect stage

    def __init__(self, original: Original, variant: int, label: Label = (), exemplar: str | None = None) -> None:
        self.original, self.variant, self.label, self.exemplar = original, variant, label, exemplar
        # The outcome of the rounds so far. The edits' offsets are into the original.
        self.text, self.spans = original.text, original.spans
        self.edits: list[Edit] = []
        self.score, self.passes = 0.0, 0
        self.can_change = False  # whether any round has found a region
        # The present round. These offsets are into `text`.
        self.key = 0  # seeds every random draw
        self.eligible: Sequence[Region] = ()  # all the regions that the plan stage chose among
        self.candidates: dict[Region, list[Candidate]] = {}  # for each planned region, in order, the best first

    def protected_ranges(self) -> RangeSet:
        return RangeSet(len(self.text), ((span.start, span.end) for span in self.detection.protected))

    def proposals(self) -> list[tuple[Region, Edit]]:
        """The edits of each region's best candidate."""
        return [(region, edit) for region, found in self.candidates.items() if found for edit in found[0]]

    def reject(self, region: Region) -> None:
        """Drop a region's best candidate, so that the next one is proposed."""
        del self.candidates[region][0]

    def apply(self) -> None:
        """The apply stage: write each region's best candidate or its fallback, and move the spans."""
        edits = [edit for _, edit in self.proposals()]
        for region, found in self.candidates.items():
            if not found and region.fallback is not None:
                edits.append(Edit(region.start, region.end, "", region.fallback))  # the old text is a secret
        self.edits = compose(self.edits, sorted(edits, key=lambda edit: edit.start))
        self.text = apply_edits(self.original.text, self.edits)
        self.spans = move_spans(self.original.spans, self.edits)

    def result(self) -> Result:
        return Result(self.text, tuple(self.edits), self.spans, self.score, self.passes)
