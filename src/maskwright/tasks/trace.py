"""`trace`: a draft's passes as texts."""

from collections.abc import Callable, Sequence

from maskwright.decode.task import Draft
from maskwright.model.vocabulary import Vocabulary
from maskwright.result import Pass, Span

MASK = "[MASK]"

Tokens = Sequence[int | None]  # None for a mask
Pieces = list[tuple[str, range]]  # a text's stretches, each with the indices of its slots


def traced(draft: Draft, pieces_of: Callable[[Tokens], Pieces]) -> tuple[Pass, ...]:
    tokens: list[int | None] = [None] * len(draft.written)
    made = []
    for changes in draft.trace:
        moved = {slot for slot, token in changes.items() if token != tokens[slot]}
        tokens = [changes.get(slot, token) for slot, token in enumerate(tokens)]
        text, committed, remasked = "", list[Span](), list[Span]()
        for piece, slots in pieces_of(tokens):
            text += piece
            if moved.intersection(slots) and piece.strip():
                span = Span(len(text) - len(piece.lstrip()), len(text))
                (remasked if tokens[slots[0]] is None else committed).append(span)
        made.append(Pass(text, tuple(committed), tuple(remasked)))
    return tuple(made)


def spelt(vocabulary: Vocabulary, tokens: Tokens, first_slot: int = 0, after: int | None = None) -> Pieces:
    """A piece for each token, as `Vocabulary.spell` would join them."""
    pieces: Pieces = []
    for slot, token in enumerate(tokens, first_slot):
        piece = " " * (after is not None) + MASK if token is None else vocabulary.spell([token], after)
        pieces.append((piece, range(slot, slot + 1)))
        after = vocabulary.mask_id if token is None else token
    return pieces
