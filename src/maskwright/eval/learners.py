"""The small classifier and tagger that show what a corpus is worth as training data."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from maskwright.io.records import Record
from maskwright.model.encoder import Encoder, pieces
from maskwright.result import Span
from maskwright.text.classes import Label, LabelScheme

BATCH_SIZE, LEARNING_RATE, TOKENS = 16, 2e-4, 126
_IGNORED = -100
_POOL = 6  # batches that are sorted together


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())), torch.enable_grad():
        torch.manual_seed(seed)
        yield


def batches(lengths: Sequence[int], steps: int) -> list[list[int]]:
    """Shuffled passes over the items, for a fixed number of steps. Fewer items are simply seen more often.

    Items of like length share a batch, since padding would double the time.
    """
    order = torch.cat([torch.randperm(len(lengths)) for _ in range(-(-steps * BATCH_SIZE // len(lengths)))])
    made: list[list[int]] = []
    for pool in order[: steps * BATCH_SIZE].split(_POOL * BATCH_SIZE):
        grouped = torch.tensor(sorted(pool.tolist(), key=lengths.__getitem__)).view(-1, BATCH_SIZE)
        made += grouped[torch.randperm(len(grouped))].tolist()
    return made


@dataclass(frozen=True)
class Learner:
    """Fine-tunes a copy of an encoder under a linear head."""

    encoder: Encoder
    steps: int
    seed: int = 0
    on_step: Callable[[], None] = lambda: None
    learning_rate: float = LEARNING_RATE

    def classifier(self, rows: Sequence[Record]) -> Callable[[Sequence[str]], list[Label]]:
        """It reads the opening of each text."""
        rows = [row for row in rows if row.label]
        scheme = LabelScheme([row.label for row in rows])
        targets = torch.tensor([scheme.targets(row.label) for row in rows], device=self.encoder.model.device)

        def loss(logits: Tensor, present: Tensor, batch: list[int]) -> Tensor:
            pooled = (logits * present[:, :, None]).sum(1) / present.sum(1, keepdim=True)
            return (binary_cross_entropy_with_logits if scheme.several else cross_entropy)(pooled, targets[batch])

        def openings(texts: Sequence[str]) -> list[list[int]]:
            return [self.encoder.encode(text[: 20 * TOKENS])["input_ids"][: self._window] for text in texts]

        run = self._fit(openings([row.text for row in rows]), len(scheme.classes), loss)

        def predict(texts: Sequence[str]) -> list[Label]:
            scores = [logits.mean(0) for logits in run(openings(texts))]
            chosen = [(row == row.max()) | ((row > 0) & scheme.several) for row in scores]
            return [
                tuple(name for name, has in zip(scheme.classes, row.tolist(), strict=True) if has) for row in chosen
            ]

        return predict

    def tagger(self, rows: Sequence[Record]) -> Callable[[Sequence[str]], list[list[Span]]]:
        """It tags the first token of each word, with O, or with B or I of a label. Of nested spans it learns one."""
        labels = sorted({span.label for row in rows for span in row.spans})
        before = len(self.encoder.frame.before)
        tokens, tags = [], []
        for row in rows:
            ids, words = self._words(row.text)
            wanted = [_IGNORED] * len(ids)
            for position, tag in zip(words, _tags(list(words.values()), row.spans, labels), strict=True):
                wanted[position] = tag
            for piece in pieces(len(ids), self._window):
                tokens.append(ids[piece])
                tags.append([_IGNORED] * before + wanted[piece])

        def loss(logits: Tensor, present: Tensor, batch: list[int]) -> Tensor:
            wanted = [tags[index] + [_IGNORED] * (logits.shape[1] - len(tags[index])) for index in batch]
            targets = torch.tensor(wanted, device=logits.device)
            total = cross_entropy(logits.flatten(0, 1), targets.flatten(), reduction="sum")
            return total / (targets != _IGNORED).sum().clamp(min=1)

        run = self._fit(tokens, 1 + 2 * len(labels), loss)

        def predict(texts: Sequence[str]) -> list[list[Span]]:
            encoded = [self._words(text) for text in texts]
            cut = [[ids[piece] for piece in pieces(len(ids), self._window)] for ids, _ in encoded]
            logits, found = iter(run([piece for row in cut for piece in row])), []
            for row, (_, words) in zip(cut, encoded, strict=True):
                best = [tag for piece in row for tag in next(logits)[before:][: len(piece)].argmax(1).tolist()]
                found.append(_spans(list(words.values()), [best[position] for position in words], labels))
            return found

        return predict

    @property
    def _window(self) -> int:
        return min(TOKENS, self.encoder.frame.window)

    def _words(self, text: str) -> tuple[list[int], dict[int, tuple[int, int]]]:
        """The text's tokens, and the range of each word by the position of its first."""
        encoding = self.encoder.encode(text)
        ranges, numbers, words = encoding["offset_mapping"], encoding.word_ids(), {}
        for _, group in groupby(range(len(ranges)), key=numbers.__getitem__):
            positions = list(group)
            start, end = ranges[positions[0]][0], ranges[positions[-1]][1]
            if word := text[start:end].lstrip():
                words[positions[0]] = end - len(word), end
        return encoding["input_ids"], words

    def _fit(
        self, rows: Sequence[list[int]], outputs: int, loss: Callable[[Tensor, Tensor, list[int]], Tensor]
    ) -> Callable[[Sequence[list[int]]], list[Tensor]]:
        """`loss` takes logits [rows, tokens, outputs], which tokens are present, and the rows' indices."""
        with seeded(self.seed):
            model = copy.deepcopy(self.encoder.model).train().requires_grad_(True)
            head = torch.nn.Linear(model.config.hidden_size, outputs).to(model.device)
            model.get_input_embeddings().requires_grad_(False)  # half of a small model, and few rows teach it little
            weights = [weight for weight in (*model.parameters(), *head.parameters()) if weight.requires_grad]
            optimizer = torch.optim.AdamW(weights, self.learning_rate, fused=True)
            schedule = torch.optim.lr_scheduler.LambdaLR(
                optimizer, lambda step: min(10 * (step + 1) / self.steps, (1 - step / self.steps) / 0.9, 1)
            )
            for batch in batches([len(row) for row in rows], self.steps):
                inputs = self.encoder.batch([rows[index] for index in batch])
                loss(head(model(**inputs).last_hidden_state), inputs["attention_mask"], batch).backward()
                torch.nn.utils.clip_grad_norm_(weights, 1.0)
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()
                self.on_step()
        model.eval()
        head.requires_grad_(False)

        def run(rows: Sequence[list[int]]) -> list[Tensor]:
            parts = (rows[start : start + 512] for start in range(0, len(rows), 512))
            return [head(states).cpu() for part in parts for states in self.encoder.states(part, model=model)]

        return run


def _tags(words: Sequence[tuple[int, int]], spans: Sequence[Span], labels: list[str]) -> list[int]:
    """0 is O; 1 + 2k is B of label k, and 2 + 2k its I."""
    tags = [0] * len(words)
    for span in sorted(spans, key=lambda span: span.start - span.end):
        inside = [index for index, (start, end) in enumerate(words) if start < span.end and span.start < end]
        if not any(tags[index] for index in inside):
            for count, index in enumerate(inside):
                tags[index] = 1 + 2 * labels.index(span.label) + bool(count)
    return tags


def _spans(words: Sequence[tuple[int, int]], tags: Sequence[int], labels: list[str]) -> list[Span]:
    spans: list[Span] = []
    for (start, end), tag, before in zip(words, tags, [0, *tags], strict=False):
        if tag and tag % 2 == 0 and before in (tag, tag - 1):
            spans[-1] = Span(spans[-1].start, end, spans[-1].label)
        elif tag:
            spans.append(Span(start, end, labels[(tag - 1) // 2]))
    return spans
