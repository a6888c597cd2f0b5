from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st

from maskwright.tasks.any_order import drop_repeats, repeated_tokens


@given(st.lists(st.integers(0, 3)), st.integers(1, 9))
def test_only_repeated_tokens_are_dropped(tokens, shortest):
    kept = drop_repeats(tokens, {0}, shortest)
    assert [token for token, _ in groupby(kept)] == [token for token, _ in groupby(tokens)]
    assert kept.count(0) == tokens.count(0)
    assert len(kept) >= min(shortest, len(tokens))
    assert len(kept) <= shortest or set(repeated_tokens(kept)) <= {0}
