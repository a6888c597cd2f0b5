"""The plain reading of a text: its layers, one on another, until no spelling is left to undo."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Self, TypeVar

import regex

from maskwright.deidentification.normalise.addresses import ADDRESSES_IN_WORDS
from maskwright.deidentification.normalise.backslashes import BACKSLASHES
from maskwright.deidentification.normalise.characters import FORMS, INVISIBLE, LOOK_ALIKES
from maskwright.deidentification.normalise.entities import ENTITIES
from maskwright.deidentification.normalise.json_syntax import NUMBER, JsonSyntax, Number, is_field_name
from maskwright.deidentification.normalise.layers import Layer, Source, Spelling
from maskwright.deidentification.normalise.mail import QUOTED_PRINTABLE
from maskwright.deidentification.normalise.markup import MARKUP
from maskwright.deidentification.normalise.numbers import NUMBERS_IN_WORDS, SPACED, WRAPPED_NUMBERS
from maskwright.deidentification.normalise.percent import PERCENT
from maskwright.deidentification.normalise.terminal import COLOUR_CODES
from maskwright.errors import InputError
from maskwright.result import Edit, Span
from maskwright.text.patterns import find_patterns

S = TypeVar("S", bound=Span)

MAX_NESTING = 16  # layers of one spelling

# The first that applies is undone, and then the search starts again. Tags go before entities, since "&quot;" does not
# end an attribute.
_ENCODINGS = (COLOUR_CODES, QUOTED_PRINTABLE, BACKSLASHES, MARKUP, ENTITIES, PERCENT)
_READ_OUT = (NUMBERS_IN_WORDS, SPACED, ADDRESSES_IN_WORDS)
_SPELLINGS = (*_ENCODINGS, INVISIBLE, FORMS, LOOK_ALIKES, WRAPPED_NUMBERS, *_READ_OUT)
_WITHOUT_MARKUP = tuple(spelling for spelling in _SPELLINGS if spelling is not MARKUP)
_LEADING_ZEROS = regex.compile(r"^0+(?=\d)")


class PlainText:
    """A text without its escapes, tags and invisible characters, and with plain characters for their other forms.

    Raises:
        InputError: One spelling is nested more than `MAX_NESTING` deep.
    """

    def __init__(self, original: str, spellings: tuple[Spelling, ...] = _SPELLINGS, is_second: bool = False) -> None:
        source = _read(original, spellings, is_second)
        self.original, self.text = original, source.text
        self._spellings, self._layers, self._has_doubts = spellings, source.layers, source.has_doubts

    @classmethod
    def showing(cls, original: str, spans: Iterable[Span]) -> Self:
        """The reading in which these spans can be hidden. If one lies inside a tag, tags are read as text."""
        reading = cls(original)
        is_lost = (
            original[s.start : s.end].strip() and not reading.original_parts(reading.plain_span(s)) for s in spans
        )
        return cls(original, _WITHOUT_MARKUP) if reading._layers and any(is_lost) else reading

    @cached_property
    def second_reading(self) -> "PlainText | None":
        r"""The reading that decides each doubtful case the other way, such as the "\n" of "corp\nvelde"."""
        second = PlainText(self.original, self._spellings, is_second=True) if self._has_doubts else None
        return second if second and second.text != self.text else None

    @cached_property
    def only_decoded(self) -> "PlainText | None":
        """The reading that undoes only escapes and tags. Its unusual characters may show where a number ends."""
        if all(layer.spelling in _ENCODINGS for layer in self._layers):
            return None
        return PlainText(self.original, _ENCODINGS)

    @property
    def keys(self) -> list[tuple[int, int]]:
        """The ranges of `text` that are keys of JSON."""
        return self._json.keys

    @cached_property
    def structure(self) -> list[tuple[int, int]]:
        """The ranges of `text` that must stay: the names of fields, elements and attributes."""
        cues: list[tuple[int, int]] = []
        for layer in self._layers:
            cues = [*(layer.to_text(*cue) for cue in cues), *layer.cues()]
        return sorted([*cues, *(key for key in self.keys if is_field_name(self.text[slice(*key)]))])

    def plain_span(self, span: S) -> S:
        """A span of the original, at its offsets in the plain reading. An escape that it cuts is inside."""
        start, end = span.start, span.end
        for layer in self._layers:
            start, end = layer.to_text(start, end)
        return replace(span, start=start, end=end) if self._layers else span

    def original_span(self, span: S) -> S:
        """A span of the plain reading, at its offsets in the original. What shows nothing around it stays outside."""
        start, end = span.start, span.end
        for layer in reversed(self._layers):
            start, end = layer.to_source(start, end)
        return replace(span, start=start, end=end) if self._layers else span

    def original_parts(self, span: S) -> list[S]:
        """A span of the plain reading as spans of the original, without the tags and colour codes inside it."""
        parts = [(span.start, span.end)]
        for layer in reversed(self._layers):
            parts = [layer.to_source(*own) for part in parts for own in layer.between_markup(*part)]
        return [replace(span, start=start, end=end) for start, end in parts]

    def from_reading(self, other: "PlainText", spans: Iterable[S]) -> list[S]:
        """Spans of another reading of the same text, at their offsets in this one, without spaces at their ends."""
        moved = []
        for span in (self.plain_span(part) for own in spans for part in other.original_parts(own)):
            if (written := self.text[span.start : span.end]).strip():
                moved.append(
                    replace(span, start=span.end - len(written.lstrip()), end=span.start + len(written.rstrip()))
                )
        return moved

    def matches(self, patterns: Sequence["regex.Pattern[str]"]) -> Iterator[tuple[Span, str]]:
        """Where in the original a user's patterns match, as it is written or as it reads, and how each match reads."""
        for start, end in find_patterns(self.original, patterns):
            plain = self.plain_span(span := Span(start, end))
            if not self.original_parts(plain):  # it lies inside a tag
                yield span, self.original[start:end]
            elif plain.end - plain.start > 1 or self.original_span(plain) == span:  # it is no part of one escape
                yield span, self._old(plain)
        for start, end in find_patterns(self.text, patterns) if self._layers else ():
            if self.original_parts(plain := Span(start, end)):
                yield self.original_span(plain), self._old(plain)

    def original_edits(self, edit: Edit) -> list[Edit]:
        """An edit of the plain reading as edits of the original, in its spelling. Tags and colour codes stay."""
        if numbers := self._json.number_at(edit.start, edit.end):
            return self._edits_of_number(edit, *numbers)
        if self.keys:  # a string of JSON that has no escape does not show how to write one
            unsafe = {ord(mark): safe for mark, safe in (('"', "'"), ("\\", "/")) if mark not in self._old(edit)}
            edit = replace(edit, new=edit.new.translate(unsafe))
        return self._written(edit)

    @cached_property
    def _json(self) -> JsonSyntax:
        return JsonSyntax(self.text)

    def _old(self, place: Edit | Span) -> str:
        return self.text[place.start : place.end]

    def _written(self, edit: Edit) -> list[Edit]:
        edits, context = [edit], (max(0, edit.start - 1), edit.end + 1)
        for layer in reversed(self._layers):
            edits, context = [own for each in edits for own in layer.write(each, context)], layer.to_source(*context)
        return edits

    def _edits_of_number(self, edit: Edit, first: Number, last: Number) -> list[Edit]:
        """The edits for a number of JSON. It gains no leading zero, and becomes a string if it is a number no more."""
        before, after = self.text[first.start : edit.start], self.text[edit.end : last.end]
        new = _LEADING_ZEROS.sub("", edit.new) if before in ("", "-") else edit.new
        if all(NUMBER.fullmatch(number.strip()) for number in (before + new + after).split(",")):
            return self._written(replace(edit, new=new))
        if not any(map(str.isdigit, self._old(edit))):  # the "e" of an exponent
            return []
        quote = '"'
        if first.quote is not None:
            place = self.original_span(Span(first.quote, first.quote + 1))
            quote = self.original[place.start : place.end]
        edits = self._written(Edit(first.start, last.end, edit.old, before + edit.new + after))
        return [replace(edits[0], new=quote + edits[0].new + quote), *edits[1:]]


@lru_cache(maxsize=16)  # the stages each read a row's texts again
def _read(text: str, spellings: Sequence[Spelling], is_second: bool) -> Source:
    source = Source(text, is_second)
    while layer := _next_layer(source, spellings):
        source.layers.append(layer)
        source.text = layer.text
        if sum(other.spelling is layer.spelling for other in source.layers) > MAX_NESTING:
            raise InputError(
                f"A text has {layer.spelling.name} nested more than {MAX_NESTING} deep, which is the limit, so it "
                "cannot be searched for identifiers. Decode it first, or leave it out."
            )
    return source


def _next_layer(source: Source, spellings: Sequence[Spelling]) -> Layer | None:
    for spelling in spellings:
        if pieces := list(spelling.read(source)):
            return Layer(spelling, source.text, pieces)
    return None
