"""Path selection and the token beam."""

import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskwright.config.decoding import DecodeSettings
from maskwright.decode.beams import by_swaps, by_total
from maskwright.decode.decoder import Decoder
from tests.decode.scripts import SEARCHES, contextual
from tests.scripted import MASK, Scripted, task

VALUES = st.lists(st.integers(-20, 0), min_size=1, max_size=7).map(sorted)


def decoded(backbone, counts, **options):
    return Decoder.of(backbone, DecodeSettings(**options)).decode([task([MASK] * count) for count in counts])


def outcome(drafts):
    return [([(entry.token, entry.log_prob) for entry in draft.written], draft.passes) for draft in drafts]


@pytest.mark.parametrize("options", SEARCHES)
@given(counts=st.lists(st.integers(1, 12), min_size=1, max_size=3), steps=st.integers(1, 6))
def test_one_beam_is_mask_predict(options, counts, steps):
    plain = decoded(Scripted(contextual), counts, policy="mask-predict", steps=steps)
    assert outcome(decoded(Scripted(contextual), counts, steps=steps, beams=1, **options)) == outcome(plain)


@given(VALUES, st.integers(0, 7))
def test_exact_agrees_with_brute_force_and_swap_with_its_single_exchanges(values, count):
    count = min(count, len(values))
    every = list(itertools.combinations(range(len(values)), count))
    for search, expected in ((by_total, every), (by_swaps, [s for s in every if sum(i >= count for i in s) <= 1])):
        found = [tuple(indices) for indices in search(values, count)]
        assert sorted(found) == expected
        totals = [sum(values[i] for i in indices) for indices in found]
        assert totals == sorted(totals)


def test_exact_never_lists_all_sets():
    assert len(list(itertools.islice(by_total([i / 7 for i in range(200)], 100), 100))) == 100


@pytest.mark.parametrize("options", SEARCHES)
@given(count=st.integers(1, 8), beams=st.sampled_from([2, 3, 100]))
def test_a_pass_refills_at_most_k_states_and_no_two_are_the_same(options, count, beams):
    backbone = Scripted(contextual)
    decoded(backbone, [count], steps=3, beams=beams, **options)
    assert all(len(rows) == len(set(map(tuple, rows))) <= beams for rows in backbone.passes)
    if options.get("search") and count > 1:
        assert len(backbone.passes[1]) == min(beams, math.comb(count, count * 2 // 3))


def test_each_beam_finds_what_mask_predict_misses():
    def script(tokens, position):
        if tokens == [MASK, MASK]:
            return ({1: 0.5, 2: 0.45}, {3: 0.4})[position]
        return {(1, MASK): {3: 0.3}, (MASK, 3): {5: 0.99}, (2, MASK): {6: 0.99}}.get(tuple(tokens), {9: 0.2})

    def tokens(**options):
        return [entry.token for entry in decoded(Scripted(script), [2], steps=2, **options)[0].written]

    assert tokens(policy="mask-predict") == [1, 3]
    assert tokens(policy="path-selection", beams=2) == [5, 3]
    assert tokens(policy="token-beam", beams=2) == [2, 6]


@pytest.mark.parametrize("options", SEARCHES)
def test_texts_and_beams_share_a_batch_without_affecting_each_other(options):
    backbone = Scripted(contextual)
    together = decoded(backbone, [9, 8, 12], steps=4, **options)
    assert outcome(together) == outcome([decoded(Scripted(contextual), [n], steps=4, **options)[0] for n in (9, 8, 12)])
    assert [len(rows) for rows in backbone.passes[:2]] == [3, 9]
