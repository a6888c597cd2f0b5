"""Word similarity and label scores, from a model's input embeddings."""

import math
import warnings
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor

from maskwright.errors import MaskwrightWarning
from maskwright.model.probes import fit_ridge
from maskwright.text.classes import Label, LabelScheme

_PENALTIES = 10 ** torch.arange(1, 5.1, 0.5, dtype=torch.float64)


class WordVectors:
    def __init__(self, embeddings: Tensor) -> None:
        self.table, self.centre = embeddings, embeddings.mean(0)  # [vocabulary, width], [width]
        self._norms = torch.cat([(part - self.centre).norm(dim=1) for part in embeddings.split(4096)]).clamp(min=1e-9)

    def mean(self, tokens: Sequence[int]) -> Tensor:
        return self.table[list(tokens)].mean(0) if tokens else self.centre

    def cosines(self, tokens: Tensor, vectors: Tensor) -> Tensor:
        """Returns the centred cosine similarity [n, k] of each row's tokens [n, k] with its vector [n, width]."""
        directions = torch.nn.functional.normalize(vectors - self.centre, dim=1)
        products = torch.bmm(self.table[tokens], directions[:, :, None])[:, :, 0]
        return (products - (directions @ self.centre)[:, None]) / self._norms[tokens]


class LabelProbe:
    """Ridge regression from a text's mean embedding to its labels.

    Being linear, it gives every token a score for each class, even tokens that the corpus lacks.
    """

    def __init__(self, vectors: WordVectors, rows: Sequence[Sequence[int]], labels: Sequence[Label]) -> None:
        self._scheme = LabelScheme(labels)
        features = torch.stack([vectors.mean(row) for row in rows]).double()
        targets = torch.tensor([self._scheme.targets(label) for label in labels], dtype=torch.float64)
        centre, spread = features.mean(0), features.std(0).clamp(min=1e-9)
        targets = targets - targets.mean(0)
        weights, residuals = fit_ridge((features - centre) / spread, targets, _PENALTIES)
        explained = float(1 - residuals.square().sum() / targets.square().sum())
        if not (predictive := explained > 2 / len(rows)):
            warnings.warn(
                f"In {len(rows):,} rows, the words tell nothing of the label, so the guide cannot protect it. "
                "Check the rewritten rows, or give more.",
                MaskwrightWarning,
                stacklevel=2,
            )
        weights = (weights / spread[:, None]).float()
        scores = vectors.table @ weights - centre.float() @ weights
        used = Counter(token for row in rows for token in row)
        square = scores[list(used)].square().mean(1) @ torch.tensor(list(used.values()), dtype=torch.float32)
        self.class_scores = scores / max(math.sqrt(square / max(used.total(), 1)), 1e-9)  # [vocabulary, classes], RMS 1
        self._margins = sorted(map(self._margin, rows, labels)) if predictive and not self._scheme.quantity else []

    def label_confidence(self, tokens: Sequence[int], label: Label) -> float:
        """Returns the share of the corpus's rows whose words predict their label less clearly than these do."""
        if not self._margins or not label:
            return 0.5
        margin = self._margin(tokens, label)
        return (bisect_left(self._margins, margin) + bisect_right(self._margins, margin)) / 2 / len(self._margins)

    def _margin(self, tokens: Sequence[int], label: Label) -> float:
        """Returns how far the weakest of the row's classes leads the strongest of the others."""
        scores, own = self.class_scores[list(tokens)].sum(0) / math.sqrt(len(tokens) or 1), self.directions(label) > 0
        return float(min(scores[own].tolist(), default=-math.inf) - max(scores[~own].tolist(), default=0.0))

    def directions(self, label: Label) -> Tensor:
        """Returns, as [classes], 1 for a class that the row has, -1 for one that it lacks, and 0 for a quantity."""
        return torch.tensor(self._scheme.directions(label), dtype=torch.float32)
