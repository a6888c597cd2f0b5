import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskwright.result import Result, Span
from maskwright.text.alignment import TOKEN, edits_around, has_same_parts, word_edits
from maskwright.text.splice import move_spans
from maskwright.text.tokens import TaggedSentence
from tests.files import applied

TEXT = st.text("ab é\u0301.\n😀好", max_size=20)
TOKENS = st.lists(st.sampled_from(["a", "b", "c", "a-b", ".", "n't"]), min_size=1, max_size=7)


def place(text, part):
    return text.rindex(part), text.rindex(part) + len(part)


@given(TEXT, TEXT)
def test_the_edits_give_the_new_text_and_have_words_on_both_sides(old, new):
    edits = word_edits(old, new)
    assert applied(old, edits) == new
    if old.strip() and new.strip():
        assert all(edit.old.strip() and edit.new.strip() for edit in edits)


@pytest.mark.parametrize(
    ("old", "new", "edits"),
    [
        ("what time is my meeting", "when is my meeting", [("what time", "when")]),
        ("it is good", "it is very good", [("good", "very good")]),
        ("call me", "call me back", [("me", "me back")]),
        ("so it rained", "it rained", [("so it", "it")]),
        ("It broke, sadly.", "It failed, sadly.", [("broke", "failed")]),
        ("天很好", "天真好", [("很", "真")]),
    ],
)
def test_an_edit_is_as_small_as_whole_words_allow(old, new, edits):
    assert [(edit.old, edit.new) for edit in word_edits(old, new)] == edits


@pytest.mark.parametrize(
    ("new", "is_aligned"),
    [
        ("get me from Oslo over to Rome", True),
        ("get me to Rome from Oslo", False),
        ("fly from oslo to Rome", False),
        ("fly from Oslo to Romeo", False),
        ("fly from Oslo to Rome to Rome", False),
        ("fly Oslo Rome", False),
        ("fly from Oslo to Rome today", False),
    ],
)
def test_fixed_parts_stay_exactly_and_in_order(new, is_aligned):
    old = "fly from Oslo to Rome"
    assert (edits_around(old, new, [place(old, "Oslo"), place(old, "Rome")]) is not None) == is_aligned


def test_other_parts_may_move_but_not_go():
    old, parts = "fly from Oslo to Rome", [(9, 13), (17, 21)]
    assert has_same_parts(old, "to Rome from Oslo", parts)
    assert not has_same_parts(old, "to Rome from there", parts)


def test_of_two_equal_words_the_labelled_one_keeps_its_label():
    old, new = "play play now", "please play the song play at once"
    edits = edits_around(old, new, [(5, 9)])
    assert move_spans([Span(5, 9)], edits) == (Span(*place(new, "play")),)


@given(TOKENS, TOKENS, TOKENS, TOKENS)
def test_tokens_and_tags_follow_the_edits(before, after, new_before, new_after):
    tags = ["O"] * len(before) + ["B-X", "I-X"] + ["O"] * len(after)
    sentence, new = TaggedSentence.of([*before, "New", "York", *after], tags), [*new_before, "New", "York", *new_after]
    edits = edits_around(sentence.text, " ".join(new), [place(sentence.text, "New York")], TOKEN)
    result = sentence.with_tokens(Result("", tuple(edits)), "I")
    assert result.tokens == new
    assert result.tags == ["O"] * len(new_before) + ["B-X", "I-X"] + ["O"] * len(new_after)
