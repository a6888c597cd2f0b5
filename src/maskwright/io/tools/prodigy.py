"""Prodigy's tasks: spans and relations point at characters and at tokens, and hashes tell the tasks apart."""

import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from maskwright.io.layout import Layout
from maskwright.io.lifting import ClassLift, optional_column
from maskwright.io.tools.retokenising import Retokenised, check_tokens, has_token_objects
from maskwright.result import Edit

_NOT_ACCEPTED, _HASHES = ("reject", "ignore"), ("_input_hash", "_task_hash")


def layout(sample: Sequence[dict[str, Any]], records: Callable[[], Iterator[dict[str, Any]]]) -> Layout | None:
    if not any(has_token_objects(task) or ("text" in task and _HASHES[0] in task) for task in sample):
        return None
    has_spans, has_labels = any(task.get("spans") for task in records()), any("label" in task for task in sample)
    has_choices = not has_labels and any(task.get("accept") for task in sample)
    lifts = {"spans": optional_column("spans")}
    lifts |= {"label": ClassLift(["accept"], lambda task: [("accept",)] * ("accept" in task))} if has_choices else {}
    return Layout(
        spans=["spans"] * has_spans,
        further_spans=["relations"],
        own_columns=["tokens", "relations", *_HASHES],
        has_classes=has_choices or (has_labels and not has_spans),
        lifts=lifts,
        is_accepted=lambda task: task.get("answer") not in _NOT_ACCEPTED,
        check=lambda task, text: check_tokens(task.get("tokens"), text),
        update=_update,
        new_record=partial(_new_task, has_choices),
    )


def _new_task(has_choices: bool, row: dict[str, Any]) -> dict[str, Any]:
    task = row | {"answer": "accept", **dict.fromkeys(_HASHES, 0)}
    if has_choices and (label := task.pop("label", None)) is not None:
        task["accept"] = label if isinstance(label, list) else [label]
    _update(task, "", ())
    return task


def _update(task: dict[str, Any], old_text: str, edits: Sequence[Edit]) -> None:
    for name in _HASHES:
        if type(task.get(name)) is int:  # Prodigy drops a task whose hash it has seen
            salt = "" if name == "_input_hash" else str(task[name])
            task[name] = zlib.crc32((salt + task["text"]).encode(errors="replace")) - 2**31
    if not task.get("tokens"):
        return
    new = Retokenised(task["tokens"], old_text, edits, task["text"])
    old_count, task["tokens"] = len(task["tokens"]), new.tokens(task["tokens"], old_text, task["text"])
    if all(run.old == run.new for run in new.runs):
        return
    starts, ends = [start for start, _ in new.ranges], [end for _, end in new.ranges]

    def with_tokens(span: Any) -> Any:
        if not (isinstance(span, dict) and type(span.get("token_start")) is type(span.get("start")) is int):
            return span
        return span | {
            "token_start": bisect_right(ends, span["start"]),
            "token_end": bisect_left(starts, span["end"]) - 1,
        }

    def moved(relation: dict[str, Any]) -> dict[str, Any]:
        changes = {}
        for end in ("head", "child"):
            index, span = relation.get(end), relation.get(f"{end}_span")
            if type(index) is int and 0 <= index < old_count:
                is_first = isinstance(span, dict) and index == span.get("token_start") != span.get("token_end")
                changes[end] = new.index_of(index, is_first)
            changes |= {f"{end}_span": with_tokens(span)} if span else {}
        return relation | changes

    if isinstance(task.get("spans"), list):
        task["spans"] = list(map(with_tokens, task["spans"]))
    if isinstance(task.get("relations"), list):
        task["relations"] = [moved(each) if isinstance(each, dict) else each for each in task["relations"]]
