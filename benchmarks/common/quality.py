"""BLEU to the original, GPT-2 perplexity and doubled words, with bootstrap intervals over texts."""

import re
from functools import cache
from itertools import pairwise

import numpy as np
import torch
from sacrebleu.metrics import BLEU
from transformers import AutoModelForCausalLM, AutoTokenizer

FLUENCY_MODEL = "openai-community/gpt2"

# The quality gate: how much worse than the reference a faster method may be.
MAX_BLEU_LOSS = 1.5
MAX_PERPLEXITY_GAP = 6  # percent
MAX_DOUBLED_GAP = 1  # per 1,000 words


@cache
def _load_fluency_model():
    model = AutoModelForCausalLM.from_pretrained(FLUENCY_MODEL, dtype=torch.float32).eval()
    return model, AutoTokenizer.from_pretrained(FLUENCY_MODEL)


@torch.inference_mode()
def surprisal(text):
    """The total negative log-likelihood of a text under GPT-2, and its number of tokens."""
    model, tokenizer = _load_fluency_model()
    tokens = torch.tensor([[tokenizer.bos_token_id, *tokenizer(text)["input_ids"][:1023]]])
    count = tokens.shape[1] - 1
    return round(float(model(tokens, labels=tokens).loss) * count, 3), count


def counts(originals, texts):
    """A row of counts for each text. `figures` needs only the sum of the rows, so they can be resampled."""
    rows = []
    for original, text in zip(originals, texts, strict=True):
        bleu = BLEU(effective_order=True).sentence_score(text, [original])
        words = re.findall(r"\w+|[^\w\s]", text.lower())
        doubled = sum(a == b and a.isalpha() for a, b in pairwise(words))
        rows.append(
            [*bleu.counts, *bleu.totals, bleu.sys_len, bleu.ref_len, *surprisal(text), doubled, len(text.split())]
        )
    return rows


def figures(rows):
    """BLEU, perplexity, and doubled words per 1,000."""
    *ngrams, length, original_length, nats, tokens, doubled, words = np.sum(rows, axis=0)
    bleu = BLEU.compute_bleu(ngrams[:4], ngrams[4:], int(length), int(original_length)).score
    return np.array([bleu, np.exp(nats / tokens), 1000 * doubled / words])


def gaps(rows, reference):
    """The differences from the reference: in BLEU points, in percent of perplexity, and in doubled words per 1,000."""
    ours, theirs = figures(rows), figures(reference)
    return np.array([ours[0] - theirs[0], 100 * (ours[1] / theirs[1] - 1), ours[2] - theirs[2]])


def meets_gate(rows, reference):
    bleu, perplexity, doubled = gaps(rows, reference)
    return bool(bleu >= -MAX_BLEU_LOSS and perplexity <= MAX_PERPLEXITY_GAP and doubled <= MAX_DOUBLED_GAP)


def interval(statistic, *tables):
    """The 95% bootstrap interval of a statistic. The tables have one row for each text, and are resampled together."""
    tables = [np.array(table) for table in tables]
    draws = np.random.default_rng(0).integers(len(tables[0]), size=(1000, len(tables[0])))
    return np.percentile([statistic(*(table[draw] for table in tables)) for draw in draws], [2.5, 97.5], axis=0)


def format_gaps(rows, reference):
    low, high = interval(gaps, rows, reference)
    return [f"{gap:+.1f} ({a:+.1f} to {b:+.1f})" for gap, a, b in zip(gaps(rows, reference), low, high, strict=True)]
