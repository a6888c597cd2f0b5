"""The decode loop: predict, choose, commit or re-mask."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

import torch
from torch import Tensor

from maskwright.config.limits import MAX_STEPS
from maskwright.decode.picker import Picker, mix
from maskwright.decode.state import State
from maskwright.decode.step import Choice, Policy
from maskwright.decode.task import Backbone, Draft, Slot, Task
from maskwright.errors import ModelError, OptionError, quote
from maskwright.model.cache import stays_cached
from maskwright.model.hardware import is_out_of_memory
from maskwright.text.batches import batched

Run = Callable[[Backbone, Sequence[Task], Policy, Picker], list[Draft]]


def in_batches(
    run: Run, backbone: Backbone, tasks: Iterable[Task], policy: Policy, picker: Picker, copies: int = 1
) -> Iterator[Draft]:
    """Decode tasks that take up to `copies` rows each. Running out of memory halves the batch from then on."""
    for batch in batched(tasks, lambda task: len(task.tokens) * copies, backbone.batch_tokens):
        size = sum(len(task.tokens) for task in batch) * copies
        if size <= backbone.batch_tokens or len(batch) == 1:
            if drafts := if_memory_allows(partial(run, backbone, batch, policy, picker), can_shrink=len(batch) > 1):
                yield from drafts
                continue
            backbone.batch_tokens = size // 2
        yield from in_batches(run, backbone, batch, policy, picker, copies)


def if_memory_allows(decode: Callable[[], list[Draft]], can_shrink: bool) -> list[Draft] | None:
    """Returns the drafts, or None if memory ran out and the caller can try again with fewer rows at a time."""
    try:
        return decode()
    except RuntimeError as error:  # the caller retries outside this handler, which holds on to the tensors
        if not is_out_of_memory(error):
            raise
    if can_shrink:
        return None
    raise ModelError("The GPU has too little free memory for one text. Free some, or use device 'cpu'.")


@torch.inference_mode()
def run(backbone: Backbone, tasks: Sequence[Task], policy: Policy, picker: Picker) -> list[Draft]:
    """Decode tasks, each of which has at least one slot and fits the backbone's window.

    Tasks with a `cache_size` join the batch as others end. All others start at once.
    """
    depth, started = picker.depth + picker.offers, _room_for(backbone, tasks, set(), 0)
    state = State.start(tasks[:started], depth)
    drafts: dict[int, list[Draft]] = defaultdict(list)
    for number in count(1):
        _predict(backbone, tasks, picker, state)
        state = _apply(policy(state.step(number)), state)
        unfinished = state.open.any(1)
        for row in (~unfinished).nonzero()[:, 0].tolist():
            origin = int(state.origin[row])
            drafts[origin].append(
                Draft(tasks[origin], state.read(row), int(state.passes[row]), state.traces[row] or ())
            )
        state = state.take(unfinished.nonzero()[:, 0])
        if started < len(tasks) and (end := _room_for(backbone, tasks, set(state.origin.tolist()), started)) > started:
            state, started = state.joined(State.start(tasks[started:end], depth, started)), end
        if not len(state.origin) or state.passes.max() >= MAX_STEPS + state.position.shape[1]:
            break
    if len(drafts) < len(tasks):
        raise OptionError(f"The policy left a text unfinished after {number} passes. It must commit every slot.")
    ranked = (sorted(drafts[origin], key=lambda draft: -draft.weighted_score) for origin in range(len(tasks)))
    return [replace(best, rivals=tuple(others)) if others else best for best, *others in ranked]


def _room_for(backbone: Backbone, tasks: Sequence[Task], active: set[int], first: int) -> int:
    """Returns where the waiting tasks that fit beside the active ones end. An empty batch takes at least one."""
    held = sum(tasks[index].cache_size for index in active)
    for index in range(first, len(tasks)):
        if (held := held + tasks[index].cache_size) > backbone.batch_tokens and (active or index > first):
            return index
    return len(tasks)


def _predict(backbone: Backbone, tasks: Sequence[Task], picker: Picker, state: State) -> None:
    """Run the model once, and propose a token for every slot that is due."""
    tokens = state.current_tokens()
    rows, columns = state.due.nonzero(as_tuple=True)
    positions = state.position[rows, columns]
    due = zip(state.origin[rows].tolist(), rows.tolist(), columns.tolist(), strict=True)
    slots = [_slot(tasks[task], index, tokens, row) for task, row, index in due]
    state.passes += 1
    keys = mix(state.key[rows, columns], state.passes[rows])
    # At either end of a row the "neighbour" is the slot's own mask, which rules nothing out.
    adjacent = torch.stack([(positions - 1).clamp(min=0), torch.minimum(positions + 1, state.length[rows] - 1)], 1)
    neighbours = tokens[rows[:, None], adjacent]

    unpadded = [row[:length] for row, length in zip(tokens, state.length.tolist(), strict=True)]
    done = 0
    for logits in backbone.logits(unpadded, positions.split(state.due.sum(1).tolist()), state.memories):
        part = slice(done, done + len(logits))
        where = rows[part], columns[part]
        picks = picker.pick(logits, slots[part], keys[part], neighbours[part])
        state.picks[where], state.log_probs[where], state.confidence[where] = picks
        done = part.stop
    state.order[rows, columns] = state.passes[rows]


def _slot(task: Task, index: int, tokens: Tensor, row: int) -> Slot:
    return task.rules.slot_after(tokens[row, :index].tolist()) if task.rules else task.slots[index]


def _apply(choice: Tensor | Choice, state: State) -> State:
    if not isinstance(choice, Choice):
        choice = Choice(choice)
    if choice.parents is not None:
        state = state.take(choice.parents)
    remask, swapped = (torch.zeros_like(state.open) if x is None else x for x in (choice.remask, choice.runner_up))
    predict = state.open if choice.predict is None else choice.predict
    for marks in (choice.commit, remask, swapped, predict):
        if not isinstance(marks, Tensor) or marks.dtype != torch.bool or marks.shape != state.open.shape:
            got = f"{marks.dtype} of shape {list(marks.shape)}" if isinstance(marks, Tensor) else quote(marks)
            raise OptionError(f"The policy must return a bool tensor of shape {list(state.open.shape)}; got {got}.")
    changed = (choice.commit & state.open) | (remask & state.written)
    state.open, state.written = state.open ^ changed, state.written ^ changed
    if state.picks.shape[2] > 1:
        state.promote(swapped.long() if choice.rank is None else choice.rank)
    state.open_next(changed)
    state.record(changed | swapped)
    state.due = state.open if choice.predict is None else _due(state, predict | remask, changed | swapped)
    return state


def _due(state: State, wanted: Tensor, changed: Tensor) -> Tensor:
    """Returns the open slots that are wanted. In a row that is computed whole all are, since they cost little."""
    counts = changed.sum(1).tolist()
    cached = torch.tensor([stays_cached(memory, count) for memory, count in zip(state.memories, counts, strict=True)])
    wanted = wanted & state.open
    return torch.where((cached & wanted.any(1))[:, None], wanted, state.open)
