"""Refuses a run that would copy something hidden to the output, in another column, a key or a comment."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn

from maskwright.deidentification.labels import ID, MISC, NRP, PERSON
from maskwright.deidentification.link.entities import LinkedRow
from maskwright.deidentification.link.forms import TOKEN
from maskwright.deidentification.settings import RedactSettings
from maskwright.deidentification.verify.cells import CellScanner
from maskwright.errors import InputError, OptionError, quote
from maskwright.io.cells import parse_cell
from maskwright.io.corpus import ParsedRow, Variant
from maskwright.io.sensitive import SensitiveCorpus
from maskwright.result import Edit
from maskwright.text.patterns import find_patterns

_SHORT_NUMBER = 3  # digits; such a number that equals a hidden one is more likely an index or a class


class Copied(NamedTuple):
    """A string that goes from a row to the output as it is."""

    text: str
    place: str  # for a message, such as "A comment"
    column: str = ""  # if it is in a cell
    key: str = ""  # the name of its column, or of its field inside the cell
    is_text: bool = True  # it is not a cell's number


class ColumnCheck:
    def __init__(self, corpus: SensitiveCorpus, settings: RedactSettings, exempt: Iterable[str] = ()) -> None:
        self._corpus, self._patterns = corpus, settings.redact_regex
        self._scanner = CellScanner(settings.detection) if settings.detection else None
        self._labels = {column for field in corpus.fields for column in (*field.columns[1:], *field.further_columns)}
        allowed = map(corpus.columns.get, corpus.settings.copy_column)
        self._exempt = {*corpus.rewritten_columns, *corpus.added_columns.values(), *allowed, *exempt}
        self._exempt.add(corpus.subject_column)

    def scan(self, item: ParsedRow) -> list[Copied]:
        """Refuses a row that copies a clear identifier. Returns what it copies, for `search`."""
        copied = list(dict.fromkeys(self._copied(item)))
        for each in copied:
            if each.column in self._labels:
                continue
            if each.is_text and not _is_short_number(each.text) and any(find_patterns(each.text, self._patterns)):
                self._refuse(item, each, "a match of a pattern")
            is_class = each.column == self._corpus.label_column
            if self._scanner and not is_class and (kind := self._scanner.kind_in(each.key, each.text)):
                self._refuse(item, each, kind)
        return copied

    def search(self, item: ParsedRow, copied: Iterable[Copied], row: LinkedRow) -> None:
        """Refuses a row that copies a form of something that is hidden anywhere in the corpus."""
        for each in copied:
            for span in () if _is_short_number(each.text) else row.find(each.text):
                if not (self._scanner and span.label in (MISC, NRP)):  # the names of classes are often among these
                    self._refuse(item, each, span.label)

    def _copied(self, item: ParsedRow) -> Iterator[Copied]:
        """Writes the row with every word replaced, to tell what is copied from what follows the text."""
        corpus = self._corpus
        edits = [[Edit(*word.span(), "", "x") for word in TOKEN.finditer(text)] for text, _ in item.passages]
        values = corpus.output_rows(item, [Variant(edits)])[0].values
        new_texts = [field.read(values).text for field in corpus.fields if set(field.columns) <= set(values)]
        for name, value in values.items():
            if name in self._exempt:
                continue
            yield Copied(name, "A column's name")
            for key, text in _strings(name, value, name in self._labels):
                if not (text in new_texts or (name in self._labels and any(text in new for new in new_texts))):
                    yield Copied(text, f"Column {quote(name)}", name, key, isinstance(value, str | list | dict))
        yield from (Copied(comment, "A comment") for comment in corpus.reader.comments(item.row))

    def _refuse(self, item: ParsedRow, copied: Copied, kind: str) -> NoReturn:
        if copied.column:
            hint = "Leave it out with --columns, rewrite it too with --text-column, or pass --copy-column "
            hint += f"{copied.column} if it is harmless."
            hint += " If it says whom a row is about, pass it as --subject-column." * (kind in (PERSON, ID))
        elif copied.place == "A comment":
            hint = "Remove it, or write JSON Lines."
        else:
            hint = "Choose the other columns with --columns."
        what = f"an identifier ({kind})" if self._scanner else "text that is redacted"
        where = f"{copied.place} at {item.row.place} of {self._corpus.reader.name}"
        raise OptionError(f"{where} holds {what}, and would be copied. {hint}")


def _is_short_number(text: str) -> bool:
    return text.isdecimal() and len(text) <= _SHORT_NUMBER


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
