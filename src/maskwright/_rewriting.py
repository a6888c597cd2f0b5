"""`rewrite`: from a text to the units to mask, to a task, and back to edits of the original string."""

import math
import random
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from torch import Tensor

from maskwright.decode.decoder import Decoder
from maskwright.decode.picker import Picker
from maskwright.decode.policies import Spaced, make_policy
from maskwright.decode.task import Draft, Slot, Task
from maskwright.errors import MaskwrightWarning
from maskwright.model.backbones import LoadedModel
from maskwright.model.entities import EntityFinder
from maskwright.model.replacements import Replacements
from maskwright.model.vocabulary import Place
from maskwright.result import Edit, Result, Span
from maskwright.settings import RewriteSettings
from maskwright.text.characters import FORMULA_STARTS, is_tokenised
from maskwright.text.languages import Language, get_language, plain_language
from maskwright.text.masking import Unit, choose_units, token_units, word_units
from maskwright.text.phrases import Phrases
from maskwright.text.protect import find_acronyms, find_non_prose, find_patterns, find_slots, without_slot_markup
from maskwright.text.ranges import Cover
from maskwright.text.seeds import text_key
from maskwright.text.splice import apply_edits, move_spans, new_ranges
from maskwright.text.words import Shape, Word, find_words, recase

_GUESS_CHARACTERS = 100  # the context on each side, when the model is asked how likely an old word is


@dataclass(frozen=True)
class Source:
    """A text, and what of it may change. All its variants share this."""

    text: str
    spans: tuple[Span, ...]
    language: Language
    units: Sequence[Unit]
    mentions: Phrases  # of its spans


class Rewriter:
    def __init__(
        self, model: LoadedModel, replacements: Replacements, entities: EntityFinder | None, settings: RewriteSettings
    ) -> None:
        self._vocabulary = model.vocabulary
        self._replacements, self._entities, self._settings = replacements, entities, settings
        self._keep = frozenset(settings.keep)
        self._protected, self._avoided = Phrases(settings.protect), Phrases(settings.avoid)
        self._allowed: dict[tuple[Shape | None, Place, Language], Tensor] = {}
        picker = Picker(settings.temperature, settings.top_p, settings.novelty, replacements.words)
        self.decoder = Decoder(model.backbone, make_policy(settings), picker, settings.refine)

    def prepare(self, text: str, spans: tuple[Span, ...]) -> Source:
        settings, language = self._settings, self._language(text)
        words = list(find_words(text, language))
        fixed = self._kept(text, words)
        fixed.add((span.start, span.end) for span in spans)
        slots = find_slots(text)
        fixed.add((start, end) for start, end, _ in slots)
        fixed.add(self._protected.find(text))
        fixed.add(find_patterns(text, settings.protect_regex))
        if settings.auto_protect:
            fixed.add(find_non_prose(text))
            fixed.add(find_acronyms(text, language))
        if settings.unit == "word":
            units = [unit for unit in word_units(text, words, fixed) if self._replacements.can_write(unit.shape)]
        else:
            units = token_units(text, self._vocabulary.token_ranges(text), fixed)
        mentions = [text[span.start : span.end] for span in spans] + [mention for _, _, mention in slots]
        return Source(text, spans, language, units, Phrases(mentions))

    def can_change(self, source: Source) -> bool:
        return bool(source.units and self._settings.rate)

    def rewrite(self, jobs: Sequence[tuple[Source, int]], decoder: Decoder | None = None) -> list[Result]:
        """A result for each source and variant. `decoder` is for a caller that changed a copy of this one's."""
        decoder = decoder or self.decoder
        sources = [source for source, _ in jobs]
        keys = [text_key(self._settings.seed, source.text, variant) for source, variant in jobs]
        masked = [choose_units(s.units, self._settings.rate, key) for s, key in zip(sources, keys, strict=True)]
        masked = self._without_comebacks(sources, masked, keys, decoder)
        drafts = decoder.decode(list(map(self._task, sources, masked, keys)))
        return list(map(self._result, sources, masked, drafts))

    def _without_comebacks(
        self, sources: Sequence[Source], masked: Sequence[list[Unit]], keys: Sequence[int], decoder: Decoder
    ) -> list[list[Unit]]:
        """Let words of several tokens come back, which one mask never would.

        Each does so with the model's probability for it, times 1 - novelty. The draw comes first, so that the model
        is asked only about the few words that it could bring back.
        """
        chance, asked, tasks = 1 - decoder.picker.novelty, [], []
        for index, (source, units, key) in enumerate(zip(sources, masked, keys, strict=True)):
            for unit in units:
                if unit.shape and self._replacements.number_of(source.text[unit.start : unit.end]) < 0:
                    draw = random.Random(key + unit.start + 1).random()
                    if draw < chance and (task := self._guessing_task(source.text, unit)):
                        asked.append((index, unit, draw))
                        tasks.append(task)
        # In one pass, the least likely piece bounds the probability of the word.
        drafts = replace(decoder, policy=Spaced(0), picker=Picker(), refine=0).decode(tasks)
        back = {
            (index, unit)
            for (index, unit, draw), draft in zip(asked, drafts, strict=True)
            if draw < chance * math.exp(min(entry.log_prob for entry in draft.written))
        }
        return [[unit for unit in units if (index, unit) not in back] for index, units in enumerate(masked)]

    def _guessing_task(self, text: str, unit: Unit) -> Task | None:
        """The word's own tokens, to be revealed in its near context."""
        vocabulary, start = self._vocabulary, max(0, unit.start - _GUESS_CHARACTERS)
        place = Place.after(text[unit.start - 1 : unit.start])
        pieces = vocabulary.encode_at(text[unit.start : unit.end], place)
        if not pieces or vocabulary.unknown_id in pieces:
            return None
        before = vocabulary.encode(text[start : unit.start].removesuffix(" "))
        after = self._encode_from(text, unit.end, text[unit.end : unit.end + _GUESS_CHARACTERS])
        slots = [Slot(len(before) + i, vocabulary.fits(place), forced=token) for i, token in enumerate(pieces)]
        return Task([*before, *[vocabulary.mask_id] * len(pieces), *after], slots, 0)

    def _language(self, text: str) -> Language:
        expected = self._settings.language
        found = plain_language(text, expected)
        if found != expected:
            lists = (
                "no dictionary, and its negations may change" if found == "other" else f"the word lists of {found!r}"
            )
            warnings.warn(
                f"A text does not look like language {expected!r}, and is rewritten with {lists}. "
                f"For a model that suits it, load one with language {found!r} (--language {found}).",
                MaskwrightWarning,
                stacklevel=2,
            )
        # What looks like no known language may be slang, whose "not" must still stay.
        return get_language(expected, with_dictionary=False) if found == "other" else get_language(found)

    def _kept(self, text: str, words: Sequence[Word]) -> Cover:
        kept = Cover(len(text), ((word.start, word.end) for word in words if word.kinds & self._keep))
        if self._entities:
            tagged = Cover(len(text), self._entities.find(text))
            kept.add((word.start, word.end) for word in words if tagged.touches(word.start, word.end))
        return kept

    def _task(self, source: Source, units: Sequence[Unit], key: int) -> Task:
        if not units:
            return Task([], [], key)
        text, vocabulary, replacements = source.text, self._vocabulary, self._replacements
        tokenised = is_tokenised(text)
        mentioned = replacements.tokens_of(source.mentions.telling_words)
        measures = replacements.tokens_of(source.language.units) if "numbers" in self._keep else []
        own_words: dict[tuple[Shape | None, Place], list[int]] = {}
        tokens: list[int] = []
        slots = []
        for unit, cursor in zip(units, [0, *(unit.end for unit in units)], strict=False):
            tokens += self._encode_from(text, cursor, text[cursor : unit.start].removesuffix(" "))
            old = text[unit.start : unit.end]
            place = Place.after(text[unit.start - 1 : unit.start], tokenised or not old[0].isalnum())
            if (unit.shape, place) not in own_words:
                own_words[unit.shape, place] = self._own_words(source, unit.shape, place)
            comeback = [token for token in replacements.tokens_of([old]) if vocabulary.fits(place)[token]]
            barred = measures if unit.follows_number else []
            exceptions = (own_words[unit.shape, place], True), (mentioned, False), (barred, False), (comeback, True)
            allowed = self._allowed_for(unit.shape, place, source.language)
            slots.append(Slot(len(tokens), allowed, exceptions, replacements.number_of(old)))
            tokens.append(vocabulary.mask_id)
        tokens += self._encode_from(text, units[-1].end, text[units[-1].end :])
        return Task(tokens, slots, key)

    def _encode_from(self, text: str, start: int, piece: str) -> list[int]:
        return self._vocabulary.encode_at(without_slot_markup(piece), Place.after(text[start - 1] if start else ""))

    def _allowed_for(self, shape: Shape | None, place: Place, language: Language) -> Tensor:
        if (shape, place, language) not in self._allowed:
            allowed = self._replacements.allowed(shape, place, language, self._keep).clone()
            allowed[self._replacements.tokens_of(self._avoided.telling_words)] = False
            self._allowed[shape, place, language] = allowed
        return self._allowed[shape, place, language]

    def _own_words(self, source: Source, shape: Shape | None, place: Place) -> list[int]:
        """Names and terms that no dictionary lists are whole words all the same, if the text uses them."""
        if shape is None:
            return []
        words = {source.text[unit.start : unit.end] for unit in source.units if unit.end - unit.start > 2}
        words = {word for word in words if self._replacements.key(word) not in self._avoided.telling_words}
        like = self._replacements.like(shape, place).numpy()
        allowed = self._allowed_for(shape, place, source.language).numpy()
        return [token for token in self._replacements.tokens_of(words) if like[token] and not allowed[token]]

    def _result(self, source: Source, units: Sequence[Unit], draft: Draft) -> Result:
        edits, log_probs, key = [], [], self._replacements.key
        for unit, entry in zip(units, draft.written, strict=True):
            if entry.log_prob == -math.inf:
                continue
            log_probs.append(entry.log_prob)
            old, new = source.text[unit.start : unit.end], self._vocabulary.spellings[entry.token]
            if key(new) != key(old):
                edits.append(Edit(unit.start, unit.end, old, recase(new, unit.shape.case) if unit.shape else new))
        edits = self._harmless(source, edits)
        score = fmean(log_probs) if log_probs else 0.0
        return Result(
            apply_edits(source.text, edits), tuple(edits), move_spans(source.spans, edits), score, draft.passes
        )

    def _harmless(self, source: Source, edits: list[Edit]) -> list[Edit]:
        """Without the edits that spell a kept kind or a mention with their neighbours, or that start a formula."""
        if edits and edits[0].new[0] in FORMULA_STARTS and not source.text[: edits[0].start].strip():
            edits = edits[1:]
        while edits:
            text = apply_edits(source.text, edits)
            unwanted = self._kept(text, list(find_words(text, source.language)))
            unwanted.add(self._avoided.find(text))
            unwanted.add(source.mentions.find(text))
            rest = [edit for edit, new in zip(edits, new_ranges(edits), strict=True) if not unwanted.touches(*new)]
            if len(rest) == len(edits):
                break
            edits = rest
        return edits
