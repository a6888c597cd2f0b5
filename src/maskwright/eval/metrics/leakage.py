"""Leakage: the parts of an original that survive in a synthetic text."""

import difflib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex
from more_itertools import sliding_window
from sklearn.feature_extraction.text import TfidfVectorizer

from maskwright.text.characters import fold
from maskwright.text.languages import is_stopword
from maskwright.text.titles import USUAL_TITLE
from maskwright.text.words import words_of

NGRAM = 8
KINDS = ("ngrams", "rare_words", "numbers", "addresses", "names")
SIGNATURE = f"n-gram:{NGRAM} words|rare:in one original row|nearest:cosine of tf-idf|names:capitalised in mid-sentence"

_NUMBER = regex.compile(r"\d++(?:[.,:/\-]\d++)*+")
_STREETS = "Street|St|Avenue|Ave|Road|Rd|Lane|Ln|Drive|Boulevard|Blvd|Way|Court|Place|Square"
_ADDRESS = regex.compile(
    r"(?<![\w.%+\-])[\w.%+\-]++@[\w\-]++(?:\.[\w\-]++)++"  # e-mail
    r"|(?i:https?://|www\.)[^\s<>\"]*[^\s<>\".,;:!?)]"
    r"|(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?!\w)"  # IP
    r"|(?<!\w)@\w{2,}+"  # handle
    r"|(?<![\w+])(?:\+\d{1,3}(?:[ .\-]?\d{2,4}){3,4}|\(?\d{3}\)?[ .\-]\d{3}[ .\-]\d{4})(?!\d)"  # telephone
    rf"|(?<!\w)\d{{1,5}} (?:\p{{Lu}}\w++ ){{1,3}}(?:{_STREETS})(?!\w)"
)
_NAME = regex.compile(r"(?<![\w'’])\p{Lu}\p{Ll}[\p{L}\p{M}]*+")
_MID_SENTENCE = regex.compile(rf"(?<=[\w,;] [(\"“]?|\b(?:{USUAL_TITLE}|\p{{Lu}})\. )")


class Leak(NamedTuple):
    run: list[str]  # the longest run of words that the text shares with its original
    counts: dict[str, tuple[int, int]]  # for each kind: how many survive, and how many the original has
    survivors: list[str]  # the addresses, names and numbers that survive


class Originals:
    """A corpus of originals. A row is a list of texts, such as its columns, and no run of words crosses between two."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self._rows = rows
        self._rows_with = Counter(word for row in set(map(tuple, rows)) for word in set(words_of(" ".join(row))))
        # A word counts as a name only if it is capitalised somewhere in mid-sentence.
        texts = (text for row in rows for text in row)
        self._names = {m[0] for text in texts for m in _NAME.finditer(text) if _MID_SENTENCE.match(text, m.start())}

    def leak(self, source: int, row: Sequence[str]) -> Leak:
        old, new = self._traces(self._rows[source]), self._traces(row)
        counts = {kind: (len(old[kind] & new[kind]), len(old[kind])) for kind in KINDS}
        survivors = [str(item) for kind in ("addresses", "names", "numbers") for item in sorted(old[kind] & new[kind])]
        first, second = (  # the two end markers differ, so that no run crosses the end of a text
            [word for text in texts for word in [*words_of(text), end]]
            for texts, end in ((self._rows[source], "\0"), (row, "\1"))
        )
        match = difflib.SequenceMatcher(None, first, second, autojunk=False).find_longest_match()
        return Leak(first[match.a : match.a + match.size], counts, survivors)

    def nearest(self, sources: Sequence[int], rows: Sequence[Sequence[str]]) -> tuple[np.ndarray, np.ndarray]:
        """Returns each row's cosine with the nearest original other than its source, and that with its source."""
        other, own = np.zeros(len(rows)), np.zeros(len(rows))
        if self._rows_with:
            vectorizer = TfidfVectorizer(analyzer=lambda row: words_of(" ".join(row)), sublinear_tf=True)
            originals = vectorizer.fit_transform(self._rows).T.tocsr()
            for start in range(0, len(rows), 32):
                part = slice(start, start + 32)
                cosines = (vectorizer.transform(rows[part]) @ originals).toarray()
                place = range(len(cosines)), sources[part]
                own[part], cosines[place] = cosines[place], 0
                other[part] = cosines.max(1)
        return other, own

    def _traces(self, row: Sequence[str]) -> dict[str, set[str] | set[tuple[str, ...]]]:
        joined, word_lists = "\n".join(row), [words_of(text) for text in row]
        return {
            "ngrams": {gram for each in word_lists for gram in sliding_window(each, NGRAM)},
            "rare_words": {
                word for each in word_lists for word in each if self._rows_with[word] == 1 and word.isalpha()
            },
            "numbers": set(_NUMBER.findall(joined)),
            "addresses": set(_ADDRESS.findall(joined)),
            "names": {name for name in _NAME.findall(joined) if name in self._names and not is_stopword(fold(name))},
        }
