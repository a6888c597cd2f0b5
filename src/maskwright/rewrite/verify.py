"""The verify stage: reject candidates that are unsafe where they would stand."""

from collections.abc import Sequence

from maskwright.rewrite.detect import Detector
from maskwright.rewrite.document import Document, Region
from maskwright.rewrite.pipeline import Context
from maskwright.text.characters import FORMULA_STARTS
from maskwright.text.splice import RangeSet, apply_edits, new_ranges
from maskwright.text.words import find_words


def drop_leading_formula(documents: Sequence[Document]) -> None:
    """A spreadsheet would run a text that starts with a character such as "="."""
    for document in documents:
        while proposals := document.proposals():
            region, edit = proposals[0]
            if not edit.new.startswith(FORMULA_STARTS) or document.text[: edit.start].strip():
                break
            document.reject(region)


class SafetyCheck:
    """Reject new words that, with their neighbours, spell a mention, an avoided phrase, a secret or a kept kind."""

    def __init__(self, context: Context, detector: Detector) -> None:
        self._avoided, self._redactor, self._detector = context.avoided, context.index.redactor, detector

    def __call__(self, documents: Sequence[Document]) -> None:
        for document in documents:
            while unsafe := self._unsafe_regions(document):  # a rejection changes its neighbours' context
                for region in unsafe:
                    document.reject(region)

    def _unsafe_regions(self, document: Document) -> set[Region]:
        if not (proposals := document.proposals()):
            return set()
        edits, detection = [edit for _, edit in proposals], document.detection
        text = apply_edits(document.text, edits)
        kept = RangeSet(len(text), self._detector.kept_words(text, list(find_words(text, detection.language))))
        forbidden = RangeSet(len(text), [*self._avoided.find(text), *detection.mentions.find(text)])
        forbidden.add(self._redactor.find(text, document.original.secrets))
        return {
            region
            for (region, _), new in zip(proposals, new_ranges(edits), strict=True)
            if forbidden.touches(*new) or (kept.touches(*new) and not region.hidden_word)
        }
