"""The four tasks that are made from raw text. Each yields examples endlessly, all with the same label strings."""

from collections.abc import Callable, Iterator, Sequence
from itertools import permutations
from typing import NamedTuple, TypeVar

import regex
from numpy.random import Generator

T = TypeVar("T")

_SENTENCE_END = regex.compile(r"(?<=(?:[\p{Ll}\d)]{3}|\p{Lu}\p{Ll}{3})[.!?][\"”’)]?) +(?=[\"“‘(]?\p{Lu})")
_SENTENCES, _MIN_WORDS, _MAX_WORDS, _MAX_MASKED = 3, 4, 60, 20
_SHUFFLES = list(permutations(range(_SENTENCES)))[1:]
_SYMBOLS = ("___", "<<>>", "@@@", "(())", "$$$", "%%%", "###", "***", "+++")
# The label strings and function words are those of the appendix of Chen's thesis.
_LABEL_PAIRS = (("Yes", "No"), ("Y", "N"), ("True", "False"), ("T", "F"))
_LABEL_TRIPLES = (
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


class Excerpt(NamedTuple):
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


def excerpts_of(texts: Sequence[str]) -> list[Excerpt]:
    """Returns runs of three sentences. A very short one, such as a heading, or a very long one ends a run."""
    excerpts = []
    for number, text in enumerate(texts):
        run: list[str] = []
        for sentence in (part for line in text.splitlines() for part in _SENTENCE_END.split(line) if part.strip()):
            words = sentence.split()
            run = [*run, " ".join(words)] if _MIN_WORDS <= len(words) <= _MAX_WORDS else []
            if len(run) == _SENTENCES:
                excerpts.append(Excerpt(number, tuple(run)))
                run = []
    return excerpts


def one_of(things: Sequence[T], rng: Generator) -> T:
    return things[int(rng.integers(len(things)))]


def next_sentence(pool: Sequence[Excerpt], rng: Generator) -> Iterator[Shot | None]:
    while True:
        *before, last = one_of(pool, rng).sentences
        yield Shot(" ".join(before), last)


def masked_words(pool: Sequence[Excerpt], rng: Generator) -> Iterator[Shot | None]:
    symbol = one_of(_SYMBOLS, rng)
    while True:
        words = " ".join(one_of(pool, rng).sentences).split()
        count = rng.integers(min(_MAX_MASKED, len(words) // 4)) + 1
        chosen = sorted(rng.permutation(len(words))[:count].tolist())
        shown = (symbol if index in chosen else word for index, word in enumerate(words))
        yield Shot(" ".join(shown), " ".join(words[index] for index in chosen))


def last_phrase(pool: Sequence[Excerpt], rng: Generator) -> Iterator[Shot | None]:
    """Yields shots that ask for the last phrase, or whether a given one is true or from another excerpt."""
    labels = one_of(_LABEL_PAIRS, rng) if rng.integers(2) else None
    while True:
        (opening, phrase), (_, other) = (_split_last_phrase(one_of(pool, rng)) for _ in range(2))
        if not phrase or (labels and other in ("", phrase)):
            yield None
        elif labels:
            swapped = rng.integers(2)
            yield Shot(f"{opening} ? Answer: {other if swapped else phrase}", labels[swapped])
        else:
            yield Shot(f"{opening} ?", phrase)


def _split_last_phrase(excerpt: Excerpt) -> tuple[str, str]:
    """Splits an excerpt at its last function word, which must be in the second half of the last sentence."""
    *before, last = excerpt.sentences
    words = last.rstrip(".!?").split()
    starts = [index for index in range(len(words) // 2, len(words) - 1) if words[index] in _FUNCTION_WORDS]
    start = max(starts, default=len(words))
    return " ".join([*before, "Question:", *words[:start]]), " ".join(words[start:])


def classification(pool: Sequence[Excerpt], rng: Generator) -> Iterator[Shot | None]:
    """Tell original text from shuffled text, text with another document's sentence, or both. Labels are random."""
    kinds = ["original", *one_of([["shuffled"], ["mixed"], ["shuffled", "mixed"]], rng)]
    names = one_of(_LABEL_PAIRS if len(kinds) == 2 else _LABEL_TRIPLES, rng)
    labels = dict(zip(kinds, rng.permutation(names), strict=True))
    while True:
        kind, excerpt, other = one_of(kinds, rng), one_of(pool, rng), one_of(pool, rng)
        sentences = list(excerpt.sentences)
        if kind == "shuffled":
            sentences = [sentences[index] for index in one_of(_SHUFFLES, rng)]
        if kind == "mixed":
            sentences[rng.integers(_SENTENCES)] = one_of(other.sentences, rng)
        fails = (kind == "mixed" and other.document == excerpt.document) or (
            kind != "original" and tuple(sentences) == excerpt.sentences
        )
        yield None if fails else Shot(" ".join(sentences), str(labels[kind]))


# A task yields None when an attempt gives no example.
TRAINING_TASKS: dict[str, Callable[[Sequence[Excerpt], Generator], Iterator[Shot | None]]] = {
    "next-sentence": next_sentence,
    "masked-words": masked_words,
    "last-phrase": last_phrase,
    "classification": classification,
}
