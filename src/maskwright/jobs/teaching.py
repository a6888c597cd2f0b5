"""The corpus of a `synth` run that has a teacher: the checks of its labels, and the unlabelled rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import OptionError, located
from maskwright.io.cells import parse_cell
from maskwright.io.columns import Columns
from maskwright.io.corpus import Corpus, ParsedRow, Variant
from maskwright.io.fields import Passage, TokenField
from maskwright.io.labelling import LabelCells
from maskwright.io.records import open_corpus, open_reader
from maskwright.io.rows import Reader, Row, Sink
from maskwright.io.tables import first_rows
from maskwright.io.unnamed_offsets import find_offsets
from maskwright.jobs.survey import is_empty
from maskwright.result import Span
from maskwright.text.tagging import word_ranges
from maskwright.text.tokens import TaggedSentence, check_named


class TaughtCorpus(Corpus):
    """A corpus whose new rows may have another label than their source."""

    details = (*Corpus.details, "confidence", "label_changed")

    def __init__(self, reader: Reader, sink: type[Sink]) -> None:
        has_classes = reader.layout_of_tool and reader.layout_of_tool.has_classes
        label_column = reader.settings.label_column or ("label" if has_classes else None)
        reader.settings = replace(reader.settings, selection="accepted", label_column=label_column)
        super().__init__(reader, sink)
        if len(self.fields) > 1:
            raise OptionError(
                "A teacher learns the label of one text. It cannot learn a relation between two, such as "
                "entailment: use --goal paraphrase for that. If the columns are parts of one text, join them."
            )
        if not (self.label_column or self.fields[0].columns[1:]):
            names, rows = first_rows(reader)
            has_offsets = any(any(find_offsets(row.values, names)) for row in rows)
            if has_offsets or not (column := self.columns.get("label")):
                raise OptionError(
                    f"The teacher needs labels. Name their column in {reader.name} with --label-column, "
                    "--spans-column or --tags-column."
                )
            self.label_column = column
        self.cells = LabelCells(self.fields[0], self.label_column)

    def learn_cells(self) -> None:
        for item in self.usable_rows():
            self.cells.add(item.row.values, item.label, item.passages[0].spans)
            if self.settings.unlabelled and isinstance(field := self.fields[0], TokenField) and field.tags:
                with located(self.reader.name):
                    check_named(parse_cell(item.row.values[field.tags[0]])[0], "--unlabelled")
        if self.settings.unlabelled and self.fields[0].columns[1:] and not self.cells.writes_spans:
            raise OptionError("--unlabelled writes spans to one column of plain lists, or one of tags. Name only one.")

    def unlabelled_rows(self) -> Iterator[ParsedRow]:
        """The rows of `--unlabelled` that have text. Only their text is used."""
        if not (name := self.settings.unlabelled):
            return
        field, reading = self.fields[0], CorpusSettings(skip_bad=self.settings.skip_bad)
        with open_reader(name, reading) as reader:
            own, same_format = (
                Columns(reader, first_rows(reader)[0]).get(field.column),
                type(reader) is type(self.reader),
            )
        if same_format:
            reading = replace(reading, encoding=self.settings.encoding, delimiter=self.settings.delimiter)
        if own and not reader.layout_of_tool:
            reading = (
                replace(reading, tokens_column=own)
                if isinstance(field, TokenField)
                else replace(reading, text_column=(own,))
            )
        with open_corpus(name, reading) as other:
            for item in other.usable_rows():
                if not is_empty(item):
                    text, given = item.passages[0].text, other.fields[0]
                    tokens = given.sentence(item.row.values).tokens if isinstance(given, TokenField) else []
                    if isinstance(field, TokenField):
                        tokens = tokens or [text[start:end] for start, end in word_ranges(text)]
                        text = TaggedSentence.of(tokens, None).text
                    row = Row(f"{other.reader.name}, {item.row.place}", {"tokens": tokens})
                    yield ParsedRow(item.number, row, [Passage(text, ())], variants=1, is_unlabelled=True)

    def check_unlabelled(self, item: ParsedRow) -> None:
        with located(item.row.place):
            self.sink.check(self._labelled_row(item, Variant([[]])))

    def output_rows(self, item: ParsedRow, variants: Sequence[Variant]) -> list[Row]:
        if item.is_unlabelled:
            return [self._labelled_row(item, variant) for variant in variants if not variant.refused]
        return super().output_rows(item, variants)

    def class_cells(self, variant: Variant) -> dict[str, Any]:
        return self.cells.of_class(tuple(variant.label)) if variant.label else {}

    def _labelled_row(self, item: ParsedRow, variant: Variant) -> Row:
        spans = [Span(*span) for span in variant.spans]
        text = item.passages[0].text
        if self.escapes(self.fields[0], text):
            text, spans = "'" + text, [Span(span.start + 1, span.end + 1, span.label) for span in spans]
        cells = self.cells.of_text(text, item.row.values["tokens"], spans)
        row = self.reader.new_row(dict.fromkeys(self.columns.names) | self.class_cells(variant) | cells)
        values = {name: row.values[name] for name in self.selected_columns or row.values}
        if self.reader.layout_of_tool:  # a tool may not load a null
            roots = {root for name, lift in self.reader.lifts.items() for root in lift.roots if root != name}
            values = {name: value for name, value in values.items() if value is not None or name in roots}
        details = {"variant": 0, "changed": 0.0, "edits": [], "confidence": variant.confidence, "label_changed": True}
        return replace(row, values=values | {column: details.get(name) for name, column in self.added_columns.items()})
