"""The option `exemplar`: mask the exemplar's content words, and fill them while the model sees the source text."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from maskwright.decode.decoder import Decoder
from maskwright.decode.task import Draft, Slot, Task
from maskwright.model.vocabulary import Preceding
from maskwright.result import Edit
from maskwright.rewrite.document import Document, Region
from maskwright.rewrite.infill import NON_CONTENT_KINDS
from maskwright.rewrite.pipeline import Context
from maskwright.text.alignment import WORD_OR_MARK, word_edits
from maskwright.text.languages import Language
from maskwright.text.splice import apply_edits
from maskwright.text.words import Word, find_words, recase, shape_of

SOURCE_BONUS = 5.0  # nats in favour of the source's own words
CONNECTIVE = "In other words:"  # between an English source and the exemplar


class _Template(NamedTuple):
    exemplar: str
    gaps: list[Word]  # the exemplar's masked words
    source_words: dict[int, str]  # by first token, so that one mask can stand for a word of several tokens
    task: Task


def plan_whole_text(document: Document) -> list[Region]:
    return [Region(0, len(document.text))] if document.text.strip() else []


class ExemplarFiller:
    def __init__(self, context: Context, exemplar: str) -> None:
        self._vocabulary, self._replacements = context.resources.vocabulary, context.resources.replacements
        self._avoided = self._replacements.tokens_of(context.avoided.key_words)
        self._phrases = context.avoided
        self._default = exemplar

    def __call__(self, documents: Sequence[Document], decoder: Decoder) -> None:
        templates = list(map(self._template, documents))
        drafts = decoder.decode([template.task for template in templates])
        for document, template, draft in zip(documents, templates, drafts, strict=True):
            # A text stays as it is if it has no content word, or if the model cannot fill every gap.
            if template.gaps and all(entry.log_prob > -math.inf for entry in draft.written):
                if any(self._phrases.find(filled := self._filled(template, draft))):
                    continue
                (candidates,) = document.candidates.values()
                candidates.append(word_edits(document.text, filled))
                document.score, document.passes = draft.score, draft.passes

    def _template(self, document: Document) -> _Template:
        text, language, vocabulary = document.text, document.analysis.language, self._vocabulary
        exemplar = document.exemplar or self._default
        is_negated = any("negations" in word.kinds for word in document.analysis.words)
        own = [text[word.start : word.end] for word in _content_words(text, language)]
        gaps = _content_words(exemplar, language, with_negations=not is_negated) if own else []
        places = [Preceding.after(f" {exemplar}"[gap.start]) for gap in gaps]
        avoided = {word for start, end in self._phrases.find(text) for word in WORD_OR_MARK.findall(text[start:end])}
        source_words = {
            tokens[0]: word
            for word in sorted(own, key=len, reverse=True)
            if avoided.isdisjoint(WORD_OR_MARK.findall(word))
            for place in set(places)
            if (tokens := vocabulary.encode_at(word, place)) and vocabulary.spellings[tokens[0]]
        }
        prefix = f"{text.strip()} {CONNECTIVE if language.code == 'en' else ''}".strip()
        tokens, slots, cursor = vocabulary.encode(prefix), [], 0
        for gap, place in zip(gaps, places, strict=True):
            tokens += self._encode(exemplar, cursor, gap.start)
            shape = shape_of(own[0] if exemplar[gap.start].isdecimal() else exemplar[gap.start : gap.end])
            if shape and shape.case:
                shape = shape._replace(case="lower")
            allowed = self._replacements.allowed(shape, place, language, NON_CONTENT_KINDS)
            fitting = [token for token in source_words if vocabulary.fits(place)[token]]
            slots.append(Slot(len(tokens), allowed, [(fitting, True), (self._avoided, False)], steering=fitting))
            tokens, cursor = [*tokens, vocabulary.mask_id], gap.end
        task = Task(tokens + self._encode(exemplar, cursor, len(exemplar)), slots, document.key)
        return _Template(exemplar, gaps, source_words, task)

    def _encode(self, exemplar: str, start: int, end: int) -> list[int]:
        piece = exemplar[start:end].removesuffix(" ")
        return self._vocabulary.encode_at(piece, Preceding.after(f" {exemplar}"[start])) if piece else []

    def _filled(self, template: _Template, draft: Draft) -> str:
        edits = []
        for gap, entry in zip(template.gaps, draft.written, strict=True):
            old = template.exemplar[gap.start : gap.end]
            new = template.source_words.get(entry.token, self._vocabulary.spellings[entry.token])
            is_first = old[0].isupper() and not any(map(str.isalnum, template.exemplar[: gap.start]))
            edits.append(Edit(gap.start, gap.end, old, recase(new, "title") if is_first else new))
        return apply_edits(template.exemplar, edits)


def favour_source_words(scores: Tensor, tokens: Tensor, slots: Sequence[Slot], is_old: Tensor) -> Tensor:
    """Raises the scores of the source's own tokens, which each slot's `steering` lists."""
    own = [torch.tensor(slot.steering, dtype=torch.long) for slot in slots]
    return scores + SOURCE_BONUS * torch.stack(list(map(torch.isin, tokens, own)))


def _content_words(text: str, language: Language, with_negations: bool = False) -> list[Word]:
    def is_content(word: Word) -> bool:
        if "negations" in word.kinds:
            return with_negations
        return "stopwords" not in word.kinds and text[word.start].isalnum()

    return list(filter(is_content, find_words(text, language)))
