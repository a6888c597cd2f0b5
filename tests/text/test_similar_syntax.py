import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from maskwright.text.languages import get_language
from maskwright.text.similar_syntax import SimilarSyntax

CORPUS = ["Why has the doctor died?", "The doctor has died.", "Why has the island vanished?", "The king has slept."]


def nearest(text, corpus=CORPUS):
    return SimilarSyntax(corpus, get_language("en"))(text, np.random.default_rng(0))


def test_the_nearest_shares_the_syntax_and_not_the_words():
    assert [nearest(text) for text in CORPUS] == CORPUS[2:] + CORPUS[:2]


def test_a_text_is_never_its_own_exemplar():
    assert nearest(CORPUS[0], CORPUS[:1] * 3) is None


@given(st.lists(st.text(max_size=20), min_size=2, max_size=5, unique=True))
def test_any_text_gets_another_and_the_draws_decide(texts):
    assert nearest(texts[0], texts) == nearest(texts[0], texts) in texts[1:]
