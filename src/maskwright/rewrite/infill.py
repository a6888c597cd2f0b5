"""The infill stage: a new word for each region, from the decode loop."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from torch import Tensor

from maskwright.decode.decoder import Decoder
from maskwright.decode.picker import Picker
from maskwright.decode.policies import Spaced
from maskwright.decode.task import Draft, Slot, Task
from maskwright.model.vocabulary import Preceding, Vocabulary
from maskwright.result import Edit
from maskwright.rewrite.document import Document, Region
from maskwright.rewrite.guide import Guide, Target
from maskwright.rewrite.pipeline import Context
from maskwright.text.characters import is_tokenised
from maskwright.text.languages import Language
from maskwright.text.patterns import without_inline_labels
from maskwright.text.words import WordShape, recase

NON_CONTENT_KINDS = frozenset(["stopwords", "numbers", "negations", "punctuation"])
_CONTEXT_CHARACTERS = 100  # on each side of an old word, when the model scores it


def restore_words(context: Context, documents: Sequence[Document], decoder: Decoder) -> None:
    """Randomly keep words of several tokens, since a single mask cannot predict them.

    A word is kept with the model's probability for it, times 1 - novelty, as a word of one token would be. The random
    number is drawn first, so that the model scores only the few words that could be kept.
    """
    chance, scored, tasks = 1 - decoder.picker.novelty, [], []
    for document in documents:
        for region in document.candidates:
            old = document.text[region.start : region.end]
            if region.shape and context.resources.replacements.word_id(old) < 0:
                draw = random.Random(document.key + region.start + 1).random()
                if draw < chance and (task := _scoring_task(context.resources.vocabulary, document.text, region)):
                    scored.append((document, region, draw))
                    tasks.append(task)
    # All of a word's tokens are scored in one pass. The least likely one bounds the word's probability.
    drafts = replace(decoder, policy=Spaced(0), picker=Picker(), refine=0).decode(tasks)
    for (document, region, draw), draft in zip(scored, drafts, strict=True):
        if draw < chance * math.exp(min(entry.log_prob for entry in draft.written)):
            del document.candidates[region]


def _scoring_task(vocabulary: Vocabulary, text: str, region: Region) -> Task | None:
    place = place_of(text, region.start)
    pieces = vocabulary.encode_at(text[region.start : region.end], place)
    if not pieces or vocabulary.unknown_id in pieces:
        return None
    before = vocabulary.encode(text[max(0, region.start - _CONTEXT_CHARACTERS) : region.start].removesuffix(" "))
    after = encode_piece(vocabulary, text, region.end, text[region.end : region.end + _CONTEXT_CHARACTERS])
    slots = [Slot(len(before) + i, vocabulary.fits(place), forced=token) for i, token in enumerate(pieces)]
    return Task([*before, *[vocabulary.mask_id] * len(pieces), *after], slots, 0)


class MaskFiller:
    """Put one mask on each region, and have the model fill it with a whole word of the same script and case."""

    def __init__(self, context: Context, guide: Guide | None) -> None:
        self._vocabulary, self._replacements = context.resources.vocabulary, context.resources.replacements
        self._guide, self._keep, self._avoided = guide, frozenset(context.settings.keep), context.avoided.key_words
        self._allowed_cache: dict[tuple[WordShape | None, Preceding, Language, frozenset[str]], Tensor] = {}

    def __call__(self, documents: Sequence[Document], decoder: Decoder) -> None:
        for document, draft in zip(documents, decoder.decode(list(map(self._task, documents))), strict=True):
            self._add_candidates(document, draft)

    def _task(self, document: Document) -> Task:
        text, regions, vocabulary = document.text, list(document.candidates), self._vocabulary
        if not regions:
            return Task([], [], document.key)
        language, tokens_of, tokenised = document.analysis.language, self._replacements.tokens_of, is_tokenised(text)
        names = tokens_of(document.analysis.mentions.key_words)
        units = tokens_of(language.units) if "numbers" in self._keep else []
        contrast_words = tokens_of(language.contrast_words) if self._guide else []
        targets: Sequence[Target | None] = [None] * len(regions)
        if self._guide:
            old_words = [vocabulary.encode_word(text[region.start : region.end]) for region in regions]
            targets = self._guide.targets(old_words, document.label)
        own_words: dict[tuple[WordShape | None, Preceding], list[int]] = {}
        tokens, slots, cursor = list[int](), [], 0
        for region, target in zip(regions, targets, strict=True):
            tokens += encode_piece(vocabulary, text, cursor, text[cursor : region.start].removesuffix(" "))
            old, shape = text[region.start : region.end], region.shape
            place = Preceding.after(text[region.start - 1 : region.start], tokenised or not old[0].isalnum())
            if (shape, place) not in own_words:
                own_words[shape, place] = self._own_words(document, shape, place)
            barred = contrast_words + units if region.follows_number else contrast_words
            same_word = [token for token in tokens_of([old]) if vocabulary.fits(place)[token]]
            overrides = [(own_words[shape, place], True), (names, False), (barred, False), (same_word, True)]
            allowed = self._allowed(shape, place, language, self._keep)
            slots.append(Slot(len(tokens), allowed, overrides, self._replacements.word_id(old), steering=target))
            tokens.append(vocabulary.mask_id)
            cursor = region.end
        return Task(tokens + encode_piece(vocabulary, text, cursor, text[cursor:]), slots, document.key)

    def _allowed(self, shape: WordShape | None, place: Preceding, language: Language, keep: frozenset[str]) -> Tensor:
        key = shape, place, language, keep
        if key not in self._allowed_cache:
            self._allowed_cache[key] = self._replacements.allowed(*key).clone()
            self._allowed_cache[key][self._replacements.tokens_of(self._avoided)] = False
        return self._allowed_cache[key]

    def _own_words(self, document: Document, shape: WordShape | None, place: Preceding) -> list[int]:
        """Allow the names and terms that the text itself uses, although the dictionary lacks them."""
        if shape is None:
            return []
        eligible = {document.text[start:end] for start, end, *_ in document.eligible}
        words = {word for word in eligible if len(word) > 2 and self._replacements.key(word) not in self._avoided}
        like = self._replacements.like(shape, place).numpy()
        allowed = self._allowed(shape, place, document.analysis.language, self._keep).numpy()
        return [token for token in self._replacements.tokens_of(words) if like[token] and not allowed[token]]

    def _add_candidates(self, document: Document, draft: Draft) -> None:
        log_probs = []
        for (region, candidates), entry in zip(document.candidates.items(), draft.written, strict=True):
            if entry.log_prob == -math.inf:  # no token was allowed
                continue
            log_probs.append(entry.log_prob)
            old, new = document.text[region.start : region.end], self._vocabulary.spellings[entry.token]
            case = region.shape.case if region.shape else ""
            if self._replacements.key(new) != self._replacements.key(old):
                candidates.append([Edit(region.start, region.end, old, recase(new, case))])
        document.score, document.passes = fmean(log_probs) if log_probs else 0.0, draft.passes


def encode_piece(vocabulary: Vocabulary, text: str, start: int, piece: str) -> list[int]:
    """The tokens of a piece that stands at `start` of the text."""
    return vocabulary.encode_at(without_inline_labels(piece), place_of(text, start))


def place_of(text: str, start: int) -> Preceding:
    return Preceding.after(text[start - 1] if start else "")
