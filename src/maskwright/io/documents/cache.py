"""The texts of a run's documents. A run reads its input several times, and parsing a document is slow."""

from collections import Counter
from os import SEEK_END
from pathlib import Path

from maskwright.config.corpus import CorpusSettings
from maskwright.io.documents import read_document
from maskwright.io.permissions import private_spool


class DocumentCache:
    """Parses each document once, and counts what the documents have that is not read."""

    def __init__(self, settings: CorpusSettings) -> None:
        self._texts = private_spool(self)
        self._places: dict[Path, tuple[int, int]] = {}  # the offset and length of each text
        self._settings, self._left_out, self._guessed_encoding = settings, Counter[str](), False

    def text(self, path: Path, named_format: str) -> str:
        if path not in self._places:
            found = read_document(path, named_format, self._settings)
            self._places[path] = self._texts.seek(0, SEEK_END), self._texts.write(found.text.encode())
            self._left_out += found.left_out
            self._guessed_encoding |= found.guessed_encoding
        offset, length = self._places[path]
        self._texts.seek(offset)
        return self._texts.read(length).decode()

    def notes(self) -> list[str]:
        """Returns the summary's remarks on the documents so far. They have no names, which may be a person's."""
        notes = [f"{kind.capitalize()} left out: {count:,}." for kind, count in self._left_out.items()]
        guess = "Mail with no charset or a wrong one was read as Windows-1252. If that is wrong, pass --encoding."
        return notes + [guess] * self._guessed_encoding
