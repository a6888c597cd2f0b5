"""Why a drawn row is refused, and the checks of its form."""

from collections.abc import Sequence
from enum import StrEnum

import regex


class Fault(StrEnum):
    """The values are the keys of the meta file's `filtered`."""

    COPY = "copy"
    NEAR_COPY = "near_copy"
    RARE_RUN = "rare_run"
    IDENTIFIER = "identifier"
    REPEAT = "repeat"
    ILL_FORMED = "ill_formed"
    DISPUTED = "disputed"


DESCRIPTIONS = {
    Fault.COPY: "copying a real row",
    Fault.NEAR_COPY: "nearly copying a real row",
    Fault.RARE_RUN: "sharing a rare run with a real row",
    Fault.IDENTIFIER: "holding an identifier of the corpus",
    Fault.REPEAT: "repeating a new row",
    Fault.ILL_FORMED: "being ill-formed",
    Fault.DISPUTED: "a label that the teacher disputed",
}
_INLINE_SPAN = regex.compile(r"\[[\p{Ll} ]+: ")  # the shipped adapter has learnt to write these
_DOUBLED = regex.compile(r"(?i)(?<!\S)(\p{L}+(?: \p{L}+){0,2}) \1(?![\p{L}'’-])")


def is_ill_formed(text: str) -> bool:
    """Whether a text has no word, or says up to three words twice in a row."""
    return not any(map(str.isalnum, text)) or bool(_DOUBLED.search(text))


class Alphabet:
    """The marks that a corpus uses. Without texts, it has every mark but the notation of spans."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._characters = set().union(*texts)
        self._is_ascii = all(character.isascii() for character in self._characters if character.isalnum())
        self._has_spans = any(map(_INLINE_SPAN.search, texts))

    def covers(self, text: str) -> bool:
        """Any letter is covered, except one beyond ASCII if the corpus has none of those."""
        new = set(text) - self._characters - {" "} if self._characters else set()
        is_usual = all(character.isalnum() and (character.isascii() or not self._is_ascii) for character in new)
        return is_usual and (self._has_spans or not _INLINE_SPAN.search(text))
