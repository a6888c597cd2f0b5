"""Finds the words that a paraphrase must keep: names, and words that the text quotes or asks about."""

from collections.abc import Iterator

import regex

from maskwright.text.titles import ABBREVIATION_BEFORE

_CAPITALISED = regex.compile(r"(?<![\w'’\-])\p{Lu}[\w'’\-]*+")
_SENTENCE_START = regex.compile(r"(?r)(?:^|[.!?:\n•]|[.!?:] *,)[\s\"“‘'(*\-–—¿¡]*")
_NAME_GOES_ON = regex.compile(r" (?:(?:of|and|the|&|de|van) ){0,2}(?!I\b)\p{Lu}")
_SHORT_QUOTE = regex.compile(
    r"(?<!\w)(?:\"(?&words)\"|“(?&words)”|‘(?&words)’|'(?&words)'|«(?&words)»)(?!\w)"
    r"(?(DEFINE)(?<words>[^\s\"“”«»]{1,40}?(?: [^\s\"“”«»]{1,40}?){0,3}))"
)
_ABOUT_WORDS = regex.compile(
    r"(?i)\b(?:the (?:word|phrase|term)|spell|define|pronounce|(?:definition|meaning|spelling) of"
    r"|(?:word|synonym) for)\K(?: [\w'’]++){1,3}"
    r"|\b(?:say|translate)\K(?: [\w'’\"]++){1,12}?(?= (?:in|into|to) \w+(?:ish|ese|an|ch|ic|i|eek|ew|in)\b)"
    r"|\bwhat does\K(?: [\w'’]++){1,4}?(?= mean\b)"
)


def find_names(text: str) -> Iterator[tuple[int, int]]:
    """Yields the ranges of capitalised words, except "I" and a sentence's first word that seems to be no name."""
    if text.isupper():
        return
    first_words, names = [], set()
    for match in _CAPITALISED.finditer(text):
        word, start = match[0], match.start()
        if regex.fullmatch(r"I(?:['’]\w+)?", word):
            continue
        starts_sentence = _SENTENCE_START.match(text, 0, start) and not ABBREVIATION_BEFORE.match(text, 0, start)
        if starts_sentence and word[1:].islower() and not _NAME_GOES_ON.match(text, match.end()):
            first_words.append(match)
        else:
            names.add(word)
            yield match.span()
    yield from (match.span() for match in first_words if match[0] in names)


def find_mentioned_words(text: str) -> Iterator[tuple[int, int]]:
    """Yields the ranges of short quotations, and of words that a text asks to spell, define or translate."""
    return (match.span() for pattern in (_SHORT_QUOTE, _ABOUT_WORDS) for match in pattern.finditer(text))
