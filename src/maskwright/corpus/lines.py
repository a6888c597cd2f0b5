"""Texts from standard input, one on each line."""

import sys

from maskwright.corpus.paths import open_input
from maskwright.corpus.textfile import TextFile
from maskwright.errors import InputError


def read_lines(hint: str = "") -> list[str]:
    if sys.stdin.isatty():
        raise InputError(f"Give a text, or pipe in a text on each line. {hint}".strip())
    lines = []
    with open_input("-") as location:
        for _, line in TextFile(location.path, location.name).lines():
            if not isinstance(line, str):
                raise InputError(f"{location.name}, {line.place}: {line.cause}")
            lines.append(line.rstrip("\r\n"))
    return lines
