"""Finds entities with a token-classification model."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from maskwright.errors import ModelError
from maskwright.model.families import is_known_family, pack_encoder
from maskwright.model.frame import MAX_WINDOW, SpecialTokens
from maskwright.model.hardware import choose_device
from maskwright.model.loading import load_tagger, revision
from maskwright.model.packed import GROUP_TOKENS, PackedRow, encode_rows
from maskwright.model.precision import CALIBRATION_TEXT, TEST_TEXT
from maskwright.model.vocabulary import tokenise
from maskwright.text.batches import batched, plan_windows

_Tagger = Callable[[Sequence[Tensor]], list[Tensor]]  # maps rows of tokens to their logits [tokens, tags]

TAG_PREFIX = re.compile("^[BIELSUM]-")
_SHORT_WINDOW = 192  # taggers are trained on sentences, and longer rows cost more for each token
_MAX_ROUNDING = 0.02  # the mean change in a token's probabilities at which a precision still agrees with fp32


class TaggedToken(NamedTuple):
    start: int
    end: int
    label: str  # the likeliest one other than "O", without a prefix such as "B-"
    probability: float  # that the token is in any entity


class EntityFinder:
    def __init__(self, name: str, device: str, trust_remote_code: bool, precision: str = "fp32") -> None:
        """Loads the model. It uses `precision` only on the packed path, and only if results stay close to fp32's."""
        model, self._tokenizer = load_tagger(name, trust_remote_code)
        if not self._tokenizer.is_fast:
            raise ModelError(f"The tokenizer of {name!r} gives no offsets. Use an entity model with a tokenizer.json.")
        self._frame = SpecialTokens.of(model, self._tokenizer)
        tags = [TAG_PREFIX.sub("", model.config.id2label[index]) for index in range(model.config.num_labels)]
        self.labels, self._outside = sorted(set(tags) - {"O"}), tags.index("O")
        self._by_label = torch.tensor([[float(tag == label) for label in self.labels] for tag in tags])
        self._logits: _Tagger = partial(_stock_logits, model.to(choose_device(device)))
        self.name, self.precision = name, "fp32"
        if precision != "fp32" and model.device.type == "cpu" and is_known_family(model):
            stock, (expected,) = self._logits, self._read([TEST_TEXT], _SHORT_WINDOW)
            self._logits, self.precision = _PackedTagger(model, precision), precision
            self._read([CALIBRATION_TEXT], _SHORT_WINDOW)  # int8 layers calibrate on their first input
            if (self._read([TEST_TEXT], _SHORT_WINDOW)[0][1] - expected[1]).abs().sum(1).mean() > _MAX_ROUNDING:
                self._logits, self.precision = stock, "fp32"

    def describe(self) -> dict[str, Any]:
        """Returns the model's entry in a meta file."""
        return {"name": self.name, "revision": revision(self.name), "precision": self.precision}

    def find(self, text: str) -> list[tuple[int, int]]:
        """Returns the range of each token whose likeliest tag is that of an entity."""
        ((ranges, shares),) = self._read([text], self._frame.window)
        return [place for place, tag in zip(ranges, shares.argmax(1).tolist(), strict=True) if tag != self._outside]

    def tag(self, texts: Sequence[str], min_probability: float) -> list[list[TaggedToken]]:
        """Returns, for each text, the tokens that are at least this likely to be in an entity."""
        found = []
        for ranges, shares in self._read(texts, _SHORT_WINDOW):
            by_label = shares @ self._by_label
            tokens = zip(ranges, by_label.argmax(1).tolist(), by_label.sum(1).tolist(), strict=True)
            found.append([TaggedToken(a, b, self.labels[i], p) for (a, b), i, p in tokens if p >= min_probability])
        return found

    @torch.inference_mode()
    def _read(self, texts: Sequence[str], window: int) -> list[tuple[list[tuple[int, int]], Tensor]]:
        """Returns, for each text, its tokens' ranges and their probabilities [tokens, tags]."""
        encodings = [tokenise(self._tokenizer, text, return_offsets_mapping=True) for text in texts]
        rows, places = [], []
        for index, encoding in enumerate(encodings):
            tokens = torch.tensor(encoding["input_ids"], dtype=torch.long)
            for start, end, slots in plan_windows(len(tokens), range(len(tokens)), min(window, self._frame.window)):
                rows.append(self._frame.wrap(tokens[start:end]))
                places.append((index, len(self._frame.before) + slots[0] - start, len(slots)))
        shares = [[torch.zeros(0, len(self._by_label))] for _ in texts]
        for (index, first, count), logits in zip(places, self._logits(rows), strict=True):
            shares[index].append(logits[first : first + count].float().softmax(1).cpu())
        return [(e["offset_mapping"], torch.cat(parts)) for e, parts in zip(encodings, shares, strict=True)]


def _stock_logits(model: Any, rows: Sequence[Tensor]) -> list[Tensor]:
    """Returns each row's logits from transformers' own forward pass, a row at a time."""
    return [model(input_ids=row[None].to(model.device)).logits[0] for row in rows]


class _PackedTagger:
    def __init__(self, model: Any, precision: str) -> None:
        self._encoder = pack_encoder(model, precision, MAX_WINDOW, with_head=False)
        self._head = torch.nn.Sequential(getattr(model, "head", torch.nn.Identity()), model.classifier)

    def __call__(self, rows: Sequence[Tensor]) -> list[Tensor]:
        logits: list[Tensor] = []
        for group in batched(rows, len, GROUP_TOKENS):
            packed = [PackedRow(row, torch.arange(len(row)), torch.arange(len(row)), None) for row in group]
            logits += self._head(encode_rows(self._encoder, packed).float()).split(list(map(len, group)))
        return logits
