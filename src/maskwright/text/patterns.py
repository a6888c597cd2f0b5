"""Finding ranges by pattern: markup and other non-prose, acronyms, inline labels, and the user's own patterns."""

from collections.abc import Iterable, Iterator
from importlib import resources
from typing import NamedTuple

import regex

from maskwright.errors import OptionError, quote
from maskwright.text.characters import LETTER, UNSPACED
from maskwright.text.languages import Language

TAG = r"</?[A-Za-z][^<>]{0,2000}+>"  # of HTML or XML
_PATTERN_SECONDS = 20
_W = rf"[{LETTER}_]"

# Every pattern is anchored or bounded, so that a search takes time in proportion to the text.
_NOT_PROSE = [
    regex.compile(pattern, regex.V1)
    for pattern in (
        rf"(?i)(?<![a-z0-9])(?:[a-z][a-z0-9+]{{0,20}}://|www\.|mailto:)[^\s<>\"，。{UNSPACED}]++",  # URL
        rf"(?<![{_W}.%+'\-])[{_W}.%+'\-]++@[{_W}\-]++(?:\.[{_W}\-]++)*+",  # e-mail address
        rf"(?<![{_W}.\-])[{_W}\-]++(?:\.(?:[a-z][{_W}\-]*+|[A-Z](?!{_W})))++(?:/[^\s{UNSPACED}]*+)?",  # a.org, i.v.
        rf"(?<![{_W}/])(?:~?/|[A-Z]:\\)[{_W}.\-]++(?:[/\\][{_W}.\-]++)++",  # file path
        rf"(?<!{_W})[@#$]{_W}++|[@#]{UNSPACED}{{1,20}}#",  # handle, hashtag, $variable
        rf"(?<!{_W}){LETTER}*+_++{LETTER}{_W}*+(?<!_)",  # snake_case
        TAG + r"|<[!?][^<>]{0,2000}+>|&#?\w{1,32};",  # markup
        r"\{(?:[^{}]|\{[^{}]{0,200}+\}){0,200}+\}|%(?:\(\w{1,100}\))?[\-+#0-9.$]{0,8}[a-z](?![a-z])",  # placeholder
        r"\[/?[A-Z][A-Z0-9_]{1,40}(?::[^\[\]\n]{0,200})?\]|\[\*\*[^\[\]\n]{0,200}+\]",  # [NAME], [**Name**]
        r"(?s)`{3,}+.*?(?:`{3,}+|\Z)|(?m:^ {0,3}~{3,}+\w*+\r?$.*?^ {0,3}~{3,})",  # fenced code
        r"`[^`\n]{1,200}+`|\\[a-zA-Z]++|(?<!\S)-[LR][RSC]B-",  # code, \command, a treebank's bracket
    )
]
_INNER_CAPITAL = regex.compile(rf"(?<!{LETTER})(?={LETTER}+?\p{{Lu}}){LETTER}++", regex.V1)
_INLINE_LABEL = regex.compile(r"\[([^\[\]\n]{1,500}+)\](?:\([^()\n]{1,500}+\)|\{[^{}\n]{1,500}+\})")
_MISSING = regex.compile(r"(?i)\s*+[(\[<#]?(?:null|nil|none|nan|nat|n/?a|n\.a\.?|\\n|undefined|missing)[)\]>]?\s*+")


def is_missing_value(text: str) -> bool:
    """Returns whether a text is only what a database or a spreadsheet writes for no value, such as NULL or N/A."""
    return bool(_MISSING.fullmatch(text))


def listed_phrases(name: str) -> list[str]:
    """Returns the phrases in one of the protect lists that come with the package."""
    lines = (resources.files("maskwright.text") / "lists" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


class InlineLabel(NamedTuple):
    start: int
    end: int
    mention: str


def find_inline_labels(text: str) -> list[InlineLabel]:
    """Returns the labels written into the text, such as `[Oslo](city)` and `[Oslo]{"entity": "city"}`."""
    return [InlineLabel(*match.span(), match[1]) for match in _INLINE_LABEL.finditer(text)]


def without_inline_labels(text: str) -> str:
    return _INLINE_LABEL.sub(r"\1", text)


def find_non_prose(text: str) -> Iterator[tuple[int, int]]:
    """Yields the ranges of URLs, e-mail addresses, handles, hashtags, markup, placeholders, paths and code."""
    return (match.span() for pattern in _NOT_PROSE for match in pattern.finditer(text))


def find_acronyms(text: str, language: Language) -> Iterator[tuple[int, int]]:
    """Yields the ranges of upper-case headings and words such as ECG and mTOR, which a model replaces badly."""
    for match in _INNER_CAPITAL.finditer(text):
        start, end = match.span()
        if text[end : end + 1] == ":" or text[start - 1 : start] == "(" or not language.spells_word(match[0]):
            yield start, end


def find_patterns(text: str, patterns: Iterable["regex.Pattern[str]"]) -> Iterator[tuple[int, int]]:
    """Yields the range of each match of the user's own patterns."""
    for pattern in patterns:
        try:
            yield from [match.span() for match in pattern.finditer(text, timeout=_PATTERN_SECONDS) if match[0]]
        except TimeoutError:
            raise OptionError(
                f"The pattern {quote(pattern.pattern)} took over {_PATTERN_SECONDS} seconds on one text. "
                "Remove its nested repeats."
            ) from None
