"""E-mail addresses and hosts that are written with "at" and "dot"."""

from collections.abc import Iterator

import regex

from maskwright.deidentification.normalise.layers import Piece, Source, Spelling
from maskwright.deidentification.words.lexicon import is_known
from maskwright.text.languages import get_language, is_stopword

_MARKS = {"at": "@", "dot": ".", "underscore": "_", "dash": "-", "hyphen": "-", "plus": "+"}
_ENDINGS = regex.compile(
    r"(?i)com|org|net|edu|gov|mil|int|info|biz|app|dev|health|(?!a[mnst]|b[ey]|do|go|he|i[fns]|m[ey]|no|o[fnr]|so|to|up|we)"
    r"[a-z]{2}"
)


def _bracketed(word: str) -> str:
    return rf" ?[\[({{<] ?(?:{word}) ?[\])}}>] ?"


_WORD = r"(?:[^\W_]|[_\-](?!(?:at|dot)[_\-]))++"
_AT = rf"{_bracketed('at|@')}| ?@ ?| at | ?_at_ ?| ?-at- ?"
_DOT = rf"{_bracketed('dot|[.]')}| dot | ?_dot_ ?| ?-dot- ?|\.| \. (?=(?:com|org|net|edu|gov)\b)"
_JOINT = rf"{_DOT}| (?:underscore|dash|hyphen|plus) |[+']| (?=\d{{1,4}} at )(?<= dot \w++ )"
_HOST = rf"(?P<label>{_WORD})(?:(?:(?P<mark> (?:dash|hyphen) ){_WORD})?(?P<mark>{_DOT})(?P<label>{_WORD})){{1,6}}+"
_ADDRESS = regex.compile(
    rf"(?i)(?<![\w\-])(?:(?P<local>{_WORD}(?:(?P<mark>{_JOINT}){_WORD}){{0,6}}+)(?P<mark>(?P<at>{_AT})))?"
    rf"(?P<host>{_HOST})"
)
_NEXT_AT = regex.compile(rf"(?i)(?:(?:{_JOINT}){_WORD}){{0,6}}+(?:{_AT}){_HOST}")
_HINT = regex.compile(
    r"(?i)[\[({<] ?(?:at|dot|@|\.) ?[\])}>]|[ _\-]dot[ _\-]|[ _\-]at[ _\-][\w\-]++(?:\.\w| \. )|@ | @"
)
_MAIL_CUE = regex.compile(r"(?ir)\b(?:e-?mail(?: address)?(?: is|:)?|address is|(?:me|us|him|her) (?:at|on)|write to) ")
_SITE_CUE = regex.compile(r"(?ir)\b(?:at|to|on|visit|see|is|from) ")


def _read(source: Source) -> Iterator[Piece]:
    text, cursor = source.text, 0
    has_any = bool(_HINT.search(text))
    while has_any and (address := _ADDRESS.search(text, cursor)):
        marks = [Piece(start, end, _mark(text[start:end])) for start, end in address.spans("mark")]
        is_read = _is_email(address) if address["at"] else _is_host(address)
        if is_read:
            yield from (mark for mark in marks if text[mark.start : mark.end] != mark.plain)
        cursor = address.start("host") if address["at"] and not is_read else address.end()


def _mark(written: str) -> str:
    word = written.strip(" [](){}<>_-").casefold()
    return _MARKS.get(word, word)


def _is_email(address: "regex.Match[str]") -> bool:
    """Whether words around an "at" are an address, as "look at example.com" and "meet @ 5.30" are not."""
    text, local, ending = address.string, address["local"], address.captures("label")[-1]
    if not ending.isalpha():
        return False
    if address["at"] == "@":  # a full address, after which "dot" may be a word
        return "." not in address["host"] or bool(_ENDINGS.fullmatch(ending))
    if address["at"].lower() not in (" at ", " @ ", " @"):
        return True
    if not _ENDINGS.fullmatch(ending) or (_NEXT_AT.match(text, address.end()) and _is_word(local)):
        return False
    is_spelt = " " in address["host"] or "dot" in address["host"].lower()
    if address["at"] == " @ " or (address["at"] == " AT " and not local.isupper()):
        return address["at"] != " @ " or not is_stopword(local.lower())
    if is_stopword(local.lower()) or address["host"].lower().startswith("www") or text.startswith("/", address.end()):
        return False
    if _MAIL_CUE.match(text, max(0, address.start() - 20), address.start()):
        return True
    if _is_word(local):
        return is_spelt and "mail" in address["host"].lower()
    return is_spelt or (not local.istitle() and regex.search(r"\p{L}{2}", local) is not None)


def _is_host(address: "regex.Match[str]") -> bool:
    """Whether words around a "dot" are a host, as "the dot com bubble" is not."""
    first, *_, ending = address.captures("label")
    if not address["host"].strip(".").replace(".", "").replace("-", "").replace(" ", "").isalnum():
        return True  # its dots are in brackets
    if not _ENDINGS.fullmatch(ending) or is_stopword(first.lower()):
        return False
    is_cued = _SITE_CUE.match(address.string, max(0, address.start() - 8), address.start())
    return bool(is_cued) or not _is_word(first)


def _is_word(word: str) -> bool:
    return all(part.isalpha() and is_known(part, get_language("en")) for part in regex.split(r"['\-]", word))


ADDRESSES_IN_WORDS = Spelling("addresses in words", _read)
