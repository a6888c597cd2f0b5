"""One text or two in a row, between the special tokens that the tokenizer would put there."""

from collections.abc import Sequence
from typing import Any

from maskwright.errors import ModelError
from maskwright.model.frame import Frame


class PairFrame:
    def __init__(self, model: Any, tokenizer: Any, asked: int | None, usual: int) -> None:
        frame = Frame.of(model, tokenizer, 1 << 30)
        self.longest = frame.limit(asked) if asked else min(usual, frame.limit(None))
        self.before, self._after = frame.before.tolist(), frame.after.tolist()
        probe = tokenizer(tokenizer.mask_token, tokenizer.mask_token, return_token_type_ids=True)
        places = [place for place, token in enumerate(probe.input_ids) if token == tokenizer.mask_token_id]
        if len(places) != 2:
            raise ModelError(f"The tokenizer of {tokenizer.name_or_path!r} cannot join two texts.")
        self.between = probe.input_ids[places[0] + 1 : places[1]] or self._after
        self._has_types = getattr(model.config, "type_vocab_size", 0) > 1
        self._second_type = probe.token_type_ids[places[1]]

    def room(self, texts: int) -> int:
        return int(self.longest - len(self.before) - len(self._after) - len(self.between) * (texts - 1))

    def fitted(self, parts: Sequence[list[int]]) -> list[list[int]]:
        """If they are too long together, the longer loses its end first."""
        room = self.room(len(parts))
        first = parts[0][: max(room - sum(map(len, parts[1:])), room // len(parts))]
        return [first, *(part[: room - len(first)] for part in parts[1:])]

    def row(self, parts: Sequence[list[int]]) -> dict[str, list[int]]:
        opening = self.before + parts[0] + (self.between if parts[1:] else self._after)
        rest = parts[1] + self._after if parts[1:] else []
        types = {"token_type_ids": [0] * len(opening) + [self._second_type] * len(rest)} if self._has_types else {}
        return {"input_ids": opening + rest, **types}
