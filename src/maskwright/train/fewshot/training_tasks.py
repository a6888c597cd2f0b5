"""The four tasks that are made from raw text. Each gives examples without end, all under one set of labels."""

from collections.abc import Callable, Iterator, Sequence
from itertools import permutations
from typing import NamedTuple, TypeVar

import numpy as np
import regex

T = TypeVar("T")
Draw = np.random.Generator

_SENTENCE_END = regex.compile(r"(?<=(?:[\p{Ll}\d)]{3}|\p{Lu}\p{Ll}{3})[.!?][\"”’)]?) +(?=[\"“‘(]?\p{Lu})")
_SENTENCES, _FEWEST_WORDS, _MOST_WORDS, _MOST_MASKED = 3, 4, 60, 20
_SHUFFLES = list(permutations(range(_SENTENCES)))[1:]
_SYMBOLS = ("___", "<<>>", "@@@", "(())", "$$$", "%%%", "###", "***", "+++")
# The label strings and function words are those of the appendix of Chen's thesis.
_PAIRS = (("Yes", "No"), ("Y", "N"), ("True", "False"), ("T", "F"))
_TRIPLES = (
    ("Positive", "Negative", "Neutral"),
    ("True", "False", "Neither"),
    ("T", "F", "N"),
    ("Yes", "No", "Unknown"),
    ("Y", "N", "U"),
)
_FUNCTION_WORDS = frozenset(
    """a about above after an and are as at be been before by can could during except excluding for from had have in
    including into is may might must neither nor of on onto or shall should than the then to under using was were will
    with within without would""".split()  # noqa: SIM905
)


class Passage(NamedTuple):
    document: int
    sentences: tuple[str, ...]


class Shot(NamedTuple):
    input: str
    output: str

    @property
    def prompt(self) -> str:
        return f"Input: {self.input}\nOutput:"

    @property
    def answer(self) -> str:
        return f" {self.output}\n"


def passages_of(texts: Sequence[str]) -> list[Passage]:
    """Runs of three sentences. A heading or an overlong sentence ends a run."""
    passages = []
    for number, text in enumerate(texts):
        run: list[str] = []
        for sentence in (part for line in text.splitlines() for part in _SENTENCE_END.split(line) if part.strip()):
            words = sentence.split()
            run = [*run, " ".join(words)] if _FEWEST_WORDS <= len(words) <= _MOST_WORDS else []
            if len(run) == _SENTENCES:
                passages.append(Passage(number, tuple(run)))
                run = []
    return passages


def one_of(things: Sequence[T], draw: Draw) -> T:
    return things[int(draw.integers(len(things)))]


def next_sentence(pool: Sequence[Passage], draw: Draw) -> Iterator[Shot | None]:
    while True:
        *before, last = one_of(pool, draw).sentences
        yield Shot(" ".join(before), last)


def masked_words(pool: Sequence[Passage], draw: Draw) -> Iterator[Shot | None]:
    symbol = one_of(_SYMBOLS, draw)
    while True:
        words = " ".join(one_of(pool, draw).sentences).split()
        count = draw.integers(min(_MOST_MASKED, len(words) // 4)) + 1
        chosen = sorted(draw.permutation(len(words))[:count].tolist())
        shown = (symbol if place in chosen else word for place, word in enumerate(words))
        yield Shot(" ".join(shown), " ".join(words[place] for place in chosen))


def last_phrase(pool: Sequence[Passage], draw: Draw) -> Iterator[Shot | None]:
    """The phrase is written or, under a pair of labels, judged: it is the true one or another passage's."""
    labels = one_of(_PAIRS, draw) if draw.integers(2) else None
    while True:
        (opening, phrase), (_, other) = (_parted(one_of(pool, draw)) for _ in range(2))
        if not phrase or (labels and other in ("", phrase)):
            yield None
        elif labels:
            swapped = draw.integers(2)
            yield Shot(f"{opening} ? Answer: {other if swapped else phrase}", labels[swapped])
        else:
            yield Shot(f"{opening} ?", phrase)


def _parted(passage: Passage) -> tuple[str, str]:
    """The phrase starts at the last function word, which must be in the second half of the last sentence."""
    *before, last = passage.sentences
    words = last.rstrip(".!?").split()
    starts = [place for place in range(len(words) // 2, len(words) - 1) if words[place] in _FUNCTION_WORDS]
    start = max(starts, default=len(words))
    return " ".join([*before, "Question:", *words[:start]]), " ".join(words[start:])


def classification(pool: Sequence[Passage], draw: Draw) -> Iterator[Shot | None]:
    """Original text against shuffled text, text with a foreign sentence, or both. Labels are dealt at random."""
    kinds = ["original", *one_of([["shuffled"], ["mixed"], ["shuffled", "mixed"]], draw)]
    labels = dict(zip(kinds, draw.permutation(one_of(_PAIRS if len(kinds) == 2 else _TRIPLES, draw)), strict=True))
    while True:
        kind, passage, other = one_of(kinds, draw), one_of(pool, draw), one_of(pool, draw)
        sentences = list(passage.sentences)
        if kind == "shuffled":
            sentences = [sentences[place] for place in one_of(_SHUFFLES, draw)]
        if kind == "mixed":
            sentences[draw.integers(_SENTENCES)] = one_of(other.sentences, draw)
        fails = (kind == "mixed" and other.document == passage.document) or (
            kind != "original" and tuple(sentences) == passage.sentences
        )
        yield None if fails else Shot(" ".join(sentences), str(labels[kind]))


# None stands for a draw that gave no example.
DRILLS: dict[str, Callable[[Sequence[Passage], Draw], Iterator[Shot | None]]] = {
    "next-sentence": next_sentence,
    "masked-words": masked_words,
    "last-phrase": last_phrase,
    "classification": classification,
}
