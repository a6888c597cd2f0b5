import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from maskwright.text.languages import get_language
from maskwright.text.noising import WordNoiser

NOUNS, VERBS = ["teacher", "village", "island"], ["arrived", "vanished", "slept"]
CORPUS = [f"Why has the {noun} {verb}?" for noun in NOUNS for verb in VERBS] * 4 + ["How is a king to go?"] * 30


def noised(text, rate, count=60):
    noiser, rng = WordNoiser(CORPUS, get_language("en"), rate), np.random.default_rng(0)
    return [noiser(text, rng) for _ in range(count)]


def test_content_words_become_others_of_their_part_of_speech():
    results = [text.removesuffix("?").split() for text in noised("Why has the doctor died?", 0)]
    assert {tuple(words[:3]) for words in results} == {("Why", "has", "the")}
    assert {words[3] for words in results} <= set(NOUNS)
    assert {words[4] for words in results} == set(VERBS)


def test_the_rate_changes_function_words_and_the_length():
    results = noised("Why has the doctor died?", 0.5)
    assert {text.split()[0] for text in results} == {"Why", "How"}
    assert {len(text.split()) for text in results} >= {4, 5, 6}
    assert all(text.endswith("?") for text in results)


@given(st.text(max_size=30), st.floats(0, 1))
def test_any_text_can_be_noised_and_the_draws_decide(text, rate):
    assert noised(text, rate, 2) == noised(text, rate, 2)
