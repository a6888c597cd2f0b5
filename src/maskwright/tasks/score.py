"""`score`: from a context and its continuation to tokens that fit, and back to values for the text."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from maskwright.config.decoding import ScoreSettings
from maskwright.decode.scoring import Known, Scored, score
from maskwright.errors import InputError, quote
from maskwright.model.backbones import LoadedModel
from maskwright.result import TokenScore
from maskwright.text.seeds import text_key
from maskwright.text.splice import check_text


class Request(NamedTuple):
    context: str
    text: str
    known: Known
    cut: bool


class Scorer:
    def __init__(self, model: LoadedModel, settings: ScoreSettings) -> None:
        self._backbone, self._vocabulary, self._settings = model.for_scores(), model.vocabulary, settings
        self._room = self._backbone.window - (settings.extra_masks or 0)

    def prepare(self, context: str, text: str) -> Request:
        """The two are tokenised as one. All from the first token that the text adds or changes is scored."""
        whole = self._tokenised(check_text(context) + check_text(text))
        pairs = zip(self._vocabulary.encode(context), whole.tokens, strict=False)
        start = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        if (size := len(whole.tokens) - start) > self._backbone.window:
            raise InputError(
                f"The text {quote(text, 30)} has {size:,} tokens, and this model reads {self._backbone.window:,}. "
                "Score it in parts, each with the one before as its context."
            )
        known = self._part(whole, start, len(whole.tokens))
        return Request(context, text, known, bool(size) and known.start < start)

    def note_on_cuts(self, count: int) -> str:
        return cuts_note(count, self._backbone.window)

    def score(self, requests: Sequence[Request]) -> list[Scored]:
        return score(self._backbone, [request.known for request in requests], self._settings)

    def rolling(self, text: str) -> float:
        """A text of any length: one window of it, and then half a window at a time after what came before."""
        whole, room = self._tokenised(text), max(self._room, 2)
        starts = [0, *range(room, len(whole.tokens), room // 2)]
        parts = [self._part(whole, *bounds) for bounds in zip(starts, [*starts[1:], len(whole.tokens)], strict=True)]
        return sum(scored.total for scored in score(self._backbone, parts, self._settings))

    def by_token(self, request: Request, scored: Scored) -> tuple[TokenScore, ...]:
        offsets = self._vocabulary.offsets(request.context + request.text, "per_token")
        ranges = ([max(0, at - len(request.context)) for at in pair] for pair in offsets[-len(scored.log_probs) :])
        pairs = zip(scored.log_probs, ranges, strict=False)
        return tuple(TokenScore(start, end, request.text[start:end], value) for value, (start, end) in pairs)

    def _tokenised(self, text: str) -> Known:
        words = self._vocabulary.word_numbers(text, "method 'pll-word'") if self._settings.method == "pll-word" else []
        return Known(self._vocabulary.encode(text), 0, words, text_key(self._settings.seed, text, 0))

    def _part(self, whole: Known, start: int, end: int) -> Known:
        """These tokens, after as many of those before them as fit."""
        first = min(start, max(0, end - self._room))
        return Known(whole.tokens[first:end], start - first, whole.words[first:end], whole.key)


def cuts_note(count: int, window: int) -> str:
    return f"Contexts that lost their starts, to fit this model's {window:,} tokens: {count:,}." * bool(count)
