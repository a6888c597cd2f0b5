"""Finds a text's phrases, words and punctuation marks, with the kinds that `keep` can name."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from maskwright.result import Edit
from maskwright.text.characters import LETTER, UNSPACED, fold, is_unspaced, script
from maskwright.text.languages import Language, is_stopword
from maskwright.text.splice import RangeSet

RUN_WORD = regex.compile(rf"{LETTER}++|{UNSPACED}", regex.V1)  # a word, as metrics and `max_run` count them
_TOKEN = regex.compile(rf"{LETTER}++|\S", regex.V1)
# Built from graphemes, so that no word starts or ends inside one.
_RUN = rf"(?:(?={LETTER})\X)++"
_WORD = rf"{_RUN}(?:(?:['’\xad]|_++|(?<=\d)[.,:](?=\d)){_RUN})*+"
# A flag is matched first, since \X is slow on one: it counts all the flags before it.
_FLAG = r"\p{RI}{2}(?![\p{GCB=Extend}\p{GCB=SpacingMark}\u200d])"
_PIECE = regex.compile(rf"{_FLAG}|(?P<word>{_WORD}|(?={UNSPACED})\X)|(?P<mark>(?=[\p{{P}}\p{{S}}])\X)|\X", regex.V1)
_NUMERIC = regex.compile(r".*\p{N}.*|[IVX]{2,}|[\p{Sc}%‰°±]")
_PLAIN_MARK = regex.compile(r"[\p{P}\p{Sm}\p{Sc}^`]")
_CONNECTORS = frozenset(["-", "/", ")", "per", "pro", "por", "par"])  # "5 mg/kg per day"


class Word(NamedTuple):
    start: int
    end: int
    kinds: frozenset[str]
    follows_number: bool = False  # so a unit of measure here would belong to that number


class WordShape(NamedTuple):
    """What a replacement has in common with the word that it replaces."""

    script: str  # or "digits" or "mark"
    case: str = ""  # "lower", "title" or "upper", in scripts that have case


def find_words(text: str, language: Language) -> Iterator[Word]:
    """Yields the words and marks in order. A Chinese character is a word, and clitics such as 's are left out."""
    after_number = False
    for match in _PIECE.finditer(text):
        if not match.lastgroup:
            continue
        (start, end), piece = match.span(), match[0]
        folded, kinds = fold(piece), kinds_of(piece, language)
        if after_number and folded in language.units:
            kinds |= {"numbers"}
        if text[end : end + 4].lower() in (" n't", " n’t"):  # "ca n't"
            kinds |= {"negations"}
        if language.clitics.fullmatch(text[max(0, start - 1) : end]) and start:  # "they 're"
            continue
        if "negations" not in kinds and (clitic := language.clitics.search(piece)):
            start, end = (start + clitic.end(), end) if clitic.start() == 0 else (start, start + clitic.start())
            kinds = kinds_of(text[start:end], language)
        yield Word(start, end, kinds, after_number)
        after_number = "numbers" in kinds or (after_number and folded in _CONNECTORS)


@lru_cache(maxsize=1 << 14)
def kinds_of(word: str, language: Language) -> frozenset[str]:
    """Returns the kinds that a word has in any context."""
    folded = fold(word)
    stopword = folded in language.stopwords
    lone_letter = len(folded) == 1 and word.lower() != word.upper() and not stopword  # "p < 0.05", "vitamin D"
    tests = {
        "stopwords": stopword,
        "negations": folded in language.negations or folded.endswith("n't") or folded == "'t",
        "numbers": _NUMERIC.fullmatch(word) or language.numbers.fullmatch(folded),
        "punctuation": not any(map(str.isalnum, word)) or lone_letter or folded in language.abbreviations,
    }
    return frozenset(kind for kind, holds in tests.items() if holds)


def shape_of(word: str) -> WordShape | None:
    """Returns the word's shape, or None for an emoji or a piece of a script without spaces, Han characters aside."""
    if _PLAIN_MARK.fullmatch(word):
        return WordShape("mark")
    if word[0].isdecimal():
        return WordShape("digits")
    if not word[0].isalpha() or (is_unspaced(word[0]) and (script(word) != "CJK" or len(word) > 1)):
        return None
    if word.lower() == word.upper():
        return WordShape(script(word))
    upper = word.isupper() and len(unicodedata.normalize("NFC", word)) > 1
    return WordShape(script(word), "upper" if upper else "title" if word[0].isupper() else "lower")


def recase(word: str, case: str) -> str:
    return word.upper() if case == "upper" else word[:1].upper() + word[1:] if case == "title" else word


def words_of(text: str) -> list[str]:
    """Returns the case-folded words, without punctuation. In a script without spaces, each character is a word."""
    return RUN_WORD.findall(fold(text))


def count_words(text: str, edits: Sequence[Edit] = ()) -> tuple[int, int]:
    """Returns how many of a text's words the edits touch, and how many words it has."""
    edited = RangeSet(len(text), ((edit.start, edit.end) for edit in edits))
    words = [match.span() for match in _PIECE.finditer(text) if match.lastgroup == "word"]
    return sum(edited.touches(*word) for word in words), len(words)


def grapheme_starts(text: str) -> set[int]:
    return {match.start() for match in regex.finditer(rf"{_FLAG}|\X", text)} | {len(text)}


class Phrases:
    """Finds any of many phrases in a text, as whole words, in any case and with any spacing."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases: set[tuple[str, ...]] = set()
        self._lengths: dict[str, set[int]] = defaultdict(set)  # by first word
        self.key_words: set[str] = set()  # case-folded: one-word phrases, and the names in longer ones
        for phrase in phrases:
            if tokens := _TOKEN.findall(phrase):
                folded = tuple(map(fold, tokens))
                self._phrases.add(folded)
                self._lengths[folded[0]].add(len(folded))
                names = (fold(token) for token in tokens if token[0].isupper() and not is_stopword(fold(token)))
                self.key_words.update(folded if len(folded) == 1 else names)

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        """Yields the range of every occurrence, including those that overlap."""
        matches = list(_TOKEN.finditer(text)) if self._phrases else []
        folded = [fold(match[0]) for match in matches]
        for index, token in enumerate(folded):
            for length in self._lengths.get(token, ()):
                if index + length <= len(folded) and tuple(folded[index : index + length]) in self._phrases:
                    yield matches[index].start(), matches[index + length - 1].end()
