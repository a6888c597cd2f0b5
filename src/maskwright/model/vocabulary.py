"""A tokenizer as writing needs it: what each token spells, and where it can stand.

WordPiece marks the tokens that continue a word and is blind to spaces around punctuation. Byte-level BPE and
SentencePiece mark the tokens that follow a space. This module hides the difference.
"""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import Any

import regex
import torch
from torch import Tensor

from maskwright.errors import OptionError
from maskwright.model.tokenizer import BareTokenizer
from maskwright.text.characters import encodable, is_letter, is_unspaced

_WRITABLE = regex.compile(r"[^\s\p{C}\ufffd]+")
_RESERVED = regex.compile(r"\[unused\w*\]|<.+>|\|\|\|.+")
_CLOSING = frozenset(".,;:!?)]}%”’…。，、；：！？）")
_OPENING = frozenset("([{$“‘¿¡（")
_JOINING = frozenset("-'’/。，、；：！？")


class Preceding(Enum):
    """What comes just before a token in the text."""

    START = auto()  # nothing, or white space other than a plain space
    SPACE = auto()
    GAP = auto()  # a space in a text that sets its punctuation apart , like this one .
    LETTER = auto()
    MARK = auto()  # any other character
    TOKEN = auto()  # another new token, so that the model decides about the space

    @classmethod
    def after(cls, character: str, tokenised: bool = False) -> "Preceding":
        if character == " ":
            return cls.GAP if tokenised else cls.SPACE
        if not character or character.isspace():
            return cls.START
        return cls.LETTER if is_letter(character) else cls.MARK


def tokenise(tokenizer: Any, text: str | Sequence[str], **options: bool) -> Any:
    """Encode one text or many. No special token is added, and a literal one such as `[MASK]` is plain text."""
    given = encodable(text) if isinstance(text, str) else list(map(encodable, text))
    if isinstance(tokenizer, BareTokenizer):
        return tokenizer.encode_plain(given)
    return tokenizer(given, add_special_tokens=False, split_special_tokens=True, verbose=False, **options)


class Vocabulary:
    def __init__(self, tokenizer: Any, size: int) -> None:
        """Reads the tokens. `size` is the width of the model's logits, which may be padded past the tokenizer's."""
        self.mask_token: str = tokenizer.mask_token
        self.mask_id: int = tokenizer.mask_token_id
        self.unknown_id: int | None = tokenizer.unk_token_id
        self._tokenizer = tokenizer
        self.encode_word = lru_cache(1 << 16)(lambda word: tuple(self.encode(" " + word)))
        self._special = frozenset(tokenizer.all_special_ids)
        self._wordpiece = self.encode("a-b") == self.encode("a - b")
        self.cased = self.encode("The") != self.encode("the")

        anchor = tokenizer.convert_ids_to_tokens(self.encode("a"))
        lead = len(tokenizer.convert_tokens_to_string(anchor))
        self.spellings = [""] * size  # empty for a token that is never written
        self._spaced = [False] * size  # whether the token starts a new word
        ordinary = []
        for token, index in tokenizer.get_vocab().items():
            if index >= size or index in self._special or _RESERVED.fullmatch(token):
                continue
            ordinary.append(index)
            decoded = tokenizer.convert_tokens_to_string([*anchor, token])[lead:]
            spelling = decoded.removeprefix(" ")
            self._spaced[index] = decoded.startswith(" ") or (self._wordpiece and spelling == token)
            self.spellings[index] = spelling if _WRITABLE.fullmatch(spelling) else ""
        # [vocabulary] bool. The writable tokens, and also white space and parts of characters.
        self.ordinary = torch.zeros(size, dtype=torch.bool).index_fill(0, torch.tensor(ordinary), True)

    def encode_whole(self, text: str) -> list[int]:
        """Returns tokens of a source or a target, whose first word is spelled as if it followed a space."""
        return self.encode(" " + text.strip()) if text.strip() else []

    def count_words(self, tokens: Sequence[int]) -> int:
        """Counts the words of a whole text. A punctuation mark counts as one."""
        starts = (self._spaced[token] or not self.spellings[token][:1].isalnum() for token in tokens[1:])
        return 1 + sum(starts)

    def decode(self, tokens: Sequence[int]) -> str:
        """Returns the text of a whole target."""
        if all(self.spellings[token] for token in tokens):
            return self.spell(tokens)
        return regex.sub(r"[^\P{Cc}\n\t]|\ufffd", "", self._detokenise(tokens)).strip()

    def continued(self, tokens: Sequence[int]) -> str:
        """Returns the text of tokens that follow a word, with the white space that they start with."""
        anchor = self.encode("a")
        return self._detokenise([*anchor, *tokens])[len(self._detokenise(anchor)) :]

    def _detokenise(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def encode(self, text: str) -> list[int]:
        """Returns tokens of users' text, in which nothing is a special token."""
        return self._without_special(tokenise(self._tokenizer, text)["input_ids"])

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        """Does what `encode` does for many texts, on all cores."""
        return list(map(self._without_special, tokenise(self._tokenizer, texts)["input_ids"]))

    def _without_special(self, tokens: list[int]) -> list[int]:
        if self._special.isdisjoint(tokens):
            return tokens
        unknown = [] if self.unknown_id is None else [self.unknown_id]
        return [safe for token in tokens for safe in (unknown if token in self._special else [token])]

    def token_ranges(self, text: str) -> list[tuple[int, int]]:
        """Returns the start and end of each token of the text that the model knows."""
        encoding = self._encode_with_offsets(text, "unit 'token'", return_offsets_mapping=True)
        pairs = zip(encoding["input_ids"], encoding["offset_mapping"], strict=True)
        return [span for token, span in pairs if self.spellings[token]]

    def offsets(self, text: str, purpose: str) -> list[tuple[int, int]]:
        """Returns the start and end of each token of `encode`."""
        return list(self._encode_with_offsets(text, purpose, return_offsets_mapping=True)["offset_mapping"])

    def word_numbers(self, text: str, purpose: str) -> list[int]:
        """Returns, for each token of `encode`, a number that the tokens of one word share."""
        return list(self._encode_with_offsets(text, purpose).word_ids())

    def encode_at(self, text: str, place: Preceding) -> list[int]:
        """Returns tokens of a piece of text, as they would be in the whole text."""
        if place in (Preceding.SPACE, Preceding.GAP):
            return self.encode(" " + text)
        tokens = self.encode(text)
        if not tokens or place is Preceding.START or text[0].isspace() or not self._spaced[tokens[0]]:
            return tokens
        if self._wordpiece and not (place is not Preceding.MARK and is_letter(text[0])):
            return tokens
        return self._as_continuation(tokens)

    def fits(self, place: Preceding) -> Tensor:
        """Marks, as [vocabulary] bool, the tokens that can stand in this place and keep the spaces around it."""
        return self._fits[place]

    def spell(self, tokens: Sequence[int], after: int | None = None) -> str:
        """Returns the text of new tokens, which starts with a space only if one belongs after the token `after`."""
        text = ""
        for token in tokens:
            spaced = after is not None and self._spaced[token]
            if spaced and self._wordpiece and after is not None:
                left, right = self.spellings[after][-1:], self.spellings[token][:1]
                tight = left in _OPENING or right in _CLOSING or left in _JOINING or right in _JOINING
                spaced = not (tight or is_unspaced(left) or is_unspaced(right))
            text += " " + self.spellings[token] if spaced else self.spellings[token]
            after = token
        return text

    def where(self, test: Callable[[str], object]) -> Tensor:
        """Marks, as [vocabulary] bool, the writable tokens whose spelling passes the test."""
        return torch.tensor([bool(spelling and test(spelling)) for spelling in self.spellings])

    @cached_property
    def has_letters(self) -> Tensor:
        return self.where(lambda spelling: any(map(str.isalnum, spelling)))

    def word_starts(self, tokens: Sequence[int]) -> list[int]:
        """Returns the indices of the tokens that start a word, or a part of one such as "known" in "well-known"."""
        starts, before = [], " "
        for index, token in enumerate(tokens):
            spelling = self.spellings[token]
            is_part = len(spelling) > 1 and spelling.isalpha() and before != "" and not before[-1].isalnum()
            if self._starts_word[token] or is_part:
                starts.append(index)
            before = spelling
        return starts

    @cached_property
    def _starts_word(self) -> list[bool]:
        """Whether each token starts a word wherever it stands. In a script without spaces, each token does."""
        firsts = (spelling[:1] for spelling in self.spellings)
        return [c.isalnum() and (spaced or is_unspaced(c)) for c, spaced in zip(firsts, self._spaced, strict=True)]

    @cached_property
    def ends_word(self) -> Tensor:
        """Marks, as [vocabulary] bool, the writable tokens that leave the word before them as it is."""
        return torch.tensor(self._starts_word) | self.where(lambda spelling: not spelling[0].isalnum())

    @cached_property
    def word_ids(self) -> Tensor:
        """Each token's word in any case, as [2, vocabulary]. The second row has only tokens that follow a space.

        A token that is no word has -1 in the first row and -2 in the second, so that it matches nothing in the other.
        """
        ids: dict[str, int] = {}
        words = [
            ids.setdefault(spelling.lower(), token) if spelling.isalpha() and not is_unspaced(spelling[0]) else -1
            for token, spelling in enumerate(self.spellings)
        ]
        spaced = [word if word >= 0 and is_spaced else -2 for word, is_spaced in zip(words, self._spaced, strict=True)]
        return torch.tensor([words, spaced])

    @cached_property
    def _fits(self) -> dict[Preceding, Tensor]:
        writable, spaced = self.where(bool), torch.tensor(self._spaced)
        closing = self.where(lambda spelling: spelling[0] in _CLOSING)
        places = {Preceding.SPACE: spaced & ~closing, Preceding.GAP: spaced, Preceding.TOKEN: writable}
        if self._wordpiece:
            marks = self.where(lambda spelling: not is_letter(spelling[0]))
            places |= {Preceding.START: spaced & ~closing, Preceding.LETTER: ~spaced | marks, Preceding.MARK: spaced}
        else:
            places |= {Preceding.START: ~closing, Preceding.LETTER: ~spaced, Preceding.MARK: ~spaced}
        return {place: tokens & writable for place, tokens in places.items()}

    @cached_property
    def _continuations(self) -> dict[str, int]:
        return {spelling: i for i, spelling in enumerate(self.spellings) if spelling and not self._spaced[i]}

    def _as_continuation(self, tokens: list[int]) -> list[int]:
        """Spell the first word again with tokens that continue a word, longest first, if that can be done."""
        if not self.spellings[tokens[0]]:  # SentencePiece's bare space mark
            return tokens[1:]
        count = 1
        if self._wordpiece:
            count += len(list(takewhile(lambda token: self.spellings[token] and not self._spaced[token], tokens[1:])))
        rest, pieces = "".join(self.spellings[token] for token in tokens[:count]), []
        while rest:
            size = next((n for n in range(len(rest), 0, -1) if rest[:n] in self._continuations), 0)
            if not size:
                return tokens
            pieces.append(self._continuations[rest[:size]])
            rest = rest[size:]
        return pieces + tokens[count:]

    def _encode_with_offsets(self, text: str, purpose: str, **options: bool) -> Any:
        if not self._tokenizer.is_fast:
            raise OptionError(f"This model's tokenizer gives no offsets, which {purpose} needs. Do without it.")
        return tokenise(self._tokenizer, text, **options)
