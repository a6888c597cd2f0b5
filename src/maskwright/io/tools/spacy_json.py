"""spaCy's `Doc.to_json`, and the annotations of its training pairs."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from maskwright.errors import InputError
from maskwright.io.addresses import follow, replaced, value_at
from maskwright.io.layout import Layout
from maskwright.io.lifting import ClassLift, optional_column
from maskwright.io.offsets import SpanList
from maskwright.io.tools.retokenising import Retokenised, check_tokens, has_token_objects
from maskwright.result import Edit, Span
from maskwright.text.splice import move_spans

_TOKEN = re.compile(r"\w+|\S|(?<= )\s+|[^\S ]\s*")  # in spaCy, white space beyond one blank is a token


def layout(
    sample: Sequence[dict[str, Any]], records: Callable[[], Iterator[dict[str, Any]]], are_pairs: bool
) -> Layout | None:
    if not (are_pairs or any(has_token_objects(doc) and "text" not in doc["tokens"][0] for doc in sample)):
        return None
    columns = ["entities" if are_pairs else "ents", "spans"]
    spans = next(([name] for name in columns if any(_has_spans(doc.get(name)) for doc in records())), [])
    has_classes = any(doc.get("cats") for doc in sample) and not any("label" in doc for doc in sample)
    lifts = {name: optional_column(name) for name in spans}
    lifts |= {"label": ClassLift(["cats"], lambda doc: [("cats",)] * bool(doc.get("cats")))} if has_classes else {}
    classes = sorted({name for doc in sample for name in doc.get("cats") or ()}) if has_classes else []
    return Layout(
        spans=spans,
        further_spans=[*(name for name in columns if name not in spans), "underscore_span"],
        own_columns=["tokens", "sents", "underscore_token"],
        has_classes=has_classes,
        lifts=lifts,
        check=_check,
        update=_update,
        new_record=partial(_new_doc, are_pairs, classes),
    )


def _new_doc(is_pair: bool, classes: Sequence[str], row: dict[str, Any]) -> dict[str, Any]:
    doc = dict(row)
    if classes and (label := doc.pop("label", None)) is not None:
        chosen = label if isinstance(label, list) else [label]
        doc["cats"] = {name: float(name in chosen) for name in [*classes, *chosen]}
    tokens = enumerate(_TOKEN.finditer(doc["text"]))
    return doc if is_pair else doc | {"tokens": [{"id": n, "start": at.start(), "end": at.end()} for n, at in tokens]}


def _has_spans(value: Any) -> bool:
    return any(value.values()) if isinstance(value, dict) else bool(value)


def _check(doc: Mapping[str, Any], text: str) -> None:
    if doc.get("words"):
        raise InputError("Its 'words' have no offsets, so they cannot follow the text. Save the data as a .spacy file.")
    check_tokens(doc.get("tokens"), text)
    SpanList("sents").read(doc, text)


def _update(doc: dict[str, Any], old_text: str, edits: Sequence[Edit]) -> None:
    text, sentences = doc["text"], SpanList("sents")
    spans, end = [], 0
    for span in move_spans(sentences.read(doc, old_text), edits):  # an edit across two sentences goes to the first
        start = max(span.start, end + (text[end : end + 1] == " ") if end > span.start else 0)
        spans.append(Span(start, end := max(span.end, start)))
    sentences.write(doc, old_text, spans, text)
    if doc.get("tokens"):
        doc["tokens"] = Retokenised(doc["tokens"], old_text, edits, text).tokens(doc["tokens"], old_text, text)
    if isinstance(extensions := doc.get("underscore_token"), dict):
        places = [at for name in extensions for at in follow(f"{name}[].start", extensions)]
        points = [(at, Span(start, start)) for at in places if type(start := value_at(extensions, at)) is int]
        moved = move_spans([span for _, span in points], edits)
        doc["underscore_token"] = replaced(extensions, {at: s.start for (at, _), s in zip(points, moved, strict=True)})
