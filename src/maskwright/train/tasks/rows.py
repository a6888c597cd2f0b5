"""Reading and checking the rows of each kind of task."""

import math
import string
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from maskwright.config.training import TaskColumns
from maskwright.errors import InputError, quote
from maskwright.io.cells import label_cell, parse_cell
from maskwright.io.columns import Columns
from maskwright.io.tables import RowValues
from maskwright.text.classes import read_label
from maskwright.text.splice import check_text

_GLUE_COLUMNS = [
    ("text",),
    ("sentence1", "sentence2"),
    ("premise", "hypothesis"),
    ("question1", "question2"),
    ("question", "sentence"),
    ("sentence",),
]
_TEXT_COLUMNS: dict[str, Sequence[tuple[str, ...]]] = {
    "classify": _GLUE_COLUMNS,
    "regress": _GLUE_COLUMNS,
    "span": [("question", "context")],
    "choice": [("article", "question"), ("context", "question"), ("question",), ("text",)],
}
_LABEL_COLUMNS = {"span": ("answers",), "choice": ("label", "answer")}


class TaskRow(NamedTuple):
    texts: tuple[str, ...]
    # A class, a tuple of classes, a teacher's probability of each class, a number, the index of the right option,
    # each answer's start and text, or each span's start, end and label.
    label: Any
    options: tuple[str, ...] = ()


def class_shares(label: str | tuple[str, ...] | dict[str, float]) -> dict[str, float]:
    return label if isinstance(label, dict) else dict.fromkeys([label] if isinstance(label, str) else label, 1.0)


def find_columns(kind: str, named: TaskColumns, columns: Columns) -> tuple[list[str], str]:
    """Returns the columns of the texts, and that of the label."""
    usual = next((names for names in _TEXT_COLUMNS[kind] if all(map(columns.get, names))), _TEXT_COLUMNS[kind][0])
    text_columns = [columns.require(name, "--text-column") for name in named.text_column or usual]
    labels = _LABEL_COLUMNS.get(kind, ("label",))
    label = columns.require(named.label_column or next(filter(columns.get, labels), labels[0]), "--label-column")
    return text_columns, label


def parser(
    kind: str, named: TaskColumns, classes: Collection[str] | None, columns: Columns
) -> Callable[[RowValues], TaskRow]:
    """Returns a row parser, which gives classes as a tuple. For validation rows, `classes` are the trained ones."""
    text_columns, label = find_columns(kind, named, columns)
    options_column = (
        columns.require(named.options_column or "options", "--options-column") if kind == "choice" else None
    )

    def parse(cells: RowValues) -> TaskRow:
        texts = tuple(map(cells.text, text_columns))
        options = cells.read(options_column, _options) if options_column else ()
        label_parsers: dict[str, Callable[[Any], Any]] = {
            "classify": partial(_classes, classes),
            "regress": _number,
            "span": partial(_answers, texts[-1]),
            "choice": partial(_choice, options),
        }
        return TaskRow(texts, cells.read(label, label_parsers[kind]), options)

    return parse


def unseen_label(label: str, classes: Collection[str]) -> str:
    shown = ", ".join(quote(name, 30) for name in sorted(classes)[:20])
    return f"The label {quote(label)} is in no training row. Those have: {shown}."


def _classes(classes: Collection[str] | None, value: object) -> tuple[str, ...]:
    if not (names := read_label(listed := label_cell(value))) and not isinstance(listed, list):
        raise InputError(f"A row needs one label, or a list of them; got {quote(value)}.")
    for name in names:
        if classes is not None and name not in classes:
            raise InputError(unseen_label(name, classes))
    return names


def _number(value: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if math.isfinite(number := float(value)):
            return number
    raise InputError(f"A label to regress on must be a number; got {quote(value)}.")


def _options(value: object) -> tuple[str, ...]:
    options = parse_cell(value)[0]
    if not isinstance(options, list) or len(options) < 2:
        raise InputError(f"The options must be a list of at least two texts; got {quote(value)}.")
    return tuple(map(check_text, options))


def _choice(options: Sequence[str], value: object) -> int:
    indices = {str(index): index for index in range(len(options))}
    indices |= dict(zip(string.ascii_uppercase, range(len(options)), strict=False))
    if (name := ",".join(read_label(value)).upper()) not in indices:
        raise InputError(
            f"The answer must be one of the {len(options)} options, by letter or by index from 0; got {quote(value)}."
        )
    return indices[name]


def _answers(passage: str, value: object) -> tuple[tuple[int, str], ...]:
    """Reads answers in SQuAD's form: an object of lists, or a list of objects. An empty value means no answer."""
    given = parse_cell(value)[0] or []
    try:
        if isinstance(given, Mapping):
            answers = tuple(zip(given["answer_start"], given["text"], strict=True))
        else:
            answers = tuple((answer["answer_start"], answer["text"]) for answer in given)
    except (KeyError, TypeError, ValueError):
        raise InputError(f"Answers need a 'text' and an 'answer_start' each; got {quote(value)}.") from None
    answers = tuple(
        (int(start) if type(start) is float and start.is_integer() else start, text) for start, text in answers
    )
    for start, text in answers:
        if type(start) is not int or start < 0 or not isinstance(text, str) or not text.strip():
            raise InputError(f"An answer needs a text and an offset from 0; got {quote(text)} at {quote(start)}.")
        if (found := passage[start : start + len(text)]) != text:
            raise InputError(
                f"The answer {quote(text)} is not at its offset {start}, where the passage has {quote(found)}."
            )
    return answers
