from collections import Counter

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from maskwright.decode.picker import Picker, mix
from tests.decode.scripts import decoder
from tests.scripted import MASK, Scripted, task


@pytest.mark.parametrize(
    ("temperature", "top_p", "expected"),
    [(1, 1, [0.6, 0.3, 0.1]), (0.5, 1, [36 / 46, 9 / 46, 1 / 46]), (1, 0.8, [2 / 3, 1 / 3, 0]), (0, 1, [1, 0, 0])],
)
def test_draws_follow_the_distribution(temperature, top_p, expected):
    backbone = Scripted(lambda *_: {1: 0.6, 2: 0.3, 3: 0.1})
    drafts = decoder(backbone, Picker(temperature, top_p), radius=0).decode(
        [task([MASK] * 100, key=k) for k in range(30)]
    )
    counts = Counter(entry.token for draft in drafts for entry in draft.written)
    assert [counts[token] / 3000 for token in (1, 2, 3)] == pytest.approx(expected, abs=0.03)


@given(st.integers(-(2**63), 2**63 - 1), st.integers(0, 2**20))
def test_mix_is_splitmix64(key, value):
    x = (key + (value + 1) * 0x9E3779B97F4A7C15) % 2**64
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB % 2**64
    assert int(mix(torch.tensor([key]), value)) % 2**64 == x ^ (x >> 31)
