"""A sentence given as tokens and tags, seen as a text with spans.

Tagged tokens stay and every other token stays one token, so the tags hold as they are, whatever their scheme.
"""

import numbers
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from maskwright.errors import InputError, quote
from maskwright.result import Edit, Result, Span
from maskwright.text.characters import is_unspaced
from maskwright.text.splice import check_text

_PREFIXES = ("B-", "I-", "E-", "S-", "L-", "U-", "M-")


@dataclass(frozen=True)
class Tagged:
    tokens: list[str]
    tags: list[Any] | None
    text: str
    starts: list[int]
    spans: tuple[Span, ...]

    @classmethod
    def of(cls, tokens: object, tags: object, outside: str | int | None = None) -> "Tagged":
        words = _listed("tokens", tokens)
        parts, starts, length = [], [], 0
        for index, word in enumerate(words):
            if not isinstance(word, str):
                raise InputError(f"Token {index} must be a string; got {quote(word)}.")
            tight = not index or (is_unspaced(word[:1]) and is_unspaced(words[index - 1][-1:]))
            parts.append(word if tight else " " + word)
            length += len(parts[-1])
            starts.append(length - len(word))
        sentence = cls(words, None, check_text("".join(parts)), starts, ())
        if tags is None:
            return sentence
        labels = _listed("tags", tags)
        return replace(sentence, tags=labels, spans=sentence.mentions(labels, outside))

    def mentions(self, tags: object, outside: str | int | None) -> tuple[Span, ...]:
        """The spans that tags mark, in BIO, IOB1, BIOES, BILOU or IO. Numbered tags give a span for each run."""
        tags = _listed("tags", tags)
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

    def token_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def edited(self, edits: Sequence[Edit]) -> list[str]:
        tokens = list(self.tokens)
        for edit in reversed(edits):
            index = self.token_at(edit.start)
            token, start = tokens[index], self.starts[index]
            tokens[index] = token[: edit.start - start] + edit.new + token[edit.end - start :]
        return tokens

    @property
    def joints(self) -> tuple[Span, ...]:
        """Empty spans where two tokens meet with no space. They keep an edit from crossing there."""
        return tuple(Span(start, start) for start in self.starts[1:] if self.text[start - 1 : start] != " ")

    def carry(self, result: Result) -> Result:
        """The result of rewriting `text` with `spans` and then `joints`, as tokens and tags."""
        return replace(result, spans=result.spans[: len(self.spans)], tokens=self.edited(result.edits), tags=self.tags)


def _listed(name: str, values: object) -> list[Any]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"The {name} of a sentence must be a list; got {quote(values)}.")
    return list(values.tolist() if hasattr(values, "tolist") else values)
