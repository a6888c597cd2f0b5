"""Detecting the text that `redact` must keep out of every model and every output."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from maskwright.result import Span
from maskwright.rewrite.patterns import find_patterns
from maskwright.text.characters import LETTER, UNSPACED, fold, is_unspaced
from maskwright.text.classes import Passages
from maskwright.text.languages import is_stopword
from maskwright.text.splice import RangeSet
from maskwright.text.words import Phrases, WordShape, shape_of

_WORD = regex.compile(rf"{LETTER}++|{UNSPACED}\p{{M}}*+", regex.V1)
_CODE = regex.compile(r".*\p{N}.*|\p{L}\p{M}*|\p{Lu}{2,3}")  # numbers, initials and the like, which are not words
_DISTINCTIVE_LENGTH = 6  # a shorter mention without a capital, such as an age, means something else in another row


class HiddenWord(NamedTuple):
    """A word, or a run of symbols, in a redacted range."""

    start: int
    end: int
    folded: str  # its case-folded text
    shape: WordShape | None  # None for a number or code, which is scrambled and not written by the model


class Secrets:
    """Redacted strings, and a search for their other occurrences."""

    def __init__(self, mentions: Collection[str], with_names: bool = True) -> None:
        """`with_names` also searches for each capitalised word of a mention on its own."""
        words = {word for mention in mentions for word in _WORD.findall(mention)}
        self.words = set(map(fold, words))
        self._as_written = set(mentions)
        names = (word for word in words if word[0].isupper() and len(word) > 1 and not is_stopword(fold(word)))
        self._phrases = Phrases([*mentions, *(names if with_names else ())])
        self.key_words = {word for word in self._phrases.key_words if not is_stopword(word)}

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        for start, end in self._phrases.find(text):
            found = text[start:end]
            if found in self._as_written or not is_stopword(found):  # redacting "Will" leaves the verb "will"
                yield start, end


class Redactor:
    """False if there is nothing to redact."""

    def __init__(self, labels: Collection[str], patterns: Sequence["regex.Pattern[str]"]) -> None:
        self._labels, self.patterns = labels, patterns
        self._corpus_secrets = Secrets((), with_names=False)

    def __bool__(self) -> bool:
        return bool(self._labels or self.patterns)

    def labelled_ranges(self, spans: Iterable[Span]) -> list[tuple[int, int]]:
        return [(span.start, span.end) for span in spans if span.label is not None and str(span.label) in self._labels]

    def hide_everywhere(self, mentions: Iterable[str]) -> None:
        """Hide the distinctive ones among a corpus's redacted mentions, also in rows that do not label them."""

        def is_distinctive(mention: str) -> bool:
            return len(mention) >= _DISTINCTIVE_LENGTH or (not mention.islower() and any(map(str.isalpha, mention[1:])))

        self._corpus_secrets = Secrets(list(filter(is_distinctive, mentions)), with_names=False)

    def find_hidden(self, passages: Passages) -> tuple[list[list[HiddenWord]], Secrets]:
        """The hidden words of each text of a row. A string that is redacted once is hidden throughout the row."""
        marked = [
            (text, [*self.labelled_ranges(spans), *find_patterns(text, self.patterns)]) for text, spans in passages
        ]
        secrets = Secrets({text[start:end].strip() for text, ranges in marked for start, end in ranges})
        hidden = [_hidden_words(text, [*ranges, *self.find(text, secrets)]) for text, ranges in marked]
        secrets.words.update(word.folded for words in hidden for word in words)
        return hidden, secrets

    def find(self, text: str, secrets: Secrets) -> list[tuple[int, int]]:
        """Where a text has one of its row's secrets, or one of the corpus's."""
        return [*secrets.find(text), *self._corpus_secrets.find(text)]


def _hidden_words(text: str, ranges: Sequence[tuple[int, int]]) -> list[HiddenWord]:
    """Each whole word that a range touches, and the ranges that have no word. Punctuation between words stays."""
    ranges = sorted({(start, end) for start, end in ranges if text[start:end].strip()})
    if not ranges:
        return []
    redacted, words = RangeSet(len(text), ranges), []
    for match in _WORD.finditer(text):
        if redacted.touches(*match.span()):
            is_code = _CODE.fullmatch(match[0]) and not is_unspaced(match[0])
            words.append(HiddenWord(*match.span(), fold(match[0]), None if is_code else shape_of(match[0])))
    covered = RangeSet(len(text), ((word.start, word.end) for word in words))
    for start, end in ranges:
        if not covered.touches(start, end):
            covered.add([(start, end)])
            words += [HiddenWord(*m.span(), m[0], None) for m in regex.compile(r"\S+").finditer(text, start, end)]
    return sorted(words, key=lambda word: word.start)
