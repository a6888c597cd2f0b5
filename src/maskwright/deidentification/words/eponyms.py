"""Eponyms, which look like names and must stay."""

from collections.abc import Iterator

import regex

from maskwright.deidentification.words.lexicon import plain, word_list
from maskwright.text.titles import TITLE_BEFORE

_NAME = r"\p{L}[\p{L}\p{M}]++"
_HEADS = "|".join(sorted(word_list("diseases", "instruments")))
_EPONYM = regex.compile(
    rf"(?<![\w\-])(?P<name>{_NAME})(?:[\-–](?P<name>{_NAME})){{0,2}}(?P<owner>['’]s?| 's)?"
    rf"(?=(?: (?P<between>\p{{Ll}}++))?? (?i:(?P<head>{_HEADS}))\b)"
)
_GAUGE = regex.compile(r"(?<=\d[ \-]?)French\b")  # the size of a tube
_ARTICLE_BEFORE = regex.compile(r"(?ir)\b(?:an?|the) ")


def find_listed_eponyms(text: str) -> Iterator[tuple[int, int]]:
    """The ranges of terms such as "Parkinson's disease". They stay even if a person has that name."""
    yield from (match.span() for match in _GAUGE.finditer(text))
    for match in _eponyms(text):
        names = [plain(name) for name in match.captures("name")]
        if all(name in word_list("eponyms", "ambiguous_eponyms") for name in names):
            is_owned = match["owner"] and names[0] not in word_list("eponyms") and len(names) == 1
            if not is_owned or match["head"].lower() in word_list("diseases"):  # not "Smith's test"
                yield match.span()


def find_likely_eponyms(text: str, first_names: frozenset[str], medical: bool) -> Iterator[tuple[int, int]]:
    """The ranges of unlisted names before a word such as "syndrome". They stay unless they are hidden elsewhere."""
    for match in _eponyms(text):
        is_disease = match["head"].lower() in word_list("diseases")
        if match["owner"]:
            is_eponym = match["head"].lower() in ("disease", "syndrome") and plain(match["name"]) not in first_names
        elif is_disease:
            is_eponym = True
        else:  # "tell Ann diet matters" has no eponym
            is_eponym = medical and (
                plain(match["name"]) not in first_names or bool(_ARTICLE_BEFORE.match(text, 0, match.start()))
            )
        if is_eponym:
            yield match.span()


def _eponyms(text: str) -> Iterator["regex.Match[str]"]:
    for match in _EPONYM.finditer(text):
        # With a word between, as in "a McIvor mouth gag", only an article shows that the name is no subject.
        is_phrase = not match["between"] or _ARTICLE_BEFORE.match(text, 0, match.start())
        if is_phrase and not TITLE_BEFORE.match(text, 0, match.start()):
            yield match
