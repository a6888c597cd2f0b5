"""A text as sentences of words, each word with the forms that it may be."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from maskwright.text.inflection import readings
from maskwright.text.languages import get_language
from maskwright.text.lexicon import is_common

_WORD = regex.compile(r"\w++(?:(?:['’\-/]|(?<=\d)[.,:](?=\d)|\.(?=\p{Ll}\.))\w++)*+")
_SENTENCE_END = regex.compile(r"[.!?][\"”')]?[\s,]|\n")
_ABBREVIATION = regex.compile(r"(?i)mrs?|ms|dr|prof|st|nos?|vs|etc|approx|fig|inc|jr|\p{L}|\p{L}.*\..*")
_LONGEST_SENTENCE = 120  # words; a longer one is cut, so that time is linear


class Rewording(NamedTuple):
    """New text for a range. With `choices`, the masked model must pick one for the "{}" in it."""

    start: int
    end: int
    text: str
    cost: float  # about 1 for what reads as well as the original, and 3 for what is only acceptable
    choices: tuple[str, ...] = ()
    min_log_prob: float = 0.0  # of the choice
    is_listed: bool = False  # it is a whole phrase of rewordings.txt


class Word(NamedTuple):
    start: int
    end: int
    text: str
    gap: str  # between it and the word before
    tags: frozenset[str]  # the Penn Treebank's; none for a stop word


class Sentence(NamedTuple):
    """Its methods take any index. Past either end there is an empty word."""

    words: Sequence[Word]
    is_first: bool  # of the text or of a line, or after a heading

    def lower(self, index: int) -> str:
        return self.words[index].text.lower() if 0 <= index < len(self.words) else ""

    def between(self, start: int, end: int) -> set[str]:
        return {self.lower(index) for index in range(start, end)}

    def may_be(self, index: int, *tags: str) -> bool:
        return 0 <= index < len(self.words) and not self.words[index].tags.isdisjoint(tags)

    def is_number(self, index: int) -> bool:
        return self.lower(index)[:1].isdigit()

    def is_joined(self, index: int) -> bool:
        """Whether only a space is between this word and the one before."""
        return 0 < index < len(self.words) and self.words[index].gap in (" ", "  ")

    def replace(self, index: int, new: str, cost: float, choices: str = "", least: float = 0) -> Iterator[Rewording]:
        start, end, old = self.words[index][:3]
        yield Rewording(start, end, cased(old, new), cost, tuple(cased(old, word) for word in choices.split()), least)

    def insert(self, index: int, new: str, cost: float, choices: str = "", least: float = 0) -> Iterator[Rewording]:
        """Before a word. It is offered as a change to either neighbour, since one of them may be protected."""
        word, before, options = self.words[index], self.words[index - 1], tuple(choices.split())
        yield Rewording(word.start, word.end, f"{new} {word.text}", cost, options, least)
        if self.is_joined(index):
            yield Rewording(before.start, before.end, f"{before.text} {new}", cost, options, least)

    def drop(self, index: int, cost: float) -> Iterator[Rewording]:
        """A word, as a change to either neighbour."""
        word = self.words[index]
        if self.is_joined(index + 1):
            after = self.words[index + 1]
            yield Rewording(word.start, after.end, cased(word.text, after.text), cost)
        if self.is_joined(index):
            before = self.words[index - 1]
            yield Rewording(before.start, word.end, before.text, cost)


def split_sentences(text: str) -> Iterator[Sentence]:
    words, is_first, end, previous = list[Word](), True, 0, ""
    for match in _WORD.finditer(text):
        gap = text[end : match.start()]
        is_stop = _SENTENCE_END.search(gap) and ("\n" in gap or not _ABBREVIATION.fullmatch(previous))
        is_heading = ":" in gap or (previous.isupper() and len(previous) > 5 and gap == ",")
        if words and (is_stop or is_heading or len(words) >= _LONGEST_SENTENCE):
            yield Sentence(words, is_first)
            is_first = not is_stop or is_heading or "\n" in gap or (is_first and len(words) == 1 and previous.isdigit())
            words = []
        words.append(Word(*match.span(), match[0], gap, _tags(match[0].lower())))
        end, previous = match.end(), match[0]
    if words:
        yield Sentence(words, is_first)


def _tags(word: str) -> frozenset[str]:
    english = get_language("en")
    if word in english.stopwords or word[0].isdigit():
        return frozenset()
    if is_common(word, english):
        return frozenset(reading.tag for reading in readings(word))
    if word.endswith("ed"):
        return frozenset(["VBN", "VBD"])
    return frozenset(["JJ" if word.endswith(("al", "ic", "ar", "ous")) else "NN"])


def cased(old: str, new: str) -> str:
    if old.isupper() and len(old) > 1:
        return new.upper()
    return new[:1].upper() + new[1:] if old[0].isupper() else new
