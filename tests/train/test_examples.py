"""Splitting rows, and the order of examples."""

import numpy as np

from maskwright.train.examples import ExampleStream, LengthGrouped, hold_out


def test_no_text_is_both_trained_and_validated_on():
    texts = [f"text {number % 30}" for number in range(90)]
    train, held = hold_out(texts, None, "in")
    assert (len(train), len(held), set(train) & set(held)) == (81, 3, set())


def test_grouping_by_size_saves_padding_and_loses_no_example():
    sizes = np.random.default_rng(0).integers(1, 100, 200).tolist()
    plain = ExampleStream(sizes, lambda size, draw: (size, draw.random()), 3, 501)
    grouped = LengthGrouped(plain, int, 4, len(sizes))
    ours, theirs = ([stream[index] for index in range(501)] for stream in (grouped, plain))
    assert sorted(ours) == sorted(theirs)
    longest = [max(ours[start : start + 4])[0] for start in range(0, 500, 4)]
    assert 4 * sum(longest) < 1.1 * sum(size for size, _ in ours)
    assert longest[:25] != sorted(longest[:25])
    assert LengthGrouped(plain, int, 4, len(sizes))[333] == ours[333]
