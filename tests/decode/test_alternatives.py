import itertools
import math

import pytest

from maskwright.decode.alternatives import best_drafts
from maskwright.decode.picker import Picker
from tests.decode.scripts import decoder
from tests.scripted import MASK, Scripted, task


@pytest.mark.parametrize("count", [1, 2, 5, 12])
def test_alternatives_agree_with_brute_force(count):
    table = [
        {1: 0.5, 2: 0.31, 3: 0.12, 4: 0.06},
        {1: 0.7, 2: 0.17, 3: 0.08, 4: 0.04},
        {1: 0.4, 2: 0.35, 3: 0.22, 4: 0.02},
    ]
    search = decoder(Scripted(lambda tokens, position: table[position]), Picker(depth=2 * count), radius=0)

    def tokens_of(draft):
        return tuple(entry.token for entry in draft.written)

    best, _ = best_drafts(search, search.decode([task([MASK] * 3)]), count, tokens_of)
    every = sorted(
        itertools.product([1, 2, 3, 4], repeat=3), key=lambda t: -math.prod(table[i][t[i]] for i in range(3))
    )
    assert [tokens_of(draft) for draft in best] == every[:count]
