"""What rewriting must know of the whole corpus before it starts. No torch."""

from dataclasses import replace
from pathlib import Path

from maskwright.config.limits import MAX_SENTENCE_CHARACTERS
from maskwright.config.rewrite import DEFAULT_DETECTORS, RewriteSettings
from maskwright.errors import InputError, OptionError, quote
from maskwright.io.records import read_phrases
from maskwright.result import Span
from maskwright.rewrite.document import Original
from maskwright.rewrite.hiding.hider import Hider, Identifiers
from maskwright.rewrite.mentions import Mentions
from maskwright.rewrite.patterns import find_patterns, listed_phrases
from maskwright.text.classes import MAX_CLASSES, Label, LabelledSample, LabelScheme, Passages
from maskwright.text.gazetteer import require_share_extra
from maskwright.text.splice import RangeSet
from maskwright.text.tagging import span_labels
from maskwright.text.words import Phrases

_MIN_ROWS = 4


def prepared(settings: RewriteSettings) -> RewriteSettings:
    """The settings with the terms of `allow_file` in `allow`. Refuses a `share` that cannot run."""
    if settings.goal == "share":
        require_share_extra("Finding identifiers")
        if settings.detector == "auto" and settings.language not in DEFAULT_DETECTORS:
            raise OptionError(
                f"There is no default detector for language {settings.language!r}. "
                "Name a token-classification model with detector (--detector)."
            )
    allowed = [phrase for name in settings.allow_file for phrase in read_phrases(Path(name))]
    return replace(settings, allow=(*settings.allow, *allowed), allow_file=())


class CorpusIndex:
    """The strings to hide, the mentions to swap in, and a sample of labelled rows. `add` each row, then `close`."""

    def __init__(self, settings: RewriteSettings, key: bytes | None = None) -> None:
        self.hider = Hider(settings, key)
        self.mentions = Mentions(settings.replace, settings.mentions, settings.goal == "train" and not settings.replace)
        self.labelled, self.tagged = LabelledSample(), LabelledSample()  # only the goal `train` fills the second
        self.known_mentions: set[str] = set()  # likewise
        self._has_numbered_labels = False
        self.substitutes = bool(self.hider or settings.replace)
        self.has_tokens = False  # the texts are joined tokens, so a new mark would need a token of its own
        listed = (phrase for name in settings.protect_list for phrase in listed_phrases(name))
        self._settings, self._protected = settings, Phrases([*settings.protect, *listed])

    @property
    def swaps(self) -> bool:
        """Whether mentions are swapped. Numbered tags do not tell how to tag a mention of another length."""
        can_retag = not (self.has_tokens and self._has_numbered_labels)
        return bool(self._settings.replace or (self._settings.goal == "train" and can_retag))

    def check_teachable(self, where: str) -> None:
        """For the goal `train`. `where` names the labels."""
        labels = [label for _, label in self.labelled.rows]
        if not labels and not self.known_mentions:
            raise InputError(f"The goal 'train' needs classes or labelled spans to learn from, and {where} has none.")
        if LabelScheme(labels).quantity:
            raise InputError(
                f"The goal 'train' teaches classes and spans, not the quantity in {where}. Use the goal 'paraphrase'."
            )
        if len(classes := {name for label in labels for name in label}) > MAX_CLASSES:
            raise InputError(
                f"The goal 'train' teaches up to {MAX_CLASSES} classes, and {where} has {len(classes):,} or more."
            )
        texts = {passages[0][0] for passages, _ in (self.labelled if labels else self.tagged).rows}
        if len(texts) < _MIN_ROWS:
            raise InputError(
                f"The goal 'train' needs at least {_MIN_ROWS} different labelled texts; {where} has {len(texts)}."
            )

    def add(self, passages: Passages, label: Label = (), identifiers: Identifiers = (), subject: str = "") -> None:
        if self._settings.exemplar:
            for text, spans in passages:
                _check_fits_exemplar(text, spans)
        self.labelled.add(passages, label)
        if self._settings.goal == "train":
            labelled = [(text, span) for text, spans in passages for span in spans if span.label is not None]
            kinds = span_labels(span for _, span in labelled)
            self.tagged.add(passages, kinds or ("",))
            self.known_mentions.update(text[span.start : span.end] for text, span in labelled)
            self._has_numbered_labels |= any(map(str.isdecimal, kinds))
        if self.hider:
            self.hider.add(passages, identifiers, subject)
        if self.swaps:
            for text, spans in passages:
                self.mentions.add(text, self.mentions.swappable(text, spans, RangeSet(len(text), self.protected(text))))

    def close(self) -> None:
        secrets, patterns = self.hider.secrets, self._settings.redact_regex
        self.mentions.discard([m for m in self.mentions if secrets.holds(m) or any(find_patterns(m, patterns))])

    def originals(self, passages: Passages, identifiers: Identifiers = (), subject: str = "") -> list[Original]:
        """Detect what is hidden or swapped in the texts of one row."""
        row, originals = self.hider.row(passages, identifiers, subject), []
        for field, (text, spans) in enumerate(passages):
            swappable = []
            if self.swaps:
                fixed = RangeSet(len(text), [*self.protected(text), *((s.start, s.end) for s in row.hidden[field])])
                swappable = self.mentions.swappable(text, spans, fixed)
            originals.append(Original(text, spans, row, field, swappable))
        return originals

    def visible_texts(self, passages: Passages) -> list[str]:
        """For learning the labels: without what is redacted. `share` learns them before it has detected anything."""
        if self._settings.goal == "share":
            return [text for text, _ in passages]
        return self.hider.row(passages).visible_texts()

    def protected(self, text: str) -> list[tuple[int, int]]:
        """The ranges of the user's protected phrases and patterns."""
        return [*self._protected.find(text), *find_patterns(text, self._settings.protect_regex)]


def _check_fits_exemplar(text: str, spans: tuple[Span, ...]) -> None:
    if spans:
        raise InputError("An exemplar replaces the whole text, so spans and tags cannot stay. Do without one of them.")
    if len(text) > MAX_SENTENCE_CHARACTERS:
        raise InputError(
            f"An exemplar is for single sentences, and {quote(text)} is past {MAX_SENTENCE_CHARACTERS:,} characters."
        )
