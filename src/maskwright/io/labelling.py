"""Writing the labels of a new row, in the notation of the user's own rows."""

from collections.abc import Sequence
from typing import Any

from maskwright.io.cells import parse_cell
from maskwright.io.fields import Field, SeveralTextsField, TextField, TokenField
from maskwright.io.offsets import SpanList, new_entry
from maskwright.result import Span
from maskwright.text.classes import Label
from maskwright.text.tagging import overlapping
from maskwright.text.tokens import TaggedSentence, retag

_MAX_LABELS = 10_000


class LabelCells:
    """Learns from the input's rows how each class and each kind of mention is written. Call `add` with every row."""

    def __init__(self, field: Field, label_column: str | None) -> None:
        self._field, self._label_column = field, label_column
        self._examples: dict[Label, dict[str, Any]] = {}  # a row of each label
        self._varying: set[str] = set(field.columns)  # the columns whose value does not follow from the label
        self._entries: dict[str, Any] = {}  # for each kind of mention: an entry of a list of spans, or a mention's tags
        self._outside: Any = "O"
        self._is_flat = not isinstance(field, SeveralTextsField)  # whether each cell is a plain list of spans
        self._notation: dict[str, Any] = {}  # a cell of each of the field's columns

    def add(self, values: dict[str, Any], label: Label, spans: Sequence[Span]) -> None:
        if label and (label in self._examples or len(self._examples) < _MAX_LABELS):
            example = self._examples.setdefault(label, values)
            self._varying.update(
                name for name in example.keys() | values.keys() if example.get(name) != values.get(name)
            )
        if spans or not self._notation:
            self._notation = {column: values[column] for column in self._field.columns}
        field = self._field
        if isinstance(field, TokenField) and field.tags:
            tags, sentence = parse_cell(values[field.tags[0]])[0], field.sentence(values)
            ranges, tagged = sentence.ranges, set[int]()
            for span in sentence.mentions(tags, field.outside):
                tagged.update(inside := overlapping(ranges, span.start, span.end))
                self._entries.setdefault(str(span.label), tags[inside.start : inside.stop])
            self._outside = next((tag for index, tag in enumerate(tags) if index not in tagged), self._outside)
        elif self.writes_spans and isinstance(field, TextField):
            stored, entries = field.span_columns[0].entries(values)
            self._is_flat &= all(isinstance(stored, list | tuple) and len(entry.start) == 2 for entry in entries)
            for entry, span in zip(entries if self._is_flat else (), spans, strict=False):
                self._entries.setdefault(str(span.label), stored[entry.start[0]])

    @property
    def writes_spans(self) -> bool:
        """Whether new mentions have one place to go."""
        field = self._field
        if isinstance(field, TokenField):
            return len(field.tags) == 1
        return self._is_flat and len(field.span_columns) == 1 and isinstance(field.span_columns[0], SpanList)

    @property
    def span_labels(self) -> set[str]:
        return self._entries.keys() - {"None"}

    def of_class(self, label: Label) -> dict[str, Any]:
        """Returns the label's cell, and those that always go with it, such as a class's name beside its number."""
        example, others = self._examples[label], self._examples.values()

        def follows_label(name: str) -> bool:
            return name not in self._varying and any(other.get(name) != example[name] for other in others)

        return {name: cell for name, cell in example.items() if name == self._label_column or follows_label(name)}

    def label_cell(self, label: Label) -> Any:
        """Returns the label as the input writes it. One that the input lacks is a name or a list of names."""
        if label in self._examples and self._label_column:
            return self._examples[label][self._label_column]
        return list(label) if len(label) > 1 else next(iter(label), None)

    def of_text(self, text: str, tokens: Sequence[str], spans: Sequence[Span]) -> dict[str, Any]:
        """Returns the field's cells for a new row. `tokens` are those of the text, if the field has tokens."""
        field, spans = self._field, [span for span in spans if span.label in self._entries]
        cells: list[Any] = [text]
        if isinstance(field, TokenField):
            cells = [list(tokens), self._tags(field, tokens, spans)]
        elif field.span_columns:
            unit = field.span_columns[0].unit
            cells.append([new_entry(self._entries[span.label], span, text, unit) for span in spans])
        values = dict(zip(field.columns, cells, strict=False))
        lists = field.columns[1:] if isinstance(field, TextField) else field.columns
        return values | {column: parse_cell(self._notation[column])[1](values[column]) for column in lists}

    def _tags(self, field: TokenField, tokens: Sequence[str], spans: Sequence[Span]) -> list[Any]:
        tags, ranges, end = [self._outside] * len(tokens), TaggedSentence.of(tokens, None).ranges, 0
        for span in spans:
            if (inside := overlapping(ranges, span.start, span.end)) and inside.start >= end:
                known, end = self._entries[span.label], inside.stop
                tags[inside.start : end] = retag(known, [(range(len(known)), len(inside))], field.middle)
        return tags
