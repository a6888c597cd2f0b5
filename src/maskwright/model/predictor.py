"""A trained classifier, regressor or tagger, run on texts of any length."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from maskwright.errors import ModelError
from maskwright.model.encoder import pieces
from maskwright.model.entities import TAG_PREFIX
from maskwright.model.frame import MAX_WINDOW, PairFrame, padded_batches
from maskwright.model.hardware import choose_device
from maskwright.model.linear import use_fast_linears
from maskwright.model.loading import load_classifier, load_config, load_tagger
from maskwright.model.metadata import objective_of
from maskwright.model.task_record import TaskRecord, kind_of
from maskwright.model.token_words import TokenWords
from maskwright.model.vocabulary import tokenise
from maskwright.text.tagging import best_spans, tag_names
from maskwright.text.transitions import Transitions

_BATCH_TOKENS = 1024
_BEGINS = ("B-", "S-", "U-")


class Prediction(NamedTuple):
    value: Any  # a class, a list of classes, a number, or a tuple of spans
    confidence: float | None
    shares: Sequence[float] = ()  # the probability of each class, or of each span

    @property
    def rounded_confidence(self) -> float | None:
        return self.confidence and round(self.confidence, 4)


class Predictor:
    def __init__(self, model: Any, tokenizer: Any, kind: str, record: TaskRecord) -> None:
        self._model, self._tokenizer, self.kind, self._values = model.eval(), tokenizer, kind, record.values
        self._frame = PairFrame(model, tokenizer, record.sequence_length, MAX_WINDOW)
        self._names = [str(model.config.id2label[index]) for index in range(model.config.num_labels)]
        mentions = {TAG_PREFIX.sub("", name) for name in self._names if name != "O"}
        self.labels = sorted(mentions) if kind == "tag" else self._names
        self.device, self.truncated, self._pairs = str(model.device), 0, record.transitions

    @classmethod
    def load(cls, name: str, device: str, trust_remote_code: bool) -> "Predictor":
        config = load_config(name, trust_remote_code)
        if objective_of(name, config) in ("unidir", "bidir"):
            raise ModelError(f"{name!r} has one-way attention, which predict cannot run. Use `train task --json`.")
        kind, record = kind_of(name, config.to_dict()), TaskRecord.of(name, config.to_dict())
        model, tokenizer = (load_tagger if kind == "tag" else load_classifier)(name, trust_remote_code)
        use_fast_linears(model.to(choose_device(device)), "fp32")
        return cls(model, tokenizer, kind, record)

    @torch.inference_mode()
    def __call__(self, rows: Sequence[Sequence[str]]) -> list[Prediction]:
        """Predicts for each row, which is one text or, for a classifier or regressor, two."""
        if self.kind == "tag":
            return self._tag([TokenWords.of(self._tokenizer, text) for (text,) in rows])
        windows = [self._windows([tokenise(self._tokenizer, text)["input_ids"] for text in row]) for row in rows]
        logits = iter(self._logits([window for own in windows for window in own]))
        return [self._label(torch.stack([next(logits) for _ in own]).mean(0)) for own in windows]

    def _windows(self, texts: list[list[int]]) -> list[dict[str, list[int]]]:
        """Returns a row's inputs. One long text is read in equal pieces, and a pair is cut to fit."""
        if len(texts) == 1:
            return [self._frame.join([texts[0][piece]]) for piece in pieces(len(texts[0]), self._frame.room(1))]
        kept = self._frame.truncate(texts)
        self.truncated += kept != texts
        return [self._frame.join(kept)]

    def _label(self, logits: Tensor) -> Prediction:
        if self.kind == "regress":
            return Prediction(float(logits[0]), None)
        values = [self._values.get(name, name) for name in self._names]
        if self._model.config.problem_type == "multi_label_classification":
            chosen = [value for value, logit in zip(values, logits.tolist(), strict=True) if logit > 0]
            return Prediction(chosen, float(logits.abs().min().sigmoid()), logits.sigmoid().tolist())
        shares = logits.softmax(0).tolist()
        return Prediction(values[int(logits.argmax())], max(shares), shares)

    def _tag(self, texts: Sequence[TokenWords]) -> list[Prediction]:
        to_bio, transitions = self._tag_scheme(), self._transitions()
        plans = [text.windows(self._frame.room(1)) for text in texts]
        pairs = list(zip(texts, plans, strict=True))
        logits = iter(self._logits([self._frame.join([t.tokens[w.start : w.end]]) for t, plan in pairs for w in plan]))
        found = []
        for text, plan in pairs:
            read = [[len(self._frame.before) + text.places[i].start - w.start for i in w.slots] for w in plan]
            shares = torch.cat([to_bio[:0], *(next(logits)[places].softmax(1) @ to_bio for places in read)])
            spans = best_spans(text.words, shares.clamp(min=1e-12).log().numpy(), self.labels, transitions)
            certain = [value for _, value in spans]
            least = min([*certain, *shares.amax(1).tolist()], default=1.0)
            found.append(Prediction(tuple(span for span, _ in spans), least, certain))
        return found

    def _transitions(self) -> Transitions:
        """Returns the stored transitions, or empty ones if the model was since trained for other labels."""
        numbers = {name: number for number, name in enumerate(tag_names(self.labels))}
        holds = all(numbers.keys() >= {tag, following} for tag, following, _ in self._pairs)
        counts = [(numbers[tag], numbers[following], count) for tag, following, count in self._pairs if holds]
        return Transitions(len(numbers), counts)

    def _tag_scheme(self) -> Tensor:
        """Returns a matrix from the model's tags, in any scheme, to those of `text/tagging.py`."""
        matrix = torch.zeros(len(self._names), 1 + 2 * len(self.labels))
        for row, name in zip(matrix, self._names, strict=True):
            label = TAG_PREFIX.sub("", name)
            begin = 0 if name == "O" else 1 + 2 * self.labels.index(label)
            if name == "O" or name.startswith(_BEGINS):
                row[begin] = 1
            else:  # where no tag begins a mention of this label, this one does too
                row[begin + 1], row[begin] = 1, 0.99 * (f"B-{label}" not in self._names)
        return matrix

    def _logits(self, sequences: Sequence[dict[str, list[int]]]) -> list[Tensor]:
        found, sizes = dict[int, Tensor](), [len(sequence["input_ids"]) for sequence in sequences]
        for batch in padded_batches(self._model, sizes, _BATCH_TOKENS):
            rows = [sequences[index] | {"attention_mask": [1] * sizes[index]} for index in batch]
            padding = {"input_ids": self._tokenizer.pad_token_id or 0}
            inputs = {
                name: pad_sequence([torch.tensor(row[name]) for row in rows], True, padding.get(name, 0))
                for name in rows[0]
            }
            output = self._model(**{name: values.to(self._model.device) for name, values in inputs.items()})
            found.update(zip(batch, output.logits.float().cpu(), strict=True))
        return [found[index] for index in range(len(sizes))]
