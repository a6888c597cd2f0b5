"""Answers that are a span of a passage, as in SQuAD. A long passage is read in windows that overlap by half."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from transformers import AutoModelForQuestionAnswering

from maskwright.train.examples import Example
from maskwright.train.objective import Batch
from maskwright.train.tasks.base import TaskObjective
from maskwright.train.tasks.rows import TaskRow

MAX_ANSWER_TOKENS = 30
_ANSWERABLE_WEIGHT = 0.5


class Spans(TaskObjective):
    head = AutoModelForQuestionAnswering

    def prepare(self, rows: Sequence[TaskRow]) -> None:
        """Adds a classifier for whether there is an answer, if some rows have none (Yang et al. 2019)."""
        self._may_abstain = not all(row.label for row in rows)
        if self._may_abstain:
            self.model.answerable = torch.nn.Linear(self.model.config.hidden_size, 1)

    def items(self, texts: Sequence[TaskRow]) -> list[Example]:
        return [window for row in texts for window in self._windows(row)]

    def _windows(self, row: TaskRow) -> Iterator[Example]:
        """Yields a row's windows. One that does not contain the whole first answer is labelled with position 0."""
        room, (question, passage) = self.frame.room(2), map(self.vocabulary.encode, row.texts)
        self.truncated += len(question) > room // 2
        question, ranges = question[: room // 2], self.vocabulary.offsets(row.texts[1], "--kind span")
        size, passage_start = room - len(question), len(self.frame.before) + len(question) + len(self.frame.between)
        begin, end = (row.label[0][0], row.label[0][0] + len(row.label[0][1])) if row.label else (0, 0)
        inside = [index for index, (left, right) in enumerate(ranges) if left < end and right > begin]
        step = max(1, size // 2)
        for start in range(0, max(len(passage) - size, 0) + step, step):
            has_answer = inside and start <= inside[0] and inside[-1] < start + size
            shift = passage_start - start
            yield {
                "sequences": [self.frame.join([question, passage[start : start + size]])],
                "labels": [inside[0] + shift, inside[-1] + shift] if has_answer else [0, 0],
                "passage_start": passage_start,
                "ranges": torch.tensor(ranges[start : start + size], dtype=torch.int32),
            }

    def _scores(self, model: Any, batch: Batch) -> tuple[Tensor, Tensor]:
        """Returns the start and end logits [rows, 2, positions], and the logit that there is an answer [rows]."""
        states: list[Tensor] = []
        with self.model.base_model.register_forward_hook(lambda _, __, output: states.append(output[0][:, 0].float())):
            output = model(**self.inputs(batch))
        logits = torch.stack([output.start_logits, output.end_logits], 1).float()
        answerable = self.model.answerable(states[0])[:, 0] if self._may_abstain else torch.ones_like(states[0][:, 0])
        return logits.masked_fill(batch["attention_mask"][:, None] == 0, -torch.inf), answerable

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        logits, answerable = self._scores(model, batch)
        span = cross_entropy(logits.transpose(1, 2), batch["labels"])
        if not self._may_abstain:
            return {"loss": span}
        detection = binary_cross_entropy_with_logits(answerable, (batch["labels"][:, 0] > 0).float())
        return {"loss": span + _ANSWERABLE_WEIGHT * detection, "span": span, "answerable": detection}

    @torch.inference_mode()
    def predict(self, rows: Sequence[TaskRow]) -> list[str]:
        """Returns the best span of the windows that are predicted to have an answer, or "" if there are none."""
        windows = [(number, window) for number, row in enumerate(rows) for window in self._windows(row)]
        best = [(-torch.inf, "")] * len(rows)
        for indices, batch in self.batches([window for _, window in windows]):
            for index, logits, answerable in zip(indices, *self._scores(self.model, batch), strict=True):
                number, window = windows[index]
                if answerable > 0 and len(ranges := window["ranges"]):
                    score, first, last = best_span(logits[:, window["passage_start"] :][:, : len(ranges)])
                    text = rows[number].texts[1][ranges[first, 0] : ranges[last, 1]].strip()
                    best[number] = max(best[number], (score, text))
        return [text for _, text in best]


def best_span(logits: Tensor) -> tuple[float, int, int]:
    """Returns the score, first and last position of the best span that is not too long, from logits [2, positions]."""
    sums = logits[0][:, None] + logits[1]
    sums = sums.masked_fill(~torch.ones_like(sums, dtype=torch.bool).triu().tril(MAX_ANSWER_TOKENS - 1), -torch.inf)
    return float(sums.max()), *divmod(int(sums.argmax()), len(sums))
