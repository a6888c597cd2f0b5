"""What of a text may change: first the ranges that are redacted or swapped, and then the units that can be masked."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from maskwright.config.rewrite import RewriteSettings
from maskwright.errors import MaskwrightWarning
from maskwright.result import Edit, Span
from maskwright.rewrite.masking import Unit, token_units, word_units
from maskwright.rewrite.mentions import Mentions
from maskwright.rewrite.protect import find_acronyms, find_non_prose, find_patterns, find_slots, listed_phrases
from maskwright.rewrite.redaction import Hidden, Redactor, Secrets, blank_out
from maskwright.text.characters import FORMULA_STARTS
from maskwright.text.languages import Language, get_language, plain_language
from maskwright.text.phrases import Phrases
from maskwright.text.ranges import RangeSet
from maskwright.text.seeds import text_key
from maskwright.text.splice import apply_edits, move_spans, new_ranges
from maskwright.text.words import Word, WordShape, find_words

Passages = Sequence[tuple[str, tuple[Span, ...]]]  # the texts of one row, each with its spans
Finder = Callable[[str], Sequence[tuple[int, int]]]


@dataclass(frozen=True)
class Source:
    """A text as the model may see it."""

    text: str
    language: Language
    units: Sequence[Unit]
    mentions: Phrases  # of its spans
    secrets: Secrets
    first_edits: Sequence[Edit] = ()  # what made this text of the user's
    blanks: dict[Unit, str] = field(default_factory=dict)  # always masked; those of one redacted word share a name


@dataclass(frozen=True)
class Original:
    """A user's text. All its variants share this."""

    text: str
    spans: tuple[Span, ...]
    hidden: Sequence[Hidden]
    secrets: Secrets
    swappable: Sequence[Span]
    source: Source | None  # None if each variant has its own

    @property
    def shown(self) -> str:
        """The text without what is redacted."""
        return apply_edits(self.text, [Edit(piece.start, piece.end, "", "") for piece in self.hidden])


class StandIns:
    """What `redact` and `replace` need to know of a whole corpus. Show it each row, and then `close` it."""

    def __init__(self, settings: RewriteSettings) -> None:
        self.redactor = Redactor(settings.redact, settings.redact_regex)
        self.mentions = Mentions(settings.replace, settings.mentions)
        listed = (phrase for name in settings.protect_list for phrase in listed_phrases(name))
        self._settings, self._protected = settings, Phrases([*settings.protect, *listed])
        self._redacted: set[str] = set()

    def show(self, passages: Passages) -> None:
        if self.redactor or self._settings.replace:
            for original in self.originals(passages):
                text = original.text
                self._redacted.update(text[a:b].strip() for a, b in self.redactor.labelled(text, original.spans))
                self.mentions.add(text, original.swappable)

    def close(self) -> None:
        self.redactor.know(self._redacted)
        secrets = Secrets(self._redacted)
        self.mentions.discard([name for name in self.mentions if any(secrets.find(name))])

    def originals(self, passages: Passages) -> list[Original]:
        hidden, secrets = self.redactor.hide(passages)
        originals = []
        for (text, spans), pieces in zip(passages, hidden, strict=True):
            swappable = []
            if self._settings.replace:
                fixed = RangeSet(len(text), [*self.protected(text), *((piece.start, piece.end) for piece in pieces)])
                swappable = self.mentions.swappable(text, spans, fixed)
            originals.append(Original(text, spans, pieces, secrets, swappable, None))
        return originals

    def protected(self, text: str) -> list[tuple[int, int]]:
        return [*self._protected.find(text), *find_patterns(text, self._settings.protect_regex)]


class Sources:
    def __init__(
        self,
        settings: RewriteSettings,
        stand_ins: StandIns,
        find_tokens: Finder,
        can_write: Callable[[WordShape | None], bool],
        find_entities: Finder | None,
    ) -> None:
        self._settings, self._stand_ins, self._keep = settings, stand_ins, frozenset(settings.keep)
        self._find_tokens, self._can_write, self._find_entities = find_tokens, can_write, find_entities
        self.avoided = Phrases([*settings.avoid, *stand_ins.mentions])

    def prepare(self, passages: Passages) -> list[Original]:
        return [
            o if o.hidden or o.swappable else replace(o, source=self._source(o.text, o.spans, o.secrets))
            for o in self._stand_ins.originals(passages)
        ]

    def source(self, original: Original, variant: int) -> Source:
        if original.source:
            return original.source
        text, hidden = original.text, original.hidden
        # The draws must not depend on what is hidden, or they could be used to test a guess at it.
        key = text_key(self._settings.seed, original.shown, variant)
        swaps = self._stand_ins.mentions.swap(text, original.swappable, key + 1)
        edits = [*blank_out(text, hidden, original.secrets, key), *swaps]
        edits.sort(key=lambda edit: edit.start)
        ranges = dict(zip((edit.start for edit in edits), new_ranges(edits), strict=True))
        blanks = {
            Unit(*ranges[piece.start], piece.shape): piece.word
            for piece in hidden
            if piece.shape and self._can_write(piece.shape)
        }
        spans = move_spans(original.spans, edits)
        source = self._source(apply_edits(text, edits), spans, original.secrets, ranges.values())
        return replace(source, first_edits=edits, blanks=blanks)

    def harmless(self, source: Source, edits: list[Edit]) -> list[Edit]:
        """Without the edits that start a formula, or spell a kept kind, a mention or a secret with their neighbours."""
        if edits and edits[0].new[0] in FORMULA_STARTS and not source.text[: edits[0].start].strip():
            edits = edits[1:]
        blanks = {unit.start for unit in source.blanks}
        while edits:
            text = apply_edits(source.text, edits)
            kept = self._kept(text, list(find_words(text, source.language)))
            named = RangeSet(len(text), [*self.avoided.find(text), *source.mentions.find(text)])
            named.add(self._stand_ins.redactor.find(text, source.secrets))
            rest = [
                edit
                for edit, new in zip(edits, new_ranges(edits), strict=True)
                if not named.touches(*new) and (edit.start in blanks or not kept.touches(*new))
            ]
            if len(rest) == len(edits):
                break
            edits = rest
        return edits

    def _source(
        self, text: str, spans: tuple[Span, ...], secrets: Secrets, settled: Iterable[tuple[int, int]] = ()
    ) -> Source:
        language = self._language(text)
        words = list(find_words(text, language))
        slots = find_slots(text)
        fixed = self._kept(text, words)
        fixed.add([*settled, *self._stand_ins.protected(text), *((start, end) for start, end, _ in slots)])
        fixed.add((span.start, span.end) for span in spans)
        if self._settings.auto_protect:
            fixed.add(find_non_prose(text))
            fixed.add(find_acronyms(text, language))
        if self._settings.unit == "word":
            units = [unit for unit in word_units(text, words, fixed) if self._can_write(unit.shape)]
        else:
            units = token_units(text, self._find_tokens(text), fixed)
        mentions = [text[span.start : span.end] for span in spans] + [mention for _, _, mention in slots]
        return Source(text, language, units, Phrases(mentions), secrets)

    def _language(self, text: str) -> Language:
        expected = self._settings.language
        found = plain_language(text, expected)
        if found != expected:
            lists = (
                "no dictionary, and its negations may change" if found == "other" else f"the word lists of {found!r}"
            )
            warnings.warn(
                f"A text does not look like language {expected!r}, and is rewritten with {lists}. "
                f"For a model that suits it, load one with language {found!r} (--language {found}).",
                MaskwrightWarning,
                stacklevel=2,
            )
        # What looks like no known language may be slang, whose "not" must still stay.
        return get_language(expected, with_dictionary=False) if found == "other" else get_language(found)

    def _kept(self, text: str, words: Sequence[Word]) -> RangeSet:
        kept = RangeSet(len(text), ((word.start, word.end) for word in words if word.kinds & self._keep))
        if self._find_entities:
            tagged = RangeSet(len(text), self._find_entities(text))
            kept.add((word.start, word.end) for word in words if tagged.touches(word.start, word.end))
        return kept
