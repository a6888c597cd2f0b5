"""A text as the tokens that a tagger reads, in windows, with the tokens of each word."""

from typing import Any, NamedTuple

from maskwright.errors import ModelError
from maskwright.model.vocabulary import tokenise
from maskwright.text.batches import Window, plan_windows
from maskwright.text.tagging import Range, overlapping, word_ranges


class TokenWords(NamedTuple):
    tokens: list[int]
    words: list[Range]
    places: list[range]  # for each word, the positions of its tokens

    @classmethod
    def of(cls, tokenizer: Any, text: str) -> "TokenWords":
        """Splits a text into words. Those that share a token are one, and a character without a token is in none."""
        if not tokenizer.is_fast:
            raise ModelError(f"The tokenizer of {tokenizer.name_or_path!r} gives no offsets, which tagging needs.")
        encoding, words, places = tokenise(tokenizer, text, return_offsets_mapping=True), list[Range](), list[range]()
        offsets = encoding["offset_mapping"]
        for start, end in word_ranges(text):
            if not (own := overlapping(offsets, start, end)):
                continue
            if places and own.start < places[-1].stop:
                start, own = words.pop()[0], range(places.pop().start, own.stop)
            words.append((start, end))
            places.append(own)
        return cls(encoding["input_ids"], words, places)

    def windows(self, size: int) -> list[Window]:
        """Returns windows such that each word's first token is in the `slots` of exactly one."""
        return plan_windows(len(self.tokens), [own.start for own in self.places], size)
