"""Spans as one tag for each word, and back. Tag 0 is O, 1 + 2k is B of label k, and 2 + 2k is I of label k."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

import numpy as np
import regex

from maskwright.result import Span
from maskwright.text.characters import LETTER
from maskwright.text.transitions import Transitions

Range = tuple[int, int]

_WORD = regex.compile(rf"{LETTER}++|(?=\S)\X", regex.V1)


def word_ranges(text: str) -> list[Range]:
    """Returns the ranges that get a tag: each run of letters and digits, and each other character but a space."""
    return [match.span() for match in _WORD.finditer(text)]


def labels_of(rows: Iterable[Iterable[Span]]) -> list[str]:
    return sorted({str(span.label) for spans in rows for span in spans if span.label is not None})


def span_labels(spans: Iterable[Span]) -> tuple[str, ...]:
    """Returns the labels of one row's spans, which stand for its class where it has none."""
    return tuple(labels_of([spans]))


def mentions_of(spans: Iterable[Span]) -> list[Span]:
    """Returns the spans that have a label and some text, with that label as a string."""
    return [Span(s.start, s.end, str(s.label)) for s in spans if s.label is not None and s.end > s.start]


def tag_names(labels: Sequence[str]) -> list[str]:
    return ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")]


def overlapping(ranges: Sequence[Range], start: int, end: int) -> range:
    """Returns the indices of the ranges, which are in order, that overlap this one."""
    return range(bisect_right(ranges, start, key=lambda own: own[1]), bisect_left(ranges, end, key=lambda own: own[0]))


def to_tags(words: Sequence[Range], spans: Iterable[Span], labels: Sequence[str]) -> list[int]:
    """Returns each word's tag. Of spans that overlap the longest counts, and one with another label is left out."""
    tags = [0] * len(words)
    for span in sorted(spans, key=lambda span: span.start - span.end):
        inside = overlapping(words, span.start, span.end)
        if span.end > span.start and str(span.label) in labels and not any(tags[index] for index in inside):
            for index in inside:
                tags[index] = 2 * labels.index(str(span.label)) + (1 if index == inside[0] else 2)
    return tags


def to_spans(words: Sequence[Range], tags: Sequence[int], labels: Sequence[str]) -> list[Span]:
    spans: list[Span] = []
    for (start, end), tag, previous in zip(words, tags, [0, *tags], strict=False):
        if tag and tag % 2 == 0 and previous in (tag, tag - 1):
            spans[-1] = Span(spans[-1].start, end, spans[-1].label)
        elif tag:
            spans.append(Span(start, end, labels[(tag - 1) // 2]))
    return spans


def best_spans(
    words: Sequence[Range], log_probs: np.ndarray, labels: Sequence[str], transitions: Transitions
) -> list[tuple[Span, float]]:
    """Returns the spans of the likeliest tags, each with the probability of its least certain tag."""
    tags = transitions.best_tags(log_probs)
    probabilities = transitions.probabilities(log_probs) if transitions.are_counted else np.exp(log_probs)
    certainty, spans = probabilities[np.arange(len(tags)), tags], to_spans(words, tags, labels)
    return [(span, float(certainty[overlapping(words, span.start, span.end)].min())) for span in spans]
