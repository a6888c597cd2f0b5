"""The search over lengths and options: which of several candidates best fills each gap in a row of tokens."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, islice, pairwise, product
from typing import Any

from maskwright.decode.alternatives import best_drafts
from maskwright.decode.decoder import Decoder
from maskwright.decode.task import Draft, Slot, Task

_MAX_COMBINATIONS = 32  # with more, gaps are decided a group at a time
_CONTEXT = 48  # tokens that the model sees on each side of such a group

Combination = tuple[int, ...]  # for each gap, the index of one of its candidates


@dataclass(frozen=True)
class Gap:
    """A place to insert tokens. A candidate is one or more slots: free for a length, or forced for an option."""

    position: int  # the index of the token that follows it
    candidates: Sequence[Sequence[Slot]]  # the search sets each slot's position and weight


@dataclass(frozen=True)
class GappedTask:
    """A `Task` whose number of masks is still to be chosen."""

    tokens: Sequence[int]  # only those around the gaps
    gaps: Sequence[Gap]  # in order of position
    key: int
    source: Any = None
    traced: bool = False

    def slot_ranges(self, combination: Combination) -> list[range]:
        """Returns, for each gap, the indices of its slots in a draft of this combination."""
        sizes = (len(gap.candidates[index]) for gap, index in zip(self.gaps, combination, strict=True))
        return [range(*bounds) for bounds in pairwise(accumulate(sizes, initial=0))]


@dataclass(frozen=True)
class Filling:
    combination: Combination
    draft: Draft  # its `passes` counts the whole search


def fill_gaps(
    decoder: Decoder,
    tasks: Sequence[GappedTask],
    text_of: Callable[[int, Filling], Hashable],
    count: int = 1,
    penalty_of: Callable[[int, Filling], float] = lambda index, filling: 0,
) -> list[list[Filling]]:
    """Returns up to `count` fillings of each task that differ in `text_of`, best first by score less `penalty_of`.

    Both functions take the index of the task and a filling.
    """
    mask_id = decoder.backbone.mask_id
    plans = [_promising_combinations(decoder, task, count) for task in tasks]
    masked = [{_masked(task, c, mask_id): c for c in plan} for task, (plan, _) in zip(tasks, plans, strict=True)]
    decoded = iter(decoder.decode([task for combinations in masked for task in combinations]))

    def text_of_draft(index: int, draft: Draft) -> Hashable:
        return text_of(index, Filling(masked[index][draft.task], draft))

    def rank_of(index: int, draft: Draft) -> float:
        return draft.weighted_score - penalty_of(index, Filling(masked[index][draft.task], draft))

    results = []
    for index, (combinations, passes) in enumerate(plans):
        drafts = list(islice(decoded, len(combinations)))
        best, extra_passes = best_drafts(decoder, drafts, count, partial(text_of_draft, index), partial(rank_of, index))
        passes += max(draft.passes for draft in drafts) + extra_passes
        results.append([Filling(masked[index][draft.task], replace(draft, passes=passes)) for draft in best])
    return results


def _promising_combinations(decoder: Decoder, task: GappedTask, count: int) -> tuple[list[Combination], int]:
    """Returns the combinations worth decoding in full, and the passes that it took to find them."""
    sizes = [len(gap.candidates) for gap in task.gaps]
    groups = list(_groups(sizes))
    if len(groups) == 1:
        return list(product(*map(range, sizes))), 0
    # Decide the groups from left to right. An undecided gap takes its middle candidate.
    best, passes, runners_up = tuple(size // 2 for size in sizes), 0, []
    for group in groups:
        parts = list(product(*(range(sizes[index]) for index in group)))
        excerpts = [_excerpt(task, _with_part(best, group, part), group, decoder.backbone.mask_id) for part in parts]
        drafts = decoder.decode(excerpts)
        ranked = sorted(zip(drafts, parts, strict=True), key=lambda pair: -pair[0].weighted_score)
        best = _with_part(best, group, ranked[0][1])
        runners_up += [(ranked[0][0].weighted_score - draft.weighted_score, group, part) for draft, part in ranked[1:]]
        passes += max(draft.passes for draft in drafts)
    runners_up.sort(key=lambda entry: entry[0])
    return [best, *(_with_part(best, group, part) for _, group, part in runners_up[: count - 1])], passes


def _groups(sizes: Sequence[int]) -> Iterator[range]:
    """Yields runs of gaps whose combinations are few enough to try together."""
    start, combinations = 0, 1
    for index, size in enumerate(sizes):
        if size > 1 and combinations > 1 and combinations * size > _MAX_COMBINATIONS:
            yield range(start, index)
            start, combinations = index, 1
        combinations *= size
    yield range(start, len(sizes))


def _with_part(combination: Combination, group: range, part: Combination) -> Combination:
    return combination[: group.start] + part + combination[group.stop :]


def _masked(task: GappedTask, combination: Combination, mask_id: int) -> Task:
    """Returns the task with a mask for each slot of these candidates."""
    tokens, slots, cursor = list[int](), [], 0
    for gap, index in zip(task.gaps, combination, strict=True):
        tokens += task.tokens[cursor : gap.position]
        cursor, candidate = gap.position, gap.candidates[index]
        for slot in candidate:
            # Each gap counts once, by its mean log-probability, so no length wins for having fewer tokens.
            slots.append(replace(slot, position=len(tokens), weight=1 / len(candidate)))
            tokens.append(mask_id)
    return Task([*tokens, *task.tokens[cursor:]], slots, task.key, task.source, task.traced)


def _excerpt(task: GappedTask, combination: Combination, group: range, mask_id: int) -> Task:
    """Returns the task for one group of gaps and its near context. Other gaps there stay masked."""
    whole, ranges = _masked(task, combination, mask_id), task.slot_ranges(combination)
    slots = whole.slots[ranges[group[0]].start : ranges[group[-1]].stop]
    start, end = max(0, slots[0].position - _CONTEXT), slots[-1].position + 1 + _CONTEXT
    shifted = [replace(slot, position=slot.position - start) for slot in slots]
    return Task(whole.tokens[start:end], shifted, task.key, task.source)
