import pytest

from maskwright.model.vocabulary import Preceding, Vocabulary
from tests import tiny


@pytest.mark.parametrize(
    ("left", "right"), [("the mill", ". The river"), ("the mill", "ing past"), ("the (", "old) mill")]
)
def test_a_piece_is_tokenised_as_in_the_whole_text(writer_of, left, right):
    for family in ("bert", "xlm-roberta"):
        vocabulary = writer_of(family)._loaded().vocabulary
        assert vocabulary.encode(left) + vocabulary.encode_at(right, Preceding.after(left[-1])) == vocabulary.encode(
            left + right
        )


def test_unused_tokens_are_never_written():
    tokenizer = tiny.FAMILIES["bert"]()
    tokenizer.add_tokens(["[unused7]", "[unused_punctuation4]"])
    assert Vocabulary(tokenizer, len(tokenizer)).spellings[-2:] == ["", ""]
