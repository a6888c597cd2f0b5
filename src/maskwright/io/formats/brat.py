"""brat's standoff format: each text file has an .ann file beside it. Only the lines of mentions change."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from maskwright.config.corpus import CorpusSettings
from maskwright.config.limits import MAX_ROW_BYTES
from maskwright.errors import InputError, OptionError, located, quote
from maskwright.io.formats.plain import FolderReader, FolderSink
from maskwright.io.layout import Layout
from maskwright.io.rows import BadRow, InputPath, Row, Sink
from maskwright.io.textfile import TextFile
from maskwright.text.units import Units

_MENTION = re.compile(r"(T\S*)\t(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\t(.*))?")
_OTHER_KINDS = "REAMN#*"  # relations, events, attributes, normalisations, notes and equivalences
_SETTINGS = ("annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf")
_COLUMNS = ["file", "text", "entities", "annotations"]


def is_brat(path: Path) -> bool:
    found = path.rglob("*.ann") if path.is_dir() else [path.with_suffix(".ann")] * (path.suffix in (".txt", ".ann"))
    return any(own.is_file() and own.with_suffix(".txt").is_file() for own in found)


class BratReader(FolderReader):
    """Reads brat. `annotations` has the .ann file's lines with only each mention's id, and `entities` its parts."""

    only_plain_text = True
    settings_files: Sequence[str] = ()

    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        self.columns = list(_COLUMNS)
        self.use(Layout(spans=["entities"], own_columns=["annotations"]))

    def file_names(self) -> list[str]:
        if not self.path.is_dir():
            self.folder = self.path.parent
            return [self.path.with_suffix(".txt").name]
        names = super().file_names()
        self.settings_files = [name for name in names if name.rpartition("/")[2] in _SETTINGS]
        paired = {name.removesuffix(".txt") + ".ann" for name in names if name.endswith(".txt")}
        return [name for name in names if name not in paired and name not in self.settings_files]

    def files(self) -> list[Path]:
        texts = super().files()
        annotations = [own for path in texts if (own := path.with_suffix(".ann")).is_file()]
        return [*texts, *annotations, *(self.folder / name for name in self.settings_files)]

    def stored_rows(self) -> Iterator[Row | BadRow]:
        for row in super().stored_rows():
            try:
                yield row if isinstance(row, BadRow) else replace(row, values=row.values | self._annotated(row))
            except InputError as error:
                yield BadRow(row.place, str(error))

    def with_comments(self, row: Row, change: Callable[[str, str], str]) -> Row:
        """The comments are the annotators' notes, and the names that mentions are linked to."""
        lines = (line.split("\t", 2) for line in row.values["annotations"])
        changed = ["\t".join([*parts[:2], *(change("", note) for note in parts[2:])]) for parts in lines]
        return replace(row, values=row.values | {"annotations": changed})

    def _annotated(self, row: Row) -> dict[str, Any]:
        path, content, text = (self.folder / row.style).with_suffix(".ann"), "", row.values["text"]
        if path.is_file():
            file = TextFile.of_corpus(path, "Its .ann file", self.settings)
            if cause := file.find_problem(content := file.head(MAX_ROW_BYTES + 1)):
                raise InputError(f"Its .ann file: {cause}")
        lines = re.split(r"\r\n|\n|\r", content)
        try:
            return self._parsed(lines, text)
        except InputError:
            if "\r\n" not in text:
                raise
        return self._parsed(lines, text.replace("\r\n", "\n"))  # git may have changed the line endings since

    def _parsed(self, lines: Sequence[str], text: str) -> dict[str, Any]:
        entities, kept, units = [], [], Units(text, self.settings.offset_unit == "utf-16")
        for number, line in enumerate((line.lstrip(" \t\x1a") for line in lines), 1):
            if not line or line[0] in _OTHER_KINDS:
                kept += [line] * bool(line)
                continue
            with located(f"line {number} of its .ann file"):
                if not (match := _MENTION.fullmatch(line)):
                    raise InputError("A mention is an id, a tab, its label and offsets, a tab, and its text.")
                name, label, offsets, mention = match.groups()
                ranges = [tuple(map(int, pair.split())) for pair in offsets.split(";")]
                parts = [text[units.to_characters(start) : units.to_characters(end)] for start, end in ranges]
                if mention is not None and mention.split() != (found := " ".join(parts)).split():
                    hint = " If they count UTF-16 units, pass --offset-unit utf-16." * Units(text, True).differ
                    raise InputError(f"The offsets hold {quote(found)}, not the mention {quote(mention)}.{hint}")
            for (start, end), part in zip(ranges, parts, strict=True):
                entities.append({"id": name, "label": label, "start": start, "end": end, "text": part})
            kept.append(name)
        return {"text": text, "entities": entities, "annotations": kept}


def _annotation_file(row: Row) -> bytes:
    parts, lines = defaultdict(list), list(row.values.get("annotations") or ())
    new_ids = (f"T{number}" for number in count(1))
    for entry in row.values.get("entities") or ():
        parts[entry.get("id") or next(new_ids)].append(entry)
    written = {}
    for name, own in parts.items():
        offsets = ";".join(f"{entry['start']} {entry['end']}" for entry in own)
        mention = re.sub(r"[\t\r\n]", " ", " ".join(entry["text"] for entry in own))
        written[name] = f"{name}\t{own[0]['label']} {offsets}\t{mention}"
    return "".join(written.get(line, line) + "\n" for line in lines or written).encode()


def _check_columns(sink: Sink, columns: Sequence[str]) -> None:
    if not isinstance(sink.reader, BratReader):
        raise OptionError("brat's format is written only from brat's. Write JSON Lines.")
    if others := [column for column in columns if column not in _COLUMNS]:
        raise OptionError(f"brat's format has no place for {', '.join(map(quote, others))}. Write JSON Lines.")
    if "annotations" in columns and "entities" not in columns:
        raise OptionError("brat's 'annotations' refer to its 'entities'. Add those to --columns.")


class BratSink(FolderSink):
    def prepare(self, columns: Sequence[str], count: int) -> None:
        _check_columns(self, columns)
        self.row_count = count

    def write(self, rows: Iterable[Row], target: Path) -> None:
        assert isinstance(self.reader, BratReader)
        for row, path in self._write_texts(rows, target):
            path.with_suffix(".ann").write_bytes(_annotation_file(row))
        for name in self.reader.settings_files:
            if (target / name).parent.is_dir():
                content = (self.reader.folder / name).read_bytes()
                if self.settings.is_sensitive:  # a comment may name the annotators
                    content = re.sub(rb"(?m)^[ \t]*#.*\n?", b"", content)
                (target / name).write_bytes(content)


class BratFileSink(Sink):
    companion_suffix = ".ann"

    def prepare(self, columns: Sequence[str], count: int) -> None:
        _check_columns(self, columns)
        if count > 1:
            raise OptionError("brat has two files for each text. For several texts, name a folder: -o synthetic/")

    def write(self, rows: Iterable[Row], target: BinaryIO) -> None:
        for row in rows:
            target.write(row.values["text"].encode())
            self.companion = _annotation_file(row)
