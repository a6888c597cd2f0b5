"""How the metrics split a text into words."""

import regex

from maskwright.text.characters import LETTER, fold
from maskwright.text.words import RUN_WORD

_TOKEN = regex.compile(rf"{LETTER}++|\S", regex.V1)


def words(text: str) -> list[str]:
    """Returns the case-folded words, without punctuation. In a script without spaces, each character is a word."""
    return RUN_WORD.findall(fold(text))


def tokens(text: str) -> list[str]:
    """Returns the case-folded words, with each punctuation mark or symbol as a token too."""
    return _TOKEN.findall(fold(text))
