"""What rewriting must know of the whole corpus before it starts. No torch."""

from maskwright.config.limits import MAX_SENTENCE_CHARACTERS
from maskwright.config.rewrite import RewriteSettings
from maskwright.errors import InputError, quote
from maskwright.result import Span
from maskwright.rewrite.document import Original
from maskwright.rewrite.mentions import Mentions
from maskwright.rewrite.patterns import find_patterns, listed_phrases
from maskwright.rewrite.redaction import Redactor, Secrets
from maskwright.text.classes import Label, LabelledSample, Passages
from maskwright.text.splice import RangeSet
from maskwright.text.words import Phrases


class CorpusIndex:
    """The strings to redact, the mentions to swap in, and a sample of labelled rows. `add` each row, then `close`."""

    def __init__(self, settings: RewriteSettings) -> None:
        self.redactor = Redactor(settings.redact, settings.redact_regex)
        self.mentions = Mentions(settings.replace, settings.mentions)
        self.labelled = LabelledSample()
        self.substitutes = bool(self.redactor or settings.replace)
        listed = (phrase for name in settings.protect_list for phrase in listed_phrases(name))
        self._settings, self._protected = settings, Phrases([*settings.protect, *listed])
        self._redacted: set[str] = set()

    def add(self, passages: Passages, label: Label = ()) -> None:
        if self._settings.exemplar:
            for text, spans in passages:
                _check_fits_exemplar(text, spans)
        self.labelled.add(passages, label)
        if self.substitutes:
            for original in self.originals(passages):
                ranges = self.redactor.labelled_ranges(original.spans)
                self._redacted.update(original.text[start:end].strip() for start, end in ranges)
                self.mentions.add(original.text, original.swappable)

    def close(self) -> None:
        self.redactor.hide_everywhere(self._redacted)
        secrets = Secrets(self._redacted)
        self.mentions.discard([mention for mention in self.mentions if any(secrets.find(mention))])

    def originals(self, passages: Passages) -> list[Original]:
        """Detect what is redacted or swapped in the texts of one row."""
        all_hidden, secrets = self.redactor.find_hidden(passages)
        originals = []
        for (text, spans), hidden in zip(passages, all_hidden, strict=True):
            swappable = []
            if self._settings.replace:
                fixed = RangeSet(len(text), [*self.protected(text), *((word.start, word.end) for word in hidden)])
                swappable = self.mentions.swappable(text, spans, fixed)
            originals.append(Original(text, spans, hidden, secrets, swappable))
        return originals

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
