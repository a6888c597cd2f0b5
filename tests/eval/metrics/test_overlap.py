"""BLEU and ROUGE, against their reference libraries."""

import runpy
import sys

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from maskwright.errors import MaskwrightError
from maskwright.eval.metrics import overlap
from maskwright.eval.metrics.overlap import Bleu, bleu, rouge

SENTENCE = st.lists(st.sampled_from(["the", "The", "mill", "runs", "past", "old", ",", "5", "well-known"]), max_size=25)

TEXT = SENTENCE.map(" ".join)


@given(st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=5))
def test_bleu_matches_sacrebleu(pairs):
    old, new = zip(*pairs, strict=True)
    assert bleu(Bleu(old).counts(old, new)) == pytest.approx(sacrebleu.corpus_bleu(new, [old]).score)


@given(TEXT, TEXT)
def test_rouge_matches_rouge_score(old, new):
    expected = RougeScorer(["rouge1", "rouge2", "rougeL"]).score(old, new)
    assert rouge(old, new) == pytest.approx([score.fmeasure for score in expected.values()])


def test_other_scripts_are_scored():
    assert rouge("Грязный старый дом", "грязный новый дом") == pytest.approx((2 / 3, 0, 2 / 3))
    old, new = ["今天天气很好我们去公园"], ["今天天气很好我们去学校"]
    assert bleu(Bleu(old).counts(old, new)) == pytest.approx(sacrebleu.corpus_bleu(new, [old], tokenize="zh").score)


@pytest.mark.parametrize("module", ["sacrebleu", "rouge_score.rouge_scorer"])
def test_a_missing_package_names_the_extra(module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MaskwrightError, match=r'pip install "maskwright\[eval\]"'):
        runpy.run_path(overlap.__file__)
