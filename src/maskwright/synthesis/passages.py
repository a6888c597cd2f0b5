"""A long text is written passage by passage. Each one's source has the class, its number, and the text before it."""

import regex

from maskwright.train.examples import Pair

NO_CLASS = "text"  # the source of a row that has no label
GOES_ON = ">>"  # ends every passage but a text's last
# Lengths are in UTF-8 bytes, which follow the number of tokens in any script, and need no tokenizer.
PASSAGE_BYTES, _CONTEXT_BYTES = 320, 160
MOST_PASSAGES = 12  # of one row
_BREAKS = [
    regex.compile(pattern, regex.REVERSE)
    for pattern in (r"\n\s*|[.!?][\"'”’)\]]*\s+|[。！？]|\.,\s*", r"[,;:]\s+|[，；、]", r"\s+", r"\X")
]
_ENDING = regex.compile(r"> ?>\Z")
_FIRST_WORD = regex.compile(r"\A\S{0,30}\s+")


def pairs_of(name: str, text: str) -> list[Pair]:
    """Returns the source and the target of each passage of a text. `name` is that of its class."""
    text, start, pairs = text.strip(), 0, list[Pair]()
    while start < len(text):
        end = start + _first_passage_length(text[start : start + PASSAGE_BYTES + 1])
        before = text[max(0, start - _CONTEXT_BYTES) : start]
        pairs.append((source_of(name, len(pairs), before), text[start:end] + GOES_ON * (end < len(text))))
        start = end
    return pairs


def fits_one_passage(text: str) -> bool:
    return len(_bytes(text)) <= PASSAGE_BYTES


def with_keywords(name: str, keywords: str) -> str:
    """Returns the source of a text's first passage."""
    return f"{name}: {keywords}" if keywords else name


def source_of(name: str, number: int, before: str) -> str:
    """Returns the source of a text's passage, counted from 0."""
    if not number:
        return name
    context = _bytes(before)[-_CONTEXT_BYTES:].decode(errors="ignore")
    return f"{name} | {number + 1} | {_FIRST_WORD.sub('', context)}"


def read_passage(target: str) -> tuple[str, bool]:
    """Returns a written passage's text, and whether another follows."""
    text, endings = _ENDING.subn("", target)
    return text, bool(endings)


def _first_passage_length(text: str) -> int:
    """A passage ends with a sentence if it can, and otherwise with a clause, a word or a character."""
    fitting = len(_bytes(text)[:PASSAGE_BYTES].decode(errors="ignore"))
    if fitting == len(text):
        return fitting
    ends = (match.end() for pattern in _BREAKS if (match := pattern.search(text, fitting // 4, fitting)))
    return next(ends, fitting)


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")
