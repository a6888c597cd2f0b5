"""Perplexity and doubled words."""

import math

import numpy as np
import pytest
import torch
import transformers

from maskwright.eval.metrics.fluency import CausalScorer, doubled_words, perplexity


def test_perplexity_matches_the_loss_from_transformers(causal_folder):
    tokenizer, causal = transformers.AutoTokenizer.from_pretrained(causal_folder), CausalScorer(causal_folder, "cpu")
    text = "The old mill runs past the river."
    tokens = torch.tensor([tokenizer.encode(text)[:-1]])
    loss = transformers.AutoModelForCausalLM.from_pretrained(causal_folder)(tokens, labels=tokens).loss.item()
    assert perplexity(np.array([causal.counts(text)])) == pytest.approx(math.exp(loss), rel=1e-4)
    assert causal.counts(" mill" * 200)[1] == 200
    assert causal.counts("") == (0, 0)


def test_doubled_words():
    assert doubled_words("The the mill, mill 5 5 runs runs 天天") == (2, 10)
