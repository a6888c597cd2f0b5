"""Inflection: the forms that an English word may be, the same form of another, and a guess for other languages."""

from functools import lru_cache
from importlib import import_module
from typing import Any, NamedTuple

import simplemma

from maskwright.text.characters import is_unspaced
from maskwright.text.languages import Language

_TAGS = {
    "VERB": ("VB", "VBZ", "VBG", "VBD", "VBN"),
    "NOUN": ("NN", "NNS"),
    "ADJ": ("JJ", "JJR", "JJS"),
    "ADV": ("RB", "RBR", "RBS"),
}
_SHARED_STEM = 4  # letters


class Reading(NamedTuple):
    """One thing that a word may be: "left" is the past tense of the verb "leave", among others."""

    lemma: str
    part: str  # of speech: VERB, NOUN, ADJ or ADV
    tag: str  # the Penn Treebank's name of the form


@lru_cache(maxsize=1 << 15)
def readings(word: str) -> tuple[Reading, ...]:
    """Returns every reading of a lower-case word, and none if the dictionary lacks it."""
    found = []
    for part, lemmas in _lemminflect().getAllLemmas(word).items():
        for lemma in lemmas:
            tags = [tag for tag in _TAGS.get(part, ()) if word in _spellings(lemma, tag)]
            # The dictionary gives most nouns a second plural that equals the singular.
            found += [Reading(lemma, part, tag) for tag in (["NN"] if "NN" in tags else tags)]
    if any(reading.tag == "VBD" and reading.lemma != word for reading in found):
        # "found" and "saw" are nearly always past tenses, and seldom verbs of their own.
        found = [reading for reading in found if reading.tag != "VB"]
    return tuple(found)


@lru_cache(maxsize=1 << 15)
def inflect(lemma: str, tag: str) -> str | None:
    """Returns the lemma in this form, or None if it has none, as "equipment" has no plural."""
    if tag in ("VB", "NN", "JJ", "RB"):
        return lemma
    spelling = next(iter(_spellings(lemma, tag)), None)
    return None if tag == "NNS" and spelling == lemma else spelling


def lemma_of(word: str, language: Language) -> str:
    return simplemma.lemmatize(word.lower(), language.dictionary).lower() if language.dictionary else word.lower()


def is_other_word_in_same_form(old: str, new: str, language: Language) -> bool:
    """Guesses, in any language, whether the two have different stems and are both lemmas or end alike."""
    old, new = old.lower(), new.lower()
    if old[:_SHARED_STEM] == new[:_SHARED_STEM] or old in new or new in old:
        return False
    if not language.dictionary:
        return is_unspaced(old[0]) or old[-1] == new[-1]
    are_lemmas = [lemma_of(word, language) == word for word in (old, new)]
    return all(are_lemmas) or (not any(are_lemmas) and old[-1] == new[-1])


def _spellings(lemma: str, tag: str) -> tuple[str, ...]:
    return tuple(_lemminflect().getInflection(lemma, tag, inflect_oov=False))


def _lemminflect() -> Any:
    """Imports lemminflect on first use, since it imports spaCy if that is installed, and spaCy imports torch."""
    return import_module("lemminflect")
