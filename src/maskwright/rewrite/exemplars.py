"""The shape of a sentence: its function words and punctuation, with gaps for the rest."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate

import regex

from maskwright.config.limits import MAX_SENTENCE_CHARACTERS
from maskwright.errors import InputError, quote
from maskwright.result import Edit
from maskwright.text.languages import Language
from maskwright.text.words import Word, find_words

_PIECE = regex.compile(r"\w+|\X")


def check_sentence(text: str, spans: Sequence[object]) -> None:
    if spans:
        raise InputError("An exemplar replaces the whole text, so spans and tags cannot stay. Do without one of them.")
    if len(text) > MAX_SENTENCE_CHARACTERS:
        raise InputError(
            f"An exemplar is for single sentences, and {quote(text)} is past {MAX_SENTENCE_CHARACTERS:,} characters."
        )


def content_words(text: str, language: Language, with_negations: bool = False) -> list[Word]:
    def is_content(word: Word) -> bool:
        if "negations" in word.kinds:
            return with_negations
        return "stopwords" not in word.kinds and text[word.start].isalnum()

    return list(filter(is_content, find_words(text, language)))


def is_negated(text: str, language: Language) -> bool:
    return any("negations" in word.kinds for word in find_words(text, language))


def edits_between(old: str, new: str) -> list[Edit]:
    """By whole words."""
    before, after = _PIECE.findall(old), _PIECE.findall(new)
    starts = [0, *accumulate(map(len, before))]
    return [
        Edit(starts[a], starts[b], "".join(before[a:b]), "".join(after[c:d]))
        for kind, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        if kind != "equal"
    ]
