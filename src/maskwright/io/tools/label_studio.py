"""Label Studio's full JSON: a task has its text in `data`, and its labels in the `result` of each annotation."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

from maskwright.io.addresses import Address, follow, value_at
from maskwright.io.entries import as_integer
from maskwright.io.layout import Layout
from maskwright.io.lifting import ClassLift, Lift, ListLift

_ANNOTATIONS = ("annotations", "completions")  # the second is from before version 1
_SOURCES = (*_ANNOTATIONS, "predictions", "drafts")


def layout(
    sample: Sequence[dict[str, Any]], records: Callable[[], Iterator[dict[str, Any]]], named: Sequence[str]
) -> Layout | None:
    tasks = [task for task in sample if isinstance(task.get("data"), dict) and "text" not in task]
    if not any(isinstance(task.get(name), list) for task in tasks for name in _SOURCES):
        return None
    if (key := _text_key(tasks, named)) is None:
        return None
    lifts = {
        "text": Lift(["data"], lambda task: [("data", key)] * isinstance(task.get("data"), dict)),
        "entities": ListLift(_ANNOTATIONS, partial(_spans, key, True)),
        "other_entities": ListLift(_SOURCES, partial(_spans, key, False)),
    }
    has_classes = "label" not in tasks[0] and any(map(_choices, records()))
    has_spans = any(_spans(key, True, task) for task in records())
    finders = {"entities": partial(_spans, key, True)} | ({"label": partial(_choices)} if has_classes else {})
    controls = cache(lambda: {name: _control(records(), find) for name, find in finders.items()})
    return Layout(
        spans=["entities"] * has_spans,
        further_spans=["other_entities"],
        has_classes=has_classes,
        lifts=lifts | ({"label": ClassLift(_ANNOTATIONS, _choices)} if has_classes else {}),
        aliases={f"data.{key}": "text", "annotations[].result[].value": "entities", "annotations[].result": "entities"},
        is_accepted=lambda task: bool(_chosen(task)),
        new_record=lambda row: _new_task(key, controls(), row),
    )


def _control(tasks: Iterator[dict[str, Any]], find: Callable[[dict[str, Any]], list[Address]]) -> dict[str, Any]:
    """Returns the names by which a result belongs to a control of the labelling interface."""
    results = (value_at(task, at[: at.index("value")]) for task in tasks for at in find(task))
    return {name: value for name, value in next(results, {}).items() if name in ("from_name", "to_name", "type")}


def _new_task(key: str, controls: dict[str, dict[str, Any]], row: dict[str, Any]) -> dict[str, Any]:
    results = [controls["entities"] | {"value": span} for span in row.get("entities", ())]
    if "label" in controls and (label := row.get("label")) is not None:
        results.append(controls["label"] | {"value": {"choices": label if isinstance(label, list) else [label]}})
    others = {name: value for name, value in row.items() if name not in ("text", *controls)}
    return {"data": {key: row["text"]}, "annotations": [{"result": results}], **others}


def _text_key(tasks: Sequence[dict[str, Any]], named: Sequence[str]) -> str | None:
    """Returns the key of `data` that is named, or that the spans are about, or `text`, or that of the most words."""
    words, spans = Counter[str](), Counter[str]()
    for task in tasks:
        for key, text in task["data"].items():
            if isinstance(text, str):
                words[key] += len(text.split())
                spans[key] += sum(_selects(value_at(task, (*at, "value")), text) for at in _results(task))
    return max(words, key=lambda key: (f"data.{key}" in named, spans[key], key == "text", words[key]), default=None)


def _chosen(task: dict[str, Any]) -> Address:
    """Returns the annotation that counts: the one marked as ground truth, or else the first that was not skipped."""
    found = [(at, value_at(task, at)) for name in _ANNOTATIONS for at in follow(f"{name}[]", task)]
    kept = [(at, own) for at, own in found if isinstance(own, dict) and not own.get("was_cancelled")]
    return max(kept, key=lambda pair: bool(pair[1].get("ground_truth")), default=((), None))[0]


def _results(task: dict[str, Any]) -> list[Address]:
    """Returns the addresses of all results, also those in the prediction that an annotation began as."""
    paths = [f"{name}[]{inner}.result[].value" for name in _SOURCES for inner in ("", ".prediction")]
    return [at[:-1] for path in paths for at in follow(path, task) if isinstance(value_at(task, at), dict)]


def _spans(key: str, is_chosen: bool, task: dict[str, Any]) -> list[Address]:
    """Returns the spans of the chosen annotation, or those that are left once these are lifted."""
    data, found, chosen = task["data"] if isinstance(task.get("data"), dict) else {}, [], _chosen(task)
    others = {name: text for name, text in data.items() if name != key and isinstance(text, str)}
    for at in _results(task):
        result = value_at(task, at)
        if not (type(as_integer(result["value"].get("start"))) is int and (not is_chosen or at[:-2] == chosen)):
            continue
        is_elsewhere = any(_selects(result["value"], text) for text in others.values())
        if result.get("to_name") == key or not (
            str(result.get("to_name")) in others or (is_elsewhere and not _selects(result["value"], task.get("text")))
        ):
            found.append((*at, "value"))
    return found


def _selects(value: dict[str, Any], text: Any) -> bool:
    start, end = value.get("start"), value.get("end")
    return isinstance(text, str) and type(start) is type(end) is int and text[start:end] == value.get("text")


def _choices(task: dict[str, Any]) -> list[Address]:
    """Returns the answers to the first question about the whole text, with that of the chosen annotation first."""
    chosen, results = _chosen(task), ((at, value_at(task, at)) for at in _results(task) if at[0] in _ANNOTATIONS)
    asked = [(at, own.get("from_name")) for at, own in results if own["value"].keys() == {"choices"}]
    first = min((pair for pair in asked if pair[0][:-2] == chosen), key=lambda pair: str(pair[1]), default=None)
    ordered = [] if first is None else [first, *(pair for pair in asked if pair != first and pair[1] == first[1])]
    return [(*at, "value", "choices") for at, _ in ordered]
