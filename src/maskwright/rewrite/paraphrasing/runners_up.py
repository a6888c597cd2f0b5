"""Synonyms in languages other than English: the model's runners-up for a word that it can see."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from maskwright.model.vocabulary import Preceding
from maskwright.rewrite.document import Document, Region
from maskwright.rewrite.infill import place_of
from maskwright.rewrite.paraphrasing.plan import options_of
from maskwright.rewrite.paraphrasing.reading import ModelReader, query_at
from maskwright.rewrite.pipeline import Context
from maskwright.text.inflection import is_other_word_in_same_form, lemma_of
from maskwright.text.languages import get_language
from maskwright.text.thesaurus import Synonym
from maskwright.text.words import WordShape, recase

_NEVER_WRITTEN = frozenset(["numbers", "negations", "punctuation"])
_SHORTLIST, _OFFERED = 128, 3
_SIMILARITY_WEIGHT = 10.0  # nats gained for a unit of cosine with the old word
_MIN_COSINE = 0.6  # in a language with no list of synonyms


def add_runners_up(context: Context, reader: ModelReader, documents: Sequence[Document]) -> None:
    """Give synonyms to each planned word of these documents, from one pass over their unmasked text."""
    places = [(document, region) for document in documents for region in options_of(document).synonyms]
    kinds = [(region.shape, place_of(d.text, region.start), d.analysis.language.code) for d, region in places]

    def shortlist(logits: Tensor, own: Sequence[tuple[WordShape | None, Preceding, str]]) -> Tensor:
        allowed = context.resources.replacements.allowed
        masks = torch.stack([allowed(shape, place, get_language(code), _NEVER_WRITTEN) for shape, place, code in own])
        scores, tokens = logits.masked_fill(~masks.to(logits.device), -torch.inf).topk(min(_SHORTLIST, logits.shape[1]))
        return torch.stack([scores.double(), tokens.double()], 1)

    queries = [query_at(reader.vocabulary, d.text, list(options_of(d).synonyms), masked=()) for d in documents]
    for (document, region), (scores, tokens) in zip(places, reader.read(queries, kinds, shortlist), strict=True):
        options = options_of(document)
        options.synonyms[region] = _best(context, document, region, torch.tensor(scores), torch.tensor(tokens).long())
        options.passes = 1


def _best(context: Context, document: Document, region: Region, scores: Tensor, tokens: Tensor) -> list[Synonym]:
    vocabulary, vectors, language = context.resources.vocabulary, context.resources.vectors, document.analysis.language
    old = document.text[region.start : region.end]
    cosines = vectors.cosines(tokens[None], vectors.mean(vocabulary.encode_word(old))[None])[0]
    ranked = sorted(
        zip((scores + _SIMILARITY_WEIGHT * cosines).tolist(), cosines.tolist(), tokens.tolist(), strict=True)
    )

    def is_synonym(word: str, cosine: float) -> bool:
        if language.synonyms:  # the model alone offers opposites as readily as synonyms
            return (lemma_of(old, language), lemma_of(word, language)) in language.synonyms
        return cosine >= _MIN_COSINE

    words = ((vocabulary.spellings[token], cosine) for score, cosine, token in reversed(ranked) if score > -math.inf)
    similar = dict.fromkeys(word for word, cosine in words if is_synonym(word, cosine))
    fitting = [word for word in similar if is_other_word_in_same_form(old, word, language)]
    doubt = 0 if language.synonyms else 1
    case = region.shape.case if region.shape else ""
    return [
        Synonym(region.start, region.end, recase(word, case), lemma_of(word, language), doubt)
        for word in fitting[:_OFFERED]
    ]
