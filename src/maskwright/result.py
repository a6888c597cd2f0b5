"""What the writer's methods return."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Edit:
    """`old`, at `[start:end]` of the input, became `new`. Where the text is redacted, `old` is empty."""

    start: int
    end: int
    old: str
    new: str


@dataclass(frozen=True)
class Span:
    """A labelled range of a text, in Unicode characters, with `end` exclusive."""

    start: int
    end: int
    label: Any = None


@dataclass(frozen=True)
class Pass:
    """A text after one pass, with `[MASK]` for each open token, and the ranges of it that the pass changed."""

    text: str
    committed: tuple[Span, ...]
    remasked: tuple[Span, ...]


@dataclass(frozen=True)
class TokenScore:
    """A token's part in a score. The offsets are into the text that was scored, without its context."""

    start: int
    end: int
    text: str
    log_prob: float


@dataclass(frozen=True)
class Result:
    """A new text, and how it came from the input.

    Attributes:
        text: The new text.
        edits: Sorted, not overlapping, with offsets into the input. Applied to the input, they give `text`.
            `generate` has none.
        spans: The spans given, in their order, at their offsets in `text`.
        score: Mean log-probability of the tokens written; 0 if none was.
        passes: Model passes over this text. Windows and candidates that run side by side count once.
        alternatives: With `top=k`, the k best distinct results, best first.
        tokens: After `rewrite(tokens=...)`, the new tokens. `text` is these, joined.
        tags: Their tags: those given, unless `replace` changed the number of tokens.
        trace: With `trace=True`, the passes that led to this text.
    """

    text: str
    edits: tuple[Edit, ...] = ()
    spans: tuple[Span, ...] = ()
    score: float = 0.0
    passes: int = 0
    alternatives: tuple["Result", ...] = ()
    tokens: list[str] | None = None
    tags: list[Any] | None = None
    trace: tuple[Pass, ...] = ()
