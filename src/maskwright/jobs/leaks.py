"""Redacted text that would go out all the same, in a column that is only copied."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from maskwright.errors import InputError, OptionError, quote
from maskwright.io.corpus import Corpus, Item, Variant
from maskwright.io.offsets import unpack
from maskwright.rewrite.protect import find_patterns
from maskwright.rewrite.redaction import blank_out
from maskwright.rewrite.sources import StandIns

_LONG_NUMBER = 1000  # a smaller one that equals a redacted number is likelier an index or a class


def refuse_leaks(corpus: Corpus, stand_ins: StandIns, vouched: Collection[str]) -> None:
    """Redact each row as the run will, and look through all else that it would write."""
    redactor = stand_ins.redactor
    labels = {column for field in corpus.fields for column in field.columns[1:]}
    for item in corpus.items():
        if not isinstance(item, Item):
            continue
        originals = stand_ins.originals(item.passages)
        edits = [blank_out(o.text, o.hidden, o.secrets, 0) for o in originals]
        values = corpus.output_rows(item, [Variant(edits)])[0].values
        written = {*corpus.rewritten, *corpus.added.values(), *vouched}
        new_texts = [field.read(values).text for field in corpus.fields if set(field.columns) <= set(values)]
        places = {f"Column {quote(name)}": (name, value) for name, value in values.items() if name not in written}
        for place, (name, value) in (places | {"A comment": ("", corpus.reader.comments(item.row))}).items():
            for text in _strings(value, name in labels):
                # What comes from the new text, as a span's mention does, has stand-ins that the patterns match too.
                if (name in labels and any(text in new for new in new_texts)) or text in new_texts:
                    continue
                matches = () if name in labels or not isinstance(value, str | list | dict) else redactor.patterns
                if redactor.find(text, originals[0].secrets) or any(find_patterns(text, matches)):
                    way_out = (
                        "Leave it out with --columns, rewrite it too with --text-column, "
                        f"or pass --copy-column {name} if it is harmless."
                    )
                    raise OptionError(
                        f"{place} at {item.row.place} of {corpus.reader.name} holds text that is redacted, and would "
                        f"be copied. {way_out if name else 'Remove it.'}"
                    )


def _strings(value: Any, offsets: bool) -> Iterator[str]:
    if offsets and isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(InputError):
            value = unpack(value)[0]
    if isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner, offsets)
    elif isinstance(value, str):
        if not (value.isdecimal() and (offsets or len(value) < len(str(_LONG_NUMBER)))):
            yield value
    elif value is not None and not offsets and not (isinstance(value, int | float) and abs(value) < _LONG_NUMBER):
        yield str(value)
