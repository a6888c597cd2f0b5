"""What a source and an exemplar say about the target, for a model from `train generator --exemplar`."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence

from maskwright.model.vocabulary import Vocabulary
from maskwright.text.characters import fold
from maskwright.text.languages import is_stopword
from maskwright.text.words import words_of

_REPEAT_PENALTY = 0.5  # off a draft's mean log-probability, for each repeat of a content word that the source lacks
_LENGTH_PENALTY = 0.03  # the same, for each squared token of distance from the expected length
_LENGTH_MARGIN = 0.6  # tokens. Shorter drafts tend to score higher, so the search starts a little above the estimate.
_WORDING_ROWS, _FEWEST_ROWS = 0.002, 10  # a token of wording is new to this share of the targets, and to this many
_WORDING_USES = 0.4  # it is also new in this share of its uses


class ExemplarHints:
    def __init__(self, vocabulary: Vocabulary, source: Sequence[int], exemplar: Sequence[int]) -> None:
        """Takes a source that has at least one token."""
        self._vocabulary, self._source, self._exemplar = vocabulary, source, exemplar
        self._uses = _content_words(vocabulary.decode(source))
        self.length = _expected_length(vocabulary, source, exemplar or source) + _LENGTH_MARGIN

    def barred(self, wording: Container[int]) -> list[int]:
        """Returns the tokens of the exemplar's own content words, but for `wording`. A model would copy some."""
        spellings = self._vocabulary.spellings
        own = {fold(spellings[token]) for token in self._source}
        words = ((token, fold(spellings[token])) for token in self._exemplar if token not in wording)
        return [token for token, word in words if word.isalnum() and word not in own and not is_stopword(word)]

    def penalty(self, text: str, length: int) -> float:
        """Returns a draft's penalty for repeats, which pad a long one, and for a length unlike the expected one."""
        repeats = (max(0, count - max(1, self._uses[word])) for word, count in _content_words(text).items())
        return _REPEAT_PENALTY * sum(repeats) + _LENGTH_PENALTY * (length - self.length) ** 2


def wording_tokens(pairs: Iterable[tuple[Sequence[int], Sequence[int]]]) -> list[int]:
    """Returns the tokens that paraphrases often add, such as "way" and "possible", which belong to no topic."""
    uses, added, rows = Counter[int](), Counter[int](), 0
    for source, target in pairs:
        uses.update(set(target))
        added.update(set(target) - set(source))
        rows += 1
    fewest = max(_FEWEST_ROWS, _WORDING_ROWS * rows)
    return sorted(token for token, count in added.items() if count >= max(fewest, _WORDING_USES * uses[token]))


def _expected_length(vocabulary: Vocabulary, source: Sequence[int], exemplar: Sequence[int]) -> float:
    """Counts a token for each word of the exemplar, and the further tokens of as many source words as fit.

    The length head reads the two texts as one, and so predicts far worse.
    """
    words, source_words = vocabulary.count_words(exemplar), vocabulary.count_words(source)
    return words + (len(source) - source_words) * min(1, words / source_words)


def _content_words(text: str) -> Counter[str]:
    return Counter(word for word in words_of(text) if not is_stopword(word))
