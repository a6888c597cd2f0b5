"""Any encoder's hidden states, for metrics and for the small models that evaluate a corpus."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from maskwright.errors import ModelError
from maskwright.model.frame import SpecialTokens, padded_batches
from maskwright.model.hardware import choose_device
from maskwright.model.loading import load_encoder
from maskwright.model.vocabulary import tokenise

_BATCH_TOKENS = 2048


class Encoder:
    def __init__(self, name: str, device: str = "auto", trust_remote_code: bool = False) -> None:
        model, self.tokenizer = load_encoder(name, trust_remote_code)
        if not self.tokenizer.is_fast:
            raise ModelError(f"The tokenizer of {name!r} gives no offsets. Use a model with a tokenizer.json.")
        self.name, self.frame = name, SpecialTokens.of(model, self.tokenizer)
        self.model = model.to(choose_device(device))

    def encode(self, text: str) -> Any:
        """Returns `input_ids`, `offset_mapping` and `word_ids()`, without special tokens."""
        return tokenise(self.tokenizer, text, return_offsets_mapping=True)

    def batch(self, rows: Sequence[Sequence[int]]) -> dict[str, Tensor]:
        """Returns the model's input: the rows between special tokens, and padded."""
        wrapped = [self.frame.wrap(torch.tensor(row, dtype=torch.long)) for row in rows]
        tokens = pad_sequence(wrapped, batch_first=True, padding_value=self.tokenizer.pad_token_id or 0)
        present = pad_sequence([torch.ones_like(row) for row in wrapped], batch_first=True)
        return {"input_ids": tokens.to(self.model.device), "attention_mask": present.to(self.model.device)}

    @torch.no_grad()
    def states(self, rows: Sequence[Sequence[int]], layer: int = -1, model: Any = None) -> list[Tensor]:
        """Returns each row's states [tokens with the special ones, width]. `model` may be a fine-tuned copy."""
        states: dict[int, Tensor] = {}
        special = len(self.frame.before) + len(self.frame.after)
        for batch in padded_batches(self.model, [len(row) + special for row in rows], _BATCH_TOKENS):
            output = (model or self.model)(**self.batch([rows[i] for i in batch]), output_hidden_states=layer != -1)
            hidden = output.last_hidden_state if layer == -1 else output.hidden_states[layer]
            states.update((i, row[: len(rows[i]) + special]) for i, row in zip(batch, hidden, strict=True))
        return [states[index] for index in range(len(rows))]


def pieces(count: int, longest: int) -> list[slice]:
    """Split `count` tokens into the fewest equal pieces of at most `longest`. There is always at least one."""
    number = max(1, -(-count // longest))
    return [slice(count * index // number, count * (index + 1) // number) for index in range(number)]
