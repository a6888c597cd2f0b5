import itertools
import math
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from maskwright.decode.policies import Spaced
from tests.decode.scripts import contextual, decoder, fixed, orders
from tests.scripted import MASK, Scripted, task


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"policy": "serial"}, [5, 1, 6, 3, 4, 2]),
        ({"policy": "hard-first"}, [2, 6, 1, 4, 3, 5]),
        ({"policy": "left-to-right"}, [1, 2, 3, 4, 5, 6]),
        ({"policy": "right-to-left"}, [6, 5, 4, 3, 2, 1]),
        ({"policy": "serial", "per_step": 4}, [2, 1, 2, 1, 1, 1]),
        ({"policy": "left-to-right", "steps": 4}, [1, 1, 2, 2, 3, 4]),
        ({"policy": "spaced", "radius": 1}, [2, 1, 2, 1, 2, 1]),
        ({"policy": "spaced", "radius": 0}, [1] * 6),
    ],
)
def test_each_policy_commits_in_its_order(options, expected):
    assert orders([MASK] * 6, **options) == expected


def test_random_order_follows_the_key():
    drafts = decoder(Scripted(fixed), policy="random").decode([task([MASK] * 6, key=key) for key in (1, 2, 1)])
    first, second, third = ([entry.order for entry in draft.written] for draft in drafts)
    assert first == third != second
    assert sorted(first) == [1, 2, 3, 4, 5, 6]


@given(st.lists(st.sampled_from([MASK, 1]), min_size=1, max_size=30), st.integers(1, 6), st.booleans())
def test_spaced_commits_are_never_within_the_radius(tokens, radius, tied):
    positions = [i for i, token in enumerate(tokens) if token == MASK]
    passes = orders(tokens, (lambda *_: {1: 0.5}) if tied else contextual, radius=radius)
    for (a, first), (b, second) in itertools.combinations(zip(positions, passes, strict=True), 2):
        assert first != second or b - a > radius


@given(st.lists(st.sampled_from([MASK, 1, 2]), min_size=1, max_size=20))
def test_spaced_with_a_radius_past_the_length_is_serial(tokens):
    spaced, serial = (
        decoder(Scripted(contextual), **o).decode([task(tokens)])[0] for o in ({"radius": 10**30}, {"policy": "serial"})
    )
    assert spaced.written == serial.written


@given(st.integers(1, 14), st.integers(1, 12))
def test_mask_predict_matches_the_published_rule(count, steps):
    tokens, probabilities, masked = [MASK] * count, [0.0] * count, range(count)
    for t in range(1, steps + 1):
        shown = [MASK if i in masked else token for i, token in enumerate(tokens)]
        for i in masked:
            [(tokens[i], probabilities[i])] = contextual(shown, i).items()
        masked = sorted(range(count), key=probabilities.__getitem__)[: count * (steps - t) // steps]
    [draft] = decoder(Scripted(contextual), policy="mask-predict", steps=steps).decode([task([MASK] * count)])
    assert [entry.token for entry in draft.written] == tokens
    assert [math.exp(entry.log_prob) for entry in draft.written] == pytest.approx(probabilities, abs=1e-5)


@pytest.mark.parametrize("radius", [0, 1, 3, 8, 10**30])
def test_spaced_is_a_comparison_of_all_pairs(radius):
    draw = torch.Generator().manual_seed(0)
    position = torch.randint(1, 4, (50, 12), generator=draw).cumsum(1)
    confidence = torch.randint(4, (50, 12), generator=draw).log()  # with ties, and minus infinity
    is_open = torch.rand(50, 12, generator=draw) < 0.7
    position[::2, 7:], is_open[::2, 7:] = 0, False  # padding
    commits = Spaced(radius)(SimpleNamespace(position=position, confidence=confidence, open=is_open))
    for places, values, own, row in zip(position.tolist(), confidence.tolist(), is_open, commits, strict=True):
        slots = own.nonzero()[:, 0].tolist()
        near = {i: [j for j in slots if abs(places[i] - places[j]) <= radius] for i in slots}
        assert row.nonzero()[:, 0].tolist() == [i for i in slots if max(near[i], key=values.__getitem__) == i]
