"""The special tokens around a row, and how long a row may be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import torch
from torch import Tensor

from maskwright.errors import ModelError, OptionError
from maskwright.text.batches import batched

_READ_PADDING = ("convbert", "fnet", "funnel", "mobilebert", "mra", "nystromformer", "yoso")
MAX_WINDOW = 512  # even if the model allows more, since a longer window costs more per token


def ignores_padding(model: Any) -> bool:
    """Returns whether padding leaves results alone. Some families mix neighbours past the attention mask."""
    return model.config.model_type not in _READ_PADDING


def padded_batches(model: Any, sizes: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Groups the indices of rows of similar length or, if padding would change the results, of equal length."""
    by_size = sorted(range(len(sizes)), key=sizes.__getitem__)
    for _, group in groupby(by_size, lambda index: 0 if ignores_padding(model) else sizes[index]):
        yield from batched(group, sizes.__getitem__, budget)


def first_position(model: Any) -> int:
    """Returns the model's first position id. RoBERTa's positions start after its padding index."""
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
        """Returns the length of a training sequence with its special tokens: `asked`, or by default the longest."""
        longest = self.window + len(self.before) + len(self.after)
        if asked and asked > longest:
            raise OptionError(f"sequence_length must be at most {longest} for this model; got {asked}.")
        return asked or longest

    def room(self, asked: int | None) -> int:
        """Returns the length that `limit` gives, without the special tokens."""
        return self.limit(asked) - len(self.before) - len(self.after)

    def wrap(self, tokens: Tensor) -> Tensor:
        return torch.cat([self.before, tokens, self.after])


class PairFrame:
    """Puts one text or two in a sequence, with the special tokens that the tokenizer would add."""

    def __init__(self, model: Any, tokenizer: Any, max_length: int | None, default_length: int) -> None:
        frame = SpecialTokens.of(model, tokenizer, 1 << 30)
        self.longest = frame.limit(max_length) if max_length else min(default_length, frame.limit(None))
        self.before, self._after = frame.before.tolist(), frame.after.tolist()
        probe = tokenizer(tokenizer.mask_token, tokenizer.mask_token, return_token_type_ids=True)
        masks = [index for index, token in enumerate(probe.input_ids) if token == tokenizer.mask_token_id]
        if len(masks) != 2:
            raise ModelError(f"The tokenizer of {tokenizer.name_or_path!r} cannot join two texts.")
        self.between = probe.input_ids[masks[0] + 1 : masks[1]] or self._after
        self._has_types = getattr(model.config, "type_vocab_size", 0) > 1
        self._second_type = probe.token_type_ids[masks[1]]

    def room(self, texts: int) -> int:
        return int(self.longest - len(self.before) - len(self._after) - len(self.between) * (texts - 1))

    def truncate(self, texts: Sequence[list[int]]) -> list[list[int]]:
        """Cuts texts that are too long together, the longer one first."""
        room = self.room(len(texts))
        first = texts[0][: max(room - sum(map(len, texts[1:])), room // len(texts))]
        return [first, *(text[: room - len(first)] for text in texts[1:])]

    def join(self, texts: Sequence[list[int]]) -> dict[str, list[int]]:
        first = self.before + texts[0] + (self.between if texts[1:] else self._after)
        second = texts[1] + self._after if texts[1:] else []
        types = {"token_type_ids": [0] * len(first) + [self._second_type] * len(second)} if self._has_types else {}
        return {"input_ids": first + second, **types}
