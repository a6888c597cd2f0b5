"""Classes of characters, for the `regex` module's version 1 syntax."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import regex

# Scripts that put no spaces between words.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]"
# A character of a word in any other script.
LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}--\p{{Extended_Pictographic}}]"
# A spreadsheet runs a cell that starts with one of these.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

_UNSPACED = regex.compile(UNSPACED, regex.V1)
_LETTER = regex.compile(LETTER, regex.V1)
_SPACED_PUNCTUATION = regex.compile(r"[\w\]>] [.,;:!?](?!\S)(?! \.)")
_SURROGATE = regex.compile(r"\p{Cs}")


def is_unspaced(character: str) -> bool:
    return bool(_UNSPACED.match(character))


def is_letter(character: str) -> bool:
    return bool(_LETTER.match(character))


def script(word: str) -> str:
    """Returns the script of a word's first character, as Unicode names it: LATIN, CYRILLIC, CJK and so on."""
    return unicodedata.name(word[0], "").partition(" ")[0]


def fold(text: str) -> str:
    """Returns the text with its case, Unicode form and apostrophes normalised, for comparing."""
    return unicodedata.normalize("NFC", text.casefold()).replace("’", "'")


@lru_cache(maxsize=16)
def is_all_capitals(text: str) -> bool:
    """Returns whether the text is in capitals. It is cached, since it is asked at many places of a long text."""
    return text.isupper()


def is_uncased(texts: Iterable[str]) -> bool:
    """Returns whether nearly all of the texts are in one case, so that capitals tell nothing."""
    mixed = [not (text.islower() or text.isupper()) for text in texts if text.lower() != text.upper()]
    return sum(mixed) < 0.1 * len(mixed)


def is_tokenised(text: str) -> bool:
    """Returns whether the text puts a space before its punctuation , as many data sets do ."""
    return bool(_SPACED_PUNCTUATION.search(text))


def encodable(text: str) -> str:
    """Returns the text with U+FFFD for each lone surrogate, which tokenizers refuse. Offsets stay the same."""
    return _SURROGATE.sub("\ufffd", text)
