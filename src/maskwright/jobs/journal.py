"""The resume file: a log of a run's finished work, with a checksum on each line.

The first line describes the run. A `rows` line has the edits for one chunk of rows, and a `batches` line has decoded
batches of the chunk in progress. The file holds new words and offsets, and none of the input's text. The first line of
a run that hides text has its key, so only its owner can read that file.
"""

import json
import os
import time
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from maskwright.errors import OutputError
from maskwright.io.corpus import ParsedRow, Variant
from maskwright.result import Edit

FORMAT_VERSION = 2
_SAVE_SECONDS = 5
_FURTHER = ("withheld", "repeats", "long_runs", "refused", "confidence", "label", "spans", "cell_edits", "fault")


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.header: dict[str, Any] | None = None
        self.complete = False  # the output was fully written, and only publishing it was left
        self.earlier_method_rows: int | None = None  # the first rows, if an earlier release wrote them in another way
        self.batches: dict[str, Any] = {}  # of the chunk in progress, by a digest of their input
        self._length = 0  # in bytes, up to the last intact line
        self._unsaved: dict[str, Any] = {}
        self._saved_at = time.monotonic()
        self._file: IO[bytes] | None = None
        for self._length, record in self._records():  # noqa: B020
            if self.header is None:
                self.header = record
            elif "rows" in record:
                self.batches = {}
            self.batches |= record.get("batches", {})
            self.earlier_method_rows = record.get("earlier_method_rows", self.earlier_method_rows)
            self.complete |= "complete" in record
        if self.header and self.header.get("format_version", 0) > FORMAT_VERSION:
            raise OutputError(f"{path} was written by a newer maskwright. Upgrade, or delete it to start again.")

    def finished_rows(self) -> Iterator[Any]:
        """What was stored for each row that was done before this run."""
        length = self._length
        return (row for end, record in self._records() if end <= length for row in record.get("rows", ()))

    def open(self, header: dict[str, Any]) -> None:
        """Prepare to append after the last intact line, or start again if there is no header to resume from."""
        fresh = self.header is None
        if fresh:
            self._length, self.batches, self.complete, self.earlier_method_rows = 0, {}, False, None
        self._file = self.path.open("ab", buffering=0)
        self._file.truncate(self._length)
        if fresh:
            self._append(header | {"format_version": FORMAT_VERSION})

    def save_rows(self, rows: Sequence[Any]) -> None:
        self._append({"rows": rows})
        self.batches, self._unsaved = {}, {}

    def save_batch(self, digest: str, drafts: Any) -> None:
        """Keeps a batch's result. Batches are written only every few seconds, since most chunks finish sooner."""
        self._unsaved[digest] = drafts
        if time.monotonic() - self._saved_at >= _SAVE_SECONDS:
            self._append({"batches": self._unsaved})
            self._unsaved = {}

    def mark_change_of_method(self) -> None:
        """Records that the rows so far are those of an earlier method, unless an earlier resumption did."""
        if self.earlier_method_rows is None:
            self.earlier_method_rows = sum(1 for _ in self.finished_rows())
            self._append({"earlier_method_rows": self.earlier_method_rows})

    def mark_complete(self) -> None:
        self._append({"complete": True})

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _append(self, record: dict[str, Any]) -> None:
        assert self._file is not None
        data = json.dumps(record, separators=(",", ":")).encode()
        line = memoryview(b"%08x %s\n" % (zlib.crc32(data), data))
        while line:
            line = line[self._file.write(line) :]
        os.fsync(self._file.fileno())
        self._saved_at = time.monotonic()

    def _records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each record and where it ends, up to the first line that is cut or damaged."""
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            end = 0
            for line in file:
                if not line.endswith(b"\n") or line[:9] != b"%08x " % zlib.crc32(line[9:-1]):
                    return
                end += len(line)
                yield end, json.loads(line[9:])


def pack_variants(variants: Sequence[Variant]) -> list[Any]:
    """The variants as JSON. An edit is [start, end, new], and a fourth entry marks its old text as hidden."""

    def pack(edit: Edit) -> list[Any]:
        return [edit.start, edit.end, edit.new] if edit.old else [edit.start, edit.end, edit.new, 0]

    def further(variant: Variant) -> list[dict[str, Any]]:
        entries = {name: value for name in _FURTHER if (value := getattr(variant, name)) != getattr(Variant, name)}
        return [entries] if entries else []

    return [[each.score, [list(map(pack, edits)) for edits in each.edits], *further(each)] for each in variants]


def unpack_variants(item: ParsedRow, stored: Sequence[Any]) -> list[Variant]:
    texts = [passage.text for passage in item.passages]
    return [
        Variant(
            [
                [Edit(a, b, "" if redacted else text[a:b], new) for a, b, new, *redacted in edits]
                for text, edits in zip(texts, fields, strict=True)
            ],
            score,
            **dict(*further),
        )
        for score, fields, *further in stored
    ]
