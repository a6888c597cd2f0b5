"""Tasks whose answer is a label: a class, a number, or one of the row's options."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, mse_loss
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForMultipleChoice, AutoModelForSequenceClassification

from maskwright.train.examples import Example
from maskwright.train.objective import Batch
from maskwright.train.tasks.base import TaskObjective
from maskwright.train.tasks.rows import TaskRow, class_shares


class _Labelling(TaskObjective):
    head = AutoModelForSequenceClassification

    def items(self, texts: Sequence[TaskRow]) -> list[Example]:
        items: list[Example] = []
        for row in texts:
            whole = self.sequences(row)
            kept = [self.frame.truncate(sequence) for sequence in whole]
            self.truncated += kept != whole
            items.append({"sequences": list(map(self.frame.join, kept)), "labels": self.target(row.label)})
        return items

    def sequences(self, row: TaskRow) -> list[list[list[int]]]:
        """Returns what the model reads for a row: each sequence as the tokens of its one or two texts."""
        return [list(map(self.vocabulary.encode, row.texts))]

    def target(self, label: Any) -> Any:
        return label

    @abstractmethod
    def label(self, scores: Tensor) -> Any: ...

    def scores(self, model: Any, batch: Batch) -> Tensor:
        scores: Tensor = model(**self.inputs(batch)).logits.float()
        return scores

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        return {"loss": cross_entropy(self.scores(model, batch), batch["labels"])}

    @torch.inference_mode()
    def predict(self, rows: Sequence[TaskRow]) -> list[Any]:
        found: dict[int, Any] = {}
        for indices, batch in self.batches(self.items(rows)):
            found.update(zip(indices, map(self.label, self.scores(self.model, batch)), strict=True))
        return [found[index] for index in range(len(rows))]


class Classify(_Labelling):
    def head_config(self, rows: Sequence[TaskRow]) -> dict[str, Any]:
        self._classes = sorted({name for row in rows for name in class_shares(row.label)})
        self._several = isinstance(rows[0].label, tuple)
        self._soft = self._several or any(isinstance(row.label, dict) for row in rows)
        numbers = {name: number for number, name in enumerate(self._classes)}
        problem = {"problem_type": "multi_label_classification"} if self._several else {}
        return {"id2label": dict(enumerate(self._classes)), "label2id": numbers, **problem}

    def target(self, label: Any) -> Any:
        shares = class_shares(label)
        return [shares.get(name, 0.0) for name in self._classes] if self._soft else self.model.config.label2id[label]

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        criterion = binary_cross_entropy_with_logits if self._several else cross_entropy
        return {"loss": criterion(self.scores(model, batch), batch["labels"])}

    def label(self, scores: Tensor) -> Any:
        if self._several:
            return tuple(name for name, score in zip(self._classes, scores.tolist(), strict=True) if score > 0)
        return self._classes[int(scores.argmax())]


class Regress(_Labelling):
    def head_config(self, rows: Sequence[TaskRow]) -> dict[str, Any]:
        return {"id2label": {0: "value"}, "label2id": {"value": 0}, "problem_type": "regression"}

    def prepare(self, rows: Sequence[TaskRow]) -> None:
        """Train on standardised labels, so that their scale does not matter."""
        labels = torch.tensor([row.label for row in rows], dtype=torch.float64)
        self._mean, self._std = float(labels.mean()), float(labels.std())

    def target(self, label: float) -> float:
        return (label - self._mean) / self._std

    def label(self, scores: Tensor) -> float:
        return float(scores[0]) * self._std + self._mean

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        return {"loss": mse_loss(self.scores(model, batch)[:, 0], batch["labels"])}

    @torch.no_grad()
    def save(self, folder: Any) -> None:
        """Fold the standardisation into the last layer, so that the saved model predicts on the original scale."""
        last = [module for module in self.model.classifier.modules() if isinstance(module, torch.nn.Linear)][-1]
        last.weight.mul_(self._std)
        last.bias.mul_(self._std).add_(self._mean)
        super().save(folder)


class MultipleChoice(_Labelling):
    """The objective that scores each option in a sequence of its own, after the passage and the question."""

    head = AutoModelForMultipleChoice

    def sequences(self, row: TaskRow) -> list[list[list[int]]]:
        first = self.vocabulary.encode(row.texts[0])
        return [[first, self.vocabulary.encode(" ".join([*row.texts[1:], option]))] for option in row.options]

    def scores(self, model: Any, batch: Batch) -> Tensor:
        """Pass all of the batch's options as one question, so that rows may have different numbers of options."""
        flat = model(**{name: values[None] for name, values in self.inputs(batch).items()}).logits[0].float()
        return pad_sequence(list(flat.split(batch["counts"].tolist())), batch_first=True, padding_value=-torch.inf)

    def label(self, scores: Tensor) -> int:
        return int(scores.argmax())
