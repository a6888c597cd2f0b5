"""Words as the metrics count them."""

from collections.abc import Iterator, Sequence

import regex

from maskwright.text.characters import LETTER, UNSPACED, fold

WORD = regex.compile(rf"{LETTER}++|{UNSPACED}", regex.V1)
_TOKEN = regex.compile(rf"{LETTER}++|\S", regex.V1)


def words(text: str) -> list[str]:
    """Without case or punctuation. In a script without spaces, each character is one."""
    return WORD.findall(fold(text))


def tokens(text: str) -> list[str]:
    """The words, and each other character but spaces."""
    return _TOKEN.findall(fold(text))


def ngrams(items: Sequence[str], size: int) -> Iterator[tuple[str, ...]]:
    return zip(*(items[offset:] for offset in range(size)), strict=False)
