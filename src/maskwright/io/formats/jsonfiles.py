"""JSON Lines, and JSON arrays, both streamed."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any, BinaryIO

from maskwright.config.corpus import CorpusSettings
from maskwright.config.limits import MAX_ROW_BYTES
from maskwright.errors import InputError, located, quote
from maskwright.io import jsontext
from maskwright.io.rows import ROW_TOO_LARGE, BadRow, Location, Reader, Row, Sink, write_text
from maskwright.io.textfile import TextFile

_SPACE = re.compile(r"\s*")


class JsonReader(Reader):
    """The content decides how it is read, since each extension is often used for the other form."""

    def __init__(self, location: Location, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        self.file = TextFile(location.path, location.name, settings.encoding)
        self.notes += self.file.notes

    def rows(self) -> Iterator[Row | BadRow]:
        if re.match(r"\s*(?:\[\s*[{\]]|\[\s*$|\{[ \t]*[\r\n])", self.file.head()):
            with self.file.open() as text:
                yield from _Stream(self.file, text).rows()
            return
        for number, line in self.file.lines():
            if isinstance(line, BadRow):
                yield line
            elif line.strip(" \t\r\n\x1a"):
                try:
                    yield _row(f"line {number}", jsontext.parse(line.rstrip()))
                except json.JSONDecodeError as error:
                    yield BadRow(f"line {number}", _syntax(error))
                except InputError as error:
                    yield BadRow(f"line {number}", str(error))


class _Stream:
    """The values of an array, or values that each take several lines, with little more than one in memory.

    ijson cannot replace this: it gives no line numbers, respells numbers (1e5 as 1E+5), and refuses NaN.
    """

    def __init__(self, file: TextFile, text: IO[str]) -> None:
        self._file, self._text = file, text
        self._buffer, self._at, self._line = "", 0, 1

    def rows(self) -> Iterator[Row | BadRow]:
        if self._peek() != "[":
            while self._peek():
                yield self._next_row()
            return
        self._advance(self._at + 1)
        while self._peek() != "]":
            yield self._next_row()
            if self._peek() == ",":
                self._advance(self._at + 1)
            elif self._peek() != "]":
                raise self._fault("The array is cut off, or lacks a comma here. Mend the file.")
        self._advance(self._at + 1)
        if self._peek():
            raise self._fault("There is more after the end of the array. Put all rows in one array.")

    def _next_row(self) -> Row | BadRow:
        place = f"line {self._line}"
        while True:
            try:
                with located(f"{self._file.name}, {place}"):
                    value, end = jsontext.parse_at(self._buffer, self._at)
                break
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16
                if cut and len(self._buffer) - self._at > MAX_ROW_BYTES:
                    raise self._fault(ROW_TOO_LARGE) from None
                if not cut or not self._read():
                    self._advance(error.pos)
                    raise self._fault(_syntax(error)) from None
        cause = self._file.fault(self._buffer[self._at : end])
        self._advance(end)
        return BadRow(place, cause) if cause else _row(place, value)

    def _peek(self) -> str:
        """The next character after white space, or nothing at the end of the file."""
        while True:
            self._advance(_SPACE.match(self._buffer, self._at).end())  # type: ignore[union-attr]
            if self._at < len(self._buffer) or not self._read():
                return self._buffer[self._at : self._at + 1]

    def _read(self) -> bool:
        more = self._text.read(max(1 << 16, len(self._buffer) - self._at))
        if more:
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _advance(self, to: int) -> None:
        self._line += self._buffer.count(self._file.newline[-1], self._at, to)
        self._at = to

    def _fault(self, cause: str) -> InputError:
        return InputError(f"{self._file.name}, line {self._line}: {cause}")


def _row(place: str, value: Any) -> Row | BadRow:
    if isinstance(value, dict):
        return Row(place, value)
    return BadRow(place, f'A row must be a JSON object such as {{"text": "..."}}; got {quote(value)}.')


def _syntax(error: json.JSONDecodeError) -> str:
    if error.msg.startswith("Unterminated") or error.pos >= len(error.doc.rstrip()):
        return f"The JSON is cut off after {quote(error.doc.rstrip()[-30:])}. Complete or remove the row."
    return (
        f"This is not valid JSON ({error.msg.lower()}) at {quote(error.doc[error.pos : error.pos + 30])}. Mend the row."
    )


class JsonLinesSink(Sink):
    def write(self, rows: Iterable[Row], target: BinaryIO) -> None:
        write_text(target, (jsontext.dump(row.values) + "\n" for row in rows))


class JsonArraySink(Sink):
    def write(self, rows: Iterable[Row], target: BinaryIO) -> None:
        target.write(b"[")
        write_text(target, (",\n"[not index :] + jsontext.dump(row.values) for index, row in enumerate(rows)))
        target.write(b"\n]\n")
