"""Decoding a sequence of tags, against trying every sequence."""

from itertools import pairwise, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from maskwright.text.transitions import Transitions, count_transitions

ROWS = st.lists(st.lists(st.integers(0, 4), max_size=6), max_size=5)


def is_valid(tags):
    return all(not tag or tag % 2 or previous in (tag, tag - 1) for previous, tag in pairwise([0, *tags]))


def test_a_text_starts_after_an_o_and_no_pair_crosses_texts():
    assert count_transitions([[1, 2], [], [1, 0, 0]]) == [(0, 0, 1), (0, 1, 2), (1, 0, 1), (1, 2, 1)]


def test_without_counts_all_valid_sequences_are_equally_likely():
    assert set(Transitions(5).scores.round(9).flat) == {0, -np.inf}


@given(ROWS, st.integers(0, 4), st.integers(0, 1000))
def test_the_best_tags_and_the_probabilities_are_those_of_brute_force(rows, words, seed):
    own, transitions = np.random.default_rng(seed).normal(size=(words, 5)), Transitions(5, count_transitions(rows))
    totals = {
        tags: own[range(words), tags].sum() + sum(transitions.scores[pair] for pair in pairwise([0, *tags]))
        for tags in filter(is_valid, product(range(5), repeat=words))
    }
    assert transitions.best_tags(own) == list(max(totals, key=totals.get))
    expected = np.zeros((words, 5))
    for tags, total in totals.items():
        expected[range(words), tags] += np.exp(total)
    assert np.allclose(transitions.probabilities(own), expected / expected.sum(1, keepdims=True))


def test_a_long_text_of_impossible_tags_still_has_probabilities():
    own = np.tile([[0, -np.inf, -np.inf], [-np.inf, -np.inf, 0]], (2000, 1))
    assert np.allclose(Transitions(3, [(0, 1, 9)]).probabilities(own).sum(1), 1)
