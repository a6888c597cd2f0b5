"""A corpus is an input with its columns chosen. It parses rows, and builds the output rows from their edits."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

from maskwright.errors import InputError, MaskwrightError, OptionError, located, quote
from maskwright.io.addresses import is_path
from maskwright.io.cells import label_cell
from maskwright.io.choosing import choose_fields
from maskwright.io.columns import Columns
from maskwright.io.fields import Field, Passage, SeveralTextsField, TextField, TokenField
from maskwright.io.formats.delimited import is_formula
from maskwright.io.nested_sink import NestedSink
from maskwright.io.offsets import Utf16Error
from maskwright.io.other_cells import Cell
from maskwright.io.rows import SAMPLE_ROWS, BadRow, Reader, Row, Sink, is_within_limit
from maskwright.result import Edit, Span
from maskwright.text.classes import Label, read_label
from maskwright.text.words import count_words

_ROW_CHARACTERS = 20  # the fixed cost of a row


class ParsedRow(NamedTuple):
    """A row with its texts, spans and class label parsed."""

    number: int  # the row's index in the input, counting bad rows too
    row: Row
    passages: list[Passage]  # one for each field
    label: Label = ()
    # These five are for a corpus with text to hide.
    identifiers: Sequence[Sequence[Span]] = ()  # for each field, and then for each of the `cells`
    subject: str = ""
    cells: Sequence[Cell] = ()  # its other strings and numbers that may hold an identifier
    fixed: Sequence[Cell] = ()  # those in which no surrogate fits
    is_reviewed: bool = False  # a person has listed its identifiers
    variants: int | None = None  # how many to write, if not the run's `n`
    is_unlabelled: bool = False  # it is from `--unlabelled`, and is labelled and not rewritten

    @property
    def size(self) -> int:
        """The cost of the row, as a number of characters."""
        return _ROW_CHARACTERS + sum(len(passage.text) for passage in self.passages)


@dataclass(frozen=True)
class Variant:
    """A new row, as the edits to each field."""

    edits: Sequence[Sequence[Edit]]
    score: float | None = None  # None for a row that is written unchanged
    withheld: bool = False  # it is not written, since every attempt held something hidden
    repeats: bool = False  # it has surrogates, but is no new variant
    long_runs: int = 0
    cell_edits: Sequence[Sequence[Any]] = ()  # the index of one of the row's other cells, a start, an end, a new text
    fault: str = ""  # why it is withheld, such as the label of what was left
    # These are for a goal with a teacher.
    refused: bool = False  # it is not written, since the teacher accepted no attempt
    confidence: float | None = None
    label: Sequence[str] = ()  # the class that the teacher set, if that is not the source's
    spans: Sequence[Sequence[Any]] = ()  # for an unlabelled row: the start, end and label of each mention

    @classmethod
    def of(cls, item: ParsedRow, edits: Sequence[Sequence[Edit]]) -> "Variant":
        """The variant with these edits, which are for each of a row's fields and then for each of its cells."""
        fields = len(item.passages)
        in_cells = [(index, edit.start, edit.end, edit.new) for index, own in enumerate(edits[fields:]) for edit in own]
        return cls(edits[:fields], cell_edits=tuple(in_cells))

    def all_edits(self, item: ParsedRow) -> list[Sequence[Edit]]:
        """The edits of each of the row's fields, and then of each of its cells."""
        in_cells: list[list[Edit]] = [[] for _ in item.cells]
        for index, start, end, new in self.cell_edits:
            in_cells[index].append(Edit(start, end, "", new))
        return [*self.edits, *in_cells]


class Corpus:
    details: tuple[str, ...] = ("source_row", "variant", "changed", "score")

    def __init__(self, reader: Reader, sink: type[Sink], flags: Sequence[str] = ()) -> None:
        """Chooses the columns. `flags` has the flag that named each text column, if that is not --text-column."""
        self.reader, self.settings = reader, reader.settings
        sample = self._sample_values()
        self.columns = Columns(reader, reader.columns or list(sample))
        self._lift_named_paths()
        sample = self._sample_values() if reader.lifts else sample
        for name, flag in zip(self.settings.text_column, flags, strict=False):
            self.columns.require(name, flag)
        self.fields = choose_fields(reader, self.columns, sample)
        self.rewritten_columns = [field.column for field in self.fields]
        label_column = self.settings.label_column
        self.label_column = label_column and self.columns.require(label_column, "--label-column")
        if any(self.label_column in field.columns for field in self.fields):
            raise OptionError(f"Column {quote(self.label_column)} is rewritten, so it cannot be the --label-column.")
        self._skipped: dict[int, BadRow] = {}
        self._plan_output(sink)

    def _lift_named_paths(self) -> None:
        tool = self.reader.layout_of_tool
        names = [tool.text] if tool and not self.settings.text_column else []
        for option, given in vars(self.settings).items():
            if given and option.endswith("_column"):
                names += [given] if isinstance(given, str) else given
        for name in filter(is_path, names):
            self.columns.get(name)

    def _plan_output(self, sink: type[Sink]) -> None:
        self.sink = NestedSink(sink, self.reader, self.settings, self.rewritten_columns)
        names = list(self.details) if self.settings.details else []
        if self.settings.edits:
            names.append("edits")
        self.added_columns = {name: self.settings.column_prefix + name for name in names}
        self.selected_columns = self.columns.require_all(self.settings.columns)  # empty means all
        if self.selected_columns and (
            missing := [column for column in self.rewritten_columns if column not in self.selected_columns]
        ):
            raise OptionError(f"--columns leaves out {quote(missing[0])}, which is rewritten. Add it.")

    @property
    def keeps_token_count(self) -> bool:
        """Whether the texts are tokens whose number must not change. Checking the input sets this."""
        return isinstance(self.fields[0], TokenField) and self.fields[0].same_length

    def writes_column(self, column: str) -> bool:
        return not self.selected_columns or column in self.selected_columns

    def parsed_rows(self) -> Iterator[ParsedRow | BadRow]:
        """Yields the rows in order. A bad row raises `InputError`, unless `skip_bad` is set."""
        items = (
            self._skipped.get(index) or (row if isinstance(row, BadRow) else self._parse_row(index, row))
            for index, row in enumerate(islice(self.reader.rows(), self.settings.limit))
        )
        for index, item in enumerate(items):
            if isinstance(item, BadRow):
                refuse_row(self.reader, item, None if index else items)
            yield item

    def usable_rows(self) -> Iterator[ParsedRow]:
        return (item for item in self.parsed_rows() if isinstance(item, ParsedRow))

    def check_writable(self, item: ParsedRow, row: Row) -> ParsedRow | BadRow:
        """Returns `item` if the output format can hold its output `row`, and otherwise marks it as a bad row."""
        try:
            self.sink.check(row)
        except InputError as error:
            bad = BadRow(item.row.place, str(error))
            refuse_row(self.reader, bad)
            self._skipped[item.number] = bad
            return bad
        return item

    def refuse_overwriting(self, item: ParsedRow) -> None:
        for column in self.added_columns.values():
            if column in item.row.values and self.writes_column(column):
                raise OptionError(
                    f"{self.reader.name} already has a column {quote(column)}, and an added one would overwrite it. "
                    "Pass a --column-prefix, such as synth_."
                )

    def output_rows(self, item: ParsedRow, variants: Sequence[Variant]) -> list[Row]:
        numbered: list[tuple[int | None, Variant]] = [pair for pair in enumerate(variants) if not pair[1].refused]
        if self.settings.include_original:
            numbered.insert(0, (None, Variant([[] for _ in self.fields])))
        return [
            replace(self._output_row(item, number, variant), copy_index=index)
            for index, (number, variant) in enumerate(numbered)
        ]

    def escapes(self, field: Field, text: str) -> bool:
        """Returns whether this text gets a ' before it, so that a spreadsheet does not run it."""
        is_asked = self.settings.escape_formulas and self.sink.holds_formulas
        return (
            is_asked and isinstance(field, TextField) and not isinstance(field, SeveralTextsField) and is_formula(text)
        )

    def class_cells(self, variant: Variant) -> dict[str, Any]:
        """Returns the cells that change with a variant's class."""
        return {}

    def _output_row(self, item: ParsedRow, number: int | None, variant: Variant) -> Row:
        values, described = item.row.values | self.class_cells(variant), []
        for field, passage, edits in zip(self.fields, item.passages, variant.edits, strict=True):
            if self.settings.edits:
                where = {"column": field.column} if len(self.fields) > 1 else {}
                described += [{**where, **edit} for edit in field.describe_edits(values, edits)]
            if self.escapes(field, passage.text):  # as an edit, so that offsets move with it
                edits = [Edit(0, 0, "", "'"), *edits]
            if edits:
                field.write(values, edits)
        if self.selected_columns:
            values = {column: values[column] for column in self.selected_columns if column in values}
        extra: dict[str, Any] = {"source_row": item.number, "variant": number, "edits": described}
        if self.settings.details:
            changed, words = count_changed_words(item, variant)
            score = None if variant.score is None else round(variant.score, 4)
            extra |= {"changed": round(changed / max(words, 1), 4), "score": score}
            extra |= {"confidence": variant.confidence, "label_changed": bool(variant.label)}
        return replace(item.row, values=values | {column: extra[name] for name, column in self.added_columns.items()})

    def _parse_row(self, index: int, row: Row) -> ParsedRow | BadRow:
        for column in (column for field in self.fields for column in field.columns):
            if column not in row.values:
                shown = ", ".join(quote(name, 30) for name in islice(row.values, 30)) or "none"
                return BadRow(row.place, f"The row has no column {quote(column)}. Its columns are: {shown}.")
        try:
            return ParsedRow(index, row, [field.read(row.values) for field in self.fields], self._read_label(row))
        except InputError as error:
            return BadRow(row.place, str(error))
        except Utf16Error as error:
            raise OptionError(f"{self.reader.name}, {row.place}: {error}") from None

    def _read_label(self, row: Row) -> Label:
        value = row.values.get(self.label_column) if self.label_column else None
        with located(f"column {quote(self.label_column)}"):
            return read_label(label_cell(value))

    def _sample_values(self) -> dict[str, Any]:
        """Returns a value of each column, from the first rows."""
        sample: dict[str, Any] = {}
        skipped = []
        rows = islice(self.reader.rows(), min(SAMPLE_ROWS, self.settings.limit or SAMPLE_ROWS))
        for row in rows:
            if isinstance(row, Row):
                sample |= {name: value for name, value in row.values.items() if sample.get(name) is None}
            elif self.reader.columns or (sample and not self.settings.skip_bad):
                break  # a missing column is the likelier cause, and is reported first
            else:
                refuse_row(self.reader, row, rows)
                skipped.append(row)
        if not sample and not self.reader.columns:
            raise no_rows_error(self.reader, skipped)
        return sample


class CopiedCorpus(Corpus):
    """A corpus whose rows are copied to the output, each with new cells in the `added` columns."""

    def __init__(self, reader: Reader, sink: type[Sink], added: Sequence[str], flags: Sequence[str] = ()) -> None:
        self.added_columns = {name: reader.settings.column_prefix + name for name in added}
        super().__init__(reader, sink, flags)

    def _text_columns(self) -> list[str]:
        """Returns the columns that the output format takes as the text."""
        return list(self.rewritten_columns)

    def with_added(self, item: ParsedRow, cells: Sequence[Any]) -> Row:
        """Returns the row with these cells added. A text that a spreadsheet would run gets a ' before it."""
        if self.sink.holds_formulas:
            cells = ["'" + cell if isinstance(cell, str) and is_formula(cell) else cell for cell in cells]
        kept = {name: cell for name, cell in item.row.values.items() if self.writes_column(name)}
        return replace(item.row, values=kept | dict(zip(self.added_columns.values(), cells, strict=True)))

    def _plan_output(self, sink: type[Sink]) -> None:
        self.sink = NestedSink(sink, self.reader, self.settings, self._text_columns())
        known = Columns(self.reader, [*self.columns.names, *self.added_columns.values()])
        self.selected_columns = known.require_all(self.settings.columns)


def refuse_row(reader: Reader, bad: BadRow, later: Iterable[object] | None = None) -> None:
    """Raises the row's error, unless `skip_bad` is set.

    For a file's first row, pass the others as `later`. The error then suggests --skip-bad only if that could help.
    """
    if reader.settings.skip_bad:
        return
    can_skip = later is None or not is_within_limit(bad)
    with suppress(MaskwrightError):
        rows = islice(later or (), 0 if can_skip else SAMPLE_ROWS)
        can_skip |= any(not (isinstance(row, BadRow) and is_within_limit(row)) for row in rows)
    hint = " To leave out such rows, pass --skip-bad." * can_skip
    raise InputError(f"{reader.name}, {bad.place}: {bad.cause}{hint}")


def no_rows_error(reader: Reader, skipped: Sequence[BadRow]) -> InputError:
    cause = f"The first, at {skipped[0].place}: {skipped[0].cause}" if skipped else "Check that it is the right file."
    return InputError(f"{reader.name} has no rows that can be used. {cause}")


def count_changed_words(item: ParsedRow, variant: Variant) -> tuple[int, int]:
    """Returns how many of the row's words the variant changes, and how many words the row has."""
    counts = [count_words(passage.text, edits) for passage, edits in zip(item.passages, variant.edits, strict=True)]
    return sum(changed for changed, _ in counts), sum(words for _, words in counts)
