"""The verify stage: reject candidates that are unsafe where they would stand."""

from collections.abc import Sequence

from maskwright.rewrite.analysis import Analyser
from maskwright.rewrite.document import Document, Region
from maskwright.rewrite.pipeline import Context
from maskwright.text.characters import FORMULA_STARTS
from maskwright.text.splice import RangeSet, apply_edits, new_ranges
from maskwright.text.words import find_words


def drop_leading_formula(documents: Sequence[Document]) -> None:
    """Reject a first word that starts with a character such as "=", since a spreadsheet would run the text."""
    for document in documents:
        while proposals := document.proposals():
            region, edit = proposals[0]
            if not edit.new.startswith(FORMULA_STARTS) or document.text[: edit.start].strip():
                break
            document.reject(region)


def drop_unsafe_edits(context: Context, analyser: Analyser | None, documents: Sequence[Document]) -> None:
    """Rejects new words that, with their neighbours, spell a mention, an avoided phrase or a secret.

    With an analyser, it also rejects a new word of a kind that `keep` names.
    """
    for document in documents:
        while unsafe := _unsafe_regions(context, analyser, document):  # a rejection changes its neighbours' context
            for region in unsafe:
                document.reject(region)


def _unsafe_regions(context: Context, analyser: Analyser | None, document: Document) -> set[Region]:
    if not (proposals := document.proposals()):
        return set()
    edits, analysis = [edit for _, edit in proposals], document.analysis
    text = apply_edits(document.text, edits)
    forbidden = RangeSet(len(text), [*context.avoided.find(text), *analysis.mentions.find(text)])
    if analyser:
        forbidden.add(analyser.kept_words(text, list(find_words(text, analysis.language))))
    if document.original.row:
        forbidden.add((span.start, span.end) for span in document.original.row.find(text))
    return {region for (region, _), new in zip(proposals, new_ranges(edits), strict=True) if forbidden.touches(*new)}
