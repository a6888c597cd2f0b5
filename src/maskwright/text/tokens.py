"""A sentence given as tokens and tags, seen as a text with spans.

Every token stays one token, so the tags hold as they are, whatever their scheme. Only `replace` and `phrases` change
their number.
"""

import numbers
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

import regex

from maskwright.errors import InputError, quote
from maskwright.result import Edit, Result, Span
from maskwright.text.characters import UNSPACED, is_unspaced
from maskwright.text.splice import check_text
from maskwright.text.tagging import overlapping

_PREFIXES = ("B-", "I-", "E-", "S-", "L-", "U-", "M-")
_SPACED_TOKEN = regex.compile(rf"[\S--{UNSPACED}]+|\S", regex.V1)


def split_into_tokens(text: str, spans: Sequence[Span]) -> tuple[list[str], list[Span]]:
    """Splits a text at spaces and at its spans' ends. Returns the tokens, and the spans in their `TaggedSentence`."""
    edges = sorted({0, len(text), *(place for span in spans for place in (span.start, span.end))})
    found = [match for start, end in pairwise(edges) for match in _SPACED_TOKEN.finditer(text, start, end)]
    tokens, old = [match[0] for match in found], [match.span() for match in found]
    new = TaggedSentence.of(tokens, None).ranges
    inside = ((overlapping(old, span.start, span.end), span.label) for span in spans)
    return tokens, [Span(new[own[0]][0], new[own[-1]][1], label) for own, label in inside if own]


@dataclass(frozen=True)
class TaggedSentence:
    tokens: list[str]
    tags: list[Any] | None
    text: str
    starts: list[int]
    spans: tuple[Span, ...]

    @classmethod
    def of(cls, tokens: object, tags: object, outside: str | int | None = None) -> "TaggedSentence":
        words = _as_list("tokens", tokens)
        parts, starts, length = [], [], 0
        for index, word in enumerate(words):
            if not isinstance(word, str):
                raise InputError(f"Token {index} must be a string; got {quote(word)}.")
            unspaced = not index or (is_unspaced(word[:1]) and is_unspaced(words[index - 1][-1:]))
            parts.append(word if unspaced else " " + word)
            length += len(parts[-1])
            starts.append(length - len(word))
        sentence = cls(words, None, check_text("".join(parts)), starts, ())
        if tags is None:
            return sentence
        labels = _as_list("tags", tags)
        return replace(sentence, tags=labels, spans=sentence.mentions(labels, outside))

    def mentions(self, tags: object, outside: str | int | None) -> tuple[Span, ...]:
        """Returns the spans that tags mark, in BIO, IOB1, BIOES, BILOU or IO. Numbered tags give one for each run."""
        tags = _as_list("tags", tags)
        if len(tags) != len(self.tokens):
            raise InputError(f"There are {len(self.tokens)} tokens but {len(tags)} tags. Give one tag for each token.")
        spans: list[Span] = []
        inside = False
        for tag, start, token in zip(tags, self.starts, self.tokens, strict=True):
            if isinstance(tag, bool) or not isinstance(tag, str | numbers.Integral):
                raise InputError(f"A tag must be a name or a whole number; got {quote(tag)}.")
            name = str(tag)
            if name in (("O", "0") if outside is None else (str(outside),)):
                inside = False
                continue
            prefix, label = (name[0], name[2:]) if name.startswith(_PREFIXES) else (name, tag)
            if inside and prefix not in ("B", "S", "U") and (label == spans[-1].label or name.isdecimal()):
                spans[-1] = replace(spans[-1], end=start + len(token))
            else:
                spans.append(Span(start, start + len(token), label))
            inside = prefix not in ("E", "S", "L", "U")
        return tuple(spans)

    @property
    def ranges(self) -> list[tuple[int, int]]:
        return [(start, start + len(token)) for start, token in zip(self.starts, self.tokens, strict=True)]

    def token_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def edited(self, edits: Sequence[Edit], same_length: bool = False) -> tuple[list[str], list[tuple[range, int]]]:
        """Returns the new tokens, and (old indices, new count) for each run whose length changed, right to left."""
        tokens, resized = list(self.tokens), []
        for edit in reversed(edits):
            first, last = self.token_at(edit.start), self.token_at(max(edit.start, edit.end - 1))
            new = tokens[first][: edit.start - self.starts[first]] + edit.new
            new += tokens[last][edit.end - self.starts[last] :]
            old = tokens[first : last + 1]
            gains_space = " " in new and " " not in old[0]
            split = _split_like(new, old, same_length) if len(old) > 1 or edit.old == old[0] or gains_space else [new]
            tokens[first : last + 1] = split
            if len(split) != len(old):
                resized.append((range(first, last + 1), len(split)))
        return tokens, resized

    @property
    def unspaced_boundaries(self) -> tuple[Span, ...]:
        """Empty spans where two tokens meet with no space, which stop an edit from crossing there."""
        return tuple(Span(start, start) for start in self.starts[1:] if self.text[start - 1 : start] != " ")

    def with_tokens(self, result: Result, middle: str) -> Result:
        """Add tokens and tags to the result of rewriting `text` with the spans `spans + unspaced_boundaries`."""
        tokens, resized = self.edited(result.edits)
        tags = self.tags and retag(self.tags, resized, middle)
        return replace(result, spans=result.spans[: len(self.spans)], tokens=tokens, tags=tags)


def middle_prefix(tags: Iterable[object]) -> str:
    """Returns the prefix of a mention's inner tags: I, or M in the BMES scheme."""
    return "M" if any(str(tag).startswith("M-") for tag in tags) else "I"


def retag(tags: Sequence[Any], resized: Iterable[tuple[range, int]], middle: str) -> list[Any]:
    """Returns the tags, in their own scheme, after mentions or plain words have changed their number of tokens."""
    tags = list(tags)
    for run, count in resized:
        first, last = str(tags[run[0]]), str(tags[run[-1]])
        label = first[1:] if f"{first}-".startswith(_PREFIXES) else None
        end_prefix = {"S": "E", "E": "E", "U": "L", "L": "L"}.get(last[0])
        if label is None:
            new = [tags[run[0]]] * count
        elif end_prefix is None:
            new = [first] + ["I" + label] * (count - 1)
        elif count == 1:
            new = [("S" if end_prefix == "E" else "U") + label]
        else:
            new = ["B" + label, *[middle + label] * (count - 2), end_prefix + label]
        tags[run.start : run.stop] = new
    return tags


def check_named(tags: Iterable[object], option: str) -> None:
    for tag in tags:
        if str(tag).isdecimal() and int(str(tag)):
            raise InputError(
                f"{option} needs tags with names, such as B-PER, to know where a mention ends; got {quote(tag)}."
            )


def _split_like(new: str, old: Sequence[str], same_length: bool) -> list[str]:
    """Split a new mention into tokens in the way that the old one was split."""
    if " " not in new and any(map(is_unspaced, new)):
        if len(new) == sum(map(len, old)):
            return [new[start:end] for start, end in pairwise(accumulate(map(len, old), initial=0))]
        if not same_length and all(len(token) == 1 for token in old):
            return list(new)
    tokens = new.split(" ", len(old) - 1 if same_length else -1)
    while same_length and len(tokens) < len(old):  # scripts are mixed, and some tokens met without a space
        longest = max(range(len(tokens)), key=lambda index: len(tokens[index]))
        tokens[longest : longest + 1] = tokens[longest][:1], tokens[longest][1:]
    return tokens


def _as_list(name: str, values: object) -> list[Any]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"The {name} of a sentence must be a list; got {quote(values)}.")
    return list(values.tolist() if hasattr(values, "tolist") else values)
