"""`score`: from a context and its continuation to tokens that fit, and back to values for the text."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from maskwright.config.decoding import ScoreSettings
from maskwright.decode.scoring import ScoreInput, ScoreOutput, score
from maskwright.errors import InputError, quote
from maskwright.model.backbones import LoadedModel
from maskwright.result import TokenScore
from maskwright.text.seeds import text_key
from maskwright.text.splice import check_text


class ScoreRequest(NamedTuple):
    context: str
    text: str
    sequence: ScoreInput
    cut: bool  # whether the context was truncated


class Scorer:
    def __init__(self, model: LoadedModel, settings: ScoreSettings) -> None:
        self._backbone, self._vocabulary, self._settings = model.for_scores(), model.vocabulary, settings
        self._room = self._backbone.window - (settings.extra_masks or 0)

    def prepare(self, context: str, text: str) -> ScoreRequest:
        """Tokenise the two together. Scoring starts at the first token that the text adds or changes."""
        whole = self._tokenised(check_text(context) + check_text(text))
        pairs = zip(self._vocabulary.encode(context), whole.tokens, strict=False)
        start = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        if (size := len(whole.tokens) - start) > self._backbone.window:
            raise InputError(
                f"The text {quote(text, 30)} has {size:,} tokens, and this model reads {self._backbone.window:,}. "
                "Score it in parts, each with the one before as its context."
            )
        sequence = self._part(whole, start, len(whole.tokens))
        return ScoreRequest(context, text, sequence, bool(size) and sequence.start < start)

    def truncation_warning(self, count: int) -> str:
        return truncation_warning(count, self._backbone.window)

    def score(self, requests: Sequence[ScoreRequest]) -> list[ScoreOutput]:
        return score(self._backbone, [request.sequence for request in requests], self._settings)

    def rolling(self, text: str) -> float:
        """Score a text of any length: its first window, and then half a window at a time with the rest as context."""
        whole, room = self._tokenised(text), max(self._room, 2)
        starts = [0, *range(room, len(whole.tokens), room // 2)]
        parts = [self._part(whole, *bounds) for bounds in zip(starts, [*starts[1:], len(whole.tokens)], strict=True)]
        return sum(scored.total for scored in score(self._backbone, parts, self._settings))

    def by_token(self, request: ScoreRequest, scored: ScoreOutput) -> tuple[TokenScore, ...]:
        offsets = self._vocabulary.offsets(request.context + request.text, "per_token")
        ranges = ([max(0, at - len(request.context)) for at in pair] for pair in offsets[-len(scored.log_probs) :])
        pairs = zip(scored.log_probs, ranges, strict=False)
        return tuple(TokenScore(start, end, request.text[start:end], value) for value, (start, end) in pairs)

    def _tokenised(self, text: str) -> ScoreInput:
        words = self._vocabulary.word_numbers(text, "method 'pll-word'") if self._settings.method == "pll-word" else []
        return ScoreInput(self._vocabulary.encode(text), 0, words, text_key(self._settings.seed, text, 0))

    def _part(self, whole: ScoreInput, start: int, end: int) -> ScoreInput:
        """Returns the tokens from `start` to `end`, with as much context before them as fits."""
        first = min(start, max(0, end - self._room))
        return ScoreInput(whole.tokens[first:end], start - first, whole.words[first:end], whole.key)


def truncation_warning(count: int, window: int) -> str:
    return f"Contexts that lost their starts, to fit this model's {window:,} tokens: {count:,}." if count else ""
