"""The option `max_run`: the runs of a text's original words that are longer than it allows."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Sequence

from maskwright.rewrite.corpus_index import CorpusIndex
from maskwright.rewrite.document import Document
from maskwright.text.characters import fold
from maskwright.text.splice import RangeSet, new_ranges
from maskwright.text.words import RUN_WORD


class WordRuns:
    """The runs of unchanged words in a document, while its swaps are being chosen."""

    def __init__(self, document: Document, max_run: int) -> None:
        words = [match.span() for match in RUN_WORD.finditer(document.text)]
        edited = RangeSet(len(document.text), new_ranges(document.edits))
        self._ends, self._max_run = [end for _, end in words], max_run
        self._changed = [-1, *(number for number, word in enumerate(words) if edited.touches(*word)), len(words)]

    def is_long_at(self, offset: int) -> bool:
        after = bisect_left(self._changed, bisect_right(self._ends, offset))
        return self._changed[after] - self._changed[after - 1] - 1 > self._max_run

    def break_at(self, offset: int) -> None:
        insort(self._changed, bisect_right(self._ends, offset))


def count_long_runs(index: CorpusIndex, max_run: int, documents: Sequence[Document]) -> None:
    """Sets each document's number of long runs, by comparing it with the original. Protected words do not count."""
    size = max_run + 1
    for document in documents:
        original, new = document.original, [fold(word) for word in RUN_WORD.findall(document.text)]
        kept = {tuple(new[first : first + size]) for first in range(len(new) - size + 1)}
        own = [(span.start, span.end) for span in original.spans] + index.protected(original.text)
        protected, words = RangeSet(len(original.text), own), list(RUN_WORD.finditer(original.text))
        folded, in_run = [fold(word[0]) for word in words], False
        for first in range(len(words) - size + 1):
            survives = tuple(folded[first : first + size]) in kept
            survives = survives and not protected.touches(words[first].start(), words[first + size - 1].end())
            document.long_runs += survives and not in_run
            in_run = survives
