"""Refuse a run that would copy redacted text to the output in another column."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from maskwright.errors import InputError, OptionError, quote
from maskwright.io.corpus import Corpus, ParsedRow, Variant
from maskwright.io.offsets import parse_cell
from maskwright.rewrite.corpus_index import CorpusIndex
from maskwright.rewrite.patterns import find_patterns
from maskwright.rewrite.placeholders import placeholder_edits

_LONG_NUMBER = 1000  # a smaller number that equals a redacted one is more likely an index or a class


def refuse_leaks(corpus: Corpus, index: CorpusIndex, allowed: Collection[str]) -> None:
    """Redact each row as the run will, and search the rest of its output, except the `allowed` columns."""
    redactor = index.redactor
    labels = {column for field in corpus.fields for column in field.columns[1:]}
    for item in corpus.parsed_rows():
        if not isinstance(item, ParsedRow):
            continue
        originals = index.originals(item.passages)
        edits = list(map(placeholder_edits, originals))
        values = corpus.output_rows(item, [Variant(edits)])[0].values
        written = {*corpus.rewritten_columns, *corpus.added_columns.values(), *allowed}
        new_texts = [field.read(values).text for field in corpus.fields if set(field.columns) <= set(values)]
        places = {f"Column {quote(name)}": (name, value) for name, value in values.items() if name not in written}
        for place, (name, value) in (places | {"A comment": ("", corpus.reader.comments(item.row))}).items():
            for text in _strings(value, name in labels):
                # Skip copies of the new text, such as a span's mention: its placeholders match the patterns too.
                if (name in labels and any(text in new for new in new_texts)) or text in new_texts:
                    continue
                patterns = () if name in labels or not isinstance(value, str | list | dict) else redactor.patterns
                if redactor.find(text, originals[0].secrets) or any(find_patterns(text, patterns)):
                    hint = (
                        "Leave it out with --columns, rewrite it too with --text-column, "
                        f"or pass --copy-column {name} if it is harmless."
                    )
                    raise OptionError(
                        f"{place} at {item.row.place} of {corpus.reader.name} holds text that is redacted, and would "
                        f"be copied. {hint if name else 'Remove it.'}"
                    )


def _strings(value: Any, offsets: bool) -> Iterator[str]:
    """The strings and long numbers inside a cell. In a column of `offsets`, numbers are left out."""
    if offsets and isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(InputError):
            value = parse_cell(value)[0]
    if isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner, offsets)
    elif isinstance(value, str):
        if not (value.isdecimal() and (offsets or len(value) < len(str(_LONG_NUMBER)))):
            yield value
    elif value is not None and not offsets and not (isinstance(value, int | float) and abs(value) < _LONG_NUMBER):
        yield str(value)
