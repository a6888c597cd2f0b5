"""Fields: a column that is rewritten, together with the span or tag columns that must be updated with it."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import takewhile
from typing import Any, NamedTuple

from maskwright.errors import InputError, located, quote
from maskwright.io.cells import parse_cell
from maskwright.io.layout import Layout
from maskwright.io.lifting import SEPARATOR, Several
from maskwright.io.offsets import SpanColumns, SpanList
from maskwright.result import Edit, Span
from maskwright.text.splice import apply_edits, check_text, move_spans
from maskwright.text.tokens import TaggedSentence, retag


class Passage(NamedTuple):
    """One row's value of a field. Every span is protected; those with a label are also entity mentions."""

    text: str
    spans: tuple[Span, ...]


@dataclass(frozen=True)
class TextField:
    column: str
    span_columns: tuple[SpanColumns, ...]
    nulls_are_empty: bool

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, *(column for offsets in self.span_columns for column in offsets.columns)

    @property
    def further_columns(self) -> tuple[str, ...]:
        """The other columns that this field keeps right, where a row has them."""
        return ()

    def read(self, values: Mapping[str, Any]) -> Passage:
        with located(f"column {quote(self.column)}"):
            text = "" if values[self.column] is None and self.nulls_are_empty else check_text(values[self.column])
        spans: tuple[Span, ...] = ()
        for offsets in self.span_columns:
            with located(f"column {quote(offsets.columns[0])}"):
                spans += offsets.read(values, text)
        return Passage(text, spans)

    def further_labels(self, values: Mapping[str, Any]) -> list[Span]:
        """Returns each span again, with each of its labels but the first."""
        lists = (each for each in self.span_columns if isinstance(each, SpanList))
        return [span for each in lists for span in each.further_labels(values, values[self.column] or "")]

    def write(self, values: dict[str, Any], edits: Sequence[Edit]) -> None:
        text = values[self.column]
        values[self.column] = apply_edits(text, edits)
        for offsets in self.span_columns:
            offsets.write(values, text, move_spans(offsets.read(values, text), edits), values[self.column])

    def describe_edits(self, values: Mapping[str, Any], edits: Sequence[Edit]) -> list[dict[str, Any]]:
        return [asdict(edit) for edit in edits]


@dataclass(frozen=True)
class ToolField(TextField):
    """The text of a labelling tool's row, with all that the tool has attached to it."""

    layout: Layout
    further_spans: tuple[SpanList, ...]

    @property
    def further_columns(self) -> tuple[str, ...]:
        return *self.layout.further_spans, *self.layout.own_columns

    def read(self, values: Mapping[str, Any]) -> Passage:
        text, spans = super().read(values)
        self.layout.check(values, text)
        further = TextField(self.column, self.further_spans, self.nulls_are_empty).read(values).spans
        ranges = {(span.start, span.end) for span in further} - {(span.start, span.end) for span in spans}
        return Passage(text, (*spans, *(Span(*own) for own in sorted(ranges))))

    def write(self, values: dict[str, Any], edits: Sequence[Edit]) -> None:
        text = values[self.column]
        TextField(self.column, (*self.span_columns, *self.further_spans), self.nulls_are_empty).write(values, edits)
        self.layout.update(values, text, edits)


@dataclass(frozen=True)
class SeveralTextsField(TextField):
    """A path with `[]`, such as a chat's turns. They are rewritten as one text, with a blank line after each."""

    def texts(self, values: Mapping[str, Any]) -> list[str]:
        with located(f"column {quote(self.column)}"):
            return ["" if text is None else check_text(text) for text in values[self.column]]

    def read(self, values: Mapping[str, Any]) -> Passage:
        spans, shift = list[Span](), 0
        for part in self._parts(values):
            text, own = TextField(self.column, self.span_columns, True).read(part)
            spans += [Span(shift - len(SEPARATOR), shift)] * (shift > 0)
            spans += [Span(span.start + shift, span.end + shift, span.label) for span in own]
            shift += len(text) + len(SEPARATOR)
        return Passage(check_text(SEPARATOR.join(self.texts(values))), tuple(spans))

    def further_labels(self, values: Mapping[str, Any]) -> list[Span]:
        spans, shift = list[Span](), 0
        for part, text in zip(self._parts(values), self.texts(values), strict=True):
            spans += [Span(own.start + shift, own.end + shift, own.label) for own in super().further_labels(part)]
            shift += len(text) + len(SEPARATOR)
        return spans

    def write(self, values: dict[str, Any], edits: Sequence[Edit]) -> None:
        parts, start, ends = self._parts(values), 0, [edit.end for edit in edits]
        for part, text in zip(parts, self.texts(values), strict=True):
            end, own = start + len(text), []
            for edit in takewhile(lambda edit: edit.start < end, edits[bisect_right(ends, start) :]):  # noqa: B023
                new = edit.new if edit.start >= start - len(SEPARATOR) else ""  # only hidden text crosses two
                own.append(Edit(max(edit.start - start, 0), min(edit.end, end) - start, "", new))
            if own and text:
                TextField(self.column, self.span_columns, True).write(part, own)
            start = end + len(SEPARATOR)
        values.update({column: Several(part[column] for part in parts) for column in self.columns})

    def _parts(self, values: Mapping[str, Any]) -> list[dict[str, Any]]:
        for column in self.columns[1:]:
            if not isinstance(values[column], list) or len(values[column]) != len(values[self.column]):
                raise InputError(
                    f"{quote(column)} does not have one entry for each text of {quote(self.column)}. "
                    "Name the spans by a path that starts as the text's does."
                )
        return [dict(zip(self.columns, own, strict=True)) for own in zip(*map(values.get, self.columns), strict=True)]


@dataclass
class TokenField:
    column: str
    tags: tuple[str, ...]
    outside: str | int | None  # the tag of unlabelled tokens
    # These two are for `replace` and `phrases`, and are set once the whole input has been checked.
    same_length: bool = False  # other columns have an entry for each token, so the token count must not change
    middle: str = "I"  # the tag prefix of the tokens inside a mention

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, *self.tags

    further_columns = ()

    def read(self, values: Mapping[str, Any]) -> Passage:
        sentence = self.sentence(values)
        spans = sentence.unspaced_boundaries
        for column in self.tags:
            with located(f"column {quote(column)}"):
                spans += sentence.mentions(parse_cell(values[column])[0], self.outside)
        return Passage(sentence.text, spans)

    def write(self, values: dict[str, Any], edits: Sequence[Edit]) -> None:
        sentence = self.sentence(values)
        tokens, resized = sentence.edited(edits, self.same_length)
        for column in self.tags if resized else ():
            tags, pack = parse_cell(values[column])
            values[column] = pack(retag(tags, resized, self.middle))
        values[self.column] = parse_cell(values[self.column])[1](tokens)
        for column, value in values.items():  # keep a column of the joined tokens in step with them
            if isinstance(value, str) and value == sentence.text and column.lower() in ("text", "sentence"):
                values[column] = apply_edits(value, edits)

    def describe_edits(self, values: Mapping[str, Any], edits: Sequence[Edit]) -> list[dict[str, Any]]:
        sentence = self.sentence(values)
        return [{**asdict(edit), "token": sentence.token_at(edit.start)} for edit in edits]

    def sentence(self, values: Mapping[str, Any]) -> TaggedSentence:
        with located(f"column {quote(self.column)}"):
            return TaggedSentence.of(parse_cell(values[self.column])[0], None)


Field = TextField | TokenField
