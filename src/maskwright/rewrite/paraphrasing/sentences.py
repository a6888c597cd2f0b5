"""The rounds in which a generator writes each sentence anew. A later round takes only those that have failed so far."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import regex
from more_itertools import chunked, windowed

from maskwright.decode.decoder import Decoder
from maskwright.result import Edit, Span
from maskwright.rewrite.analysis import Analyser
from maskwright.rewrite.document import Document, Region
from maskwright.rewrite.paraphrasing.facts import adds_repeat, changed_fact, share_changed
from maskwright.rewrite.paraphrasing.paraphraser import Paraphraser, Request, Sample
from maskwright.rewrite.pipeline import Context, Round, Verify
from maskwright.text.alignment import TOKEN, WORD_OR_MARK, edits_around, has_same_parts
from maskwright.text.characters import FORMULA_STARTS, is_tokenised
from maskwright.text.habits import as_plain, tokenised, with_habits_of
from maskwright.text.seeds import text_key
from maskwright.text.sentences import plain_sentences
from maskwright.text.splice import RangeSet, shifted
from maskwright.text.words import words_of


class _Aim(NamedTuple):
    """What a round asks of the model, in shares of `rate`. That is the most that may change, and samples vary."""

    changed: float
    new: float
    is_last: bool = False  # it always draws its samples, and a retry runs no other round


_AIMS = (_Aim(5 / 6, 1 / 3), _Aim(1 / 2, 1 / 6), _Aim(2 / 3, 1 / 3, is_last=True))
_BATCH_SENTENCES = 128
_FIXED = ("span", "edited", "inline label")  # the reasons to protect a part that also keep it in its order
# Quotation marks, brackets, symbols, emoji and line breaks, which a paraphrase neither adds nor drops.
_STAYING_MARK = regex.compile(r"[^\w .,;:!?'’\-–—…。，、！？]")

_Plan = dict[Region, list[Span]]  # each sentence with the parts that must be copied, by their offsets into it


def sentence_rounds(
    context: Context, paraphraser: Paraphraser, analyser: Analyser, verify: Verify, max_run: int | None
) -> list[Round]:
    plan = partial(plan_sentences, context, paraphraser)
    writers = (SentenceWriter(context, paraphraser, max_run, aim) for aim in _AIMS)
    return [
        Round(analyse=analyser, plan=[plan], infill=[writer], verify=[verify, writer.record_scores], is_final=True)
        for writer in writers
    ]


def plan_sentences(context: Context, paraphraser: Paraphraser, document: Document) -> _Plan:
    """Returns the sentences that have a word to change, and that no protected part reaches out of."""
    analysis = document.analysis
    if plan_sentences not in analysis.cache:
        is_own_language = analysis.language.code == context.settings.language
        sentences = _with_parts(document, context.settings.keep) if is_own_language else {}
        analysis.cache[plan_sentences] = {
            region: parts
            for region, parts in sentences.items()
            if _is_free(sentence := document.text[region.start : region.end], parts)
            and paraphraser.can_read(as_plain(sentence))
        }
    plan: _Plan = analysis.cache[plan_sentences]
    return plan


def _with_parts(document: Document, keep: Sequence[str]) -> _Plan:
    """Negations and punctuation are not copied, since "not" may become "n't", and a clause may lose its comma."""
    text, analysis = document.text, document.analysis
    loose = {
        Span(word.start, word.end, "keep")
        for word in analysis.words
        if word.kinds.intersection(keep) == {"negations"} or not any(map(str.isalnum, text[word.start : word.end]))
    }
    plan: _Plan = {Region(start, end): [] for start, end in plain_sentences(text)}
    regions, starts, ends = list(plan), [own.start for own in plan], [own.end for own in plan]
    for span in analysis.protected:
        if span.label != "keep" or span not in loose:
            for region in regions[bisect_right(ends, span.start) : bisect_left(starts, span.end)]:
                plan[region].append(Span(span.start - region.start, span.end - region.start, span.label))
    return plan


def _is_free(sentence: str, parts: Sequence[Span]) -> bool:
    if not all(0 <= part.start < part.end <= len(sentence) for part in parts):
        return False
    covered = RangeSet(len(sentence), ((part.start, part.end) for part in parts))
    return any(letter.isalpha() and not covered.touches(at, at + 1) for at, letter in enumerate(sentence))


class SentenceWriter:
    """The infill stage. It offers the samples that pass the plain checks, the likeliest first."""

    def __init__(self, context: Context, paraphraser: Paraphraser, max_run: int | None, aim: _Aim) -> None:
        self._context, self._paraphraser, self._max_run, self._aim = context, paraphraser, max_run, aim
        self._unit = TOKEN if context.index.has_tokens else WORD_OR_MARK
        self._scores: dict[tuple[Document, tuple[Edit, ...]], float] = {}  # of the present batch's candidates

    def __call__(self, documents: Sequence[Document], decoder: Decoder) -> None:
        self._scores = {}
        waiting = (document for document in documents if self._aim.is_last or not document.attempt)
        planned = [(document, region) for document in waiting for region in document.candidates]
        for batch in chunked(planned, _BATCH_SENTENCES):
            requests = [self._request(document, region) for document, region in batch]
            shares = [self._context.settings.rate * share for share in (self._aim.changed, self._aim.new)]
            written = self._context.saved([requests, shares], partial(self._paraphraser.write, requests, *shares))
            for (document, region), samples in zip(batch, written, strict=True):
                self._offer(document, region, [Sample(*sample) for sample in samples])

    def record_scores(self, documents: Sequence[Document]) -> None:
        """Adds the scores of the sentences that are left after the checks."""
        for document in documents:
            document.add_scores(self._scores[document, tuple(own[0])] for own in document.candidates.values() if own)

    def _request(self, document: Document, region: Region) -> Request:
        """The first variant starts with the likeliest samples. Those of the others are drawn, so that they differ."""
        key = text_key(document.key, repr(self._aim), 0) if document.variant or self._aim.is_last else None
        return Request(as_plain(document.text[region.start : region.end]), key)

    def _offer(self, document: Document, region: Region, samples: Sequence[Sample]) -> None:
        source = document.text[region.start : region.end]
        parts = plan_sentences(self._context, self._paraphraser, document)[region]
        scores = {self._as_written(source, sample.text): sample.score for sample in reversed(samples)}
        for text in sorted(scores, key=lambda text: (self._keeps_long_run(source, text), -scores[text])):
            if self._is_sound(document, source, text) and (edits := self._edits(source, text, parts)):
                document.candidates[region].append(candidate := shifted(edits, region.start))
                self._scores[document, tuple(candidate)] = scores[text]
        document.passes += max((sample.passes for sample in samples), default=0)

    def _as_written(self, source: str, sample: str) -> str:
        text, has_marks_apart = with_habits_of(source, sample), is_tokenised(source)
        return tokenised(text, has_marks_apart) if has_marks_apart or self._context.index.has_tokens else text

    def _is_sound(self, document: Document, source: str, text: str) -> bool:
        language = document.analysis.language.code
        most_changed = max(self._context.settings.rate, 1 / max(len(words_of(source)), 1))
        return (
            0 < share_changed(source, text) <= most_changed
            and Counter(_STAYING_MARK.findall(source)) == Counter(_STAYING_MARK.findall(text))
            and (text[:1] == source[0] or not text.startswith(FORMULA_STARTS))
            and not adds_repeat(source, text, language)
            and not changed_fact(source, text, language)
        )

    def _edits(self, source: str, text: str, parts: Sequence[Span]) -> list[Edit] | None:
        if not has_same_parts(source, text, ((part.start, part.end) for part in parts), self._unit):
            return None
        fixed = [(part.start, part.end) for part in parts if part.label in _FIXED]
        return edits_around(source, text, fixed, self._unit)

    def _keeps_long_run(self, source: str, text: str) -> bool:
        if not self._max_run:
            return False
        old, new = (set(windowed(words_of(own), self._max_run + 1)) for own in (source, text))
        return not old.isdisjoint(new)
