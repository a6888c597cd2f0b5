"""BERTScore (Zhang et al. 2020): each token is matched with the most similar token of the other text."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from maskwright.model.encoder import Encoder, pieces

# The layer that the paper's authors found best for each model. Other models use their last layer.
_LAYERS = {
    "roberta-base": 10,
    "roberta-large": 17,
    "distilroberta-base": 5,
    "bert-base-uncased": 9,
    "distilbert-base-uncased": 5,
    "bert-base-multilingual-cased": 9,
    "bert-base-chinese": 8,
    "xlm-roberta-base": 9,
}


class _Vectors(NamedTuple):
    text: Tensor  # [tokens, width]
    special: Tensor  # the special tokens around the text, which can be matched but are not scored


class BertScore:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._layer = encoder, _LAYERS.get(encoder.name.rpartition("/")[2], -1)
        if self._layer > encoder.model.config.num_hidden_layers:  # a smaller model whose folder has one of those names
            self._layer = -1
        layer = self._layer if self._layer > 0 else "last"
        self.signature = f"F1|mean of texts|model:{encoder.name}|layer:{layer}|idf:no|rescaled:no"

    def scores(self, references: Sequence[str], texts: Sequence[str]) -> list[float]:
        distinct = list(dict.fromkeys([*references, *texts]))
        vectors = dict(zip(distinct, self._vectors(distinct), strict=True))
        return [_f1(vectors[old], vectors[new]) for old, new in zip(references, texts, strict=True)]

    def _vectors(self, texts: Sequence[str]) -> list[_Vectors]:
        """Returns the unit vectors of each text's tokens. A long text is encoded window by window."""
        frame = self._encoder.frame
        rows: list[list[int]] = [
            self._encoder.encode(" " + text.strip())["input_ids"] if text.strip() else [] for text in texts
        ]
        windows = [[row[piece] for piece in pieces(len(row), frame.window)] for row in rows]
        states = iter(self._encoder.states([piece for row in windows for piece in row], self._layer))
        vectors = []
        for row in windows:
            parts = [torch.nn.functional.normalize(next(states).float(), dim=1) for _ in row]
            own = [part[len(frame.before) :][: len(piece)] for part, piece in zip(parts, row, strict=True)]
            special = [parts[0][: len(frame.before)], parts[-1][len(frame.before) + len(row[-1]) :]]
            vectors.append(_Vectors(torch.cat(own), torch.cat(special)))
        return vectors


def _f1(first: _Vectors, second: _Vectors) -> float:
    if not len(first.text) or not len(second.text):
        return 0.0
    recall, precision = _best_cosine(first.text, torch.cat(second)), _best_cosine(second.text, torch.cat(first))
    return 2 * recall * precision / (recall + precision) if recall + precision else 0.0


def _best_cosine(vectors: Tensor, others: Tensor) -> float:
    return float(torch.cat([(block @ others.T).amax(1) for block in vectors.split(512)]).mean())
