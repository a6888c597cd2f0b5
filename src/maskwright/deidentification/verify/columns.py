"""Refuses a run that would copy an identifier to a place where no surrogate fits, such as a class or a plain key."""

from collections.abc import Iterator
from typing import NoReturn

from maskwright.deidentification.find.cells import CellDetector
from maskwright.deidentification.find.finder import Detector
from maskwright.deidentification.labels import MISC, NRP
from maskwright.deidentification.link.entities import LinkedRow
from maskwright.deidentification.settings import RedactSettings
from maskwright.deidentification.words.lexicon import is_known
from maskwright.errors import OptionError, quote
from maskwright.io.addresses import nested_strings
from maskwright.io.corpus import ParsedRow, Variant
from maskwright.io.fields import ToolField
from maskwright.io.other_cells import Cell, Use, words_of
from maskwright.io.sensitive import SensitiveCorpus
from maskwright.result import Edit
from maskwright.text.patterns import find_patterns

_SHORT_NUMBER = 3  # digits; such a number that equals a hidden one is more likely an index or a class


class ColumnCheck:
    def __init__(self, corpus: SensitiveCorpus, settings: RedactSettings) -> None:
        self._corpus, self._patterns, detection = corpus, settings.redact_regex, settings.detection
        self._detector = CellDetector(Detector(detection, None)) if detection else None
        fields = (field for field in corpus.fields if isinstance(field, ToolField))
        self._of_tool = {column for field in fields for column in field.layout.own_columns} - corpus.copied_columns
        self._annotations = {column for field in corpus.fields for column in (*field.columns, *field.further_columns)}

    def check_forms(self, item: ParsedRow) -> None:
        """Searches for what shows by its form alone, so that it can be refused before a model loads."""
        for cell in item.fixed:
            if cell.column in self._annotations or _is_short_number(cell.text):
                continue
            if any(find_patterns(cell.text, self._patterns)):
                self._refuse(item, cell, "a match of a pattern")
            if self._detector and cell.column != self._corpus.label_column:
                for finding in self._detector.find([cell])[0]:
                    self._refuse(item, cell, finding.label)

    def check_links(self, item: ParsedRow, row: LinkedRow) -> None:
        """Searches for what is hidden elsewhere in the corpus."""
        for cell in (*item.fixed, *self._left_by_tool(item, row)):
            is_key = cell.path.endswith("(key)")
            is_word = is_key and all(is_known(word, row.entities.language) for word in words_of(cell.text).split())
            for span in () if is_word or _is_short_number(cell.text) else row.find(cell.text):
                if not (self._detector and span.label in (MISC, NRP)):  # the names of classes are often among these
                    self._refuse(item, cell, str(span.label))

    def _left_by_tool(self, item: ParsedRow, row: LinkedRow) -> Iterator[Cell]:
        """The strings in a tool's own columns, such as its tokens, once the row's mentions are replaced."""
        if not self._of_tool:
            return
        edits = [[Edit(finding.start, finding.end, "", "x") for finding in found] for found in row.findings]
        for index, cell in enumerate(item.cells, len(item.passages)):
            if cell.column not in ("", *self._of_tool):  # an "x" may not fit its type
                edits[index] = []
        values = self._corpus.output_rows(item, [Variant.of(item, edits)])[0].values
        texts = [field.read(values).text for field in self._corpus.fields if set(field.columns) <= set(values)]
        for column in self._of_tool:
            for path, text in nested_strings(values.get(column), column):
                if not any(text in new for new in texts):
                    yield Cell(path, column, "", text, Use.FIXED)

    def _refuse(self, item: ParsedRow, cell: Cell, label: str) -> NoReturn:
        what = f"an identifier ({label})" if self._detector else "text that is redacted"
        place, hint = "A comment, synonym or lookup table", "Remove it, or write JSON Lines."
        if cell.column:
            place = f"Column {quote(cell.column)}"
            hint = f"Leave it out with --columns, or pass --copy-column {cell.column} if it is harmless."
        raise OptionError(
            f"{place} at {item.row.place} of {self._corpus.reader.name} holds {what} where no surrogate fits, "
            f"such as in a class or a key. {hint}"
        )


def _is_short_number(text: str) -> bool:
    return text.isdecimal() and len(text) <= _SHORT_NUMBER
