"""Refuses a run that would copy something hidden to the output, in another column, a key or a comment."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NoReturn

from maskwright.deidentification.labels import ID, MISC, NRP, PERSON
from maskwright.deidentification.link.entities import LinkedRow
from maskwright.deidentification.settings import RedactSettings
from maskwright.deidentification.verify.cells import CellScanner
from maskwright.errors import InputError, OptionError, quote
from maskwright.io.cells import parse_cell
from maskwright.io.corpus import ParsedRow, Variant
from maskwright.io.sensitive import SensitiveCorpus
from maskwright.result import Edit
from maskwright.text.patterns import find_patterns

_SHORT_NUMBER = 3  # digits; such a number that equals a hidden one is more likely an index or a class


class ColumnCheck:
    def __init__(self, corpus: SensitiveCorpus, settings: RedactSettings, exempt: Iterable[str] = ()) -> None:
        self._corpus, self._patterns = corpus, settings.redact_regex
        self._scanner = CellScanner(settings.detection) if settings.detection else None
        self._labels = {column for field in corpus.fields for column in (*field.columns[1:], *field.further_columns)}
        allowed = map(corpus.columns.get, corpus.settings.copy_column)
        self._exempt = {*corpus.rewritten_columns, *corpus.added_columns.values(), *allowed, *exempt}
        self._exempt.add(corpus.subject_column)

    def __call__(self, item: ParsedRow, row: LinkedRow) -> None:
        """Replaces the row's mentions as the run will, and searches the rest of its output."""
        corpus = self._corpus
        edits = [[Edit(finding.start, finding.end, "", "x") for finding in found] for found in row.findings]
        values = corpus.output_rows(item, [Variant(edits)])[0].values
        new_texts = [field.read(values).text for field in corpus.fields if set(field.columns) <= set(values)]
        for name, value in values.items():
            if name in self._exempt:
                continue
            if kind := self._found_in(row, name):
                self._refuse("A column's name", item, kind, "Choose the other columns with --columns.")
            for key, text in _strings(name, value, name in self._labels):
                # A copy of the new text, such as a span's mention, may hold names that only the detector will find.
                if text in new_texts or (name in self._labels and any(text in new for new in new_texts)):
                    continue
                if kind := self._found_in(row, text, name, key, isinstance(value, str | list | dict)):
                    hint = "Leave it out with --columns, rewrite it too with --text-column, or pass --copy-column"
                    subject = " If it says whom a row is about, pass it as --subject-column." * (kind in (PERSON, ID))
                    self._refuse(f"Column {quote(name)}", item, kind, f"{hint} {name} if it is harmless.{subject}")
        for comment in item.comments:
            if kind := self._found_in(row, comment):
                self._refuse("A comment", item, kind, "Remove it, or write JSON Lines.")

    def _found_in(self, row: LinkedRow, text: str, column: str = "", key: str = "", is_text: bool = True) -> str | None:
        """The label of something hidden in one string. `key` names its column, or its field inside the cell."""
        is_number = text.isdecimal() and len(text) <= _SHORT_NUMBER
        for span in () if is_number else row.find(text):
            if not (self._scanner and span.label in (MISC, NRP)):  # the names of classes are often among these
                return str(span.label)
        if column in self._labels:
            return None
        if is_text and not is_number and any(find_patterns(text, self._patterns)):
            return "a match of a pattern"
        return self._scanner.kind_in(key, text) if self._scanner and column != self._corpus.label_column else None

    def _refuse(self, place: str, item: ParsedRow, kind: str, hint: str) -> NoReturn:
        what = f"an identifier ({kind})" if self._scanner else "text that is redacted"
        raise OptionError(
            f"{place} at {item.row.place} of {self._corpus.reader.name} holds {what}, and would be copied. {hint}"
        )


def _strings(key: str, value: Any, offsets: bool) -> Iterator[tuple[str, str]]:
    """The keys and values in a cell, each value with its key. In a column of `offsets`, numbers are left out."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(InputError):
            value = parse_cell(value)[0]
    if isinstance(value, dict):
        for name, inner in value.items():
            yield "", str(name)
            yield from _strings(str(name), inner, offsets)
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _strings(key, inner, offsets)
    elif value is not None and not isinstance(value, bool) and not (offsets and str(value).isdecimal()):
        yield key, str(value)
