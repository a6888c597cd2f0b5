"""Reading and writing text files: compressed or not, in any common encoding, with any line ending."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, BinaryIO

from xopen import xopen

from maskwright.config.corpus import CorpusSettings
from maskwright.config.limits import MAX_ROW_BYTES
from maskwright.errors import InputError, MaskwrightError, quote
from maskwright.io.rows import ROW_TOO_LARGE, BadRow, InputPath, Reader

_BLOCK_BYTES = 1 << 20
_MAX_SNIFFED_BLOCKS = 128
_BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",  # before UTF-16, whose mark is a prefix of this one
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_BINARY_SIGNATURES = (b"PK\3\4", b"PAR1\x15", b"%PDF-", b"\xd0\xcf\x11\xe0", b"\x89PNG")
_USUAL_ENCODINGS = "It may be cp1252 (Western), cp1250 (Central European), cp1251 (Cyrillic), or utf-8 with damage"
_SURROGATE = re.compile("[\ud800-\udfff]")
# What other legacy encodings look like when read as Windows-1252: long runs of accents, or odd signs in a word.
_NOT_WESTERN = re.compile(r"[À-ÿ]{4}|[^\0-\x7f]{6}|[a-z][ŽŠŸŒˆ˜‡ƒ‰‹›³¹¿¤][a-z]|[a-z]Ž|[\ud800-\udfff]")


class EncodingError(InputError):
    """The encoding is not known, and must not be guessed. That stops a run, even one with --skip-bad."""


class TextFile:
    def __init__(
        self, path: Path, name: str, encoding: str | None = None, advice: str | None = None, is_sensitive: bool = False
    ) -> None:
        """Detects the encoding. Errors give `advice` for a file whose encoding no flag can name.

        In a file that `is_sensitive`, no encoding is guessed, since a name that is read wrongly is only half found.
        """
        self.path, self.name = path, name
        self._advice = advice or "Name its encoding with --encoding"
        with open_bytes(path, name) as stream:
            start = stream.read(4096)
        self.bom = next((bom for bom in _BOMS if start.startswith(bom)), b"")
        self.notes: list[str] = []
        known = _BOMS.get(self.bom) or encoding
        self._must_be_utf8 = is_sensitive and not known
        if is_sensitive and encoding and not self.bom and self._is_utf8_instead(encoding):
            known = "utf-8"
            self.notes.append(f"Text that is valid UTF-8 was read as such, and not as {encoding}.")
        self.encoding = codecs.lookup(known).name if known else self._detect_encoding(start)
        if self.encoding in ("utf-16", "utf-32", "utf-8-sig"):  # these need a byte-order mark, and there is none
            self.encoding = "utf-8" if self.encoding == "utf-8-sig" else _detect_utf16(start) or f"{self.encoding}-le"
        with self.open() as text:
            ending = re.search(r"\r\n|\n|\r", text.read(1 << 16))
        self.newline = ending[0] if ending else "\n"

    @classmethod
    def of_corpus(cls, path: Path, name: str, settings: CorpusSettings) -> "TextFile":
        return cls(path, name, settings.encoding, is_sensitive=settings.is_sensitive)

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        """Opens the text after any byte-order mark. Undecodable bytes become surrogates, for `find_problem`."""
        errors = "surrogatepass" if self.encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
        with open_bytes(self.path, self.name) as stream:
            stream.read(len(self.bom))
            try:
                yield io.TextIOWrapper(stream, self.encoding, errors, newline="")
            except UnicodeError as error:
                raise InputError(f"{self.name} is cut off, or is not {self.encoding} text. {self._advice}.") from error

    def lines(self) -> Iterator[tuple[int, str | BadRow]]:
        """Yields each line with its ending, numbered from 1, or what is wrong with it."""
        with self.open() as text:
            number = 0
            while line := text.readline(MAX_ROW_BYTES + 2):
                number += 1
                cause = self.find_problem(line)
                if number > 1 and self.bom:  # concatenated files keep their byte-order marks
                    line = line.removeprefix("\ufeff")
                yield number, BadRow(f"line {number}", cause) if cause else line
                while len(line) == MAX_ROW_BYTES + 2 and line[-1] not in "\r\n":  # skip the rest of a huge line
                    line = text.readline(MAX_ROW_BYTES + 2)

    def find_problem(self, row: str) -> str | None:
        """Returns a message if the row is too large or did not decode."""
        if len(row) > MAX_ROW_BYTES // 4 and len(row.encode(errors="replace")) > MAX_ROW_BYTES:
            return ROW_TOO_LARGE
        if not row.isascii() and _SURROGATE.search(row):
            if self._must_be_utf8:
                raise self._not_utf8()
            return f"It has bytes that are not {self.encoding}. {self._advice}."
        return None

    def head(self, size: int = 1 << 16) -> str:
        with self.open() as text:
            return text.read(size)

    def _detect_encoding(self, start: bytes) -> str:
        # charset-normalizer and chardet take damaged UTF-8 for a legacy encoding, which would garble it silently.
        if utf16 := _detect_utf16(start):
            if self._must_be_utf8:
                raise self._not_utf8(f"It looks like {utf16}")
            return utf16
        controls = len(re.findall(rb"[\0-\x08\x0e-\x1a]", start))
        if start.startswith(_BINARY_SIGNATURES) or controls > max(len(start) // 50, 1):
            raise InputError(
                f"{self.name} is a binary file, not text. Give it the extension of its format (.xlsx, .parquet, "
                ".docx, .pdf), or save it as CSV or JSON Lines."
            )
        sample = self._sample()
        valid, invalid = _count_utf8(sample)
        if invalid and self._must_be_utf8:
            raise self._not_utf8()
        if valid * 10 >= invalid:  # mostly valid, so `lines` reports any damage with its line number
            return "utf-8"
        if _NOT_WESTERN.search(sample.decode("cp1252", "surrogateescape")):
            raise InputError(
                f"{self.name} is not UTF-8, and does not look like Windows-1252. {self._advice}. "
                "It may be mac-roman, cp1250, cp1251 or gb18030."
            )
        advice = self._advice[0].lower() + self._advice[1:]
        self.notes.append(f"The input was read as Windows-1252, and the output is UTF-8. If that is wrong, {advice}.")
        return "cp1252"

    def _sample(self) -> bytes:
        """Returns the first block that is not ASCII."""
        with open_bytes(self.path, self.name) as stream:
            blocks = (stream.read(_BLOCK_BYTES) for _ in range(_MAX_SNIFFED_BLOCKS))
            return next((block for block in blocks if not block.isascii()), b"") + stream.read(4096)

    def _is_utf8_instead(self, encoding: str) -> bool:
        """Returns whether the file is UTF-8 although a legacy encoding is named, as in a folder that has both."""
        if codecs.lookup(encoding).name.startswith("utf"):
            return False
        valid, invalid = _count_utf8(self._sample())
        return valid > 0 and not invalid

    def _not_utf8(self, hint: str = _USUAL_ENCODINGS) -> EncodingError:
        return EncodingError(
            f"{self.name} is not UTF-8, and a wrong guess would leave parts of names in place. {self._advice}. {hint}."
        )


@contextmanager
def open_bytes(path: Path, name: str) -> Iterator[IO[bytes]]:
    """Opens a file, and unpacks it if it is compressed."""
    try:
        # Given no name, xopen goes by the content. Browsers may unpack a download and leave its .gz extension.
        with path.open("rb") as file, open(file.fileno(), "rb", closefd=False) as unnamed:
            yield xopen(unnamed, "rb", threads=0)
    except MaskwrightError:
        raise
    except Exception as error:  # each of xopen's decompressors has its own error class
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{name} cannot be read: {error.strerror}.") from error
        raise InputError(
            f"{name} is a damaged or cut-off gzip or other compressed file ({error}). Get a new copy."
        ) from error


class TextReader(Reader):
    """Base of the readers whose input is one text file."""

    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        self.file = TextFile.of_corpus(location.path, location.name, settings)
        self.notes += self.file.notes


def write_text(stream: BinaryIO, pieces: Iterable[str], encoding: str = "utf-8") -> None:
    stream.writelines(piece.encode(encoding) for piece in pieces)


def check_encodable(text: str, format_name: str) -> None:
    if surrogate := _SURROGATE.search(text):
        raise InputError(f"{format_name} cannot hold the lone surrogate {quote(surrogate[0])}. Write JSON Lines.")


def _count_utf8(sample: bytes) -> tuple[int, int]:
    """Returns the number of valid characters beyond ASCII, and of invalid bytes."""
    text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(sample)
    invalid = len(_SURROGATE.findall(text))
    return len(text) - len(text.encode("ascii", "ignore")) - invalid, invalid


def _detect_utf16(start: bytes) -> str | None:
    """Recognise UTF-16 without a byte-order mark: in Latin text, every other byte is zero."""
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 5 and min(even, odd) <= len(start) / 100:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None
