"""Searches for passwords, keys and tokens where they recur without a cue."""

from collections import defaultdict
from collections.abc import Iterator

import regex

from maskwright.deidentification.words.lexicon import is_known
from maskwright.result import Span
from maskwright.text.languages import Language, is_stopword

_SHORTEST, _DISTINCTIVE, _DISTINCTIVE_PHRASE, _LONGEST = 4, 6, 16, 4096  # characters
_START = regex.compile(r"(?<![^\W_])\S|[^\w\s]")
# The cues and the surrogates are written with these words, so they must stay even where one is a password.
_OWN_WORDS = frozenset(["password", "passwd", "pass", "secret", "token", "user", "login", "example"])


class Passwords:
    """Unlike a name, a password is searched for only as a whole, so "purple-otter" leaves "otter" alone."""

    def __init__(self, language: Language, of_one_row: bool) -> None:
        self._language, self._of_one_row = language, of_one_row
        self._labels: dict[str, str] = {}
        self._lengths: dict[str, set[int]] = defaultdict(set)  # by the first characters

    def add(self, password: str, label: str) -> None:
        lines = [line for line in password.split() if len(line) > _DISTINCTIVE_PHRASE] if "\n" in password else []
        for secret in filter(self._is_searched, [password, *lines]):
            self._labels[secret.lower()] = min(label, self._labels.get(secret.lower(), label))
            self._lengths[secret[:_SHORTEST].lower()].add(len(secret))

    def find(self, text: str) -> Iterator[Span]:
        """Every occurrence, in any case, that is not part of a longer word."""
        for match in _START.finditer(text) if self._labels else ():
            start = match.start()
            for length in self._lengths.get(text[start : start + _SHORTEST].lower(), ()):
                found, end = text[start : start + length], start + length
                if (label := self._labels.get(found.lower())) and end <= len(text) and _is_whole(text, start, end):
                    yield Span(start, end, label)

    def _is_searched(self, secret: str) -> bool:
        """Whether a secret is looked for. In other rows, an ordinary word or a short number means something else."""
        if not _SHORTEST <= len(secret) <= _LONGEST or secret.lower() in _OWN_WORDS or is_stopword(secret.lower()):
            return False
        words = secret.split()
        is_ordinary = len(secret) < _DISTINCTIVE_PHRASE and all(is_known(word, self._language) for word in words)
        return self._of_one_row or (len(secret) >= _DISTINCTIVE and (secret.isdigit() or not is_ordinary))


def _is_whole(text: str, start: int, end: int) -> bool:
    """Whether a range is no part of a word. One of plain letters is also no part of a key, nor a URL's scheme."""
    around = text[max(0, start - 1) : start] + text[end : end + 1]
    if text[start:end].isalpha() and ("_" in around or text.startswith("://", end)):
        return False
    return not (text[end - 1].isalnum() and text[end : end + 1].isalnum())
