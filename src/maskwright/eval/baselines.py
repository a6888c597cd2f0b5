"""Trivial predictors. A learner that does not beat its own has learnt nothing, and cannot judge a corpus."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from maskwright.eval.metrics.predictions import f1, matches
from maskwright.io.records import Record
from maskwright.result import Span
from maskwright.text.characters import fold
from maskwright.text.classes import Label, LabelScheme
from maskwright.text.phrases import Phrases


def constant_label(labels: Sequence[Label]) -> Label:
    """The commonest class or, where rows have several, the set of commonest ones that scores best."""
    scheme = LabelScheme(labels)
    sets = [tuple(scheme.classes[: count + 1]) for count in range(len(scheme.classes) if scheme.several else 1)]
    return max(sets, key=lambda label: f1(matches([label] * len(labels), labels)))


def look_up(rows: Sequence[Record], texts: Sequence[str]) -> list[list[Span]]:
    """Tag each mention that the rows have, longest first, with its commonest label."""
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        for span in row.spans:
            labels[_key(row.text[span.start : span.end])][span.label] += 1
    phrases = Phrases(row.text[span.start : span.end] for row in rows for span in row.spans)
    tagged = []
    for text in texts:
        spans: list[Span] = []
        for start, end in sorted(phrases.find(text), key=lambda found: (found[0], -found[1])):
            if not spans or spans[-1].end <= start:
                spans.append(Span(start, end, labels[_key(text[start:end])].most_common(1)[0][0]))
        tagged.append(spans)
    return tagged


def _key(mention: str) -> str:
    return "".join(fold(mention).split())
