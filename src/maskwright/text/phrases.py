"""Finding any of many phrases in a text, as whole words, in any case and with any spacing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import regex

from maskwright.text.characters import LETTER, fold
from maskwright.text.languages import is_stopword

_TOKEN = regex.compile(rf"{LETTER}++|\S", regex.V1)


class Phrases:
    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases: set[tuple[str, ...]] = set()
        self._lengths: dict[str, set[int]] = defaultdict(set)  # by first word
        self.telling_words: set[str] = set()  # case-folded: one-word phrases, and the names in longer ones
        for phrase in phrases:
            if tokens := _TOKEN.findall(phrase):
                folded = tuple(map(fold, tokens))
                self._phrases.add(folded)
                self._lengths[folded[0]].add(len(folded))
                names = (fold(token) for token in tokens if token[0].isupper() and not is_stopword(fold(token)))
                self.telling_words.update(folded if len(folded) == 1 else names)

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        """The range of every occurrence, including those that overlap."""
        matches = list(_TOKEN.finditer(text)) if self._phrases else []
        folded = [fold(match[0]) for match in matches]
        for index, token in enumerate(folded):
            for length in self._lengths.get(token, ()):
                if index + length <= len(folded) and tuple(folded[index : index + length]) in self._phrases:
                    yield matches[index].start(), matches[index + length - 1].end()
