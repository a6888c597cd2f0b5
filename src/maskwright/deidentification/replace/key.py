"""The secret key, and the random draws that follow from it."""

import hashlib
import random
from collections.abc import Sequence
from pathlib import Path
from secrets import token_bytes
from typing import TypeVar

from maskwright.errors import OptionError, quote
from maskwright.text.classes import read_label

T = TypeVar("T")

_MIN_KEY_BYTES = 8
_MAKE_KEY = 'Make one with: python -c "import secrets; print(secrets.token_hex())" > key.txt'


def make_key(key_file: str | None) -> bytes:
    """The key in a file, whatever line break or byte order mark an editor added. Without a file, a random one."""
    if key_file is None:
        return token_bytes(32)
    try:
        with Path(key_file).open("rb") as file:
            content = file.read(1 << 16).removeprefix(b"\xef\xbb\xbf").strip()
    except OSError as error:
        raise OptionError(f"Cannot read the key file {quote(key_file, 200)}: {error.strerror}. {_MAKE_KEY}") from None
    if len(content) < _MIN_KEY_BYTES:
        raise OptionError(f"The key in {quote(key_file, 200)} is empty or short enough to guess. {_MAKE_KEY}")
    return hashlib.sha256(content).digest()


def derive(key: bytes, *purpose: object) -> bytes:
    """A key for one purpose. It tells nothing of the key that it comes from."""
    return hashlib.blake2b(ascii(purpose).encode(), key=key, digest_size=32).digest()


class Draws:
    """Random choices that depend only on a key and a purpose."""

    def __init__(self, key: bytes, *purpose: object) -> None:
        # `random` is the only method whose sequence Python promises not to change.
        self._random = random.Random(int.from_bytes(derive(key, *purpose))).random

    def between(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        return low + int(self._random() * (high - low + 1))

    def one_of(self, items: Sequence[T]) -> T:
        return items[self.between(0, len(items) - 1)]

    def digits(self, count: int) -> str:
        return "".join(self.one_of("0123456789") for _ in range(count))


class Pseudonyms:
    """Values for the subject column: a number for a number, and never the same for two subjects."""

    def __init__(self, key: bytes) -> None:
        self._key, self._numbers, self._taken = key, dict[str, int](), set[int]()

    def __call__(self, value: object) -> object:
        subject = " ".join(read_label(value))
        if subject not in self._numbers:
            draws = Draws(self._key, "pseudonym", subject)
            while (number := draws.between(10**9, 2**31 - 1)) in self._taken:  # it fits a column of 32 bits
                pass
            self._numbers[subject] = number
            self._taken.add(number)
        number = self._numbers[subject]
        return type(value)(number) if type(value) in (int, float) else f"subject-{number}"  # type: ignore[call-arg]
