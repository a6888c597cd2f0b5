"""Find a real sentence with about the syntax of another."""

from collections.abc import Hashable, Iterable

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from maskwright.text.languages import Language
from maskwright.text.noising import classed_words

_DRAWN = 1000  # from many more, the nearest would fit better than an exemplar that a user has at hand


class SimilarSyntax:
    """Compares sentences by the edit distance between their function words and their content words' forms."""

    def __init__(self, texts: Iterable[str], language: Language) -> None:
        self._language, self._symbols = language, dict[Hashable, str]()
        self._texts = list(dict.fromkeys(texts))
        self._shapes = list(map(self._shape, self._texts))

    def __call__(self, text: str, rng: np.random.Generator) -> str | None:
        """Returns the nearest of a random sample of the other texts, or None if there is no other."""
        drawn = rng.choice(len(self._texts), min(_DRAWN, len(self._texts)), replace=False).tolist()
        shapes = {index: self._shapes[index] for index in drawn if self._texts[index] != text}
        found = process.extractOne(self._shape(text), shapes, scorer=Levenshtein.distance)
        return self._texts[found[2]] if found else None

    def _shape(self, text: str) -> str:
        """Spells each word as two symbols, so that another word of its kind costs half as much as a missing one."""
        words = classed_words(text, self._language)
        keys = (
            key for word in words for key in (word.is_content, word.forms if word.is_content else word.text.lower())
        )
        return "".join(self._symbols.setdefault(key, chr(len(self._symbols))) for key in keys)
