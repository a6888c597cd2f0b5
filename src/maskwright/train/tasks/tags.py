"""Tagging: a BIO tag on the first token of each word. A long text is read in windows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from torch import Tensor
from torch.nn.functional import cross_entropy
from transformers import AutoModelForTokenClassification

from maskwright.model.predictor import Predictor
from maskwright.model.task_record import TaskRecord
from maskwright.model.token_words import TokenWords
from maskwright.result import Span
from maskwright.text.tagging import tag_names, to_tags
from maskwright.text.transitions import count_transitions
from maskwright.train.examples import Example
from maskwright.train.objective import IGNORED, Batch, padded
from maskwright.train.tasks.base import TaskObjective
from maskwright.train.tasks.rows import TaskRow


class Tag(TaskObjective):
    head = AutoModelForTokenClassification
    probe_penalty, frozen_share = 1.0, 0.25

    def head_config(self, rows: Sequence[TaskRow]) -> dict[str, Any]:
        self._labels = sorted({label for row in rows for *_, label in row.label})
        names = tag_names(self._labels)
        return {"id2label": dict(enumerate(names)), "label2id": {name: n for n, name in enumerate(names)}}

    def prepare(self, rows: Sequence[TaskRow]) -> None:
        names, counts = tag_names(self._labels), count_transitions(self._tagged(row)[1] for row in rows)
        self._transitions = [(names[tag], names[following], count) for tag, following, count in counts]

    def record(self, record: TaskRecord) -> None:
        super().record(replace(record, transitions=self._transitions))

    def items(self, texts: Sequence[TaskRow]) -> list[Example]:
        items: list[Example] = []
        for text, tags in map(self._tagged, texts):
            for window in text.windows(self.frame.room(1)):
                sequence = self.frame.join([text.tokens[window.start : window.end]])
                labels = [IGNORED] * len(sequence["input_ids"])
                for word in window.slots:
                    labels[len(self.frame.before) + text.places[word].start - window.start] = tags[word]
                items.append({"sequences": [sequence], "labels": labels})
        return items

    def collate(self, examples: Sequence[Example]) -> Batch:
        rows = [example["sequences"][0] | {"labels": example["labels"]} for example in examples]
        return padded(rows, self.tokenizer.pad_token_id or 0)

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        logits = model(**self.inputs(batch)).logits.float()
        return {"loss": cross_entropy(logits.flatten(0, 1), batch["labels"].flatten())}

    def predict(self, rows: Sequence[TaskRow]) -> list[Any]:
        record = TaskRecord(sequence_length=self.frame.longest, transitions=self._transitions)
        predictor = Predictor(self.model, self.tokenizer, "tag", record)
        return [[(s.start, s.end, s.label) for s in found.value] for found in predictor([row.texts for row in rows])]

    def _tagged(self, row: TaskRow) -> tuple[TokenWords, list[int]]:
        text = TokenWords.of(self.tokenizer, row.texts[0])
        return text, to_tags(text.words, [Span(*span) for span in row.label], self._labels)
