"""Plain text: a text on each line, or a text in each file of a folder."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from more_itertools import consume

from maskwright.config.corpus import CorpusSettings
from maskwright.config.limits import MAX_ROW_BYTES
from maskwright.errors import InputError, OptionError, quote
from maskwright.io.rows import BadRow, InputPath, Reader, Row, Sink
from maskwright.io.textfile import TextFile, TextReader, check_encodable, write_text

_SUFFIXES = (".txt", ".text", ".md")
_LEGACY = "Some files were read as Windows-1252; if that is wrong, pass --encoding. The output is UTF-8."


def is_text_file(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith(_SUFFIXES)


class LinesReader(TextReader):
    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        self.columns = ["text"]

    def stored_rows(self) -> Iterator[Row | BadRow]:
        for number, line in self.file.lines():
            yield line if isinstance(line, BadRow) else Row(f"line {number}", {"text": line.rstrip("\r\n")})


class FolderReader(Reader):
    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        self.columns, self.folder = ["file", "text"], self.path
        names = self.file_names()
        self._names = [name for name in names if is_text_file(name)]
        if not self._names:
            suffixes = ", ".join(_SUFFIXES)
            raise InputError(f"The folder {self.name} has no {suffixes} files. Name one file in it instead.")
        self._places = [f"file {name}" for name in self._names]
        if others := sorted(set(names) - set(self._names)):
            self.notes.append(f"Files that are not text are not copied: {len(others)}, such as {quote(others[0])}.")

    def file_names(self) -> list[str]:
        names = sorted(path.relative_to(self.path).as_posix() for path in self.path.rglob("*") if path.is_file())
        return [name for name in names if "/." not in f"/{name}"]  # leave out hidden files and folders

    def withhold_names(self) -> None:
        """Makes messages give a file's number in the sorted names, since its name may be a person's."""
        self._places = [f"file {number} in the order of names" for number in range(1, len(self._names) + 1)]
        self.notes = [f"{note.partition(', such as')[0]}." for note in self.notes]

    def files(self) -> list[Path]:
        return [self.folder / name for name in self._names]

    def stored_rows(self) -> Iterator[Row | BadRow]:
        for name, place in zip(self._names, self._places, strict=True):
            try:
                file = TextFile(self.folder / name, "It", self.settings.encoding)  # the row's place has the name
                text = file.head(MAX_ROW_BYTES + 1)
                cause = file.find_problem(text)
                self.notes += [_LEGACY] * bool(file.notes and _LEGACY not in self.notes)
            except InputError as error:
                cause = str(error)
            yield BadRow(place, cause) if cause else Row(place, {"file": name, "text": text}, name)


class _TextSink(Sink):
    """Writes one column as plain text. Any other is refused, so that no label is dropped silently."""

    def prepare(self, columns: Sequence[str], count: int) -> None:
        super().prepare(columns, count)
        in_file_name = ["file"] if isinstance(self, FolderSink) and isinstance(self.reader, FolderReader) else []
        others = [column for column in columns if column not in (self.rewritten_columns[0], *in_file_name)]
        if others:
            raise OptionError(
                f"Plain text holds one column, so {', '.join(map(quote, others))} would be lost. Write CSV or JSON "
                f"Lines, or pass --columns {self.rewritten_columns[0]} and no flag that adds columns."
            )

    def check(self, row: Row) -> None:
        check_encodable(self._text(row), "Plain text")

    def _text(self, row: Row) -> str:
        value = row.values.get(self.rewritten_columns[0]) or ""
        return value if isinstance(value, str) else " ".join(value)


class LinesSink(_TextSink):
    def check(self, row: Row) -> None:
        super().check(row)
        if any(mark in self._text(row) for mark in "\r\n"):
            raise InputError("The text has a line break, so it cannot be one line. Write JSON Lines, or a folder.")

    def write(self, rows: Iterable[Row], target: BinaryIO) -> None:
        newline = self.reader.file.newline if isinstance(self.reader, LinesReader) else "\n"
        write_text(target, (self._text(row) + newline for row in rows))


class FolderSink(_TextSink):
    def write(self, rows: Iterable[Row], target: Path) -> None:
        consume(self._write_texts(rows, target))

    def _write_texts(self, rows: Iterable[Row], target: Path) -> Iterator[tuple[Row, Path]]:
        numbered = self.settings.n > 1 or self.settings.include_original
        for index, row in enumerate(rows):
            if isinstance(self.reader, FolderReader) and row.style:
                path = target / row.style
                path = path.with_suffix("") if path.suffix.lower() == ".gz" else path
                path = path.with_stem(f"{path.stem}.{row.copy_index}") if numbered else path
            else:
                path = target / f"{index:0{len(str(self.row_count))}}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(self._text(row).encode())
            yield row, path
