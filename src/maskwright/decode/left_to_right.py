"""Writing left to right in the decode loop: the search for each next token, and the rules on what it may be."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from maskwright.decode import loop
from maskwright.decode.picker import Picker
from maskwright.decode.step import Choice, Step
from maskwright.decode.task import Backbone, Draft, Slot, Task

_MARGIN = 2.0  # nats. A beam that is this far behind the best of its text seldom wins, so it is dropped.
_LOOKAHEAD = 1  # tokens that a beam may yet add for free, when it is compared with a finished text
_LONGEST_WORD = 8  # tokens. Each further one counts as a word, so that a loop inside a word ends too.

Phrase = tuple[int, ...]
WordStarts = Callable[[Sequence[int]], list[int]]  # gives the indices of the tokens that start a word


@dataclass(frozen=True, eq=False)
class TokenRules:
    """What may follow the tokens of one target."""

    end: int
    lengths: range  # of the target, without its end
    allowed: Tensor  # [vocabulary] bool
    after_phrase: Tensor  # the same, without the tokens that would lengthen a word
    word_starts: WordStarts
    no_repeat: int = 0  # no run of this many words may come twice, or more often than it does in the source
    source: Sequence[int] = ()
    phrases: Sequence[Phrase] = ()  # which must all appear
    opening: Sequence[int] = ()  # the target's first tokens
    _in_source: Counter[Phrase] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self._in_source.update(word_runs(self.source, self.no_repeat, self.word_starts))

    def slot_after(self, tokens: Sequence[int]) -> Slot:
        if len(tokens) == self.lengths[-1]:
            return Slot(len(tokens), self.allowed, forced=self.end)
        if len(tokens) < len(self.opening):
            return Slot(len(tokens), self.allowed, forced=self.opening[len(tokens)])
        missing, offered = self.unwritten(tokens)
        may_end = not missing and len(tokens) in self.lengths
        closes = any(_ends_with(tokens, phrase) and not _contains(tokens[:-1], phrase) for phrase in self.phrases)
        overrides = (self._repeating(tokens), False), ([self.end], may_end)
        return Slot(len(tokens), self.after_phrase if closes else self.allowed, overrides, offered=offered)

    def unwritten(self, tokens: Sequence[int]) -> tuple[int, list[int]]:
        """Returns how many tokens of the phrases are still to be written, and the next token of each such phrase."""
        left = [phrase for phrase in self.phrases if not _contains(tokens, phrase)]
        begun = [max(size for size in range(len(phrase)) if _ends_with(tokens, phrase[:size])) for phrase in left]
        following = [phrase[size] for phrase, size in zip(left, begun, strict=True)]
        return sum(map(len, left)) - max(begun, default=0), following

    def _repeating(self, tokens: Sequence[int]) -> list[int]:
        """Returns the tokens that would start the last word of a repeated run."""
        starts = _starts(tokens, self.word_starts)
        if not 0 < self.no_repeat <= len(starts) + 1:
            return []
        words = tuple(tokens[starts[1 - self.no_repeat] :]) if self.no_repeat > 1 else ()
        runs = Counter(run for run in word_runs(tokens, self.no_repeat, self.word_starts) if run[:-1] == words)
        return [run[-1] for run, count in runs.items() if count >= self._in_source[run]]


def word_runs(tokens: Sequence[int], size: int, word_starts: WordStarts) -> Iterator[Phrase]:
    """Yields the tokens of each run of `size` words, up to the first token of its last word."""
    starts = _starts(tokens, word_starts) if size else []
    return (tuple(tokens[first : last + 1]) for first, last in zip(starts, starts[size - 1 :], strict=False))


def _starts(tokens: Sequence[int], word_starts: WordStarts) -> list[int]:
    words = pairwise(sorted({0, *word_starts(tokens), len(tokens)}))
    return [index for start, end in words for index in (start, *range(start + _LONGEST_WORD, end))]


def _ends_with(tokens: Sequence[int], phrase: Phrase) -> bool:
    return not phrase or tuple(tokens[-len(phrase) :]) == phrase


def _contains(tokens: Sequence[int], phrase: Phrase) -> bool:
    return any(tuple(tokens[i : i + len(phrase)]) == phrase for i, token in enumerate(tokens) if token == phrase[0])


class _Candidate(NamedTuple):
    total: float  # log-probability of its tokens
    row: int
    rank: int  # of its last token among the row's candidates
    length: int
    ends: bool


@dataclass(frozen=True)
class NextTokenSearch:
    """Beam search over next tokens. With one beam, it takes the picker's own token, whether likeliest or drawn.

    With required phrases, beams compete only with those that have as much of them left to write (Hokamp and Liu 2017).
    """

    beams: int = 1
    length_penalty: float = 1.0
    count: int = 1  # finished texts that are wanted

    def score(self, total: float, length: int) -> float:
        return float(total / length**self.length_penalty)

    def decode(self, new_backbone: Callable[[], Backbone], tasks: Sequence[Task], picker: Picker) -> list[list[Draft]]:
        """Returns the finished drafts of each task. Running out of memory halves the number of rows at a time."""
        budget, largest = math.inf, max(task.cache_size for task in tasks)
        while True:
            backbone = new_backbone()
            backbone.batch_tokens = budget = int(min(backbone.batch_tokens, budget))
            run = partial(loop.run, backbone, tasks, _Policy(self, tasks), picker)
            if drafts := loop.if_memory_allows(run, can_shrink=budget >= largest):
                return [[draft, *draft.rivals] for draft in drafts]
            budget //= 2


class _Policy:
    """The policy of one run of the loop. It remembers the last candidate of each finished text."""

    def __init__(self, search: NextTokenSearch, tasks: Sequence[Task]) -> None:
        self._search, self._tasks = search, tasks
        self._finished: dict[int, list[_Candidate]] = defaultdict(list)

    def __call__(self, step: Step) -> Choice:
        assert step.candidates is not None
        assert step.candidate_log_probs is not None
        totals = step.log_prob.where(step.written, 0).sum(1, keepdim=True) + step.candidate_log_probs[step.open]
        proposals = step.origin, step.written.sum(1), step.token, step.candidates[step.open], totals
        groups: dict[tuple[int, int], list[_Candidate]] = defaultdict(list)  # by task, and tokens of phrases left
        for row, (origin, length, tokens, nexts, own) in enumerate(zip(*(x.tolist() for x in proposals), strict=True)):
            rules = self._tasks[origin].rules
            for rank, (token, total) in enumerate(zip(nexts, own, strict=True)):
                missing = rules.unwritten([*tokens[:length], token])[0] if rules.phrases else 0
                fits = not missing or length + 1 + missing <= rules.lengths[-1]
                if total > -math.inf and fits and token not in nexts[:rank]:
                    groups[origin, missing].append(_Candidate(total, row, rank, length + 1, token == rules.end))
        chosen = [one for (origin, missing), group in groups.items() for one in self._best(origin, missing, group)]
        parents = torch.tensor([one.row for one in chosen], dtype=torch.long)
        ranks = torch.tensor([one.rank for one in chosen], dtype=torch.long)
        return Choice(step.open[parents], parents=parents, rank=step.open[parents] * ranks[:, None])

    def _best(self, origin: int, missing: int, candidates: Sequence[_Candidate]) -> list[_Candidate]:
        """Returns the best of competing candidates, without those that are unlikely to beat a finished text."""
        search, finished = self._search, self._finished[origin]
        best = sorted(candidates, key=lambda one: -one.total)[: search.beams]
        finished += [one for one in best if one.ends]
        lowest = best[0].total - _MARGIN if search.count == 1 else -math.inf
        to_beat = -math.inf
        if len(finished) >= search.count:
            to_beat = sorted(search.score(one.total, one.length) for one in finished)[-search.count]
            if missing:  # it cannot end, so the length penalty would reward it for putting off a phrase that fits badly
                lowest = max(lowest, sorted(one.total for one in finished)[-search.count])

        def may_win(one: _Candidate) -> bool:
            return one.total >= lowest and search.score(one.total, one.length + missing + _LOOKAHEAD) > to_beat

        return [one for one in best if one.ends or may_win(one)]
