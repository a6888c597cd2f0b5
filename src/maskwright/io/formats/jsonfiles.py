"""JSON Lines, and JSON arrays, both streamed."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any, BinaryIO

from maskwright.config.corpus import CorpusSettings
from maskwright.config.limits import MAX_ROW_BYTES
from maskwright.errors import InputError, located, quote
from maskwright.io import jsontext
from maskwright.io.rows import ROW_TOO_LARGE, BadRow, InputPath, Reader, Row, Sink
from maskwright.io.textfile import TextFile, TextReader, write_text

_SPACE = re.compile(r"\s*")


def looks_like_pairs(head: str) -> bool:
    """Returns whether this starts spaCy's training pairs, [text, annotations], in an array or one on each line."""
    return bool(re.match(r'\s*+(?:\[\s*+){1,2}"(?:[^"\\]|\\.?)*+(?:"\s*,\s*\{|\Z)', head))


class JsonReader(TextReader):
    """Reads both forms, and tells them apart by content, since .json and .jsonl are often mixed up."""

    holds_objects = True

    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        self.holds_pairs = looks_like_pairs(self.file.head())

    def stored_rows(self) -> Iterator[Row | BadRow]:
        if re.match(r"\s*(?:\[\s*[{\[\]]|\[\s*$|\{[ \t]*[\r\n])", self.file.head()):
            with self.file.open() as text:
                yield from JsonStream(self.file, text, self.holds_pairs).rows()
            return
        for number, line in self.file.lines():
            if isinstance(line, BadRow):
                yield line
            elif line.strip(" \t\r\n\x1a"):
                try:
                    yield _as_row(f"line {number}", jsontext.parse(line.rstrip()), self.holds_pairs)
                except json.JSONDecodeError as error:
                    yield BadRow(f"line {number}", _describe_syntax_error(error))
                except InputError as error:
                    yield BadRow(f"line {number}", str(error))


class JsonStream:
    """Reads an array, or a series of multi-line objects, with little more than one row in memory.

    ijson cannot replace this: it gives no line numbers, respells numbers (1e5 as 1E+5), and refuses NaN.
    """

    def __init__(self, file: TextFile, text: IO[str], has_pairs: bool = False) -> None:
        self._file, self._text, self._has_pairs = file, text, has_pairs
        self._buffer, self._position, self._line = "", 0, 1

    def rows(self) -> Iterator[Row | BadRow]:
        if self._peek() != "[":
            while self._peek():
                yield self._next_row()
            return
        yield from (self._next_row() for _ in self._items("[]"))
        if self._peek():
            raise self._error("There is more after the end of the array. Put all rows in one array.")

    def rows_under(self, key: str, others: dict[str, Any]) -> Iterator[Row | BadRow]:
        """Yields the array under a key of the file's one object. The other members are put in `others`."""
        for _ in self._items("{}"):
            name = self._next_value()[0]
            self._expect(":")
            if name == key:
                yield from (self._next_row() for _ in self._items("[]"))
            else:
                others[str(name)] = self._next_value()[0]
        if self._peek():
            raise self._error("There is more after the end of the object. Join the files' lists instead.")

    def _items(self, brackets: str) -> Iterator[None]:
        """Stops before each item of an array or an object, which the caller must read."""
        self._expect(brackets[0])
        while self._peek() != brackets[1]:
            yield
            if self._peek() != brackets[1]:
                self._expect(",")
        self._expect(brackets[1])

    def _expect(self, mark: str) -> None:
        if self._peek() != mark:
            raise self._error(f"The JSON is cut off, or lacks a {mark!r} here. Fix the file.")
        self._advance(self._position + 1)

    def _next_row(self) -> Row | BadRow:
        self._peek()
        place, (value, cause) = f"line {self._line}", self._next_value()
        return BadRow(place, cause) if cause else _as_row(place, value, self._has_pairs)

    def _next_value(self) -> tuple[Any, str | None]:
        """Reads the next value, and returns it with what is wrong with its size or its encoding."""
        self._peek()
        place = f"line {self._line}"
        while True:
            try:
                with located(f"{self._file.name}, {place}"):
                    value, end = jsontext.parse_at(self._buffer, self._position)
                break
            except json.JSONDecodeError as error:
                incomplete = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16
                if incomplete and len(self._buffer) - self._position > MAX_ROW_BYTES:
                    raise self._error(ROW_TOO_LARGE) from None
                if not incomplete or not self._read_more():
                    self._advance(error.pos)
                    raise self._error(_describe_syntax_error(error)) from None
        cause = self._file.find_problem(self._buffer[self._position : end])
        self._advance(end)
        return value, cause

    def _peek(self) -> str:
        """Returns the next character after white space, or an empty string at the end of the file."""
        while True:
            self._advance(_SPACE.match(self._buffer, self._position).end())  # type: ignore[union-attr]
            if self._position < len(self._buffer) or not self._read_more():
                return self._buffer[self._position : self._position + 1]

    def _read_more(self) -> bool:
        more = self._text.read(max(1 << 16, len(self._buffer) - self._position))
        if more:
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)

    def _advance(self, to: int) -> None:
        self._line += self._buffer.count(self._file.newline[-1], self._position, to)
        self._position = to

    def _error(self, cause: str) -> InputError:
        return InputError(f"{self._file.name}, line {self._line}: {cause}")


def _as_row(place: str, value: Any, is_pair: bool) -> Row | BadRow:
    if is_pair:
        if isinstance(value, list) and len(value) == 2 and isinstance(value[1], dict) and "text" not in value[1]:
            return Row(place, {"text": value[0], **value[1]})
        return BadRow(place, f'A row must be a pair such as ["...", {{"entities": []}}]; got {quote(value)}.')
    if isinstance(value, dict):
        return Row(place, value)
    return BadRow(place, f'A row must be a JSON object such as {{"text": "..."}}; got {quote(value)}.')


def _describe_syntax_error(error: json.JSONDecodeError) -> str:
    if error.msg.startswith("Unterminated") or error.pos >= len(error.doc.rstrip()):
        return f"The JSON is cut off after {quote(error.doc.rstrip()[-30:])}. Complete or remove the row."
    context = quote(error.doc[error.pos : error.pos + 30])
    return f"This is not valid JSON ({error.msg.lower()}) at {context}. Fix the row."


def _dump(row: Row, reader: Reader) -> str:
    if not (reader.holds_pairs and "text" in row.values):
        return jsontext.dump(row.values)
    return jsontext.dump([row.values["text"], {k: v for k, v in row.values.items() if k != "text" and v is not None}])


class JsonLinesSink(Sink):
    def write(self, rows: Iterable[Row], target: BinaryIO) -> None:
        write_text(target, (_dump(row, self.reader) + "\n" for row in rows))


class JsonArraySink(Sink):
    def write(self, rows: Iterable[Row], target: BinaryIO) -> None:
        target.write(b"[")
        for index, row in enumerate(rows):
            write_text(target, [",\n" if index else "\n", _dump(row, self.reader)])
        target.write(b"\n]\n")
