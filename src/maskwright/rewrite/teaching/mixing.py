"""Which mention a variant gets. A student that sees few mentions twice must learn to read their context."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from maskwright.result import Span
from maskwright.rewrite.mentions import Mentions
from maskwright.text.characters import fold
from maskwright.text.languages import get_language
from maskwright.text.words import Phrases, WordShape, find_words, shape_of

_MIN_NOVELTY = 0.1
_MIXED_WORDS = 0.5  # the share of a new mention's words that come from other mentions
_SWAPPED_KNOWN = 0.5  # of the mentions that are not to be new, the share that is drawn again

_Place = tuple[str, WordShape, bool]  # a label, a word's shape, and whether it ends its mention


class MentionMixer:
    """A label gets new mentions as often as unseen text would have them: the share that occur once (Good 1953).

    So names and titles are mostly new, while a label with a few fixed values keeps to those.
    """

    def __init__(
        self, mentions: Mentions, forbidden: Phrases, language: str, rows: Iterable[tuple[str, Sequence[Span]]]
    ) -> None:
        self._mentions, self._forbidden = mentions, forbidden
        self._language = get_language(language)
        self._known: dict[str, list[str]] = defaultdict(list)  # each as often as it occurs
        for text, spans in rows:
            for span in spans:
                label, mention = self._mentions.name(span.label), text[span.start : span.end].strip()
                if label and self._mentions.grows(label) and mention in self._mentions.of(label):
                    self._known[label].append(mention)
        self._novelty = {label: _novelty(known) for label, known in self._known.items()}
        words: dict[_Place, set[str]] = defaultdict(set)
        for label in self._known:
            for mention in self._mentions.of(label):
                for start, end, place in self._places(label, mention):
                    words[place].add(mention[start:end])
        self._words = {place: sorted(own) for place, own in words.items()}

    def __call__(self, label: str, old: str, starts_text: bool, draw: random.Random) -> str | None:
        """A mention to write in place of the old one, or None to leave that."""
        if label not in self._known:
            return self._mentions.another(label, old, starts_text, draw)
        if draw.random() < self._novelty[label]:
            other = self._mentions.another(label, old, starts_text, draw)
            new = other and self._mixed(label, other, draw)
        else:
            new = _pick(self._known[label], draw) if draw.random() < _SWAPPED_KNOWN else None
        return new if new and self._mentions.can_replace(old, new, starts_text) else None

    def _mixed(self, label: str, mention: str, draw: random.Random) -> str:
        mixed = mention
        for start, end, place in reversed(list(self._places(label, mention))):
            if draw.random() < _MIXED_WORDS:
                mixed = mixed[:start] + _pick(self._words[place], draw) + mixed[end:]
        return mention if any(self._forbidden.find(mixed)) else mixed

    def _places(self, label: str, mention: str) -> Iterator[tuple[int, int, _Place]]:
        """The content words of a mention of several words. Function words, numbers and marks give it its form."""
        for start, end, kinds, _ in find_words(mention, self._language) if " " in mention else ():
            if not kinds and (shape := shape_of(mention[start:end])):
                yield start, end, (label, shape, end == len(mention))


def _novelty(mentions: Sequence[str]) -> float:
    once = sum(count == 1 for count in Counter(map(fold, mentions)).values())
    return max(once / len(mentions), _MIN_NOVELTY)


def _pick(choices: Sequence[str], draw: random.Random) -> str:
    return choices[int(draw.random() * len(choices))]
