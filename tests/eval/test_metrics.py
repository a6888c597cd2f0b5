"""Each metric against its reference library, or a worked example."""

import math

import numpy as np
import pytest
import sacrebleu
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from sklearn.metrics import f1_score, roc_auc_score

from maskwright.eval.metrics import meteor
from maskwright.eval.metrics.bertscore import BertScore
from maskwright.eval.metrics.fluency import Surprise, doubled_words, perplexity
from maskwright.eval.metrics.intervals import by_group, estimate, gap, ratio
from maskwright.eval.metrics.leakage import Originals
from maskwright.eval.metrics.overlap import Bleu, bleu, rouge
from maskwright.eval.metrics.predictions import f1, matches, mean_auc
from maskwright.model.encoder import Encoder

SENTENCE = st.lists(st.sampled_from(["the", "The", "mill", "runs", "past", "old", ",", "5", "well-known"]), max_size=25)
TEXT = SENTENCE.map(" ".join)


@given(st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=5))
def test_bleu_is_sacrebleu_s(pairs):
    old, new = zip(*pairs, strict=True)
    assert bleu(Bleu(old).counts(old, new)) == pytest.approx(sacrebleu.corpus_bleu(new, [old]).score)


@given(TEXT, TEXT)
def test_rouge_is_rouge_score_s(old, new):
    theirs = RougeScorer(["rouge1", "rouge2", "rougeL"]).score(old, new)
    assert rouge(old, new) == pytest.approx([score.fmeasure for score in theirs.values()])


def test_other_scripts_count():
    assert rouge("Грязный старый дом", "грязный новый дом") == pytest.approx((2 / 3, 0, 2 / 3))
    old, new = ["今天天气很好我们去公园"], ["今天天气很好我们去学校"]
    assert bleu(Bleu(old).counts(old, new)) == pytest.approx(sacrebleu.corpus_bleu(new, [old], tokenize="zh").score)


def test_meteor_by_hand():
    # "the", "bark" by its stem, "at" and "night" match: 4 of 6 and of 5 words, in 2 chunks.
    precision, recall = 4 / 6, 4 / 5
    expected = precision * recall / (0.9 * precision + 0.1 * recall) * (1 - 0.5 * (2 / 4) ** 3)
    assert meteor.Meteor().score("The xyz barked at night", "the qqq www barks at night") == pytest.approx(expected)


def test_meteor_says_whether_it_has_synonyms(monkeypatch):
    found = meteor.Meteor()
    assert (found.score("the car stops", "the auto stops") > 0.9) == (found.name == "METEOR")
    monkeypatch.setattr(meteor, "_wordnet", lambda folder: None)
    assert meteor.Meteor().name == "METEOR (no synonyms)"
    assert meteor.Meteor().score("the car stops", "the auto stops") == pytest.approx(1 / 3)


def test_bertscore_is_the_plain_greedy_matching(folder_of):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder_of("bert"))
    model = transformers.AutoModel.from_pretrained(folder_of("bert"))
    old, new = "The old mill runs past the river.", "A quiet mill runs."
    with torch.no_grad():
        first, second = (model(torch.tensor([tokenizer.encode(text)])).last_hidden_state[0] for text in (old, new))
    cosines = torch.cosine_similarity(first[:, None], second[None], dim=2)
    recall, precision = cosines.amax(1)[1:-1].mean().item(), cosines.amax(0)[1:-1].mean().item()
    long = " ".join([old] * 40)
    scores = BertScore(Encoder(folder_of("bert"), "cpu")).scores([old, long, old], [new, long, ""])
    assert scores == pytest.approx([2 * recall * precision / (recall + precision), 1, 0], abs=1e-5)


@pytest.mark.slow
def test_bertscore_is_bert_score_s():
    """The figures are from bert-score 0.3.13, with `model_type="roberta-base"` and transformers 4.57."""
    old = ["The old mill runs past the river.", "She gave him 5 mg of warfarin, twice."]
    new = ["A quiet mill stands by the water.", "He took 5 mg of aspirin."]
    assert BertScore(Encoder("FacebookAI/roberta-base")).scores(old, new) == pytest.approx([0.93266, 0.92312], abs=1e-4)


def test_perplexity_is_transformers_loss(causal_folder):
    tokenizer, surprise = transformers.AutoTokenizer.from_pretrained(causal_folder), Surprise(causal_folder, "cpu")
    text = "The old mill runs past the river."
    tokens = torch.tensor([tokenizer.encode(text)[:-1]])
    loss = transformers.AutoModelForCausalLM.from_pretrained(causal_folder)(tokens, labels=tokens).loss.item()
    assert perplexity(np.array([surprise.counts(text)])) == pytest.approx(math.exp(loss), rel=1e-4)
    assert surprise.counts(" mill" * 200)[1] == 200
    assert surprise.counts("") == (0, 0)


def test_doubled_words():
    assert doubled_words("The the mill, mill 5 5 runs runs 天天") == (2, 10)


def test_leakage_by_hand():
    first = "We saw Okonkwo and Ann at 12 Elm Street on 3/4/2020, so write to ann@example.org about the zebra today."
    originals = Originals([[first], ["We saw the mill and so write to them about it at noon on Monday today."]])
    new = "We saw Okonkwo and Ann at 12 Elm Street on 5/6/2021, so talk to bo@example.org about the horse today."
    leak = originals.leak(0, [new])
    assert " ".join(leak.run) == "we saw okonkwo and ann at 12 elm street on"
    assert leak.counts == {
        "ngrams": (3, 16),
        "rare_words": (6, 7),  # all but "zebra"
        "numbers": (1, 2),
        "addresses": (1, 2),
        "names": (4, 4),
    }
    assert leak.survivors == ["12 Elm Street", "Ann", "Elm", "Okonkwo", "Street", "12"]
    other, own = originals.nearest([0, 0], [[new], ["the mill at noon"]])
    assert (own > other).tolist() == [True, False]


def test_f1_and_auc_are_scikit_learn_s():
    draw = np.random.default_rng(0)
    truth, scores = draw.integers(2, size=(40, 3)), draw.integers(5, size=(40, 3))
    counts = matches(*([np.flatnonzero(row) for row in table] for table in (scores > 2, truth)))
    assert f1(counts) == pytest.approx(100 * f1_score(truth, scores > 2, average="micro"))
    assert mean_auc(scores, truth) == pytest.approx(100 * roc_auc_score(truth, scores))


def test_the_interval_of_a_share_is_the_normal_one_and_copies_do_not_narrow_it():
    counts = np.array([[1, 1], [0, 1]] * 200)
    found = estimate(ratio, counts)
    assert found == pytest.approx((0.5, 0.5 - 1.96 * 0.025, 0.5 + 1.96 * 0.025), abs=0.006)
    assert estimate(ratio, by_group(np.tile(counts, (5, 1)), list(range(400)) * 5)) == found


def test_a_gap_is_paired():
    counts = np.column_stack([np.arange(50), np.ones(50)])
    assert gap(ratio, [counts + np.array([2, 0])], [counts]) == pytest.approx((2, 2, 2))
