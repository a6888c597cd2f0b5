"""The keys and numbers of JSON, at any depth, in a plain reading. Keys stay, and a number must stay a valid value."""

from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple

import regex

from maskwright.deidentification.labels import kind_named
from maskwright.deidentification.words.lexicon import is_known, word_list
from maskwright.text.languages import get_language, is_stopword

NUMBER = regex.compile(r"-?(?:0|[1-9]\d*+)(?:\.\d++)?(?:[eE][+\-]?\d++)?")
_KEY = regex.compile(r"""(["'])(?<=[{,]\s{0,200}.)((?:(?!\1)[^\n]){1,200}+)\1\s*+:""")
# What may follow a key, up to the next: brackets, and values that are followed by a comma or a bracket.
_TOKEN = regex.compile(
    rf"""\s*+(?:[\[\]{{}},]|(?:(?P<number>{NUMBER.pattern})|true|false|null|True|False|None|"[^"]*+"|'[^']*+')"""
    r"(?=\s*+[,\]}]))"
)
_WORD = regex.compile(r"\p{Lu}?\p{Ll}++|\p{Lu}+(?!\p{Ll})|\d++")
_COMPOUND = regex.compile(r"(?i)(?:name|stamp|space|path|type|data|info)s?$")  # "Hostname"
_NAME = regex.compile(r"[$@_]?\p{L}[\w.\- ]*+")


class Number(NamedTuple):
    start: int
    end: int
    quote: int | None  # the offset of a key's quote at the same depth, which shows how one is written there


class JsonSyntax:
    def __init__(self, text: str) -> None:
        self._text = text
        self._keys = list(_KEY.finditer(text)) if ":" in text and "{" in text else []
        self.keys = [key.span(2) for key in self._keys]
        self._numbers: list[Number] | None = None

    def number_at(self, start: int, end: int) -> tuple[Number, Number] | None:
        """The first and the last of the numbers that a range begins and ends in, if it does."""
        if self._numbers is None:
            self._numbers = self._find_numbers()
        numbers = self._numbers
        first, last = (bisect_right(numbers, at, key=lambda number: number.start) - 1 for at in (start, end - 1))
        is_inside = first >= 0 and start < numbers[first].end and end <= numbers[last].end
        return (numbers[first], numbers[last]) if is_inside else None

    def _find_numbers(self) -> list[Number]:
        text, ends = self._text, [*(key.start() for key in self._keys), len(self._text)]
        numbers, cursor = self._numbers_between(0, ends[0], None)
        if text[cursor : ends[0]].strip():  # a log's "[4711] started" is no array
            numbers = []
        for key, end in zip(self._keys, ends[1:], strict=True):
            numbers += self._numbers_between(key.end(), end, key.end(2))[0]
        return numbers

    def _numbers_between(self, cursor: int, end: int, quote: int | None) -> tuple[list[Number], int]:
        numbers, has_opened = [], quote is not None
        while token := _TOKEN.match(self._text, cursor, end):
            cursor, last = token.end(), self._text[token.end() - 1]
            has_opened |= last == "["
            if token["number"] and has_opened:
                numbers.append(Number(*token.span("number"), quote))
            elif last in "\"'":
                quote = cursor - 1
        return numbers, cursor


def has_only_words(key: str) -> bool:
    """Whether a key consists of ordinary words, abbreviations and small numbers, as "userID" and "sha256" do."""
    return bool(_NAME.fullmatch(key)) and all(map(_is_ordinary, _WORD.findall(key)))


def _is_ordinary(word: str) -> bool:
    is_short = len(word) <= 3 and (not word.istitle() or word.lower() in word_list("common_names"))
    return is_short or bool(_COMPOUND.search(word)) or (word.isalpha() and is_known(word, get_language("en")))


@lru_cache(maxsize=1 << 12)
def is_field_name(key: str) -> bool:
    """Whether a key surely names a field, as "page" and "userName" do. "Rose" and "mark_baker" may be people."""
    words = _WORD.findall(key)
    is_plain = len(words) == 1 and key.islower() and is_known(words[0], get_language("en"))
    return has_only_words(key) and (is_plain or any(kind_named(word) or is_stopword(word) for word in words))
