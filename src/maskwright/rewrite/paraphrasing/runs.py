"""The last round of `share`: the cheapest rewordings that leave no long run of the original's words."""

import random
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from maskwright.result import Edit
from maskwright.rewrite.detect import Detector
from maskwright.rewrite.document import Document, Region
from maskwright.rewrite.infill import encode_piece
from maskwright.rewrite.paraphrasing.reading import ModelReader, Query
from maskwright.rewrite.pipeline import Context, Round
from maskwright.text.characters import fold, is_tokenised
from maskwright.text.mentioned import find_mentioned_words
from maskwright.text.rewording.rules import find_rewordings
from maskwright.text.rewording.sentences import Rewording
from maskwright.text.splice import RangeSet, apply_edits, new_ranges
from maskwright.text.thesaurus import english_thesaurus
from maskwright.text.words import RUN_WORD

_USERS_OWN = ("span", "inline label", "protect", "not prose", "missing value")
_MASK_GAP = 2  # words in view between two masks
_LONG_RUN_COST, _EXCESS_WORD_COST = 3.0, 2.0
_NAT_COST, _EXPECTED_NATS = 0.25, 2.0  # what a rewording costs for each nat of surprise, and the guess before a pass
_NOISE = 0.5  # so that variants differ, and equal rewordings take turns
_LOOK_BACK = 60  # words


@dataclass
class _Break:
    """A rewording, and what it does to the run that it is in."""

    rewording: Rewording
    kept_until: int  # the number of the first word that is no longer in the run before it
    kept_from: int  # the number of the first word of the run after it
    cost: float


def run_breaking_round(context: Context) -> Round:
    infill = [partial(_break_runs, context, ModelReader(context))] if context.settings.rate else []
    return Round(detect=Detector(context), plan=[], infill=infill, verify=[partial(_count_long_runs, context)])


def _break_runs(context: Context, reader: ModelReader, documents: Sequence[Document], decoder: object) -> None:
    """One pass of the model scores the likeliest of the rewordings that need it, and then the cheapest are chosen."""
    english = [document for document in documents if document.detection.language.code == "en"]
    limit, offers = context.settings.max_run, [_offers(context, document) for document in english]
    _score(reader, english, [[each for run in runs for each in _worth_scoring(*run, limit)] for runs in offers])
    for document, runs in zip(english, offers, strict=True):
        for words, breaks in runs:
            for each in _cheapest(words, [each for each in breaks if not each.rewording.choices], limit):
                start, end, new = each.rewording[:3]
                document.candidates[Region(start, end)] = [[Edit(start, end, document.text[start:end], new)]]
        document.can_change |= bool(document.candidates)


def _runs(words: Sequence[tuple[int, int]], edited: RangeSet) -> Iterator[range]:
    """The numbers of the words in each run that no edit touches."""
    changed = [number for number, word in enumerate(words) if edited.touches(*word)]
    return (range(before + 1, after) for before, after in pairwise([-1, *changed, len(words)]))


def _offers(context: Context, document: Document) -> list[tuple[range, list[_Break]]]:
    """Each run that is too long, with the rewordings that would break it."""
    text, settings = document.text, context.settings
    words = [match.span() for match in RUN_WORD.finditer(text)]
    runs = [run for run in _runs(words, RangeSet(len(text), new_ranges(document.edits))) if len(run) > settings.max_run]
    if not runs:
        return []
    reasons = (*_USERS_OWN, "edited", *(["keep"] if "stopwords" in settings.keep else []))
    fixed = RangeSet(len(text), [(s.start, s.end) for s in document.detection.protected if s.label in reasons])
    fixed.add(find_mentioned_words(text))
    phrases = RangeSet(len(text), english_thesaurus().fixed_phrases(text))
    is_terse = document.detection.is_medical
    tokenised = context.index.has_tokens or is_tokenised(text)
    starts, ends, draw = [start for start, _ in words], [end for _, end in words], random.Random(document.key).random
    breaks: dict[int, list[_Break]] = defaultdict(list)
    for rewording in find_rewordings(text, is_terse):
        start, end, new, cost, choices = rewording[:5]
        old = text[start:end]
        if (
            fixed.touches(start, end)
            or not _fits_layout(context, tokenised, old, new)
            or any(context.avoided.find(new))
        ):
            continue
        if phrases.touches(start, end) and not rewording.is_listed:
            continue
        before, after = (list(map(fold, RUN_WORD.findall(side.replace("{}", "0")))) for side in (old, new))
        first, last = bisect_right(ends, start), bisect_left(starts, end)
        same_start, same_end = _shared_start(before, after), _shared_start(before[::-1], after[::-1])
        cost += _NOISE * draw() + (_NAT_COST * _EXPECTED_NATS if choices else 0)
        index = bisect_right(runs, first, key=lambda run: run.start) - 1
        if index >= 0 and last <= runs[index].stop:
            breaks[index].append(_Break(rewording, first + same_start, last - same_end, cost))
    return [(run, sorted(breaks[index], key=lambda each: each.rewording[:2])) for index, run in enumerate(runs)]


def _fits_layout(context: Context, tokenised: bool, old: str, new: str) -> bool:
    if context.index.mentions.same_length and old.count(" ") != new.count(" "):
        return False
    return not (tokenised and any(new.count(mark) > old.count(mark) for mark in ",;'’"))


def _shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    return next(
        (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(first), len(second))
    )


def _cheapest(words: range, breaks: Sequence[_Break], limit: int) -> list[_Break]:
    """A shortest path through the rewordings of a run. A stretch that stays too long has a cost too."""

    def excess(length: int) -> float:
        return _LONG_RUN_COST + _EXCESS_WORD_COST * (length - limit) if length > limit else 0.0

    costs, previous = list[float](), list[int]()
    for index, each in enumerate(breaks):
        options = [(excess(each.kept_until - words.start), -1)]
        for earlier in range(index - 1, -1, -1):
            other = breaks[earlier]
            if other.rewording.end < each.rewording.start and other.kept_from < each.kept_until:
                options.append((costs[earlier] + excess(each.kept_until - other.kept_from), earlier))
                if each.kept_until - other.kept_from > limit + _LOOK_BACK:
                    break
        cost, earlier = min(options)
        costs.append(cost + each.cost)
        previous.append(earlier)
    endings = [
        (cost + excess(words.stop - each.kept_from), i)
        for i, (cost, each) in enumerate(zip(costs, breaks, strict=True))
    ]
    index, path = min([(excess(len(words)), -1), *endings])[1], []
    while index >= 0:
        path.append(breaks[index])
        index = previous[index]
    return path[::-1]


def _worth_scoring(words: range, breaks: Sequence[_Break], limit: int) -> list[_Break]:
    """Those on the cheapest path, and as many others as fit between them."""
    chosen: list[_Break] = []
    for each in [*_cheapest(words, breaks, limit), *sorted(breaks, key=lambda each: each.cost)]:
        place = bisect_left(chosen, each.kept_until, key=lambda other: other.kept_until)
        is_apart = all(
            abs(other.kept_until - each.kept_until) > _MASK_GAP for other in chosen[max(0, place - 1) : place + 1]
        )
        if each.rewording.choices and is_apart:
            chosen.insert(place, each)
    return chosen


def _score(reader: ModelReader, documents: Sequence[Document], chosen: Sequence[Sequence[_Break]]) -> None:
    """One pass settles each of these on its likeliest choice, or makes it too dear."""
    vocabulary, queries, wanted = reader.vocabulary, [], []
    for document, breaks in zip(documents, chosen, strict=True):
        text, tokens, positions, cursor, pending = document.text, list[int](), [], 0, ""
        for each in breaks:
            start, end, new, _, choices = each.rewording[:5]
            before, _, after = new.partition("{}")
            piece = pending + text[cursor:start] + before
            tokens += encode_piece(vocabulary, text, cursor, piece.removesuffix(" "))
            positions.append(len(tokens))
            tokens.append(vocabulary.mask_id)
            wanted.append([(vocabulary.encode_word(word) or [vocabulary.unknown_id or 0])[0] for word in choices])
            cursor, pending = end, after
        if breaks:
            queries.append(Query(tokens + encode_piece(vocabulary, text, cursor, pending + text[cursor:]), positions))
            document.passes += 1
    for each, log_probs in zip(
        (each for breaks in chosen for each in breaks), reader.log_probs(queries, wanted), strict=True
    ):
        rewording = each.rewording
        log_prob, word = max(zip(log_probs, rewording.choices, strict=True))
        each.cost += _NAT_COST * (-log_prob - _EXPECTED_NATS) if log_prob >= rewording.min_log_prob else float("inf")
        each.rewording = rewording._replace(text=rewording.text.replace("{}", word), choices=())


def _count_long_runs(context: Context, documents: Sequence[Document]) -> None:
    """Compare the finished text with the original. Protected words do not count."""
    size = context.settings.max_run + 1
    for document in documents:
        original, edits = document.original, [edit for _, edit in document.proposals()]
        new = [fold(word) for word in RUN_WORD.findall(apply_edits(document.text, edits))]
        kept = {tuple(new[index : index + size]) for index in range(len(new) - size + 1)}
        own = [(span.start, span.end) for span in original.spans] + context.index.protected(original.text)
        protected, words = RangeSet(len(original.text), own), list(RUN_WORD.finditer(original.text))
        folded, in_run = [fold(word[0]) for word in words], False
        for index in range(len(words) - size + 1):
            survives = tuple(folded[index : index + size]) in kept
            survives = survives and not protected.touches(words[index].start(), words[index + size - 1].end())
            document.long_runs += survives and not in_run
            in_run = survives
