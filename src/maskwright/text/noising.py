"""Word noising (Chen et al. 2019): turn a sentence into one with about its syntax, and none of its meaning."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from maskwright.text.inflection import readings
from maskwright.text.languages import Language
from maskwright.text.words import find_words

_INSERTED_OR_DROPPED = 0.5  # as a share of the rate. A real exemplar seldom has exactly the target's length.
_SMALLEST_POOL = 10  # from fewer words, a word would too often be drawn to replace itself


class ClassedWord(NamedTuple):
    gap: str  # the text between it and the word before
    text: str  # a word or a mark
    is_content: bool
    forms: frozenset[str] | None  # of an English content word, the tags that the dictionary allows
    before: str  # the function word or mark before it, or "_" after a content word

    @property
    def classes(self) -> list[Hashable]:
        """The word's classes, from the narrowest, which stands for its part of speech, to `is_content`."""
        return [(self.before, self.forms, self.is_content), (self.before, self.is_content), self.is_content]


def classed_words(text: str, language: Language) -> Iterator[ClassedWord]:
    cursor, before = 0, ""
    for start, end, kinds, _ in find_words(text, language):
        word = text[start:end]
        is_content = kinds.isdisjoint({"stopwords", "negations"}) and word[0].isalnum()
        is_english = is_content and language.code == "en"
        forms = frozenset(reading.tag for reading in readings(word.lower())) if is_english else None
        yield ClassedWord(text[cursor:start], word, is_content, forms, before)
        cursor, before = end, "_" if is_content else word.lower()


class WordNoiser:
    """Draws replacements from a corpus. Every content word is replaced, and a share `rate` of the function words.

    There is no tagger. Two words count as one part of speech if they follow the same function word, or both follow a
    content word, and if the English dictionary gives them the same forms.
    """

    def __init__(self, texts: Iterable[str], language: Language, rate: float) -> None:
        self._language, self._rate = language, rate
        self._pools: dict[Hashable, list[str]] = defaultdict(list)
        for word in (word for text in texts for word in classed_words(text, language) if word.text[0].isalnum()):
            for key in word.classes:
                self._pools[key].append(word.text)

    def __call__(self, text: str, rng: np.random.Generator) -> str:
        def one_of(words: list[str]) -> str:
            return words[rng.integers(len(words))]

        noised = []
        for index, own in enumerate(classed_words(text, self._language)):
            gap, word = own.gap, own.text
            if word[0].isalnum():
                if own.is_content or rng.random() < self._rate:
                    pools = [self._pools.get(key, [word]) for key in own.classes]
                    word = one_of(next((pool for pool in pools if len(pool) >= _SMALLEST_POOL), pools[-1]))
                if index and rng.random() < _INSERTED_OR_DROPPED * self._rate:
                    if rng.random() < 0.5:
                        continue
                    word += gap + one_of(self._pools.get(rng.random() < 0.5, [word]))
            noised.append(gap + word)
        return "".join(noised)
