"""The small classifier and tagger that measure how useful a corpus is as training data."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress, groupby
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torch.nn.utils.rnn import pad_sequence

from maskwright.config.training import TrainSettings
from maskwright.errors import require
from maskwright.io.records import Record
from maskwright.model.encoder import Encoder, pieces
from maskwright.model.hardware import fastest_products
from maskwright.result import Span
from maskwright.text.classes import Label, LabelScheme
from maskwright.text.tagging import to_spans, to_tags
from maskwright.train.examples import Example
from maskwright.train.objective import IGNORED, Batch, Objective
from maskwright.train.seeding import seeded

BATCH_SIZE, LEARNING_RATE, MAX_TOKENS = 16, 2e-4, 126
T = TypeVar("T", bound=Objective)


def train(
    build: Callable[[], T],
    items: Sequence[Example],
    settings: TrainSettings,
    on_step: Callable[[], None] = lambda: None,
) -> T:
    """Build an objective with seeded weights, and train it in memory. torch's generators are restored afterwards."""
    require("accelerate", "Training a learner", "eval")
    from maskwright.train.loop import train_in_memory  # Trainer is slow to import, and most reports need none

    with seeded(settings.seed), torch.enable_grad():
        objective = build()
        train_in_memory(objective, items, settings, on_step)
    return objective


class _TokenScoring(Objective):
    """A copy of an encoder under a linear head that scores each token. An item has `tokens` and `labels`."""

    size = staticmethod(lambda item: len(item["tokens"]))

    def __init__(self, encoder: Encoder, outputs: int, loss: Callable[[Tensor, Batch], Tensor]) -> None:
        """Builds the head. `loss` takes the logits [rows, positions, outputs] and the batch."""
        self._encoder, self._loss = encoder, loss
        body = copy.deepcopy(encoder.model).requires_grad_(True)
        body.get_input_embeddings().requires_grad_(False)  # half of a small model, and few rows would barely change it
        head = torch.nn.Linear(body.config.hidden_size, outputs).to(body.device)
        self.model = torch.nn.ModuleDict({"body": body, "head": head})

    def collate(self, examples: Sequence[Example]) -> Batch:
        labels = pad_sequence([torch.tensor(example["labels"]) for example in examples], True, IGNORED)
        return self._encoder.batch([example["tokens"] for example in examples]) | {"labels": labels}

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        with fastest_products(model.body.device):
            states = model.body(input_ids=batch["input_ids"], attention_mask=batch["attention_mask"]).last_hidden_state
        return {"loss": self._loss(model.head(states.float()), batch)}

    @torch.no_grad()
    def logits(self, rows: Sequence[list[int]]) -> list[Tensor]:
        """Returns each row's logits, as [tokens with the special ones, outputs]."""
        model, chunks = self.model.eval(), (rows[start : start + 512] for start in range(0, len(rows), 512))
        with fastest_products(model.body.device):
            states = [row for chunk in chunks for row in self._encoder.states(chunk, model=model.body)]
        return [model.head(row.float()).cpu() for row in states]


@dataclass(frozen=True)
class Learner:
    """Fine-tunes a copy of an encoder for a fixed number of steps, so fewer rows are seen more often."""

    encoder: Encoder
    steps: int
    seed: int = 0
    on_step: Callable[[], None] = lambda: None
    learning_rate: float = LEARNING_RATE

    def classifier(self, rows: Sequence[Record]) -> Callable[[Sequence[str]], list[Label]]:
        """Train a classifier that reads the first `MAX_TOKENS` tokens of a text."""
        rows = [row for row in rows if row.label]
        scheme = LabelScheme([row.label for row in rows])

        def tokens(text: str) -> list[int]:
            return list(self.encoder.encode(text[: 20 * MAX_TOKENS])["input_ids"][: self._max_tokens])

        def loss(logits: Tensor, batch: Batch) -> Tensor:
            present = batch["attention_mask"]
            pooled = (logits * present[:, :, None]).sum(1) / present.sum(1, keepdim=True)
            return (binary_cross_entropy_with_logits if scheme.several else cross_entropy)(pooled, batch["labels"])

        items = [{"tokens": tokens(row.text), "labels": scheme.targets(row.label)} for row in rows]
        trained = self._train(items, len(scheme.classes), loss)

        def predict(texts: Sequence[str]) -> list[Label]:
            scores = [logits.mean(0) for logits in trained.logits([tokens(text) for text in texts])]
            chosen = [(row == row.max()) | ((row > 0) & scheme.several) for row in scores]
            return [tuple(compress(scheme.classes, row.tolist())) for row in chosen]

        return predict

    def tagger(self, rows: Sequence[Record]) -> Callable[[Sequence[str]], list[list[Span]]]:
        """Train a BIO tagger on the first token of each word. Of spans that overlap, it learns the longest."""
        labels = sorted({span.label for row in rows for span in row.spans})
        before, after = len(self.encoder.frame.before), len(self.encoder.frame.after)
        items = []
        for row in rows:
            ids, words = self._tokens_and_words(row.text)
            tag_at = dict(zip(words, to_tags(list(words.values()), row.spans, labels), strict=True))
            tags = [tag_at.get(position, IGNORED) for position in range(len(ids))]
            for chunk in pieces(len(ids), self._max_tokens):
                items.append({"tokens": ids[chunk], "labels": [IGNORED] * before + tags[chunk] + [IGNORED] * after})

        def loss(logits: Tensor, batch: Batch) -> Tensor:
            total = cross_entropy(logits.flatten(0, 1), batch["labels"].flatten(), reduction="sum")
            return total / (batch["labels"] != IGNORED).sum().clamp(min=1)  # a batch may have no words

        trained = self._train(items, 1 + 2 * len(labels), loss)

        def predict(texts: Sequence[str]) -> list[list[Span]]:
            encoded = [self._tokens_and_words(text) for text in texts]
            chunked = [[ids[chunk] for chunk in pieces(len(ids), self._max_tokens)] for ids, _ in encoded]
            logits, found = iter(trained.logits([chunk for row in chunked for chunk in row])), []
            for row, (_, words) in zip(chunked, encoded, strict=True):
                best = [tag for chunk in row for tag in next(logits)[before:][: len(chunk)].argmax(1).tolist()]
                found.append(to_spans(list(words.values()), [best[position] for position in words], labels))
            return found

        return predict

    @property
    def _max_tokens(self) -> int:
        return min(MAX_TOKENS, self.encoder.frame.window)

    def _tokens_and_words(self, text: str) -> tuple[list[int], dict[int, tuple[int, int]]]:
        """Returns the text's tokens, and each word's character range, keyed by the position of its first token."""
        encoding = self.encoder.encode(text)
        ranges, word_ids, words = encoding["offset_mapping"], encoding.word_ids(), {}
        for _, group in groupby(range(len(ranges)), key=word_ids.__getitem__):
            positions = list(group)
            start, end = ranges[positions[0]][0], ranges[positions[-1]][1]
            if word := text[start:end].lstrip():
                words[positions[0]] = end - len(word), end
        return encoding["input_ids"], words

    def _train(self, items: Sequence[Example], outputs: int, loss: Callable[[Tensor, Batch], Tensor]) -> _TokenScoring:
        seed = self.seed % 2**32  # Trainer takes no larger seed
        settings = TrainSettings(self.steps, batch_size=BATCH_SIZE, learning_rate=self.learning_rate, seed=seed)
        return train(lambda: _TokenScoring(self.encoder, outputs, loss), items, settings, self.on_step)
