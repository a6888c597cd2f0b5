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


class _Piece(NamedTuple):
    gap: str  # the text between it and the piece before
    word: str
    is_content: bool
    classes: list[Hashable]  # from the narrowest, which stands for its part of speech, to `is_content`


class WordNoiser:
    """Draws replacements from a corpus. Every content word is replaced, and a share `rate` of the function words.

    There is no tagger. Two words count as one part of speech if they follow the same function word, or both follow a
    content word, and if the English dictionary gives them the same forms.
    """

    def __init__(self, texts: Iterable[str], language: Language, rate: float) -> None:
        self._language, self._rate = language, rate
        self._pools: dict[Hashable, list[str]] = defaultdict(list)
        for piece in (piece for text in texts for piece in self._pieces(text) if piece.word[0].isalnum()):
            for key in piece.classes:
                self._pools[key].append(piece.word)

    def __call__(self, text: str, rng: np.random.Generator) -> str:
        def one_of(words: list[str]) -> str:
            return words[rng.integers(len(words))]

        noised = []
        for index, (gap, word, is_content, classes) in enumerate(self._pieces(text)):
            if word[0].isalnum():
                if is_content or rng.random() < self._rate:
                    pools = [self._pools.get(key, [word]) for key in classes]
                    word = one_of(next((pool for pool in pools if len(pool) >= _SMALLEST_POOL), pools[-1]))
                if index and rng.random() < _INSERTED_OR_DROPPED * self._rate:
                    if rng.random() < 0.5:
                        continue
                    word += gap + one_of(self._pools.get(rng.random() < 0.5, [word]))
            noised.append(gap + word)
        return "".join(noised)

    def _pieces(self, text: str) -> Iterator[_Piece]:
        cursor, before = 0, ""
        for start, end, kinds, _ in find_words(text, self._language):
            word = text[start:end]
            is_content = kinds.isdisjoint({"stopwords", "negations"}) and word[0].isalnum()
            is_english = is_content and self._language.code == "en"
            forms = frozenset(reading.tag for reading in readings(word.lower())) if is_english else None
            yield _Piece(
                text[cursor:start], word, is_content, [(before, forms, is_content), (before, is_content), is_content]
            )
            cursor, before = end, "_" if is_content else word.lower()
