"""Spans as tags, and back."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskwright.model.token_words import TokenWords
from maskwright.result import Span
from maskwright.text.tagging import best_spans, to_spans, to_tags, word_ranges
from maskwright.text.transitions import Transitions, count_transitions
from tests import tiny

TEXTS = st.text(" \n.,-()aBé中文😀\u0301\u200b1", max_size=40)


@given(TEXTS, st.integers(0, 1000))
def test_tags_survive_a_trip_through_spans(text, seed):
    words = word_ranges(text)
    tags = Transitions(5).best_tags(np.random.default_rng(seed).normal(size=(len(words), 5)))
    assert to_tags(words, to_spans(words, tags, "AB"), ["A", "B"]) == tags


def test_of_overlapping_spans_the_longest_counts_and_an_unknown_label_does_not():
    spans = [Span(0, 3, "A"), Span(0, 8, "B"), Span(9, 13, "C"), Span(10, 10, "A")]
    assert to_tags(word_ranges("New York City"), spans, ["A", "B"]) == [3, 4, 0]


def test_a_span_is_as_certain_as_its_least_certain_word():
    shares = np.array([[0.05, 0.9, 0.05], [0.3, 0.1, 0.6], [0.98, 0.01, 0.01]])
    found = best_spans(word_ranges("New York ."), np.log(shares), ["LOC"], Transitions(3))
    assert found == [(Span(0, 8, "LOC"), pytest.approx(0.6))]


def test_a_mention_is_not_split_where_the_training_rows_never_have_two_in_a_row():
    words, shares = word_ranges("New York ."), np.log([[0.05, 0.9, 0.05], [0.1, 0.5, 0.4], [0.98, 0.01, 0.01]])
    assert len(best_spans(words, shares, ["LOC"], Transitions(3))) == 2
    [(span, certainty)] = best_spans(words, shares, ["LOC"], Transitions(3, count_transitions([[0, 1, 2, 0]] * 20)))
    assert span == Span(0, 8, "LOC")
    assert certainty > 0.7


@pytest.fixture(scope="module", params=[tiny.wordpiece, tiny.byte_level, tiny.sentencepiece])
def tokenizer(request):
    return request.param()


@given(TEXTS, st.integers(3, 12))
def test_each_word_has_its_own_tokens_and_one_window(tokenizer, text, size):
    split = TokenWords.of(tokenizer, text)
    assert all(a.start < a.stop <= b.start for a, b in pairwise(split.places))
    assert all(a[0] < a[1] <= b[0] for a, b in pairwise(split.words))
    windows = split.windows(size)
    assert [word for window in windows for word in window.slots] == list(range(len(split.words)))
    assert all(w.start <= split.places[word].start < w.end <= w.start + size for w in windows for word in w.slots)
