"""Perplexity under a causal model, and doubled words."""

import math
from itertools import pairwise

import numpy as np
import torch

from maskwright.eval.metrics.intervals import ratio
from maskwright.eval.metrics.words import tokens
from maskwright.model.encoder import pieces
from maskwright.model.hardware import choose_device
from maskwright.model.loading import load_causal_model
from maskwright.model.vocabulary import tokenise
from maskwright.text.characters import is_unspaced

_WINDOW = 1024


class CausalScorer:
    def __init__(self, name: str, device: str = "auto", trust_remote_code: bool = False) -> None:
        model, self._tokenizer = load_causal_model(name, trust_remote_code)
        self._model = model.to(choose_device(device))
        self._window = min(_WINDOW, getattr(model.config, "max_position_embeddings", None) or _WINDOW) - 1
        self.signature = f"model:{name}|per token|window:{self._window + 1}"

    @torch.inference_mode()
    def counts(self, text: str) -> tuple[float, int]:
        """Returns the text's negative log-likelihood and its number of tokens. A long text is scored in windows."""
        tokenizer = self._tokenizer
        row = tokenise(tokenizer, text).input_ids
        start = next((token for token in (tokenizer.bos_token_id, tokenizer.eos_token_id) if token is not None), 0)
        total = 0.0
        for piece in pieces(len(row), self._window) if row else ():
            ids = torch.tensor([start, *row[piece]], device=self._model.device)
            logits = self._model(ids[None, :-1]).logits[0]
            total += float(torch.nn.functional.cross_entropy(logits, ids[1:], reduction="sum"))
        return total, len(row)


def perplexity(counts: np.ndarray) -> float:
    """Returns the perplexity of rows of [negative log-likelihood, tokens]."""
    return math.exp(ratio(counts))


def doubled_words(text: str) -> tuple[int, int]:
    """Returns the number of words that repeat the previous word, and the total number of words."""
    found = tokens(text)
    doubled = sum(a == b and a.isalpha() and not is_unspaced(a) for a, b in pairwise(found))
    return doubled, sum(token[0].isalnum() for token in found)
