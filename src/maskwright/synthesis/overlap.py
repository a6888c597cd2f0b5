"""What a new text shares with the real rows: nearly a whole row, or a run of words that few rows have."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extractOne

from maskwright.deidentification.words.lexicon import is_known, is_medical
from maskwright.synthesis.real_rows import wording_of
from maskwright.text.characters import is_unspaced
from maskwright.text.languages import Language
from maskwright.text.words import words_of

NEAR_COPY = 0.8  # the least share of words that an alignment with a real row leaves as they are
RARE_RECORDS, _RARE_SHARE = 12, 0.002  # a word or a run is rare if at most this many records, or this share, have it
# A run is long if its weights reach LONG_RUN: eight words, a rare word and four others, two rare words, or one code.
LONG_RUN, _RARE_WEIGHT = 8, 4
_CODE_DIGITS = 4


class RealTexts:
    def __init__(self, texts: Iterable[tuple[str, object]], language: Language) -> None:
        """Takes each text with its record. The texts of one record, such as a subject, count as one."""
        self._language, self._keys = language, set[str]()
        by_record = defaultdict(list)
        for text, record in texts:
            if (key := wording_of(text)) not in self._keys:
                self._keys.add(key)
                by_record[record].append(words_of(text))
        self._most = max(RARE_RECORDS, _RARE_SHARE * len(by_record))
        self._records_with = Counter(word for own in by_record.values() for word in set().union(*own))
        # Each word is one character, so that the edit distance between two rows is that between two strings.
        common = (word for word, _ in self._records_with.most_common())
        self._letters = {word: chr(1 + number % sys.maxunicode) for number, word in enumerate(common)}
        self._weights = {word: self._weight(word) for word in self._records_with}
        self._rows = [self._spelt(words) for own in by_record.values() for words in own]
        runs = Counter(
            run for own in by_record.values() for run in {r for words in own for r in self._long_runs(words)}
        )
        self._rare_runs = {run for run, records in runs.items() if records <= self._most}

    def has_copy(self, text: str) -> bool:
        return wording_of(text) in self._keys

    def has_near_copy(self, text: str) -> bool:
        spelt, similarity = self._spelt(words_of(text)), Levenshtein.normalized_similarity
        return bool(spelt and extractOne(spelt, self._rows, scorer=similarity, score_cutoff=NEAR_COPY - 1e-6))

    def has_rare_run(self, text: str) -> bool:
        return not self._rare_runs.isdisjoint(self._long_runs(words_of(text)))

    def _spelt(self, words: Sequence[str]) -> str:
        return "".join(self._letters.get(word, "\0") for word in words)

    def _long_runs(self, words: Sequence[str]) -> Iterator[str]:
        """Yields the shortest long run that starts at each word."""
        weights, spelt, end, total = [self._weights.get(word, 1) for word in words], self._spelt(words), 0, 0.0
        for start in range(len(words)):
            while end < len(words) and total < LONG_RUN:
                end, total = end + 1, total + weights[end]
            if total >= LONG_RUN:
                yield spelt[start:end]
            total -= weights[start]

    def _weight(self, word: str) -> float:
        share = 0.5 if is_unspaced(word[0]) else 1  # there, a word has about two characters
        if self._records_with[word] > self._most or word in self._language.stopwords:
            return share
        return share * (LONG_RUN if self._is_code(word) else _RARE_WEIGHT)

    def _is_code(self, word: str) -> bool:
        """Whether a word could be a secret or a name by itself: a long number, or a word of no dictionary."""
        if word.isdecimal():
            return len(word) >= _CODE_DIGITS
        if len(word) < _CODE_DIGITS:
            return False
        return not (word.isalpha() and (is_known(word, self._language) or is_medical(word)))
