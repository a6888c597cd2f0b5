"""What the filter refuses, and how many rows each label gets."""

import random
from collections import Counter

import pytest

from maskwright.synthesis.faults import Alphabet, is_ill_formed
from maskwright.synthesis.overlap import RealTexts
from maskwright.synthesis.quotas import Quotas, for_each_class, in_proportion
from maskwright.text.languages import get_language

COMMON = [f"please tell me what the weather will be like in town on day {number}" for number in range(20)]
RARE = [
    "My locker code is 58213, not the old one.",
    "she keeps a falcon and a tortoise behind the shop",
    "ask for zwolak",
]


@pytest.fixture(scope="module")
def real():
    return RealTexts(((text, number) for number, text in enumerate(COMMON + RARE)), get_language("en"))


@pytest.mark.parametrize(
    ("text", "shares"),
    [
        ("MY LOCKER code is 58213 not the old one", {"copy", "near_copy", "rare_run"}),
        ("she keeps a falcon and a tortoise behind the house", {"near_copy", "rare_run"}),
        ("the parcel weighs 58213 grams", {"rare_run"}),
        ("is Zwolak in today", {"rare_run"}),
        ("I drew a falcon and a tortoise for my nephew at school", {"rare_run"}),
        ("a falcon flew by", set()),
        ("so tell me what the weather will be like in spring, if you can look that far", set()),
    ],
)
def test_what_a_text_shares_with_the_real_rows(real, text, shares):
    assert {kind for kind in ("copy", "near_copy", "rare_run") if getattr(real, f"has_{kind}")(text)} == shares


def test_a_secret_stays_rare_however_often_one_subject_repeats_it():
    texts = [(f"note {number}: the gate opens with 58213", "one subject") for number in range(50)]
    assert RealTexts(texts, get_language("en")).has_rare_run("try 58213")


@pytest.mark.parametrize("text", ["", "?!", "what is the the time", "I am in Lyon in Lyon"])
def test_ill_formed(text):
    assert is_ill_formed(text)


@pytest.mark.parametrize("text", ["is it its own", "a very, very long day", "room 4 4", "we can can't we"])
def test_well_formed(text):
    assert not is_ill_formed(text)


@pytest.mark.parametrize(
    ("corpus", "covered", "foreign"),
    [
        (["a cat, a [dog]: 1"], "Zebras, 42", ["a cat!", "a Âcat", "a [symptom: cat]"]),
        (["[info: up] 東京"], "[warning: 大阪]", ["up → down"]),
        ([], "Any → märk [1]!", ["a [symptom: cat]"]),
    ],
)
def test_marks_that_the_corpus_lacks_are_foreign(corpus, covered, foreign):
    assert list(filter(Alphabet(corpus).covers, [covered, *foreign])) == [covered]


def test_shares_add_up_and_are_within_one_row_of_the_proportion():
    draw = random.Random(0)
    for _ in range(200):
        counts, total = {(str(n),): draw.randint(1, 50) for n in range(draw.randint(1, 9))}, draw.randint(1, 300)
        shares = in_proportion(counts, total)
        assert sum(shares.values()) == total
        assert all(abs(shares[own] - counts[own] * total / sum(counts.values())) < 1 for own in counts)


def test_each_of_several_classes_gets_its_rows():
    assert for_each_class({("a",): 90, ("a", "b"): 5, ("b",): 5}, 20) == {("a",): 9, ("a", "b"): 11, ("b",): 10}


def test_drawing_gives_up_on_a_label_whose_rows_are_refused_but_not_on_one_that_is_slow():
    quotas, drawn = Quotas({("never",): 1000, ("slow",): 100}), Counter()
    while draws := quotas.next_round():
        drawn.update(draws)
        for draw in draws:
            quotas.kept[draw.label] += draw.label == ("slow",) and draw.number % 8 == 0 and quotas.has_room(draw.label)
    assert quotas.short() == {("never",): 1000}
    assert max(drawn.values()) == 1
    assert sum(draw.label == ("never",) for draw in drawn) < 100
