import pytest

from maskwright.model.vocabulary import Preceding


@pytest.mark.parametrize(
    ("left", "right"), [("the mill", ". The river"), ("the mill", "ing past"), ("the (", "old) mill")]
)
def test_a_piece_is_tokenised_as_in_the_whole_text(writer_of, left, right):
    for family in ("bert", "xlm-roberta"):
        vocabulary = writer_of(family)._loaded().vocabulary
        assert vocabulary.encode(left) + vocabulary.encode_at(right, Preceding.after(left[-1])) == vocabulary.encode(
            left + right
        )
