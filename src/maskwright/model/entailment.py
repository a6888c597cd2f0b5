"""An entailment (NLI) model: how likely it is that one text follows from another.

A classifier with the label `usable` runs here too. It tells whether the second text is a sound paraphrase of the first.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor

from maskwright.errors import ModelError
from maskwright.model import hardware
from maskwright.model.families import classifier_head, is_known_family, pack_encoder
from maskwright.model.frame import MAX_WINDOW, SpecialTokens, padded_batches
from maskwright.model.layers import PackedEncoder
from maskwright.model.loading import load_classifier, revision
from maskwright.model.packed import GROUP_TOKENS, PackedRow, encode_rows
from maskwright.model.prepared import MAX_PARAMETERS, PreparedFile
from maskwright.text.batches import batched
from maskwright.text.characters import encodable

Pair = tuple[str, str]  # a premise and a hypothesis

USABLE = "usable"
_ACCEPTING, _REFUSING = ("entail", USABLE), "contradict"  # how the labels start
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
        self,
        name: str,
        device: str = "auto",
        precision: str = "fp32",
        trust_remote_code: bool = False,
        use_prepared: bool = False,
    ) -> None:
        """Loads the model. `precision` holds only on the packed path, and only if results stay close to fp32's."""
        self.name, self.precision = name, precision
        file = PreparedFile.of(name, PackedEntailment, precision) if use_prepared else None
        if file and (prepared := file.read()):
            self._classifier: PackedEntailment | _StockEntailment = prepared
            return
        model, tokenizer = load_classifier(name, trust_remote_code)
        labels = [str(model.config.id2label[index]).lower() for index in range(model.config.num_labels)]
        if sum(label.startswith(_ACCEPTING) for label in labels) != 1:
            raise ModelError(f"{name!r} is not an entailment model: none of its labels is 'entailment'.")
        longest, place = SpecialTokens.of(model, tokenizer).limit(None), hardware.choose_device(device)
        self._classifier, self.precision = _StockEntailment(model.to(place), tokenizer, labels, longest), "fp32"
        pools_first = getattr(model.config, "classifier_pooling", "") != "mean"
        if place.type == "cpu" and is_known_family(model) and pools_first and tokenizer.is_fast:
            expected = self.probabilities(_CALIBRATION_PAIRS)
            for self.precision in dict.fromkeys([precision, "fp32"]):
                self._classifier = packed = PackedEntailment.of(model, tokenizer, labels, longest, self.precision)
                self.probabilities(_CALIBRATION_PAIRS)
                if (self.probabilities(_CALIBRATION_PAIRS) - expected).abs().mean() <= _MAX_ROUNDING:
                    break
            if file and self.precision == precision and model.num_parameters() <= MAX_PARAMETERS:
                file.write(packed)

    @property
    def rates_paraphrases(self) -> bool:
        """Whether it has the label `usable`, whose probability then takes the place of entailment's."""
        return USABLE in self._classifier.labels

    def describe(self) -> dict[str, Any]:
        """Returns the model's entry in a meta file."""
        return {"name": self.name, "revision": revision(self.name), "precision": self.precision}

    @torch.inference_mode()
    def probabilities(self, pairs: Sequence[Pair]) -> Tensor:
        """Returns the probabilities [pairs, 2] of entailment and contradiction. A pair too long loses its ends."""
        if not pairs:
            return torch.zeros(0, 2)
        shares = self._classifier.logits([(encodable(a), encodable(b)) for a, b in pairs]).float().softmax(1).cpu()
        kinds = ([label.startswith(kind) for label in self._classifier.labels] for kind in (_ACCEPTING, _REFUSING))
        return torch.stack([shares[:, torch.tensor(kind)].sum(1) for kind in kinds], 1)


class _StockEntailment:
    """transformers' own forward pass, on batches of similar length."""

    def __init__(self, model: Any, tokenizer: Any, labels: Sequence[str], longest: int) -> None:
        self._model, self._tokenizer, self.labels, self._longest = model, tokenizer, labels, longest
        self._lock = threading.Lock()  # truncation changes the tokenizer's state

    def logits(self, pairs: Sequence[Pair]) -> Tensor:
        sides = map(list, zip(*pairs, strict=True))
        with self._lock:
            encoded = self._tokenizer(*sides, truncation=True, max_length=self._longest, split_special_tokens=True)
        rows = [{name: values[index] for name, values in encoded.items()} for index in range(len(pairs))]
        lengths, logits = [len(row["input_ids"]) for row in rows], dict[int, Tensor]()
        budget = _STOCK_BATCH_TOKENS * (1 if self._model.device.type == "cpu" else 16)
        for batch in padded_batches(self._model, lengths, budget):
            inputs = self._tokenizer.pad([rows[i] for i in batch], return_tensors="pt", verbose=False)
            logits.update(zip(batch, self._model(**inputs.to(self._model.device)).logits, strict=True))
        return torch.stack([logits[index] for index in range(len(rows))])


@dataclass(frozen=True)
class PackedEntailment:
    """The packed encoder, whose last layer runs only at the first token."""

    encoder: PackedEncoder
    tokenizer: Tokenizer
    marks_segments: bool
    labels: Sequence[str]

    def __post_init__(self) -> None:
        self.tokenizer.encode_special_tokens = True  # as plain text

    @classmethod
    def of(cls, model: Any, tokenizer: Any, labels: Sequence[str], longest: int, precision: str) -> "PackedEntailment":
        encoder = replace(pack_encoder(model, precision, MAX_WINDOW, with_head=False), head=classifier_head(model))
        backend = tokenizer.backend_tokenizer
        backend.no_padding()
        backend.enable_truncation(longest, direction=tokenizer.truncation_side)
        return cls(encoder, backend, "token_type_ids" in tokenizer.model_input_names, labels)

    def logits(self, pairs: Sequence[Pair]) -> Tensor:
        rows, first = [], torch.tensor([0])
        for encoding in self.tokenizer.encode_batch(pairs):
            segments = torch.tensor(encoding.type_ids) if self.marks_segments else None
            rows.append(PackedRow(torch.tensor(encoding.ids), torch.arange(len(encoding)), first, None, segments))
        groups = batched(rows, lambda row: len(row.tokens), GROUP_TOKENS)
        return self.encoder.head(torch.cat([encode_rows(self.encoder, group) for group in groups]))
