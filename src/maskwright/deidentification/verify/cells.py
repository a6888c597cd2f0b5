"""Identifiers in the columns that are copied. Only clear ones count, since a finding refuses the run."""

import regex

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.find.annotation import read_words
from maskwright.deidentification.find.finder import Detector
from maskwright.deidentification.settings import DetectSettings
from maskwright.deidentification.words.gazetteer import known_places
from maskwright.text.languages import get_language

# A column with one of these names often holds a row's number or a class.
_VAGUE_NAMES = regex.compile(
    r"ids?|codes?|state|other|misc\w*|time|card|mail|place|user|name|fac|per|amount|price|region"
)
_REMEMBERED, _FREE_TEXT_WORDS = 10_000, 6


class CellScanner:
    def __init__(self, settings: DetectSettings) -> None:
        self._detector, self._language = Detector(settings, None), get_language(settings.language)
        self._hides = settings.hides_label
        self._verdicts: dict[tuple[str, str], str | None] = {}

    def kind_in(self, key: str, text: str) -> str | None:
        """The kind of identifier in a cell, if any. `key` is the name of the column, or of the field inside it."""
        if (key, text) not in self._verdicts:
            if len(self._verdicts) > _REMEMBERED or len(text) > 1000:
                self._verdicts.clear()
            self._verdicts[key, text] = self._kind_in(key, text) if text.strip() else None
        return self._verdicts[key, text]

    def _kind_in(self, key: str, text: str) -> str | None:
        name = " ".join(regex.findall(r"\p{Lu}?[\p{Ll}\d]+|\p{Lu}+(?!\p{Ll})", key)).lower()
        kind = kinds.kind_named(name) or (
            kinds.ID if regex.fullmatch(r"(?:patient|customer|member|user) id", name) else None
        )
        words = read_words(text, self._language)
        is_class = text.islower() and bool(words) and all(word.is_common for word in words)  # "customer": "new"
        if kind and self._hides(kind) and not (_VAGUE_NAMES.fullmatch(name) or is_class or self._detector.allows(text)):
            return kind
        is_free_text = len(words) >= _FREE_TEXT_WORDS
        for span in self._detector.find([text])[0]:
            inside = [word for word in words if span.start <= word.start < span.end]
            if span.label in (kinds.MISC, kinds.NRP) or (span.label == kinds.ID and not is_free_text):
                continue
            is_bare_year = span.label == kinds.DATE_TIME and text[span.start : span.end].isdigit() and not is_free_text
            is_listed = any((word.is_name or word.plain in known_places()) and not word.is_common for word in inside)
            is_name = is_listed or is_free_text or (len(inside) > 1 and not any(word.is_known for word in inside))
            if not is_bare_year and (is_name or span.label not in kinds.NAMED - {kinds.STREET_ADDRESS}):
                return str(span.label)
        is_full_name = name == "name" and len(words) > 1 and all(word.is_name and word.is_capitalised for word in words)
        return kinds.PERSON if is_full_name and self._hides(kinds.PERSON) else None
