from collections import Counter

import pytest

from maskwright.decode.picker import Picker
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
