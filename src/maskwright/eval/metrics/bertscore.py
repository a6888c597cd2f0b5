"""BERTScore (Zhang et al. 2020): each token is matched with the most alike of the other text."""

from collections.abc import Sequence

import torch
from torch import Tensor

from maskwright.model.encoder import Encoder, pieces

# The layers that its authors found best. For any other model, the last.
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


class BertScore:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._layer = encoder, _LAYERS.get(encoder.name.rpartition("/")[2], -1)
        if self._layer > encoder.model.config.num_hidden_layers:  # a smaller model in a folder of that name
            self._layer = -1
        layer = self._layer if self._layer > 0 else "last"
        self.signature = f"F1|mean of texts|model:{encoder.name}|layer:{layer}|idf:no|rescaled:no"

    def scores(self, references: Sequence[str], texts: Sequence[str]) -> list[float]:
        distinct = list(dict.fromkeys([*references, *texts]))
        vectors = dict(zip(distinct, self._vectors(distinct), strict=True))
        return [_f1(vectors[old], vectors[new]) for old, new in zip(references, texts, strict=True)]

    def _vectors(self, texts: Sequence[str]) -> list[tuple[Tensor, Tensor]]:
        """Unit vectors of each text's own tokens, and of the special ones. A long text is read in pieces."""
        frame = self._encoder.frame
        rows: list[list[int]] = [
            self._encoder.encode(" " + text.strip())["input_ids"] if text.strip() else [] for text in texts
        ]
        cut = [[row[piece] for piece in pieces(len(row), frame.window)] for row in rows]
        states = iter(self._encoder.states([piece for row in cut for piece in row], self._layer))
        vectors = []
        for row in cut:
            parts = [torch.nn.functional.normalize(next(states).float(), dim=1) for _ in row]
            own = [part[len(frame.before) :][: len(piece)] for part, piece in zip(parts, row, strict=True)]
            special = [parts[0][: len(frame.before)], parts[-1][len(frame.before) + len(row[-1]) :]]
            vectors.append((torch.cat(own), torch.cat(special)))
        return vectors


def _f1(first: tuple[Tensor, Tensor], second: tuple[Tensor, Tensor]) -> float:
    if not len(first[0]) or not len(second[0]):
        return 0.0
    recall, precision = _matched(first[0], torch.cat(second)), _matched(second[0], torch.cat(first))
    return 2 * recall * precision / (recall + precision) if recall + precision else 0.0


def _matched(vectors: Tensor, others: Tensor) -> float:
    return float(torch.cat([(block @ others.T).amax(1) for block in vectors.split(512)]).mean())
