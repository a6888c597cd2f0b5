"""An entailment (NLI) model: how likely it is that one text follows from another."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from maskwright.errors import ModelError
from maskwright.model import hardware
from maskwright.model.families import is_known_family, pack_encoder
from maskwright.model.frame import MAX_WINDOW, SpecialTokens, padded_batches
from maskwright.model.loading import load_classifier, revision
from maskwright.model.packed import GROUP_TOKENS, PackedRow, encode_rows
from maskwright.text.batches import batched
from maskwright.text.characters import encodable

Pair = tuple[str, str]  # a premise and a hypothesis

_STOCK_BATCH_TOKENS = 1024
_MAX_ROUNDING = 0.05  # the mean change in probability at which a precision still agrees with fp32
# int8 layers calibrate on their first input. The same pairs then show whether they agree with fp32.
_CALIBRATION_PAIRS = [
    ("In March 2011, the council voted 9-4 to sell the old library.", "The council decided to sell a building."),
    ('"I never thought so," said Maria, who runs the café.', "Maria had always thought so."),
    ("there were no serious side effects", "there were no severe side effects"),
    ("He grabs the keys and drives off!", "He loses the keys and drives off!"),
    ("can you help me find my", "can you help me locate my"),
    ("The ferry left an hour late", "The train left an hour late"),
]


class EntailmentModel:
    def __init__(
        self, name: str, device: str = "auto", precision: str = "fp32", trust_remote_code: bool = False
    ) -> None:
        """`precision` is a wish. It holds only on the packed path, and only if the results stay close to fp32's."""
        model, self._tokenizer = load_classifier(name, trust_remote_code)
        labels = [str(model.config.id2label[index]).lower() for index in range(model.config.num_labels)]
        if len(entailed := [index for index, label in enumerate(labels) if label.startswith("entail")]) != 1:
            raise ModelError(f"{name!r} is not an entailment model: none of its labels is 'entailment'.")
        self._entailed, self._lock = entailed[0], threading.Lock()
        self._contradicted = [index for index, label in enumerate(labels) if label.startswith("contradict")]
        self._longest, place = SpecialTokens.of(model, self._tokenizer).limit(None), hardware.choose_device(device)
        self._logits: Callable[[Sequence[Any]], Tensor] = _StockClassifier(model.to(place), self._tokenizer)
        self.name, self.precision = name, "fp32"
        if place.type == "cpu" and is_known_family(model) and getattr(model.config, "classifier_pooling", "") != "mean":
            expected = self.probabilities(_CALIBRATION_PAIRS)
            for self.precision in dict.fromkeys([precision, "fp32"]):
                self._logits = _PackedClassifier(model, self.precision)
                self.probabilities(_CALIBRATION_PAIRS)
                if (self.probabilities(_CALIBRATION_PAIRS) - expected).abs().mean() <= _MAX_ROUNDING:
                    break

    def describe(self) -> dict[str, Any]:
        """Its entry in a meta file."""
        return {"name": self.name, "revision": revision(self.name), "precision": self.precision}

    @torch.inference_mode()
    def probabilities(self, pairs: Sequence[Pair]) -> Tensor:
        """[pairs, 2]: of entailment, and of contradiction. A pair that is too long for the model loses its ends."""
        if not pairs:
            return torch.zeros(0, 2)
        premises, hypotheses = ([encodable(text) for text in side] for side in zip(*pairs, strict=True))
        with self._lock:  # truncation changes the tokenizer's state
            encoded = self._tokenizer(
                premises, hypotheses, truncation=True, max_length=self._longest, split_special_tokens=True
            )
        rows = [{name: values[index] for name, values in encoded.items()} for index in range(len(pairs))]
        shares = self._logits(rows).float().softmax(1).cpu()
        return torch.stack([shares[:, self._entailed], shares[:, self._contradicted].sum(1)], 1)


class _StockClassifier:
    """transformers' own forward pass, on rows of similar length."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self._model, self._tokenizer = model, tokenizer

    def __call__(self, rows: Sequence[Any]) -> Tensor:
        lengths, logits = [len(row["input_ids"]) for row in rows], dict[int, Tensor]()
        budget = _STOCK_BATCH_TOKENS * (1 if self._model.device.type == "cpu" else 16)
        for batch in padded_batches(self._model, lengths, budget):
            inputs = self._tokenizer.pad([rows[i] for i in batch], return_tensors="pt", verbose=False)
            logits.update(zip(batch, self._model(**inputs.to(self._model.device)).logits, strict=True))
        return torch.stack([logits[index] for index in range(len(rows))])


class _PackedClassifier:
    """The packed encoder, whose last layer runs only at the first token."""

    def __init__(self, model: Any, precision: str) -> None:
        self._encoder, self._head = pack_encoder(model, precision, MAX_WINDOW, with_head=False), _head_of(model)

    def __call__(self, rows: Sequence[Any]) -> Tensor:
        packed, first = [], torch.tensor([0])
        for row in rows:
            tokens = torch.tensor(row["input_ids"])
            segments = torch.tensor(row["token_type_ids"]) if "token_type_ids" in row else None
            packed.append(PackedRow(tokens, torch.arange(len(tokens)), first, None, segments))
        groups = batched(packed, lambda row: len(row.tokens), GROUP_TOKENS)
        return self._head(torch.cat([encode_rows(self._encoder, group) for group in groups]).float())


def _head_of(model: Any) -> Callable[[Tensor], Tensor]:
    """From the first token's state [n, hidden] to logits. It holds no reference to the encoder's fp32 weights."""
    family, as_rows = model.config.model_type, torch.nn.Unflatten(0, (-1, 1))
    if family == "bert":
        return torch.nn.Sequential(as_rows, model.base_model.pooler, model.classifier)
    if family == "distilbert":
        return torch.nn.Sequential(model.pre_classifier, torch.nn.ReLU(), model.classifier)
    return torch.nn.Sequential(model.head if family == "modernbert" else as_rows, model.classifier)
