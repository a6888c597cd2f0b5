"""Bootstrap intervals."""

import numpy as np
import pytest

from maskwright.eval.metrics.intervals import by_group, estimate, gap, ratio


def test_the_interval_of_a_share_matches_the_normal_approximation_and_copies_do_not_narrow_it():
    counts = np.array([[1, 1], [0, 1]] * 200)
    found = estimate(ratio, counts)
    assert found == pytest.approx((0.5, 0.5 - 1.96 * 0.025, 0.5 + 1.96 * 0.025), abs=0.006)
    assert estimate(ratio, by_group(np.tile(counts, (5, 1)), list(range(400)) * 5)) == found


def test_a_gap_is_paired():
    counts = np.column_stack([np.arange(50), np.ones(50)])
    assert gap(ratio, [counts + np.array([2, 0])], [counts]) == pytest.approx((2, 2, 2))
