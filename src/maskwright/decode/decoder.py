"""Any number of tasks of any length, fed to the loop as windows in batches."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from maskwright.config.decoding import DecodeSettings
from maskwright.decode import loop
from maskwright.decode.backbone import Backbone
from maskwright.decode.picker import Picker
from maskwright.decode.policies import make_policy
from maskwright.decode.step import Policy
from maskwright.decode.task import Draft, Task, Written
from maskwright.text.windows import Window, plan_windows

REFINE_SHARE = 0.25


@dataclass(frozen=True)
class Decoder:
    backbone: Backbone
    policy: Policy
    picker: Picker
    refine: int = 0
    run: loop.Run = loop.run  # a resumable run wraps this

    @classmethod
    def of(cls, backbone: Backbone, settings: DecodeSettings, count: int = 1, **picking: Any) -> "Decoder":
        """`count` is the number of alternatives to be found, and `picking` has more of the picker's fields."""
        depth = 2 * count if count > 1 or settings.policy == "token-beam" else 1  # two tokens may spell one text
        picker = Picker(settings.temperature, settings.top_p, depth=depth, **picking)
        return cls(backbone, make_policy(settings), picker, settings.refine)

    def decode(self, tasks: Sequence[Task]) -> list[Draft]:
        drafts = self.first_drafts(tasks)
        for round_ in range(1, self.refine + 1):
            settled = [_strongest(draft) for draft in drafts]
            rest = [
                replace(draft.task.settle(kept), key=draft.task.key + (round_ << 32))
                for draft, kept in zip(drafts, settled, strict=True)
            ]
            redone = self.first_drafts(rest)
            drafts = [draft.resumed(kept, new) for draft, kept, new in zip(drafts, settled, redone, strict=True)]
        return drafts

    def first_drafts(self, tasks: Sequence[Task]) -> list[Draft]:
        """Fill every slot once.

        A long text's even windows are filled first, and then the odd ones, which see those words in their margins.
        So words on the two sides of a cut are never written blind to each other.
        """
        plans = [
            plan_windows(len(task.tokens), [slot.position for slot in task.slots], self.backbone.window)
            for task in tasks
        ]
        written: list[dict[int, Written]] = [{} for _ in tasks]
        passes = [0] * len(tasks)
        traces: list[dict[int, dict[int, int | None]]] = [defaultdict(dict) for _ in tasks]
        for phase in (0, 1):
            places, crops = [], []
            for index, (task, plan) in enumerate(zip(tasks, plans, strict=True)):
                if windows := plan[phase::2]:
                    tokens = task.settle(written[index]).tokens
                    places += [(index, window, passes[index]) for window in windows]
                    crops += [_crop(task, tokens, window) for window in windows]
            drafts = loop.in_batches(self.run, self.backbone, crops, self.policy, self.picker)
            for (index, window, before), draft in zip(places, drafts, strict=True):
                entries = (replace(entry, order=entry.order + before) for entry in draft.written)
                written[index].update(zip(window.slots, entries, strict=True))
                passes[index] = max(passes[index], before + draft.passes)
                for number, changes in enumerate(draft.trace, before):
                    traces[index][number] |= {window.slots[i]: token for i, token in changes.items()}
        return [
            Draft(task, tuple(entries[i] for i in range(len(task.slots))), count, tuple(trace.values()))
            for task, entries, count, trace in zip(tasks, written, passes, traces, strict=True)
        ]


def _crop(task: Task, tokens: Sequence[int], window: Window) -> Task:
    slots = [replace(task.slots[i], position=task.slots[i].position - window.start) for i in window.slots]
    return replace(task, tokens=tokens[window.start : window.end], slots=slots, key=task.key + window.slots.start)


def _strongest(draft: Draft) -> dict[int, Written]:
    """All but the weakest of the tokens that the model chose."""
    chosen = [i for i, slot in enumerate(draft.task.slots) if slot.forced is None]
    chosen.sort(key=lambda i: draft.written[i].log_prob)
    weakest = set(chosen[: math.ceil(len(chosen) * REFINE_SHARE)])
    return {i: entry for i, entry in enumerate(draft.written) if i not in weakest}
