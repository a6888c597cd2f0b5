"""The analyse stage: a text's language, its words, and the ranges that must stay."""

import warnings
from collections.abc import Iterable, Sequence

from maskwright.errors import MaskwrightWarning
from maskwright.result import Span
from maskwright.rewrite.document import Analysis, Document
from maskwright.rewrite.pipeline import Context
from maskwright.text.languages import Language, detect_language, get_language
from maskwright.text.patterns import find_acronyms, find_inline_labels, find_non_prose, is_missing_value
from maskwright.text.splice import RangeSet, new_ranges
from maskwright.text.words import Phrases, Word, find_words


class Analyser:
    def __init__(self, context: Context) -> None:
        self._settings, self._index, self._keep = context.settings, context.index, frozenset(context.settings.keep)
        name = context.settings.entity_model
        self._entity_finder = context.resources.entity_finder(name) if name else None

    def __call__(self, document: Document) -> Analysis:
        text = document.text
        # A swapped mention may be foreign, and says nothing about the row. Hidden text must not sway the output.
        language = self._language(text if document.original.row else document.original.text)
        words, inline = list(find_words(text, language)), find_inline_labels(text)
        ranges: dict[str, Iterable[tuple[int, int]]] = {
            "span": ((span.start, span.end) for span in document.spans),
            "inline label": ((span.start, span.end) for span in inline),
            "edited": new_ranges(document.edits),
            "finished": ((span.start, span.end) for span in document.finished),
            "keep": self.kept_words(text, words),
            "protect": self._index.protected(text),
            "missing value": [(0, len(text))] if is_missing_value(text) else [],
        }
        if self._settings.auto_protect:
            ranges |= {"not prose": find_non_prose(text), "acronym": find_acronyms(text, language)}
        protected = [Span(start, end, reason) for reason, found in ranges.items() for start, end in found]
        mentions = [text[span.start : span.end] for span in document.spans] + [span.mention for span in inline]
        return Analysis(language, words, protected, Phrases(mentions))

    def kept_words(self, text: str, words: Sequence[Word]) -> list[tuple[int, int]]:
        """The ranges of the words whose kind is in `keep`."""
        entities = RangeSet(len(text), self._entity_finder.find(text) if self._entity_finder else ())
        return [(w.start, w.end) for w in words if w.kinds & self._keep or entities.touches(w.start, w.end)]

    def _language(self, text: str) -> Language:
        expected = self._settings.language
        found = detect_language(text, expected)
        if found != expected:
            lists = "no dictionary, so its negations may change" if found == "other" else f"the word lists of {found!r}"
            warnings.warn(
                f"A text does not look like language {expected!r}, and is rewritten with {lists}. "
                f"For a model that suits it, load one with language {found!r} (--language {found}).",
                MaskwrightWarning,
                stacklevel=2,
            )
        # A text in no known language may be slang, so keep the expected language's list of negations.
        return get_language(expected, with_dictionary=False) if found == "other" else get_language(found)
