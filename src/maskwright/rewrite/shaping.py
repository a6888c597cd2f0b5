"""`rewrite` with an exemplar: its content words are masked, and filled while the model sees the source before it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from maskwright.decode.decoder import Decoder
from maskwright.decode.task import Draft, Slot, Task
from maskwright.model.replacements import Replacements
from maskwright.model.vocabulary import Place, Vocabulary
from maskwright.result import Edit, Result
from maskwright.rewrite.exemplars import content_words, edits_between, is_negated
from maskwright.text.languages import Language
from maskwright.text.phrases import Phrases
from maskwright.text.splice import apply_edits
from maskwright.text.words import Word, recase, shape_of

PULL = 5.0  # nats in favour of the source's own words
JOINT = "In other words:"
_NOT_BROUGHT_IN = frozenset(["stopwords", "numbers", "negations", "punctuation"])


class Request(NamedTuple):
    text: str
    exemplar: str
    language: Language
    key: int


class _Plan(NamedTuple):
    gaps: list[Word]
    words: dict[int, str]  # the source's, each by its first token, so that one mask can stand for a word of several
    task: Task


class Shaper:
    def __init__(self, vocabulary: Vocabulary, replacements: Replacements, avoided: Phrases) -> None:
        self._vocabulary, self._replacements = vocabulary, replacements
        self._avoided = replacements.tokens_of(avoided.telling_words)

    def rewrite(self, requests: Sequence[Request], decoder: Decoder) -> list[Result]:
        plans = list(map(self._plan, requests))
        drafts = replace(decoder, picker=replace(decoder.picker, steer=_pull)).decode([plan.task for plan in plans])
        return list(map(self._result, requests, plans, drafts))

    def _plan(self, request: Request) -> _Plan:
        (text, exemplar, language, key), vocabulary = request, self._vocabulary
        own = [text[word.start : word.end] for word in content_words(text, language)]
        gaps = content_words(exemplar, language, with_negations=not is_negated(text, language)) if own else []
        places = [Place.after(f" {exemplar}"[gap.start]) for gap in gaps]
        words = {
            tokens[0]: word
            for word in sorted(own, key=len, reverse=True)
            for place in set(places)
            if (tokens := vocabulary.encode_at(word, place)) and vocabulary.spellings[tokens[0]]
        }
        tokens, slots, cursor = vocabulary.encode(f"{text.strip()} {JOINT * (language.code == 'en')}".strip()), [], 0
        for gap, place in zip(gaps, places, strict=True):
            tokens += self._encode(exemplar, cursor, gap.start)
            shape = shape_of(own[0] if exemplar[gap.start].isdecimal() else exemplar[gap.start : gap.end])
            shape = shape and shape._replace(case=shape.case and "lower")
            allowed = self._replacements.allowed(shape, place, language, _NOT_BROUGHT_IN)
            fitting = [token for token in words if vocabulary.fits(place)[token]]
            slots.append(Slot(len(tokens), allowed, ((fitting, True), (self._avoided, False)), aim=fitting))
            tokens, cursor = [*tokens, vocabulary.mask_id], gap.end
        return _Plan(gaps, words, Task(tokens + self._encode(exemplar, cursor, len(exemplar)), slots, key))

    def _encode(self, exemplar: str, start: int, end: int) -> list[int]:
        piece = exemplar[start:end].removesuffix(" ")
        return self._vocabulary.encode_at(piece, Place.after(f" {exemplar}"[start])) if piece else []

    def _result(self, request: Request, plan: _Plan, draft: Draft) -> Result:
        """A text that has no content word, or none that the model can write, stays as it is."""
        if not plan.gaps or any(entry.log_prob == -math.inf for entry in draft.written):
            return Result(request.text)
        fills = []
        for gap, entry in zip(plan.gaps, draft.written, strict=True):
            old = request.exemplar[gap.start : gap.end]
            new = plan.words.get(entry.token, self._vocabulary.spellings[entry.token])
            opens = old[0].isupper() and not any(map(str.isalnum, request.exemplar[: gap.start]))
            fills.append(Edit(gap.start, gap.end, old, recase(new, "title" if opens else "")))
        text = apply_edits(request.exemplar, fills)
        return Result(text, tuple(edits_between(request.text, text)), (), draft.score, draft.passes)


def _pull(scores: Tensor, tokens: Tensor, slots: Sequence[Slot], is_old: Tensor) -> Tensor:
    own = [torch.isin(row, torch.tensor(slot.aim, dtype=torch.long)) for row, slot in zip(tokens, slots, strict=True)]
    return scores + PULL * torch.stack(own)
