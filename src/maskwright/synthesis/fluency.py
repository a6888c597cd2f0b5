"""How fluent a text is, from one pass of the masked model over the text as it stands.

In pretraining, some tokens were swapped for random ones and not masked. So the model doubts a token that is out of
place, and accepts a rare word that fits, which a perplexity would count against the text. It seldom doubts a word that
it sees twice, so repetition has a measure of its own.
"""

from collections.abc import Sequence

import torch

from maskwright.decode.picker import log_probabilities
from maskwright.model.backbones import LoadedModel
from maskwright.text.languages import Language
from maskwright.text.words import words_of


def repetition(text: str, language: Language) -> float:
    """Returns the share of a text's content words that it has said before."""
    words = [word for word in words_of(text) if len(word) > 2 and word not in language.stopwords]
    return 1 - len(set(words)) / len(words) if words else 0.0


class Fluency:
    def __init__(self, model: LoadedModel) -> None:
        self._backbone, self._vocabulary = model.backbone.exact(), model.vocabulary

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> list[float]:
        """Returns the mean log-probability of each text's tokens. Each text must have one."""
        if not texts:
            return []
        rows = [torch.tensor(self._vocabulary.encode(text)[: self._backbone.window]) for text in texts]
        tokens, log_probs = torch.cat(rows), list[float]()
        for logits in self._backbone.logits(rows, [torch.arange(len(row)) for row in rows], [{} for _ in rows]):
            own = tokens[len(log_probs) :][: len(logits), None].to(logits.device)
            log_probs += log_probabilities(logits).gather(1, own)[:, 0].tolist()
        return [float(part.mean()) for part in torch.tensor(log_probs).split(list(map(len, rows)))]
