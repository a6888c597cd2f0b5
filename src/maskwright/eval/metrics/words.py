"""How the metrics split a text into tokens."""

import regex

from maskwright.text.characters import LETTER, fold

_TOKEN = regex.compile(rf"{LETTER}++|\S", regex.V1)


def tokens(text: str) -> list[str]:
    """Returns the case-folded words, with each punctuation mark or symbol as a token too."""
    return _TOKEN.findall(fold(text))
