"""A tokenizer that needs no import of transformers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from tokenizers import Encoding, Tokenizer


class _Encoded(dict[str, Any]):
    def __init__(self, encoding: Encoding) -> None:
        super().__init__(input_ids=encoding.ids, offset_mapping=encoding.offsets)
        self.word_ids = lambda: encoding.word_ids


@dataclass(frozen=True)
class BareTokenizer:
    """The part of transformers' tokenizer that `Vocabulary` uses, under the same names."""

    backend: Tokenizer
    mask_token: str
    mask_token_id: int
    unk_token_id: int | None
    all_special_ids: Sequence[int]
    is_fast: ClassVar[bool] = True

    def __post_init__(self) -> None:
        self.backend.no_truncation()
        self.backend.no_padding()
        self.backend.encode_special_tokens = True  # as plain text

    @classmethod
    def of(cls, stock: Any) -> "BareTokenizer":
        """Builds a bare tokenizer from one of transformers' fast ones."""
        return cls(
            stock.backend_tokenizer, stock.mask_token, stock.mask_token_id, stock.unk_token_id, stock.all_special_ids
        )

    def encode_plain(self, text: str | Sequence[str]) -> dict[str, Any]:
        """Returns the tokens of one text or many, with no special token. One text also gets its offsets and words."""
        if isinstance(text, str):
            return _Encoded(self.backend.encode(text, add_special_tokens=False))
        return {"input_ids": [encoding.ids for encoding in self.backend.encode_batch(text, add_special_tokens=False)]}

    def decode(self, tokens: Sequence[int], clean_up_tokenization_spaces: Literal[False]) -> str:
        return str(self.backend.decode(tokens, skip_special_tokens=False))

    def get_vocab(self) -> dict[str, int]:
        return dict(self.backend.get_vocab())

    def convert_ids_to_tokens(self, ids: Sequence[int]) -> list[str]:
        return [str(self.backend.id_to_token(index)) for index in ids]

    def convert_tokens_to_string(self, tokens: list[str]) -> str:
        decoder = self.backend.decoder
        return " ".join(tokens) if decoder is None else str(decoder.decode(tokens))
