"""The detector of `share`, `detect` and `report`: rules, word lists and a tagger together."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import regex

from maskwright.config.identifiers import LOCATION, MISC, STREET_ADDRESS, kind_named
from maskwright.config.rewrite import RewriteSettings
from maskwright.result import Span
from maskwright.rewrite.identifiers.addresses import find_addresses
from maskwright.rewrite.identifiers.casing import recase_capitals, with_case_restored, without_plain_sentences
from maskwright.rewrite.identifiers.cues import SURE
from maskwright.rewrite.identifiers.names import MIN_PROBABILITY, find_names
from maskwright.rewrite.identifiers.reading import Word, is_medical_text, read_words
from maskwright.rewrite.identifiers.rules import find_by_form
from maskwright.rewrite.identifiers.spared import find_likely_eponyms, find_listed_eponyms
from maskwright.text import gazetteer
from maskwright.text.languages import Language, detect_language, get_language
from maskwright.text.splice import RangeSet, merge_spans, without_ranges
from maskwright.text.words import Phrases

if TYPE_CHECKING:
    from maskwright.model.entities import EntityFinder, TaggedToken

_PLACEHOLDER = regex.compile(r"\[/?[A-Z][A-Z0-9_]{1,40}\]|</?[a-z_]{1,20}>|(?<!\S)-[LR][RSC]B-|\bX{2,}\b")


class IdentifierFinder:
    def __init__(self, settings: RewriteSettings, tagger: "EntityFinder | None") -> None:
        self._settings, self._tagger, self._allowed = settings, tagger, Phrases(settings.allow)
        self._hidden = {*settings.hide, *([STREET_ADDRESS] if LOCATION in settings.hide else [])}

    def describe(self) -> dict[str, Any] | str:
        """Its entry in a meta file."""
        return self._tagger.describe() if self._tagger else "none"

    def hides(self, kind: str) -> bool:
        return not self._hidden or kind in self._hidden

    def allows(self, text: str) -> bool:
        return not without_ranges(text, [Span(0, len(text))], self._allowed.find(text))

    def find(self, texts: Sequence[str]) -> list[list[Span]]:
        """For each text, its identifiers in order. They do not overlap."""
        languages = [self._language(text) for text in texts]
        words = [read_words(text, language) for text, language in zip(texts, languages, strict=True)]
        for text, own in zip(texts, words, strict=True):
            recase_capitals(text, own)
        medical = list(map(is_medical_text, words))
        tagged: list[list[TaggedToken]] = [[] for _ in texts]
        if self._tagger:
            tagged = self._tagger.tag(list(map(self._for_tagger, texts, words, medical)), MIN_PROBABILITY)
        return list(map(self._find, texts, words, tagged, languages, medical))

    def _for_tagger(self, text: str, words: list[Word], medical: bool) -> str:
        cased = with_case_restored(text, words, medical)
        return without_plain_sentences(cased, words) if medical and self._settings.detector == "auto" else cased

    def _find(
        self, text: str, words: list[Word], tokens: list["TaggedToken"], language: Language, medical: bool
    ) -> list[Span]:
        _add_tags(words, tokens)
        found = find_by_form(text, language, medical)
        allowed = [*self._allowed.find(text), *(match.span() for match in _PLACEHOLDER.finditer(text))]
        eponyms = [
            *find_listed_eponyms(text),
            *find_likely_eponyms(text, gazetteer.known_names("first_names"), medical),
        ]
        taken = RangeSet(len(text), [*allowed, *eponyms, *((span.start, span.end) for span in found)])
        free = [word for word in words if not taken.touches(word.start, word.end)]
        found += find_names(text, [word for word in free if not _is_caseless(word.text)], language, medical)
        found += self._beyond_the_lists(text, free, tokens)
        found = merge_spans([*find_addresses(text, found, language, medical), *found])
        return without_ranges(text, [span for span in found if self.hides(span.label)], allowed)

    def _beyond_the_lists(self, text: str, words: list[Word], tokens: list["TaggedToken"]) -> list[Span]:
        """The word lists say nothing of numbers, or of scripts without capitals.

        There, a tagger that the user chose decides, as it does wherever it is sure. The default one cannot read those
        scripts, so all their words are hidden.
        """
        if self._settings.detector in ("auto", "none"):
            return [Span(word.start, word.end, MISC) for word in words if _is_caseless(word.text)]
        sure = (
            w for w in words if w.probability >= SURE and not (w.is_medical or _is_caseless(w.text) or w.tag == MISC)
        )
        caseless = (token for token in tokens if _is_caseless(text[token.start : token.end].strip()))
        found = [Span(word.start, word.end, word.tag) for word in sure]
        return found + [Span(token.start, token.end, kind_named(token.label) or token.label) for token in caseless]

    def _language(self, text: str) -> Language:
        found = detect_language(text, self._settings.language)
        return get_language(self._settings.language if found in ("other", "zh") else found)


def _is_caseless(piece: str) -> bool:
    return piece[:1].isalnum() and piece.lower() == piece.upper()


def _add_tags(words: Sequence[Word], tokens: Sequence["TaggedToken"]) -> None:
    """A word takes the tag of its first token."""
    starts = [token.start for token in tokens]
    for word in words:
        if (index := bisect_right(starts, word.start)) and (token := tokens[index - 1]).end > word.start:
            word.tag, word.probability = kind_named(token.label) or token.label, token.probability
