"""Parquet, a batch at a time. Parquet to Parquet keeps the schema exactly."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from maskwright.config.corpus import CorpusSettings
from maskwright.config.limits import MAX_ROW_BYTES
from maskwright.io.formats.arrow import GROUP_BYTES, ArrowReader, ArrowSink, pq
from maskwright.io.rows import ROW_TOO_LARGE, BadRow, InputPath, Row


class ParquetReader(ArrowReader):
    kind = "Parquet"

    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        with self._open() as file:
            self._use_schema(file.schema_arrow)

    def stored_rows(self) -> Iterator[Row | BadRow]:
        number = 0
        with self._open() as file:
            for index in range(file.num_row_groups):
                group = file.metadata.row_group(index)
                row_bytes = group.total_byte_size // max(group.num_rows, 1) + 1
                if row_bytes > MAX_ROW_BYTES:  # the metadata tells, so nothing is unpacked
                    for number in range(number + 1, number + group.num_rows + 1):  # noqa: B020
                        yield BadRow(f"row {number}", ROW_TOO_LARGE)
                    continue
                size = max(1, min(256, GROUP_BYTES // row_bytes))
                for batch in file.iter_batches(size, row_groups=[index], use_threads=False):
                    yield from self._rows_of(batch, number)
                    number += len(batch)

    @contextmanager
    def _open(self) -> Iterator[Any]:
        with self._errors(), pq.ParquetFile(self.path, buffer_size=1 << 20, pre_buffer=False) as file:
            yield file


class ParquetSink(ArrowSink):
    def write(self, rows: Iterable[Row], target: BinaryIO) -> None:
        with pq.ParquetWriter(target, self.schema) as writer:
            for batch in self.batches(rows):
                writer.write_batch(batch)
