"""The option `trace` of `fill` and `generate`: the text after each pass."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from maskwright.decode.task import Draft
from maskwright.model.vocabulary import Vocabulary
from maskwright.result import Pass, Span

Tokens = Sequence[int | None]  # one for each slot; None for a mask


class Piece(NamedTuple):
    text: str
    slots: range = range(0)  # the indices of the slots that it spells


def trace_texts(draft: Draft, pieces_of: Callable[[Tokens], list[Piece]]) -> tuple[Pass, ...]:
    tokens: list[int | None] = [None] * len(draft.written)
    passes = []
    for changes in draft.trace:
        changed = {slot for slot, token in changes.items() if token != tokens[slot]}
        tokens = [changes.get(slot, token) for slot, token in enumerate(tokens)]
        text, committed, remasked = "", list[Span](), list[Span]()
        for piece in pieces_of(tokens):
            text += piece.text
            if changed.intersection(piece.slots) and piece.text.strip():
                span = Span(len(text) - len(piece.text.lstrip()), len(text))
                (remasked if tokens[piece.slots[0]] is None else committed).append(span)
        passes.append(Pass(text, tuple(committed), tuple(remasked)))
    return tuple(passes)


def token_pieces(vocabulary: Vocabulary, tokens: Tokens, first_slot: int = 0, after: int | None = None) -> list[Piece]:
    """Returns a piece for each token, spaced as by `Vocabulary.spell`."""
    pieces = []
    for slot, token in enumerate(tokens, first_slot):
        mask = "[MASK]" if after is None else " [MASK]"
        pieces.append(Piece(mask if token is None else vocabulary.spell([token], after), range(slot, slot + 1)))
        after = vocabulary.mask_id if token is None else token
    return pieces
