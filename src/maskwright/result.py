"""What the writer's methods return."""

from dataclasses import dataclass
from typing import Any

from maskwright import markup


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


@dataclass(frozen=True, eq=False)
class Finding(Span):
    """An identifier, with the name of the recognizer that found it. It equals a `Span` with its range and label.

    `score` is the tagger's probability. The other recognizers either fire or do not, and give 1.
    """

    score: float = 1.0
    recognizer: str = ""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Span) and (self.start, self.end, self.label) == (other.start, other.end, other.label)

    __hash__ = Span.__hash__


@dataclass(frozen=True)
class Pass:
    """A text after one pass, with `[MASK]` for each open token, and the ranges of it that the pass changed."""

    text: str
    committed: tuple[Span, ...]
    remasked: tuple[Span, ...]


@dataclass(frozen=True)
class TokenScore:
    """A token's log-probability. The offsets are into the text that was scored, without its context."""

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
        score: Mean log-probability of the tokens written; 0 if none was. In `fill`, the mean of each blank's mean.
        passes: Model passes over this text. Windows and candidates that run side by side count once.
        alternatives: With `top=k`, the k best distinct results, best first.
        tokens: After `rewrite(tokens=...)`, the new tokens. `text` is these, joined.
        tags: The tags of `tokens`: those given, unless `replace` or `phrases` changed the number of tokens.
        trace: With `trace=True`, the passes that led to this text.
        label: In the goal `train`, the class of `text`, as it was given in `labels`.
        confidence: In the goal `train`, the teacher's probability for the labels. None if the text is unchanged.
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
    label: Any = None
    confidence: float | None = None

    def _repr_html_(self) -> str:
        """A notebook shows the text with its edits and spans, and any alternatives with their scores."""
        if self.alternatives:
            rows = [(f"{result.score:.2f}", result._repr_html_()) for result in self.alternatives]
            return markup.table(["Score", "Text"], rows)
        new, shift = [], 0
        for edit in self.edits:
            new.append((edit.start + shift, edit.start + shift + len(edit.new), edit.old))
            shift += len(edit.new) - (edit.end - edit.start)
        return markup.highlighted(self.text, new, [(span.start, span.end, span.label) for span in self.spans])
