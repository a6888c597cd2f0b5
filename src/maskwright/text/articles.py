"""The English article "a" or "an", which follows the sound of the next word."""

import unicodedata
from collections.abc import Iterable, Sequence

import regex

from maskwright.result import Edit
from maskwright.text.characters import is_all_capitals
from maskwright.text.languages import detect_language
from maskwright.text.splice import RangeSet

_ARTICLE_BEFORE = regex.compile(r"(?r)(?<![\w'’.\-/])(an?|An?|AN)[ \n]+[\"'“‘(]?")
_SENTENCE_START = regex.compile(r"(?r)(?:^|[.!?:\n\"“(]) *")
_VOWEL_SOUND = regex.compile(
    r"(?!e[uw]|onc?e\b|u[bkrstv][aeiou]|uni(?![mnd])|unidi|unan|ukr|uga|u\b)[aeiou]"
    r"|h(?:our|onest|onou?r|eir)|x(?![aeiouy])|[fhlmnrs]\b|8|1[18](?:,?\d{3})*(?![\d,])|1[18]\d\d\b"
)
_SPELLED_OUT = regex.compile(r"(?:\p{Lu}{1,3}|[^AEIOU\P{Lu}]+|\p{Ll}\p{Lu}+)s?(?!\p{L})")  # "MRI", and not "NASA"


def article_for(words: str) -> str:
    if _SPELLED_OUT.match(words):
        return "an" if words[0].upper() in "AEFHILMNORSX" else "a"
    return "an" if _VOWEL_SOUND.match(unicodedata.normalize("NFD", words.lower())) else "a"


def article_edit(text: str, start: int, new: str) -> Edit | None:
    """Returns the edit that makes an article agree with `new`, which replaces the words at `start`, if needed."""
    match = _ARTICLE_BEFORE.match(text, max(0, start - 12), start)
    if not match or not new[:1].isalnum() or (wanted := article_for(new)) == match[1].lower():
        return None
    if match[1] == "A" and not is_all_capitals(text) and not _SENTENCE_START.match(text, 0, match.start()):
        return None  # a letter, as in "vitamin A"
    cased = wanted.upper() if is_all_capitals(text) else wanted.capitalize() if match[1][0] == "A" else wanted
    return Edit(*match.span(1), match[1], cased)


def with_articles(
    text: str, edits: Sequence[Edit], language: str, fixed: Iterable[tuple[int, int]]
) -> list[list[Edit]]:
    """Each edit, after that of its article if one must change. Articles in `fixed` and in other languages stay."""
    articles = [article_edit(text, edit.start, edit.new) for edit in edits]
    if not any(articles) or {language, detect_language(text, "en")} != {"en"}:
        return [[edit] for edit in edits]
    taken = RangeSet(len(text), [*fixed, *((edit.start, edit.end) for edit in edits)])
    return [
        [article, edit] if article and not taken.touches(article.start, article.end) else [edit]
        for article, edit in zip(articles, edits, strict=True)
    ]
