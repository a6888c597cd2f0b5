"""`rewrite`: from a text to the units to mask, to a task, and back to edits of the original string."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from torch import Tensor

from maskwright.config.rewrite import RewriteSettings
from maskwright.decode.decoder import Decoder
from maskwright.decode.picker import Picker
from maskwright.decode.policies import Spaced
from maskwright.decode.task import Draft, Slot, Task
from maskwright.model.backbones import LoadedModel
from maskwright.model.replacements import Replacements
from maskwright.model.vocabulary import Place
from maskwright.result import Edit, Result
from maskwright.rewrite.guide import Aim, Guide
from maskwright.rewrite.masking import Unit, choose_units
from maskwright.rewrite.protect import without_slot_markup
from maskwright.rewrite.shaping import Request, Shaper
from maskwright.rewrite.sources import Original, Source, Sources
from maskwright.text.characters import fold, is_tokenised
from maskwright.text.classes import LABELLED_CHARACTERS, Label
from maskwright.text.languages import Language
from maskwright.text.seeds import text_key
from maskwright.text.splice import apply_edits, compose, move_spans
from maskwright.text.words import WordShape, recase

_GUESS_CHARACTERS = 100  # the context on each side, when the model is asked how likely an old word is
_PIVOT = 20.0  # the guide's reluctance to mask a word like "but": it comes after all others
_NOT_NAMES = frozenset(["stopwords", "numbers", "negations", "punctuation"])  # never put for a redacted word


class Job(NamedTuple):
    original: Original
    variant: int
    label: Label = ()
    exemplar: str | None = None  # in place of the settings'


class Rewriter:
    def __init__(
        self,
        model: LoadedModel,
        replacements: Replacements,
        sources: Sources,
        guide: Guide | None,
        settings: RewriteSettings,
    ) -> None:
        self._vocabulary, self._replacements, self._guide, self._settings = (
            model.vocabulary,
            replacements,
            guide,
            settings,
        )
        self._keep = frozenset(settings.keep)
        self._allowed: dict[tuple[WordShape | None, Place, Language, frozenset[str]], Tensor] = {}
        picking = {"novelty": settings.novelty, "words": replacements.words, "steer": guide.steer if guide else None}
        self.sources, self.decoder = sources, Decoder.of(model.backbone, settings, 1, **picking)

    def can_change(self, original: Original) -> bool:
        if self._settings.exemplar:
            return bool(original.text.strip())
        return not original.source or bool(original.source.units and self._settings.rate)

    def rewrite(self, jobs: Sequence[Job], decoder: Decoder | None = None) -> list[Result]:
        """A result for each job. `decoder` is for a caller that changed a copy of this one's."""
        decoder = decoder or self.decoder
        sources = [self.sources.source(job.original, job.variant) for job in jobs]
        keys = [text_key(self._settings.seed, s.text, job.variant) for s, job in zip(sources, jobs, strict=True)]
        if exemplar := self._settings.exemplar:
            requests = [
                Request(source.text, job.exemplar or exemplar, source.language, key)
                for job, source, key in zip(jobs, sources, keys, strict=True)
            ]
            return Shaper(self._vocabulary, self._replacements, self.sources.avoided).rewrite(requests, decoder)
        masked = self._without_comebacks(sources, list(map(self._choose, jobs, sources, keys)), keys, decoder)
        masked = [sorted([*units, *source.blanks]) for units, source in zip(masked, sources, strict=True)]
        drafts = decoder.decode(list(map(self._task, jobs, sources, masked, keys)))
        return list(map(self._result, jobs, sources, masked, drafts))

    def _choose(self, job: Job, source: Source, key: int) -> list[Unit]:
        guide, units, rate = self._guide, source.units, self._settings.rate
        if not guide:
            return choose_units(units, rate, key)
        reluctance = [_PIVOT * (fold(source.text[u.start : u.end]) in source.language.pivots) for u in units]
        if job.label:
            leaning = guide.reluctance(self._words(source, units), job.label)
            reluctance = [a + b for a, b in zip(reluctance, leaning, strict=True)]
            rate = guide.rate(rate, self._vocabulary.encode(" " + source.text[:LABELLED_CHARACTERS]), job.label)
        return choose_units(units, rate, key, reluctance)

    def _words(self, source: Source, units: Sequence[Unit]) -> list[tuple[int, ...]]:
        return [self._vocabulary.encode_word(source.text[unit.start : unit.end]) for unit in units]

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

    def _task(self, job: Job, source: Source, units: Sequence[Unit], key: int) -> Task:
        if not units:
            return Task([], [], key)
        text, vocabulary, replacements = source.text, self._vocabulary, self._replacements
        tokenised = is_tokenised(text)
        secret = replacements.tokens_of(source.secrets.words)
        named = replacements.tokens_of(source.mentions.telling_words | source.secrets.telling_words)
        measures = replacements.tokens_of(source.language.units) if "numbers" in self._keep else []
        pivots = replacements.tokens_of(source.language.pivots) if self._guide else []
        aims: Sequence[Aim | None] = [None] * len(units)
        if self._guide:
            aims = self._guide.aims(self._words(source, units), job.label)
        own_words: dict[tuple[WordShape | None, Place], list[int]] = {}
        tokens: list[int] = []
        slots = []
        for unit, aim, cursor in zip(units, aims, [0, *(unit.end for unit in units)], strict=False):
            tokens += self._encode_from(text, cursor, text[cursor : unit.start].removesuffix(" "))
            old = text[unit.start : unit.end]
            place = Place.after(text[unit.start - 1 : unit.start], tokenised or not old[0].isalnum())
            if unit in source.blanks:
                allowed = self._allowed_for(unit.shape, place, source.language, _NOT_NAMES)
                slots.append(Slot(len(tokens), allowed, ((named, False), (secret, False))))
            else:
                if (unit.shape, place) not in own_words:
                    own_words[unit.shape, place] = self._own_words(source, unit.shape, place)
                comeback = [token for token in replacements.tokens_of([old]) if vocabulary.fits(place)[token]]
                barred = pivots + measures * unit.follows_number
                exceptions = (own_words[unit.shape, place], True), (named, False), (barred, False), (comeback, True)
                allowed = self._allowed_for(unit.shape, place, source.language, self._keep)
                slots.append(Slot(len(tokens), allowed, exceptions, replacements.number_of(old), aim=aim))
            tokens.append(vocabulary.mask_id)
        tokens += self._encode_from(text, units[-1].end, text[units[-1].end :])
        return Task(tokens, slots, key)

    def _encode_from(self, text: str, start: int, piece: str) -> list[int]:
        return self._vocabulary.encode_at(without_slot_markup(piece), Place.after(text[start - 1] if start else ""))

    def _allowed_for(self, shape: WordShape | None, place: Place, language: Language, keep: frozenset[str]) -> Tensor:
        key = shape, place, language, keep
        if key not in self._allowed:
            self._allowed[key] = self._replacements.allowed(*key).clone()
            self._allowed[key][self._replacements.tokens_of(self.sources.avoided.telling_words)] = False
        return self._allowed[key]

    def _own_words(self, source: Source, shape: WordShape | None, place: Place) -> list[int]:
        """Names and terms that no dictionary lists are whole words all the same, if the text uses them."""
        if shape is None:
            return []
        words = {source.text[unit.start : unit.end] for unit in source.units if unit.end - unit.start > 2}
        words = {word for word in words if self._replacements.key(word) not in self.sources.avoided.telling_words}
        like = self._replacements.like(shape, place).numpy()
        allowed = self._allowed_for(shape, place, source.language, self._keep).numpy()
        return [token for token in self._replacements.tokens_of(words) if like[token] and not allowed[token]]

    def _result(self, job: Job, source: Source, units: Sequence[Unit], draft: Draft) -> Result:
        edits, log_probs, key = [], [], self._replacements.key
        stand_ins: dict[str, str] = {}
        for unit, entry in zip(units, draft.written, strict=True):
            if entry.log_prob == -math.inf:
                continue
            log_probs.append(entry.log_prob)
            old, new = source.text[unit.start : unit.end], self._vocabulary.spellings[entry.token]
            if unit in source.blanks:
                new = stand_ins.setdefault(source.blanks[unit], new)
                new = new.lower() if unit.shape and unit.shape.case == "lower" else new
            if key(new) != key(old):
                edits.append(Edit(unit.start, unit.end, old, recase(new, unit.shape.case) if unit.shape else new))
        edits = compose(source.first_edits, self.sources.harmless(source, edits))
        text, spans = apply_edits(job.original.text, edits), move_spans(job.original.spans, edits)
        return Result(text, tuple(edits), spans, fmean(log_probs) if log_probs else 0.0, draft.passes)
