"""Plain text: a text on each line, or a text in each file of a folder."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import BinaryIO

from maskwright.config.corpus import CorpusSettings
from maskwright.config.limits import MAX_ROW_BYTES
from maskwright.errors import InputError, OptionError, quote
from maskwright.io.documents import DOCUMENT_FORMATS, conversion_advice, is_lock_file
from maskwright.io.documents.cache import DocumentCache
from maskwright.io.rows import BadRow, InputPath, Reader, Row, Sink
from maskwright.io.textfile import EncodingError, TextFile, TextReader, check_encodable, write_text

_SUFFIXES = (".txt", ".text", ".md")
_LOG = re.compile(r"\.log(?:[._-]\d[\d._-]{0,30})?$")  # also a rotated one, such as app.log.1 or app.log-20250314
_LEGACY = "Some files were read as Windows-1252; if that is wrong, pass --encoding. The output is UTF-8."


def extension(name: str) -> str:
    name = name.lower().removesuffix(".gz")
    return ".log" if _LOG.search(name) else Path(name).suffix


def is_text_file(name: str) -> bool:
    return extension(name) in (*_SUFFIXES, ".log")


def is_log(name: str) -> bool:
    return extension(re.sub(r"(?i)\.(?:bz2|xz|zst)$", "", name)) == ".log"


def _is_document(name: str) -> bool:
    return extension(name)[1:] in DOCUMENT_FORMATS


class LinesReader(TextReader):
    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        self.columns = ["text"]

    def stored_rows(self) -> Iterator[Row | BadRow]:
        for number, line in self.file.lines():
            yield line if isinstance(line, BadRow) else Row(f"line {number}", {"text": line.rstrip("\r\n")})


class FolderReader(Reader):
    """Reads each text file, log and document of a folder as one row."""

    only_plain_text = False  # whether logs and documents are left out

    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        self.columns, self.folder = ["file", "text"], self.path
        self._documents = DocumentCache(settings)
        names = self.file_names()
        self._names = list(filter(self._is_read, names))
        advice = next(filter(None, map(conversion_advice, names)), None)
        if not self._names:
            suffixes = ", ".join([*_SUFFIXES, ".log", *(f".{name}" for name in DOCUMENT_FORMATS)])
            raise InputError(
                f"The folder {self.name} has no {suffixes} files. {advice or 'Name one file in it instead.'}"
            )
        self._places = [f"file {name}" for name in self._names]
        if others := sorted(set(names) - set(self._names)):
            self.notes.append(f"Files that are not text are not copied: {len(others)}, such as {quote(others[0])}.")
            self.notes += [advice] if advice else []

    def file_names(self) -> list[str]:
        names = sorted(path.relative_to(self.path).as_posix() for path in self.path.rglob("*") if path.is_file())
        return [name for name in names if "/." not in f"/{name}" and not is_lock_file(name)]  # those are hidden

    def withhold_names(self) -> None:
        """Makes messages give a file's number in the sorted names, since its name may be a person's."""
        self._places = [f"file {number} in the order of names" for number in range(1, len(self._names) + 1)]
        self.notes = [re.sub(r", such as .*", ".", note) for note in self.notes]

    def files(self) -> list[Path]:
        return [self.folder / name for name in self._names]

    def stored_rows(self) -> Iterator[Row | BadRow]:
        for name, place in zip(self._names, self._places, strict=True):
            try:
                text = self._document_text(name) if _is_document(name) else self._plain_text(name)
            except EncodingError as error:
                raise EncodingError(f"{self.name}, {place}: {error}") from None
            except InputError as error:
                yield BadRow(place, str(error))
            else:
                yield Row(place, {"file": name, "text": text}, name)

    def _is_read(self, name: str) -> bool:
        return extension(name) in _SUFFIXES if self.only_plain_text else is_text_file(name) or _is_document(name)

    def _plain_text(self, name: str) -> str:
        file = TextFile.of_corpus(self.folder / name, "It", self.settings)  # the row's place has the name
        if cause := file.find_problem(text := file.head(MAX_ROW_BYTES + 1)):
            raise InputError(cause)
        notes = [_LEGACY] if file.notes and file.encoding == "cp1252" else file.notes
        self.notes += [note for note in notes if note not in self.notes]
        return text

    def _document_text(self, name: str) -> str:
        outdated = self._documents.notes()
        text = self._documents.text(self.folder / name, extension(name)[1:])
        self.notes = [*(note for note in self.notes if note not in outdated), *self._documents.notes()]
        return text


class TextSink(Sink):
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


class LinesSink(TextSink):
    def check(self, row: Row) -> None:
        super().check(row)
        if any(mark in self._text(row) for mark in "\r\n"):
            raise InputError("The text has a line break, so it cannot be one line. Write JSON Lines, or a folder.")

    def write(self, rows: Iterable[Row], target: BinaryIO) -> None:
        newline = self.reader.file.newline if isinstance(self.reader, LinesReader) else "\n"
        write_text(target, (self._text(row) + newline for row in rows))


class FolderSink(TextSink):
    """Writes each row to a file. A document's has the extension .txt, after its own if two would share a name."""

    def write(self, rows: Iterable[Row], target: Path) -> None:
        paths = [path for _, path in self._write_texts(rows, target)]
        claims = Counter(str(own).casefold() for path in paths for own in {path, _without_document_suffix(path)})
        for index, path in enumerate(paths):
            short = _without_document_suffix(path)
            if claims[str(short).casefold()] == 1 and not short.exists():
                paths[index] = path.rename(short)
        self.written_files = [path.relative_to(target).as_posix() for path in paths]

    def _write_texts(self, rows: Iterable[Row], target: Path) -> Iterator[tuple[Row, Path]]:
        self.written_files, repeats = [], defaultdict[Path, Iterator[int]](lambda: count(2))
        for index, row in enumerate(rows):
            path = wanted = target / self._file_name(row, index)
            while path.exists():  # two names may have got the same surrogate
                path = wanted.with_stem(f"{wanted.stem}-{next(repeats[wanted])}")
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(self._text(row).encode())
            self.written_files.append(path.relative_to(target).as_posix())
            yield row, path

    def _file_name(self, row: Row, index: int) -> Path:
        if not (isinstance(self.reader, FolderReader) and row.style):
            return Path(f"{index:0{len(str(self.row_count))}}.txt")
        path = Path(*(part for part in row.style.split("/") if part != ".."))  # it stays inside the folder
        path = path.with_suffix("") if path.suffix.lower() == ".gz" else path
        if self.settings.n > 1 or self.settings.include_original:
            path = path.with_stem(f"{path.stem}.{row.copy_index}")
        return path if is_text_file(path.name) else path.with_name(f"{path.name}.txt")


def _without_document_suffix(path: Path) -> Path:
    """Returns a.txt for a.docx.txt."""
    return path.with_stem(Path(path.stem).stem) if _is_document(path.stem) and path.suffix == ".txt" else path
