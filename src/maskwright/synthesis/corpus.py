"""The corpus of the goal `new`: which columns it learns from, and how a new row is written in their notation."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from maskwright.deidentification.find.cells import may_identify
from maskwright.deidentification.normalise import PlainText
from maskwright.deidentification.settings import RedactSettings
from maskwright.errors import InputError, OptionError, quote
from maskwright.io.corpus import ParsedRow
from maskwright.io.fields import SeveralTextsField, TokenField
from maskwright.io.formats.delimited import is_formula
from maskwright.io.formats.jsonfiles import JsonArraySink, JsonLinesSink
from maskwright.io.labelling import LabelCells
from maskwright.io.lifting import lift_all
from maskwright.io.rows import Reader, Row, Sink
from maskwright.io.sensitive import Search, SensitiveCorpus
from maskwright.result import Span
from maskwright.text.classes import Label
from maskwright.text.tagging import mentions_of
from maskwright.text.tokens import split_into_tokens


class TextRow(NamedTuple):
    """A row as the writer knows it."""

    text: str
    spans: Sequence[Span] = ()
    label: Label = ()

    @classmethod
    def of(cls, item: ParsedRow) -> "TextRow":
        return cls(item.passages[0].text, mentions_of(item.passages[0].spans), item.label)


class NewRowCorpus(SensitiveCorpus):
    """Call `add` with every row before `output_row`."""

    def __init__(self, reader: Reader, sink: type[Sink], hiding: RedactSettings, reads_cells: bool) -> None:
        """With `reads_cells`, a name in one of a row's other columns is hidden in the texts too."""
        reader.settings = replace(reader.settings, selection="accepted")
        is_searched = may_identify if reads_cells else lambda _: False
        super().__init__(reader, sink, Search(is_searched, PlainText, hiding.redacts if hiding.redact else None))
        self._subject_of_file = ""  # each line of a plain text is a record of its own
        if len(self.fields) > 1 or isinstance(self.fields[0], SeveralTextsField):
            raise OptionError("The goal 'new' writes one text for each row. Name one --text-column, or join them.")
        self.field = self.fields[0]
        if self.settings.per_class and not self.label_column:
            raise OptionError("per_class needs classes. Name their column with --label-column.")
        tool, is_json = reader.layout_of_tool, sink in (JsonArraySink, JsonLinesSink)
        self._tool = tool if tool and is_json and self.field.columns[0] == tool.text else None  # other formats are flat
        self.cells = LabelCells(self.field, self.label_column)
        written = [*self.field.columns, *filter(None, [self.label_column])]
        order = {name: place for place, name in enumerate(self.columns.names)}
        self.written_columns = sorted(written, key=lambda name: order.get(name, len(order)))

    def _plan_output(self, sink: type[Sink]) -> None:
        """Takes a column named `label` for the classes, if the user has named none."""
        if not self.label_column and (column := self.columns.get("label")) not in self.fields[0].columns:
            self.label_column = column
        super()._plan_output(sink)

    def add(self, item: ParsedRow) -> None:
        self.cells.add(item.row.values, item.label, item.passages[0].spans)
        if self.field.columns[1:] and not self.cells.writes_spans:
            names = ", ".join(map(quote, self.field.columns[1:]))
            raise OptionError(f"The goal 'new' writes spans to one column of plain lists or of tags, not to {names}.")

    def check_columns_for(self, labels: Iterable[Label], span_labels: Collection[str]) -> None:
        """Refuses columns in which the labels of a saved writer would be lost, or left empty."""
        if any(labels) != bool(self.label_column):
            raise OptionError("The writer was trained with other classes. Give the --label-column that it had.")
        if set(span_labels) - self.cells.span_labels or (self.cells.span_labels and not span_labels):
            raise OptionError("The writer was trained with other spans. Give the spans or tags that it had.")

    def prepare_output(self, examples: Sequence[ParsedRow], rows: int) -> None:
        """Lets the output's format learn its columns' types from real rows, and refuse columns that it cannot hold."""
        for item in examples:
            with suppress(InputError):  # a new row that the format cannot hold is refused when it is drawn
                self.sink.check(self.output_row(TextRow.of(item)))
        self.sink.prepare(self.written_columns, rows)

    def left_out_columns(self) -> list[str]:
        lifted_from = {root for lift in self.reader.lifts.values() for root in lift.roots}
        return [name for name in self.columns.names if name not in {*self.written_columns, *lifted_from}]

    def output_row(self, row: TextRow) -> Row:
        tokens, spans = (
            split_into_tokens(row.text, row.spans) if isinstance(self.field, TokenField) else ([], row.spans)
        )
        values = self.cells.of_text(row.text, tokens, spans)
        if self.label_column:
            values[self.label_column] = self.cells.label_cell(row.label)
        values = {name: values[name] for name in self.written_columns}
        if not self._tool:
            return self.reader.new_row(values)
        values, origins = lift_all(self.reader.lifts, self._tool.new_record(values))
        return Row("", values, {}, origins=origins)

    def can_hold(self, row: TextRow) -> bool:
        """Whether the output's format holds a new row. A text that a spreadsheet would run is never written to one."""
        try:
            self.sink.check(self.output_row(row))
        except InputError:
            return False
        return not (self.sink.holds_formulas and is_formula(row.text))
