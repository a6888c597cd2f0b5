"""The k best drafts of a text, found by swapping in a runner-up and decoding again what was written after it."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from operator import attrgetter

from more_itertools import take, unique_everseen

from maskwright.decode.decoder import Decoder
from maskwright.decode.task import Draft, WrittenToken

_MAX_DISTANCE = 64  # tokens further than this from a swap stay as they are


def best_drafts(
    decoder: Decoder,
    drafts: Sequence[Draft],
    count: int,
    text_of: Callable[[Draft], Hashable],
    rank_of: Callable[[Draft], float] = attrgetter("weighted_score"),
) -> tuple[list[Draft], int]:
    """Returns up to `count` drafts with distinct texts, best first, and the passes that the search took.

    `drafts` all fill the same text, for example with different lengths.
    """
    best = _distinct(drafts, count, text_of, rank_of)
    tried: set[Hashable] = set()
    passes = 0
    # Among slots that do not affect each other, the k-th best is at most log2(k) swaps from the best.
    for _ in range(count.bit_length() if count > 1 else 0):
        threshold = best[-1].weighted_score if len(best) == count else float("-inf")
        swaps = list(islice(_untried_swaps(best, threshold, tried), 2 * count))
        rest = decoder.decode_once([draft.task.with_written(kept) for draft, kept in swaps])
        found = [draft.merged(kept, new) for (draft, kept), new in zip(swaps, rest, strict=True)]
        best = _distinct([*best, *found], count, text_of, rank_of)
        passes += max((draft.passes for draft in rest), default=0)
    return best, passes


def _distinct(
    drafts: Sequence[Draft], count: int, text_of: Callable[[Draft], Hashable], rank_of: Callable[[Draft], float]
) -> list[Draft]:
    return take(count, unique_everseen(sorted(drafts, key=rank_of, reverse=True), key=text_of))


def _untried_swaps(
    drafts: Sequence[Draft], threshold: float, tried: set[Hashable]
) -> Iterator[tuple[Draft, dict[int, WrittenToken]]]:
    """Finds the swaps whose estimated score beats `threshold`, best first, each as a draft and the slots to keep."""
    swaps = []
    for draft in drafts:
        score = draft.weighted_score
        for index, (slot, entry) in enumerate(zip(draft.task.slots, draft.written, strict=True)):
            for token, log_prob in entry.runners_up:
                estimate = score + slot.weight * (log_prob - entry.log_prob)
                if estimate > threshold:
                    swaps.append((estimate, draft, index, token, log_prob))
    swaps.sort(key=lambda swap: -swap[0])
    for _, draft, index, token, log_prob in swaps:
        slots, swapped = draft.task.slots, draft.written[index]
        kept = {
            i: entry
            for i, entry in enumerate(draft.written)
            if entry.order <= swapped.order or abs(slots[i].position - slots[index].position) > _MAX_DISTANCE
        }
        kept[index] = replace(swapped, token=token, log_prob=log_prob, runners_up=())
        signature = (draft.task, tuple((i, entry.token) for i, entry in kept.items()))
        if signature not in tried:
            tried.add(signature)
            yield draft, kept
