"""Tokens with offsets, as spaCy and Prodigy store them, kept true to an edited text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from maskwright.errors import InputError
from maskwright.result import Edit, Span
from maskwright.text.splice import merge_spans, move_spans

_TOKEN = re.compile(r"(\S+|\s+) ?")  # as in spaCy, any white space but one space after a token is a token


class Run(NamedTuple):
    """Old tokens, and those that stand in their place."""

    old: range
    new: range


class Retokenised:
    def __init__(self, tokens: Sequence[dict[str, Any]], old_text: str, edits: Sequence[Edit], text: str) -> None:
        """Tokenises the new text. A token that no edit touches stays one, and the others are split at white space."""
        old = [Span(token["start"], token["end"]) for token in tokens]
        starts = [span.start for span in old]
        merged = merge_spans([*old, *(Span(edit.start, edit.end) for edit in edits)])
        cuts = [0, *(span.start for span in merged[1:] if not old_text[span.start : span.start + 1].isspace())]
        moved = [0, *(span.start for span in move_spans([Span(cut, cut) for cut in cuts[1:]], edits)), len(text)]
        self.ranges: list[tuple[int, int]] = []
        self.runs: list[Run] = []
        for (start, end), (new_start, new_end) in zip(pairwise([*cuts, len(old_text)]), pairwise(moved), strict=True):
            own, first = range(bisect_left(starts, start), bisect_left(starts, end)), len(self.ranges)
            if old_text[start:end] == text[new_start:new_end]:
                self.ranges += [(old[i].start + new_start - start, old[i].end + new_start - start) for i in own]
            else:
                self.ranges += [match.span(1) for match in _TOKEN.finditer(text, new_start, new_end)]
            self.runs.append(Run(own, range(first, len(self.ranges))))
        self._old_starts = [run.old.start for run in self.runs]

    def index_of(self, old: int, is_first: bool = False) -> int:
        """Returns an old token's new index or, where their number has changed, that of the first or last new one."""
        run = self.runs[bisect_right(self._old_starts, old) - 1]
        if len(run.old) == len(run.new):
            return run.new.start + old - run.old.start
        return max(min(run.new.start if is_first else run.new.stop - 1, len(self.ranges) - 1), 0)

    def tokens(self, old: Sequence[dict[str, Any]], old_text: str, text: str) -> list[dict[str, Any]]:
        """Returns the new tokens with the attributes of those they replace. One that spelt the word is updated."""
        tokens = []
        for run in self.runs:
            # Of several tokens, the one whose head is outside them speaks for all.
            roots = [i for i in run.old if old[i].get("head", -1) not in run.old or old[i]["head"] == i]
            for index in run.new:
                is_aligned = len(run.old) == len(run.new)
                source = run.old.start + index - run.new.start if is_aligned else (roots or [0])[-1]
                token, (start, end) = old[source], self.ranges[index]
                changes: dict[str, Any] = {"id": index, "start": start, "end": end}
                if (word := text[start:end]) != old_text[token["start"] : token["end"]]:
                    changes |= {"text": word, "lemma": word, "norm": word.lower(), "ws": text[end : end + 1] == " "}
                elif not is_aligned:
                    changes["ws"] = text[end : end + 1] == " "
                if type(token.get("head")) is int:
                    is_last = is_aligned or index == run.new[-1]
                    changes |= (
                        {"head": self.index_of(token["head"])} if is_last else {"head": run.new[-1], "dep": "dep"}
                    )
                tokens.append(token | {key: value for key, value in changes.items() if key in token})
        return tokens


def has_token_objects(values: dict[str, Any]) -> bool:
    tokens = values.get("tokens")
    first = tokens[0] if isinstance(tokens, list) and tokens else None
    return isinstance(values.get("text"), str) and isinstance(first, dict) and {"start", "end"} <= first.keys()


def check_tokens(tokens: Any, text: str) -> None:
    end = 0
    for index, token in enumerate(tokens if isinstance(tokens, list) else [tokens] * (tokens is not None)):
        start, stop = (token.get("start"), token.get("end")) if isinstance(token, dict) else (None, None)
        if not (type(start) is int and type(stop) is int and end <= start < stop <= len(text)):
            raise InputError(f"Token {index} needs a start and an end in the text, after those of the one before it.")
        if token.get("text", text[start:stop]) != text[start:stop]:
            raise InputError(f"Token {index} is not the text at its offsets, which count characters. Export it again.")
        if type(token.get("head")) is int and not 0 <= token["head"] < len(tokens):
            raise InputError(f"The head of token {index} is no token of the text.")
        end = stop
