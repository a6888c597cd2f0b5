"""fastText's training file: on each line, labels such as `__label__top-up` and a text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Any, BinaryIO

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError, OptionError, quote
from maskwright.io.cells import label_cell
from maskwright.io.rows import BadRow, InputPath, Row, Sink
from maskwright.io.textfile import TextReader, check_encodable, write_text
from maskwright.text.classes import read_label

_PREFIX = "__label__"
_LABEL = re.compile(rf"(?<!\S){_PREFIX}(\S+)")
_LEADING = re.compile(rf"\s*+(?:{_PREFIX}\S++\s*+)*+")


def looks_like_fasttext(lines: Sequence[str]) -> bool:
    return 2 * sum(bool(_LABEL.search(line)) for line in lines) > len(lines)


class FastTextReader(TextReader):
    """Reads fastText's format. The style of a row is its labels, and what stands before and after its text."""

    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        self.columns = ["label", "text"]
        lines = takewhile(lambda line: isinstance(line, str), (line for _, line in self.file.lines()))
        self._has_lists = any(len(_LABEL.findall(str(line))) > 1 for line in lines)

    def stored_rows(self) -> Iterator[Row | BadRow]:
        for number, line in self.file.lines():
            if isinstance(line, BadRow):
                yield line
            elif (line := line.rstrip("\r\n")).strip(" \t\x1a"):
                labels, before = _LABEL.findall(line), _LEADING.match(line)[0]  # type: ignore[index]
                text, *rest = _LABEL.split(line[len(before) :])
                after = line[len(before) + len(text.rstrip()) :]
                if any(part.strip() for part in rest[1::2]):  # a label amid the text is written before it
                    text, before, after = " ".join(" ".join([text, *rest[1::2]]).split()), _written(labels), ""
                label = labels if self._has_lists or len(labels) > 1 else next(iter(labels), None)
                yield Row(f"line {number}", {"label": label, "text": text.rstrip()}, (label, before, after))


def _written(labels: Iterable[str]) -> str:
    return "".join(f"{_PREFIX}{label} " for label in labels)


class FastTextSink(Sink):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._text, self._label = self.rewritten_columns[0], self.settings.label_column or "label"

    def check(self, row: Row) -> None:
        if not isinstance(text := row.values.get(self._text) or "", str):
            raise OptionError("fastText's format is written from a text, and this input has tokens. Write JSON Lines.")
        check_encodable(self._line(row), "fastText's format")
        if re.search("[\r\n]", text) or any(len(label.split()) > 1 for label in self._labels(row)):
            raise InputError("fastText cannot hold a line break in a text, or a space in a label. Write JSON Lines.")

    def prepare(self, columns: Sequence[str], count: int) -> None:
        if others := [column for column in columns if column not in (self._text, self._label)]:
            raise OptionError(
                f"fastText's format holds a text and its labels, so {', '.join(map(quote, others))} would be lost. "
                "Write CSV or JSON Lines."
            )

    def write(self, rows: Iterable[Row], target: BinaryIO) -> None:
        newline = self.reader.file.newline if isinstance(self.reader, FastTextReader) else "\n"
        write_text(target, (self._line(row) + newline for row in rows))

    def _labels(self, row: Row) -> Sequence[str]:
        return read_label(label_cell(row.values.get(self._label)))

    def _line(self, row: Row) -> str:
        label, before, after = row.style if isinstance(self.reader, FastTextReader) and row.style else (None, "", "")
        if label is None or row.values.get(self._label) != label:
            before, after = _written(self._labels(row)), ""
        return f"{before}{row.values.get(self._text) or ''}{after}"
