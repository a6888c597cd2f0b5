"""The values that the stages of the pipeline pass along."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from maskwright.deidentification.link.entities import LinkedRow
from maskwright.result import Edit, Result, Span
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


class Verdict(NamedTuple):
    """What the teacher says of a text."""

    accepted: bool
    label: Label
    confidence: float
    shares: dict[str, float] | None = None  # the probability of each class
    spans: tuple[Span, ...] = ()  # the mentions that it finds, in a text that had no labels


@dataclass(frozen=True)
class Analysis:
    """What the analyse stage found in a text."""

    language: Language
    words: Sequence[Word]
    protected: Sequence[Span]  # the ranges that must stay, each labelled with the reason
    mentions: Phrases  # the text of its labelled spans, which a new word must not spell
    cache: dict[object, Any] = field(default_factory=dict)  # for what later stages find, and variants can share


@dataclass(frozen=True)
class Original:
    """A user's text, with what is known of it as part of its row. All its variants share this."""

    text: str
    spans: tuple[Span, ...] = ()
    row: LinkedRow | None = None  # what is hidden in its row, in a run that hides text
    analyses: dict[object, Analysis] = field(default_factory=dict)  # a cache, by analyser


class Document:
    """One variant of one text, on its way through the pipeline."""

    analysis: Analysis  # set by the analyse stage

    def __init__(self, original: Original, variant: int, label: Label = (), exemplar: str | None = None) -> None:
        self.original, self.variant, self.label, self.exemplar = original, variant, label, exemplar
        # The outcome of the rounds so far. The edits' offsets are into the original.
        self.text, self.spans = original.text, original.spans
        self.edits: list[Edit] = []
        self.finished: tuple[Span, ...] = ()  # the regions of `text` that later rounds must leave alone
        self.score, self.passes, self._scores = 0.0, 0, list[float]()
        self.can_change = False  # whether it has surrogates, or any round has found a region
        self.long_runs = 0  # of the original's words, past `max_run`, that are left
        self.attempt = 0  # how many times this variant has failed before
        self.verdict: Verdict | None = None  # in a goal with a teacher, unless the text is unchanged
        # The present round. These offsets are into `text`.
        self.key = 0  # seeds every random draw
        self.eligible: Sequence[Region] = ()  # all the regions that the plan stage chose among
        self.candidates: dict[Region, list[Candidate]] = {}  # for each planned region, in order, the best first

    @property
    def is_refused(self) -> bool:
        return bool(self.verdict and not self.verdict.accepted)

    def protected_ranges(self) -> RangeSet:
        return RangeSet(len(self.text), ((span.start, span.end) for span in self.analysis.protected))

    def proposals(self) -> list[tuple[Region, Edit]]:
        """The edits of each region's best candidate."""
        return [(region, edit) for region, found in self.candidates.items() if found for edit in found[0]]

    def reject(self, region: Region) -> None:
        """Drop a region's best candidate, so that the next one is proposed."""
        del self.candidates[region][0]

    def add_scores(self, scores: Iterable[float]) -> None:
        """Makes `score` the mean of these and of those that earlier rounds added."""
        self._scores += scores
        self.score = fmean(self._scores or [0.0])

    def finish_regions(self) -> None:
        """Closes the regions that have a candidate to later rounds."""
        self.finished += tuple(Span(region.start, region.end) for region, found in self.candidates.items() if found)

    def apply(self, edits: Iterable[Edit]) -> None:
        """Makes edits to the present text, and moves the spans."""
        edits = sorted(edits, key=lambda edit: edit.start)
        self.edits, self.finished = compose(self.edits, edits), move_spans(self.finished, edits)
        self.text = apply_edits(self.original.text, self.edits)
        self.spans = move_spans(self.original.spans, self.edits)

    def result(self) -> Result:
        return Result(self.text, tuple(self.edits), self.spans, self.score, self.passes)
