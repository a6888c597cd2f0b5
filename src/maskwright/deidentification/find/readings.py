"""Which findings count: none in a reading's structure, and from a second reading only those that hide more."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import regex

from maskwright.deidentification.labels import NAMED, PERSON, SECRET
from maskwright.deidentification.normalise import PlainText, has_only_words
from maskwright.deidentification.words.lexicon import is_known
from maskwright.result import Finding, Span
from maskwright.text.languages import Language
from maskwright.text.splice import RangeSet

S = TypeVar("S", bound=Span)

_CONTENT = regex.compile(r"[\p{L}\p{N}]")
_END_OF_VALUE = regex.compile(r'"(?=\s*[,}\]])|\n')
_WORD_START, _WORD_END = regex.compile(r"(?r)\p{L}{0,40}"), regex.compile(r"\p{L}{0,40}")


def outside_structure(reading: PlainText, found: Sequence[Finding]) -> list[Finding]:
    """The findings without the names of fields and tags. A key that is itself an identifier stays a finding."""
    if not (found and (reading.structure or reading.keys)):
        return list(found)
    text, is_structure, key_at = reading.text, bytearray(len(reading.text)), dict[int, str]()
    for start, end in reading.structure:
        is_structure[start:end] = b"\1" * (end - start)
    for start, end in reading.keys:
        key_at.update(dict.fromkeys(range(start, end), text[start:end]))
    found = [f for f in found if f.end - 1 not in key_at or _counts_in_key(f, text[f.start : f.end], key_at[f.end - 1])]
    return [part for finding in found for part in _parts(text, finding, is_structure)]


def _counts_in_key(finding: Finding, written: str, key: str) -> bool:
    if finding.label == PERSON and " " in written:
        return True
    return not (has_only_words(key) or (finding.recognizer == "unknown_word" and key[0].islower()))


def _parts(text: str, finding: Finding, is_structure: bytearray) -> Iterator[Finding]:
    for part in regex.finditer(rb"\0+", is_structure[finding.start : finding.end]):
        start, end = finding.start + part.start(), finding.start + part.end()
        if end - start == finding.end - finding.start or _CONTENT.search(text, start, end):
            yield replace(finding, start=start, end=end)


def from_second_reading(
    reading: PlainText, search: Callable[[PlainText], Iterable[S]], found: Sequence[S], language: Language
) -> list[S]:
    """What a search of the second reading adds to `found`, other than "names" that misread an ordinary word."""
    if not (second := reading.second_reading):
        return []
    text, taken = reading.text, RangeSet(len(reading.text), ((span.start, span.end) for span in found))

    def counts(part: Span, as_found: str) -> bool:
        if all(taken.touches(*each.span()) for each in _CONTENT.finditer(text, part.start, part.end)):
            return False
        before, after = _WORD_START.match(text, 0, part.start), _WORD_END.match(text, part.end)
        word = text[before.start() if before else part.start : after.end() if after else part.end]
        return part.label not in NAMED or word in as_found.split() or not is_known(word, language)

    return [
        part
        for span in search(second)
        for part in (_to_closing_quote(text, own) for own in reading.from_reading(second, [span]))
        if counts(part, second.text[span.start : span.end])
    ]


def _to_closing_quote(text: str, span: S) -> S:
    """A secret, cut where its string or its line ends. The second reading takes an encoded quote for part of it."""
    end = _END_OF_VALUE.search(text, span.start + 1, span.end) if span.label == SECRET else None
    return replace(span, end=end.start()) if end else span
