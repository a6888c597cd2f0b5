"""Entities, as a token-classification model finds them."""

import torch

from maskwright.errors import ModelError
from maskwright.model.frame import SpecialTokens
from maskwright.model.hardware import choose_device
from maskwright.model.loading import load_tagger
from maskwright.model.vocabulary import tokenise
from maskwright.text.batches import plan_windows


class EntityFinder:
    def __init__(self, name: str, device: str, trust_remote_code: bool) -> None:
        model, self._tokenizer = load_tagger(name, trust_remote_code)
        if not self._tokenizer.is_fast:
            raise ModelError(f"The tokenizer of {name!r} gives no offsets. Use an entity model with a tokenizer.json.")
        self._frame = SpecialTokens.of(model, self._tokenizer)
        self._outside = next(index for index, label in model.config.id2label.items() if label == "O")
        self._model = model.to(choose_device(device))

    @torch.inference_mode()
    def find(self, text: str) -> list[tuple[int, int]]:
        """The range of each token that is in an entity."""
        encoding = tokenise(self._tokenizer, text, return_offsets_mapping=True)
        tokens, ranges = torch.tensor(encoding["input_ids"], dtype=torch.long), encoding["offset_mapping"]
        found = []
        for window in plan_windows(len(tokens), range(len(tokens)), self._frame.window):
            row = self._frame.wrap(tokens[window.start : window.end]).to(self._model.device)
            labels = self._model(input_ids=row[None]).logits[0, len(self._frame.before) :].argmax(-1).tolist()
            found += [ranges[index] for index in window.slots if labels[index - window.start] != self._outside]
        return found
