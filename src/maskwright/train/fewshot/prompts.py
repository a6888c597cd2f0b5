"""Examples and a question as tokens."""

from collections.abc import Sequence
from typing import Any

from maskwright.model.vocabulary import tokenise
from maskwright.train.fewshot.training_tasks import Shot

_LONGEST_PROMPT = 2048


class Prompter:
    """Examples as tokens, laid out alike in training and in an exam."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.longest = min(getattr(model.config, "max_position_embeddings", None) or _LONGEST_PROMPT, _LONGEST_PROMPT)
        self.tokenizer = tokenizer
        opening = tokenizer("a")["input_ids"][:1]
        self._opening: list[int] = opening if opening == [tokenizer.bos_token_id] else []

    def encode(self, text: str) -> list[int]:
        return list(tokenise(self.tokenizer, text)["input_ids"])

    def heading(self, instruction: str) -> list[int]:
        return self._opening + self.encode(f"Definition: {instruction}\n" if instruction else "")

    def prompt(self, instruction: str, shots: Sequence[Shot], question: str, room: int) -> list[int]:
        """With as many of the shots as fit. If the rest is too long alone, it loses its start."""
        tokens, last = self.heading(instruction), self.encode(Shot(question, "").prompt)
        for shot in shots:
            if len(tokens) + len(more := self.encode(shot.prompt) + self.encode(shot.answer)) + len(last) <= room:
                tokens += more
        return (tokens + last)[-room:]
