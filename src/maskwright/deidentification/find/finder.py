"""The detector: the recognizers, the word lists and a tagger together."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import regex

from maskwright.deidentification.find.addresses import find_addresses
from maskwright.deidentification.find.annotation import TAGGER, AnnotatedWord, is_medical_text, read_words
from maskwright.deidentification.find.casing import recase_capitals, with_case_restored, without_plain_sentences
from maskwright.deidentification.find.cues import SURE
from maskwright.deidentification.find.inline_labels import inline_identifiers
from maskwright.deidentification.find.names import MIN_PROBABILITY, find_names
from maskwright.deidentification.find.readings import from_second_reading, outside_structure
from maskwright.deidentification.find.recognizers import find_by_form
from maskwright.deidentification.find.values import find_cue_words
from maskwright.deidentification.labels import MISC, NAMED, URL, USERNAME, kind_named
from maskwright.deidentification.normalise import PlainText
from maskwright.deidentification.settings import DetectSettings
from maskwright.deidentification.words import gazetteer
from maskwright.deidentification.words.eponyms import find_likely_eponyms, find_listed_eponyms
from maskwright.deidentification.words.lexicon import is_known
from maskwright.result import Finding, Span
from maskwright.text.languages import Language, detect_language, get_language
from maskwright.text.splice import RangeSet, merge_spans, without_ranges
from maskwright.text.words import Phrases

if TYPE_CHECKING:
    from maskwright.model.entities import EntityFinder, TaggedToken

_PLACEHOLDER = regex.compile(r"\[/?[A-Z][A-Z0-9_]{1,40}\]|</?[a-z_]{1,20}>|(?<!\S)-[LR][RSC]B-|\bX{2,}\b")
# In the log of a chat, "<nvelde> hello" has the form of a placeholder.
_NICKNAME = regex.compile(r"(?m)^(?:\[?[\d:./\- ]{4,24}\]? )?<[@+ ]?\K\p{Ll}[\w\-]{3,30}+(?=> \S)")


class Detector:
    def __init__(self, settings: DetectSettings, tagger: "EntityFinder | None") -> None:
        self.settings, self._tagger, self._allowed = settings, tagger, Phrases(settings.allow)

    def describe(self) -> dict[str, Any] | str:
        """The tagger's entry in a meta file."""
        return self._tagger.describe() if self._tagger else "none"

    def allows(self, text: str) -> bool:
        return not without_ranges(text, [Span(0, len(text))], self._allowed.find(text))

    def find(self, texts: Sequence[str]) -> list[list[Finding]]:
        """For each text, its identifiers in order. They do not overlap."""
        readings = list(map(PlainText, texts))
        found = self._find_in([reading.text for reading in readings], self._tagger)
        return [
            list(map(reading.original_span, self._with_other_readings(reading, own)))
            for reading, own in zip(readings, found, strict=True)
        ]

    def _with_other_readings(self, reading: PlainText, found: list[Finding]) -> list[Finding]:
        """The findings of a plain reading, with those that only another reading of the same text shows."""
        if decoded := reading.only_decoded:
            found += (f for f in reading.from_reading(decoded, self._find_by_rules(decoded)) if f.label not in NAMED)
        if reading.second_reading:
            found += from_second_reading(reading, self._find_by_rules, found, self._language(reading.text))
        return merge_spans(outside_structure(reading, found))

    def _find_by_rules(self, reading: PlainText) -> list[Finding]:
        return outside_structure(reading, self._find_in([reading.text], None)[0])

    def _find_in(self, texts: Sequence[str], tagger: "EntityFinder | None") -> list[list[Finding]]:
        languages = [self._language(text) for text in texts]
        words = [read_words(text, language) for text, language in zip(texts, languages, strict=True)]
        for text, own in zip(texts, words, strict=True):
            recase_capitals(text, own)
        medical = list(map(is_medical_text, words))
        tagged: list[list[TaggedToken]] = [[] for _ in texts]
        if tagger:
            tagged = tagger.tag(list(map(self._for_tagger, texts, words, medical)), MIN_PROBABILITY)
        return list(map(self._find, texts, words, tagged, languages, medical))

    def _for_tagger(self, text: str, words: list[AnnotatedWord], medical: bool) -> str:
        cased = with_case_restored(text, words, medical)
        return without_plain_sentences(cased, words) if medical and self.settings.detector == "auto" else cased

    def _find(
        self, text: str, words: list[AnnotatedWord], tokens: list["TaggedToken"], language: Language, medical: bool
    ) -> list[Finding]:
        _add_tags(words, tokens)
        found = [*inline_identifiers(text), *find_by_form(text, language, medical)]
        nicknames = {match.start(): match for match in _NICKNAME.finditer(text) if not is_known(match[0], language)}
        found += (Finding(*match.span(), USERNAME, 1.0, "nickname") for match in nicknames.values())
        placeholders = (match.span() for match in _PLACEHOLDER.finditer(text) if match.start() + 1 not in nicknames)
        allowed = [*self._allowed.find(text), *placeholders]
        eponyms = [
            *find_listed_eponyms(text),
            *find_likely_eponyms(text, gazetteer.known_names("first_names"), medical),
        ]
        taken = RangeSet(
            len(text), [*allowed, *eponyms, *find_cue_words(text), *((span.start, span.end) for span in found)]
        )
        free = [word for word in words if not taken.touches(word.start, word.end)]
        found += find_names(text, [word for word in free if not _is_caseless(word.text)], language, medical)
        found += self._unlisted_names(text, free, tokens)
        found = merge_spans([*find_addresses(text, found, language, medical), *found])
        return without_ranges(text, [span for span in found if self._is_hidden(text, span)], allowed)

    def _is_hidden(self, text: str, finding: Finding) -> bool:
        is_in_url = text.endswith("://", 0, finding.start)  # a user's name
        return self.settings.hides_label(finding.label) or (is_in_url and self.settings.hides_label(URL))

    def _unlisted_names(self, text: str, words: list[AnnotatedWord], tokens: list["TaggedToken"]) -> list[Finding]:
        """The names that the word lists cannot judge, such as those in scripts without capitals.

        There, a tagger that the user chose decides, as it does wherever it is sure. The default one cannot read those
        scripts, so all their words are hidden.
        """
        if self.settings.detector in ("auto", "none"):
            return [Finding(w.start, w.end, MISC, 1.0, "unread_script") for w in words if _is_caseless(w.text)]
        sure = (
            w for w in words if w.probability >= SURE and not (w.is_medical or _is_caseless(w.text) or w.tag == MISC)
        )
        caseless = (token for token in tokens if _is_caseless(text[token.start : token.end].strip()))
        found = [Finding(word.start, word.end, word.tag, word.probability, TAGGER) for word in sure]
        return found + [
            Finding(t.start, t.end, kind_named(t.label) or t.label, t.probability, TAGGER) for t in caseless
        ]

    def _language(self, text: str) -> Language:
        found = detect_language(text, self.settings.language)
        return get_language(self.settings.language if found in ("other", "zh") else found)


def _is_caseless(piece: str) -> bool:
    return piece[:1].isalnum() and piece.lower() == piece.upper()


def _add_tags(words: Sequence[AnnotatedWord], tokens: Sequence["TaggedToken"]) -> None:
    """Gives each word the tag of its first token."""
    starts = [token.start for token in tokens]
    for word in words:
        if (index := bisect_right(starts, word.start)) and (token := tokens[index - 1]).end > word.start:
            word.tag, word.probability = kind_named(token.label) or token.label, token.probability
