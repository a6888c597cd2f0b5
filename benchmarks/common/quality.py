"""BLEU to the original, GPT-2 perplexity and doubled words, with bootstrap intervals over texts."""

import re
from functools import cache
from itertools import pairwise

import numpy as np
import torch
from sacrebleu.metrics import BLEU
from transformers import AutoModelForCausalLM, AutoTokenizer

JUDGE = "openai-community/gpt2"
MAX_PERPLEXITY_GAP = 6  # percent


@cache
def _judge():
    return AutoModelForCausalLM.from_pretrained(JUDGE, dtype=torch.float32).eval(), AutoTokenizer.from_pretrained(JUDGE)


@torch.inference_mode()
def surprise(text):
    """The judge's total negative log-likelihood of a text, and its number of tokens."""
    model, tokenizer = _judge()
    tokens = torch.tensor([[tokenizer.bos_token_id, *tokenizer(text)["input_ids"][:1023]]])
    count = tokens.shape[1] - 1
    return round(float(model(tokens, labels=tokens).loss) * count, 3), count


def counts(originals, texts):
    """A row of additive counts for each text. Every figure is a function of their sum."""
    rows = []
    for original, text in zip(originals, texts, strict=True):
        bleu = BLEU(effective_order=True).sentence_score(text, [original])
        words = re.findall(r"\w+|[^\w\s]", text.lower())
        doubled = sum(a == b and a.isalpha() for a, b in pairwise(words))
        rows.append(
            [*bleu.counts, *bleu.totals, bleu.sys_len, bleu.ref_len, *surprise(text), doubled, len(text.split())]
        )
    return rows


def figures(rows):
    """BLEU, perplexity, and doubled words per 1,000."""
    total = np.sum(rows, axis=0)
    bleu = BLEU.compute_bleu(list(total[:4]), list(total[4:8]), int(total[8]), int(total[9])).score
    return np.array([bleu, np.exp(total[10] / total[11]), 1000 * total[12] / total[13]])


def gaps(rows, reference):
    """BLEU points, percent of perplexity and doubled words per 1,000 above the reference's."""
    ours, theirs = figures(rows), figures(reference)
    return np.array([ours[0] - theirs[0], 100 * (ours[1] / theirs[1] - 1), ours[2] - theirs[2]])


def within_gate(rows, reference):
    bleu, perplexity, doubled = gaps(rows, reference)
    return bool(bleu >= -1.5 and perplexity <= MAX_PERPLEXITY_GAP and doubled <= 1)


def interval(statistic, *tables):
    """The 95% interval of a statistic of tables that have one row for each text, resampled together."""
    tables = [np.array(table) for table in tables]
    draws = np.random.default_rng(0).integers(len(tables[0]), size=(1000, len(tables[0])))
    return np.percentile([statistic(*(table[draw] for table in tables)) for draw in draws], [2.5, 97.5], axis=0)


def describe_gaps(rows, reference):
    low, high = interval(gaps, rows, reference)
    return [f"{gap:+.1f} ({a:+.1f} to {b:+.1f})" for gap, a, b in zip(gaps(rows, reference), low, high, strict=True)]
