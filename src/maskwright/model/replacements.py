"""Which tokens of a vocabulary may replace a word or a token."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable

import regex
import torch
from torch import Tensor

from maskwright.model.vocabulary import Preceding, Vocabulary
from maskwright.text.characters import fold
from maskwright.text.languages import Language
from maskwright.text.words import WordShape, kinds_of, shape_of

_WHOLE = regex.compile(r"\p{L}[\p{L}\p{M}]*|\p{Nd}+|.")


class Replacements:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._tokens: dict[str, list[int]] = defaultdict(list)
        self._by_shape: dict[WordShape, list[int]] = defaultdict(list)
        self._masks: dict[Hashable, Tensor] = {}
        for token, spelling in enumerate(vocabulary.spellings):
            if spelling:
                self._tokens[self.key(spelling)].append(token)
                if _WHOLE.fullmatch(spelling) and (shape := shape_of(spelling)):
                    self._by_shape[self._written_as(shape)].append(token)
        sizes: Counter[str] = Counter()
        for shape, tokens in self._by_shape.items():
            sizes[shape.script] += len({vocabulary.spellings[token] for token in tokens})
        enough = min(350, len(vocabulary.spellings) / 100)
        self._scripts = {script for script, size in sizes.items() if size >= enough or script in ("digits", "mark")}
        # A word's id is the first token that spells it. English "an" counts as "a".
        word_ids = list(range(len(vocabulary.spellings)))
        for key, tokens in self._tokens.items():
            for token in tokens:
                word_ids[token] = self._tokens.get("a", tokens)[0] if key == "an" else tokens[0]
        self._word_ids = word_ids
        self.words = torch.tensor(word_ids)

    def key(self, word: str) -> str:
        """Returns the word normalised for comparing: case-folded and, for an uncased model, without accents."""
        if self._vocabulary.cased or word.isascii():
            return fold(word)
        return regex.sub(r"\p{Mn}", "", unicodedata.normalize("NFD", fold(word)))

    def tokens_of(self, words: Iterable[str]) -> list[int]:
        return [token for word in words for token in self._tokens.get(self.key(word), ())]

    def word_id(self, word: str) -> int:
        """Returns the word's id in `words`, or -1 if no token spells it."""
        return next((self._word_ids[token] for token in self.tokens_of([word])), -1)

    def can_write(self, shape: WordShape | None) -> bool:
        """Returns whether the vocabulary has more than a few tokens in this script. An English one lacks Chinese."""
        return shape is None or shape.script in self._scripts

    def like(self, shape: WordShape | None, place: Preceding) -> Tensor:
        """Marks, as [vocabulary] bool, the tokens that fit the place and have any shape given, parts of words too."""

        def build() -> Tensor:
            fits = self._vocabulary.fits(place)
            return fits if shape is None else fits & self._mask(self._by_shape.get(self._written_as(shape), ()))

        return self._cached((shape, place), build)

    def allowed(self, shape: WordShape | None, place: Preceding, language: Language, keep: frozenset[str]) -> Tensor:
        """Marks the tokens that `like` does, without the kinds in `keep` and, given a shape, parts of words."""

        def is_allowed(spelling: str) -> bool:
            whole = shape is None or shape.script in ("digits", "mark") or language.spells_word(spelling)
            return whole and not kinds_of(spelling, language) & keep

        def build() -> Tensor:
            candidates = self.like(shape, place).nonzero()[:, 0].tolist()
            return self._mask(token for token in candidates if is_allowed(self._vocabulary.spellings[token]))

        return self._cached((shape, place, language, keep), build)

    def _written_as(self, shape: WordShape) -> WordShape:
        """Returns the shape as the model writes it, which is lower case if the model is uncased."""
        return shape if self._vocabulary.cased or not shape.case else shape._replace(case="lower")

    def _mask(self, tokens: Iterable[int]) -> Tensor:
        mask = torch.zeros(len(self._word_ids), dtype=torch.bool)
        mask[list(tokens)] = True
        return mask

    def _cached(self, key: Hashable, build: Callable[[], Tensor]) -> Tensor:
        if key not in self._masks:
            self._masks[key] = build()
        return self._masks[key]
