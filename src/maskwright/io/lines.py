"""Reading one text per line, from a file or from standard input."""

import sys
from collections.abc import Iterator
from pathlib import Path

from maskwright.errors import InputError
from maskwright.io.paths import open_input
from maskwright.io.textfile import TextFile


def lines_of(path: Path, name: str) -> Iterator[str]:
    for _, line in TextFile(path, name).lines():
        if not isinstance(line, str):
            raise InputError(f"{name}, {line.place}: {line.cause}")
        yield line.rstrip("\r\n")


def read_lines(hint: str = "") -> list[str]:
    if sys.stdin.isatty():
        raise InputError(f"Give a text, or pipe in a text on each line. {hint}".strip())
    with open_input("-") as location:
        return list(lines_of(location.path, location.name))
