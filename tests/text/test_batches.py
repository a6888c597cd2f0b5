from hypothesis import given
from hypothesis import strategies as st

from maskwright.text.batches import plan_windows


@given(st.integers(1, 600), st.integers(20, 100), st.floats(0, 1), st.randoms(use_true_random=True))
def test_each_position_is_in_one_window_with_context(length, size, share, draw):
    positions = [i for i in range(length) if draw.random() < share]
    windows = plan_windows(length, positions, size)
    assert [i for window in windows for i in window.slots] == list(range(len(positions)))
    for start, end, slots in windows:
        assert end - start <= size
        assert start <= max(0, positions[slots[0]] - size // 10)
        assert end >= min(length, positions[slots[-1]] + 1 + size // 10)
