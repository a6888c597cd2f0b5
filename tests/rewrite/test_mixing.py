"""The mentions that the goal `train` swaps in."""

import random
from collections import Counter

from maskwright import Span
from maskwright.rewrite.goals.train import Train
from maskwright.rewrite.teaching.mixing import MentionMixer
from maskwright.text.words import Phrases

NAMES = ["Ann Smith", "Bob Jones", "Eve Brown", "Joan of Arc", "Max"]


def drawn(known, old, invented=(), same_length=False, **options):
    """What 1,000 variants have in place of `old`."""
    goal = Train(**options)
    index, rows = goal.corpus_index(), [(f"See {own}.", (Span(4, 4 + len(own), "PER"),)) for own in known]
    for row in rows:
        index.add([row])
    index.mentions.extend("PER", invented)
    index.mentions.same_length = same_length
    mixer, draw = MentionMixer(index.mentions, Phrases(goal.avoid), "en", rows), random.Random(0)
    return Counter(mixer("PER", old, False, draw) or old for _ in range(1000))


def test_mentions_that_occur_once_are_mixed_and_each_word_keeps_its_place():
    first, last = ["Ann", "Bob", "Eve", "Joan"], ["Smith", "Jones", "Brown", "Arc"]
    possible = {f"{a}{between}{b}" for a in first for b in last for between in (" ", " of ")}
    assert {"Ann Jones", "Joan of Smith"} < set(drawn(NAMES, "Max")) <= possible


def test_a_label_with_fixed_values_mostly_keeps_to_them_and_to_their_shares():
    found = drawn(["song"] * 30 + ["album"] * 10 + ["track"] * 2, "track", invented=["composer", "poem"])
    assert 20 < found["composer"] + found["poem"] < 100
    assert found["track"] > found["song"] > 2 * found["album"]


def test_a_mixed_mention_is_none_that_is_avoided():
    assert "Ann Jones" not in drawn(NAMES, "Max", avoid=["Ann Jones"])


def test_a_protected_mention_lends_no_word():
    assert not any("Smith" in name for name in drawn(NAMES * 2, "Max", protect=["Ann Smith"]))


def test_a_list_that_the_user_gave_is_not_mixed():
    given = ["Kim Lee", "Sam Park"]
    assert set(drawn(NAMES, "Max", replace="PER", mentions={"PER": given})) == set(given)


def test_where_other_columns_need_it_the_number_of_tokens_stays():
    assert {name.count(" ") for name in drawn(NAMES + NAMES[2:], "Ann Smith", same_length=True)} == {1}
