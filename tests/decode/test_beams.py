"""Path selection, the token beam, and traces."""

import itertools
import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskwright.config.decoding import DecodeSettings
from maskwright.decode.beams import by_swaps, by_total
from maskwright.decode.decoder import Decoder
from tests.decode.test_loop import contextual
from tests.scripted import MASK, Scripted, task

VALUES = st.lists(st.integers(-20, 0), min_size=1, max_size=7).map(sorted)
SEARCHES = [{"policy": "path-selection"}, {"policy": "path-selection", "search": "exact"}, {"policy": "token-beam"}]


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


@pytest.mark.parametrize("options", [{}, {"policy": "mask-predict"}, *SEARCHES, {"refine": 1, "top": 3}])
def test_a_trace_leads_to_the_result(any_writer, options):
    text = "The [MASK:4] runs \\[x] past [MASK:old mill|river], and [MASK:1-2] too."
    result = any_writer.fill(text, trace=True, **options)
    assert result.text == any_writer.fill(text, **options).text
    for each in (result, *result.alternatives):
        assert each.trace[-1].text == each.text
        assert all(step.text.startswith("The ") and step.text.endswith(" too.") for step in each.trace)
        for step in each.trace:
            assert all(step.text[span.start : span.end] == "[MASK]" for span in step.remasked)
            assert all("[MASK]" not in step.text[span.start : span.end] for span in step.committed)
    assert any(step.remasked for step in result.trace) <= bool(options)


def test_a_trace_shows_each_pass_also_across_windows(writer):
    result = writer.fill("[MASK:2] " + "the old mill " * 100 + "[MASK:2] runs.", policy="left-to-right", trace=True)
    assert [step.text.count("[MASK]") for step in result.trace] == [3, 2, 1, 0]
    assert [len(step.committed) for step in result.trace] == [1] * result.passes


def test_the_command_shows_the_trace(command):
    flags = "The [MASK:3] runs.", "--trace", "--policy", "left-to-right"
    _, out, shown = command("fill", *flags)
    assert [(line.count("{+"), line.count("[MASK]")) for line in shown.splitlines()] == [(1, 2), (1, 1), (1, 0)]
    trace = json.loads(command("fill", *flags, "--json")[1])["trace"]
    assert (trace[-1]["text"], trace[0]["committed"][0][0]) == (out.rstrip("\n"), 4)
