"""Decodes tasks of any number and length, by giving the loop batches of windows."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from maskwright.config.decoding import DecodeSettings
from maskwright.decode import loop
from maskwright.decode.picker import Picker
from maskwright.decode.policies import make_policy
from maskwright.decode.step import Policy
from maskwright.decode.task import Backbone, Draft, Task, WrittenToken
from maskwright.text.batches import Window, plan_windows

_REFINE_SHARE = 0.25  # of the tokens, to decode again in each round


@dataclass(frozen=True)
class Decoder:
    backbone: Backbone
    policy: Policy
    picker: Picker
    refine: int = 0
    run: loop.Run = loop.run  # a resumable job wraps this to save each batch

    @classmethod
    def of(cls, backbone: Backbone, settings: DecodeSettings, count: int = 1, **picking: Any) -> "Decoder":
        """Builds a decoder that can find `count` alternatives. `picking` goes to the `Picker`."""
        depth = 2 * count if count > 1 or settings.policy == "token-beam" else 1  # two tokens may spell one text
        picker = Picker(settings.temperature, settings.top_p, depth=depth, **picking)
        return cls(backbone, make_policy(settings), picker, settings.refine)

    def decode(self, tasks: Sequence[Task]) -> list[Draft]:
        drafts = self.decode_once(tasks)
        for round_ in range(1, self.refine + 1):
            strong = [_without_weakest(draft) for draft in drafts]
            rest = [
                replace(draft.task.with_written(kept), key=draft.task.key + (round_ << 32))
                for draft, kept in zip(drafts, strong, strict=True)
            ]
            redone = self.decode_once(rest)
            drafts = [draft.merged(kept, new) for draft, kept, new in zip(drafts, strong, redone, strict=True)]
        return drafts

    def decode_once(self, tasks: Sequence[Task]) -> list[Draft]:
        """Fill every slot once.

        A long text's even windows are filled first, and then the odd ones, which see those words in their margins.
        So two words on either side of a boundary are never written independently.
        """
        plans = [
            plan_windows(len(task.tokens), [slot.position for slot in task.slots], self.backbone.window)
            for task in tasks
        ]
        written: list[dict[int, WrittenToken]] = [{} for _ in tasks]
        passes = [0] * len(tasks)
        traces: list[dict[int, dict[int, int | None]]] = [defaultdict(dict) for _ in tasks]
        for phase in (0, 1):
            owners, crops = [], []
            for index, (task, plan) in enumerate(zip(tasks, plans, strict=True)):
                if windows := plan[phase::2]:
                    tokens = task.with_written(written[index]).tokens
                    owners += [(index, window, passes[index]) for window in windows]
                    crops += [_crop(task, tokens, window) for window in windows]
            drafts = loop.in_batches(self.run, self.backbone, crops, self.policy, self.picker)
            for (index, window, before), draft in zip(owners, drafts, strict=True):
                entries = [replace(entry, order=entry.order + before) if before else entry for entry in draft.written]
                written[index].update(zip(window.slots, entries, strict=True))
                passes[index] = max(passes[index], before + draft.passes)
                for number, changes in enumerate(draft.trace, before):
                    traces[index][number] |= {window.slots[i]: token for i, token in changes.items()}
        return [
            Draft(task, tuple(entries[i] for i in range(len(task.slots))), count, tuple(trace.values()))
            for task, entries, count, trace in zip(tasks, written, passes, traces, strict=True)
        ]


def _crop(task: Task, tokens: Sequence[int], window: Window) -> Task:
    if window.end - window.start == len(tokens) and len(window.slots) == len(task.slots):
        return task
    slots = [replace(task.slots[i], position=task.slots[i].position - window.start) for i in window.slots]
    return replace(task, tokens=tokens[window.start : window.end], slots=slots, key=task.key + window.slots.start)


def _without_weakest(draft: Draft) -> dict[int, WrittenToken]:
    """Returns the slots to keep: all but the least probable of those that the model chose."""
    chosen = [i for i, slot in enumerate(draft.task.slots) if slot.forced is None]
    chosen.sort(key=lambda i: draft.written[i].log_prob)
    weakest = set(chosen[: math.ceil(len(chosen) * _REFINE_SHARE)])
    return {i: entry for i, entry in enumerate(draft.written) if i not in weakest}
