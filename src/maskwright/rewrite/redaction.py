"""Ranges that must be in no output, and what stands in their place before any model sees the text."""

import random
import string
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from maskwright.result import Edit, Span
from maskwright.rewrite.protect import find_patterns
from maskwright.text.characters import LETTER, UNSPACED, fold, is_unspaced
from maskwright.text.languages import is_stopword
from maskwright.text.phrases import Phrases
from maskwright.text.ranges import RangeSet
from maskwright.text.words import WordShape, recase, shape_of

_WORD = regex.compile(rf"{LETTER}++|{UNSPACED}\p{{M}}*+", regex.V1)
_CODE = regex.compile(r".*\p{N}.*|\p{L}\p{M}*|\p{Lu}{2,3}")  # numbers, initials and the like, which are not words
_LONG = 6  # a shorter mention without a capital, such as an age, means something else in another row


class Hidden(NamedTuple):
    """A word, or a run of symbols, of a redacted range."""

    start: int
    end: int
    word: str  # folded, so that a word that is repeated gets one stand-in
    shape: WordShape | None  # None unless the model is to write the stand-in


class Secrets:
    """Redacted strings, to be found wherever else they stand."""

    def __init__(self, mentions: Collection[str], with_names: bool = True) -> None:
        words = {word for mention in mentions for word in _WORD.findall(mention)}
        self.words = set(map(fold, words))
        self._as_written = set(mentions)
        names = (word for word in words if word[0].isupper() and len(word) > 1 and not is_stopword(fold(word)))
        self._phrases = Phrases([*mentions, *(names if with_names else ())])
        self.telling_words = {word for word in self._phrases.telling_words if not is_stopword(word)}

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        for start, end in self._phrases.find(text):
            found = text[start:end]
            if found in self._as_written or not is_stopword(found):  # "Will" hides no "will"
                yield start, end


class Redactor:
    def __init__(self, labels: Collection[str], patterns: Sequence["regex.Pattern[str]"]) -> None:
        self._labels, self.patterns = labels, patterns
        self._known = Secrets((), with_names=False)

    def __bool__(self) -> bool:
        return bool(self._labels or self.patterns)

    def labelled(self, text: str, spans: Iterable[Span]) -> list[tuple[int, int]]:
        return [(span.start, span.end) for span in spans if span.label is not None and str(span.label) in self._labels]

    def know(self, mentions: Iterable[str]) -> None:
        """Also hide these mentions of a whole corpus, in the rows that do not label them."""
        telling = [mention for mention in mentions if len(mention) >= _LONG or not mention.islower()]
        self._known = Secrets([m for m in telling if len(m) >= _LONG or any(map(str.isalpha, m[1:]))], False)

    def hide(self, passages: Sequence[tuple[str, Sequence[Span]]]) -> tuple[list[list[Hidden]], Secrets]:
        """What is hidden in each text of a row. A string that is redacted once is hidden throughout the row."""
        marked = [[*self.labelled(text, spans), *find_patterns(text, self.patterns)] for text, spans in passages]
        texts = [text for text, _ in passages]
        secrets = Secrets({text[a:b].strip() for text, ranges in zip(texts, marked, strict=True) for a, b in ranges})
        hidden = [
            _pieces(text, [*ranges, *self.find(text, secrets)]) for text, ranges in zip(texts, marked, strict=True)
        ]
        secrets.words.update(piece.word for pieces in hidden for piece in pieces)
        return hidden, secrets

    def find(self, text: str, secrets: Secrets) -> list[tuple[int, int]]:
        return [*secrets.find(text), *self._known.find(text)]


def _pieces(text: str, ranges: Sequence[tuple[int, int]]) -> list[Hidden]:
    """Each word that a range touches, whole, and the ranges that hold no word. Marks between words stay."""
    ranges = sorted({(start, end) for start, end in ranges if text[start:end].strip()})
    if not ranges:
        return []
    cover, pieces = RangeSet(len(text), ranges), []
    for match in _WORD.finditer(text):
        if cover.touches(*match.span()):
            is_code = _CODE.fullmatch(match[0]) and not is_unspaced(match[0])
            pieces.append(Hidden(*match.span(), fold(match[0]), None if is_code else shape_of(match[0])))
    worded = RangeSet(len(text), ((piece.start, piece.end) for piece in pieces))
    for start, end in ranges:
        if not worded.touches(start, end):
            worded.add([(start, end)])
            pieces += [Hidden(*m.span(), m[0], None) for m in regex.compile(r"\S+").finditer(text, start, end)]
    return sorted(pieces, key=lambda piece: piece.start)


def blank_out(text: str, hidden: Sequence[Hidden], secrets: Secrets, key: int) -> list[Edit]:
    """Edits that hold nothing of the old text. A word gets a filler, for the model to overwrite if it can."""
    draw, codes, edits = random.Random(key), dict[str, str](), []
    for start, end, word, shape in hidden:
        if shape:
            new = (
                "某"
                if shape.script == "CJK" and word != "某"
                else recase("zzz" if word == "xxx" else "xxx", shape.case)
            )
        else:
            new = codes[word] = codes.get(word) or _scramble(text[start:end], secrets.words, draw)
        edits.append(Edit(start, end, "", new))
    return edits


def _scramble(code: str, taken: Collection[str], draw: random.Random) -> str:
    """Random digits for digits and letters for letters: not the code itself, nor another secret if that can be."""
    if not any(map(str.isalnum, code)):
        return "#" if "*" in code else "*"
    alphabets = [
        string.digits if c.isnumeric() else string.ascii_uppercase if c.isupper() else string.ascii_lowercase
        for c in code
    ]
    attempts = 0
    while True:
        new, attempts = "".join(alphabet[int(draw.random() * len(alphabet))] for alphabet in alphabets), attempts + 1
        if fold(new) != fold(code) and (attempts > 50 or fold(new) not in taken):
            return new
