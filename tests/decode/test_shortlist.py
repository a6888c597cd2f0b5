import math
import random

import torch
from hypothesis import given
from hypothesis import strategies as st

from maskwright.decode.shortlist import shortlist
from maskwright.decode.task import Slot


@given(st.integers(0, 2**32), st.sampled_from([40, 643, 2048]), st.integers(1, 10))
def test_the_shortlist_is_the_best_of_all_that_is_allowed(seed, width, size):
    draw, generator = random.Random(seed), torch.Generator().manual_seed(seed)
    log_probs = torch.randperm(6 * width, generator=generator).view(6, width).float()
    log_probs[0, -1] = 6 * width  # in the columns that fill no group
    tables = [torch.rand(width, generator=generator) < share for share in (1, 0.5, 0.01)]
    slots, expected = [], log_probs.clone()
    for row in range(6):
        exceptions = [(draw.choices(range(width), k=width // 3), draw.random() < 0.5) for _ in range(row % 4)]
        slots.append(Slot(row, tables[row % 3], exceptions, forced=3 if row == 5 else None))
        allowed = tables[row % 3].clone()
        for tokens, verdict in exceptions:
            allowed[tokens] = verdict
        expected[row, ~(torch.arange(width) == 3 if row == 5 else allowed)] = -math.inf
    values, tokens = shortlist(log_probs, slots, size)
    assert torch.equal(values, expected.topk(size).values)
    assert torch.equal(expected.gather(1, tokens), values)
