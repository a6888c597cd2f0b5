"""The special tokens around a row, and how long a row may be."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from maskwright.errors import OptionError

MAX_WINDOW = 512  # even if the model allows more, since a longer window costs more per token


def first_position(model: Any) -> int:
    """RoBERTa's positions start after its padding index."""
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    padding: int | None = getattr(table, "padding_idx", None)
    return 0 if padding is None else padding + 1


@dataclass(frozen=True)
class SpecialTokens:
    before: Tensor
    after: Tensor
    window: int  # the most tokens between `before` and `after`

    @classmethod
    def of(cls, model: Any, tokenizer: Any, longest: int = MAX_WINDOW) -> "SpecialTokens":
        wrapped = tokenizer(tokenizer.mask_token or tokenizer.unk_token)["input_ids"]
        bare = tokenizer(tokenizer.mask_token or tokenizer.unk_token, add_special_tokens=False)["input_ids"]
        start = wrapped.index(bare[0])
        before, after = (torch.tensor(ids, dtype=torch.long) for ids in (wrapped[:start], wrapped[start + len(bare) :]))
        positions = getattr(model.config, "max_position_embeddings", None) or MAX_WINDOW
        positions -= first_position(model)
        return cls(before, after, min(positions, tokenizer.model_max_length, longest) - len(before) - len(after))

    def limit(self, asked: int | None) -> int:
        """The length of a training sequence with its special tokens: `asked`, or by default the longest."""
        longest = self.window + len(self.before) + len(self.after)
        if asked and asked > longest:
            raise OptionError(f"sequence_length must be at most {longest} for this model; got {asked}.")
        return asked or longest

    def room(self, asked: int | None) -> int:
        """As `limit`, without the special tokens."""
        return self.limit(asked) - len(self.before) - len(self.after)

    def wrap(self, tokens: Tensor) -> Tensor:
        return torch.cat([self.before, tokens, self.after])
