"""What every goal must know of the whole corpus before it starts. A goal that needs more extends it."""

from collections.abc import Iterable, Sequence

from maskwright.config.rewrite import RewriteSettings
from maskwright.result import Span
from maskwright.rewrite.mentions import Mentions
from maskwright.text.classes import Label, LabelledSample, Passages
from maskwright.text.patterns import find_patterns, listed_phrases
from maskwright.text.splice import RangeSet
from maskwright.text.words import Phrases


class CorpusIndex:
    """The mentions to swap in and a sample of the labelled rows. Call `add` for every row before rewriting."""

    def __init__(self, settings: RewriteSettings, has_tokens: bool = False) -> None:
        self.mentions, self.labelled = Mentions(settings.replace, settings.mentions), LabelledSample()
        self.has_tokens = has_tokens
        listed = (phrase for name in settings.protect_list for phrase in listed_phrases(name))
        self._settings, self._protected = settings, Phrases([*settings.protect, *listed])

    @property
    def swaps(self) -> bool:
        """Whether mentions are swapped for others."""
        return bool(self._settings.replace)

    def add(self, passages: Passages, label: Label = ()) -> None:
        self.labelled.add(passages, label)
        for text, spans in passages:
            self.mentions.add(text, self.swappable(text, spans))

    def check(self, where: str) -> None:
        """Refuses a corpus that the goal cannot work with. `where` names the corpus."""

    def swappable(self, text: str, spans: Sequence[Span], edited: Iterable[tuple[int, int]] = ()) -> list[Span]:
        """The spans of a text whose mentions may be swapped: those that are neither protected nor edited."""
        if not self.swaps:
            return []
        fixed = RangeSet(len(text), [*self.protected(text), *edited])
        return self.mentions.swappable(text, spans, fixed)

    def protected(self, text: str) -> list[tuple[int, int]]:
        """The ranges of the user's protected phrases and patterns."""
        return [*self._protected.find(text), *find_patterns(text, self._settings.protect_regex)]
