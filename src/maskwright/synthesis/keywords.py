"""Each draw is given a first word and keywords, in the proportions that its class has.

Cautious sampling and the filter both favour a class's commonest kind of row. These hints keep the other kinds in.
"""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import regex

from maskwright.deidentification.words.lexicon import is_known
from maskwright.synthesis.corpus import TextRow
from maskwright.synthesis.notation import plain_names
from maskwright.synthesis.passages import PASSAGE_BYTES
from maskwright.synthesis.quotas import Draw
from maskwright.text.classes import Label
from maskwright.text.languages import Language

ROWS_WITH_WORD = 5  # at least, for a keyword or an opening. A rarer word would tell which rows the corpus has.
_START, _SPAN_LABELS = PASSAGE_BYTES // 2, 2  # the characters of a row that give hints, and the labels that it gives
_WORD = regex.compile(r"(?<![\w'’])\p{L}{3,}(?![\w'’])")
_OPENING = regex.compile(r"\p{L}{1,20}(?!\w)")
_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2  # its multiples spread evenly, so a few draws already reach most keywords


class Hint(NamedTuple):
    opening: str = ""
    keywords: str = ""  # one word, after the rarest labels of a row's spans


class Keywords:
    """Dictionary words from the starts of the de-identified rows. Each row divides one vote among its own."""

    def __init__(self, rows: Sequence[TextRow], language: Language, rows_with_keyword: int = ROWS_WITH_WORD) -> None:
        self._in_class = Counter((word, row.label) for row in rows for word in _words(row.text))
        self._counts = {
            word: count
            for word, count in Counter(word for word, _ in self._in_class.elements()).items()
            if count >= rows_with_keyword and word not in language.stopwords and is_known(word, language)
        }
        self._spans = Counter(str(span.label) for row in rows for span in row.spans)
        self._span_names = plain_names(self._spans)
        openings = Counter(map(opening_of, rows))
        votes: dict[Label, dict[Hint, float]] = defaultdict(lambda: defaultdict(float))
        for row in rows:
            opening = opening_of(row) if openings[opening_of(row)] >= ROWS_WITH_WORD else ""
            for keywords, share in self.shares_in(row).items():
                votes[row.label][Hint(opening, keywords)] += share
        self._hints = {label: sorted(own) for label, own in votes.items()}
        self._totals = {label: list(accumulate(map(own.__getitem__, sorted(own)))) for label, own in votes.items()}

    def shares_in(self, row: TextRow) -> dict[str, float]:
        """Returns the keywords that a row votes for. A word has more of the vote if it is rare, and tells the class."""
        words = [word for word in _words(row.text) if word in self._counts and self._in_class[word, row.label]]
        weights = {word: self._weight(word, row.label) for word in words}
        labels = {str(span.label) for span in row.spans if span.start < _START} & self._spans.keys()
        rarest = sorted(labels, key=lambda label: (self._spans[label], label))[:_SPAN_LABELS]
        names, total = [self._span_names[label] for label in rarest], sum(weights.values())
        return {", ".join([*names, word]): own / total for word, own in weights.items()} or {", ".join(names): 1.0}

    def for_draw(self, draw: Draw) -> Hint:
        if not (totals := self._totals.get(draw.label)):
            return Hint()
        return self._hints[draw.label][bisect_right(totals, draw.number * _GOLDEN_RATIO % 1 * totals[-1])]

    def _weight(self, word: str, label: Label) -> float:
        return (self._in_class[word, label] / (self._counts[word] + 1)) ** 2 / math.sqrt(self._counts[word])


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(_WORD.findall(text[:_START].lower())))


def opening_of(row: TextRow) -> str:
    """Returns a row's first word, unless a span begins with it."""
    found = _OPENING.match(row.text)
    return found[0] if found and all(span.start >= found.end() for span in row.spans) else ""
