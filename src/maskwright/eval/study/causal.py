"""The causal baseline of Micheletti et al.: T5 or BART, trained to write a text from its unmasked tokens alone."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from maskwright.config.model import ModelSettings
from maskwright.errors import MaskwrightWarning
from maskwright.eval.study.corpora import truncate
from maskwright.eval.study.corruption import Corruption
from maskwright.eval.study.plan import Plan
from maskwright.model.hardware import choose_device
from maskwright.model.loading import load_sequence_model, quiet_transformers
from maskwright.text.characters import encodable
from maskwright.train.examples import Example
from maskwright.train.objective import Objective

_SLACK = 2  # the causal tokenizer may need this many tokens for each token of the masked model
_BATCH = 100


class CausalBaseline(Objective):
    """The training objective, which also writes once trained. One model learns all of the study's modes."""

    def __init__(self, model: ModelSettings, plan: Plan, corruption: Corruption) -> None:
        self.model, self.tokenizer = load_sequence_model(model.model, model.trust_remote_code)
        self._device, self._tokens, self._modes, self._corruption = model.device, plan.tokens, plan.modes, corruption
        self._longest = min(_SLACK * plan.tokens, getattr(self.model.config, "max_position_embeddings", 1 << 30) - 2)

    def items(self, texts: Sequence[str]) -> list[str]:
        """Split the texts into pieces of the study's length."""
        items = []
        for text in texts:
            while text:
                items.append(truncate(text, self._tokens, self._corruption.token_ranges))
                text = text[len(items[-1]) :].lstrip()
        return items

    def example(self, item: str, draw: np.random.Generator) -> Example:
        with warnings.catch_warnings(action="ignore", category=MaskwrightWarning):
            mode = self._modes[draw.integers(len(self._modes))]
            corrupted = self._corruption.corrupt(item, mode, int(draw.integers(1 << 30)))
        return {"input_ids": self._encode(corrupted).input_ids, "labels": self._encode(item).input_ids}

    def loss(self, model: torch.nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        return {"loss": model(**batch).loss}

    @torch.inference_mode()
    def write(self, corrupted: Sequence[str]) -> list[str]:
        """Decode greedily, like the masked models. Repeated 4-grams are banned, since the model would loop."""
        model, texts = self.model.to(choose_device(self._device)), []
        for start in range(0, len(corrupted), _BATCH):
            rows = [self._encode(text).input_ids for text in corrupted[start : start + _BATCH]]
            with quiet_transformers():
                inputs = self.tokenizer.pad({"input_ids": rows}, return_tensors="pt").to(model.device)
                written = model.generate(
                    **inputs, max_new_tokens=self._longest, do_sample=False, num_beams=1, no_repeat_ngram_size=4
                )
            texts += [text.strip() for text in self.tokenizer.batch_decode(written, skip_special_tokens=True)]
        return texts

    def _encode(self, text: str) -> Any:
        return self.tokenizer(encodable(text), truncation=True, max_length=self._longest, split_special_tokens=True)
