"""Parquet, a batch at a time. Parquet to Parquet keeps the schema exactly."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

from maskwright.config.corpus import CorpusSettings
from maskwright.config.limits import MAX_ROW_BYTES
from maskwright.errors import InputError, OutputError, quote, require
from maskwright.io.jsontext import from_arrow
from maskwright.io.rows import ROW_TOO_LARGE, BadRow, Header, InputPath, Reader, Row, Sink
from maskwright.text.batches import batched

pa = require("pyarrow", "Parquet", "data")
pq = require("pyarrow.parquet", "Parquet", "data")

_GROUP_BYTES = 2 << 20


class ParquetReader(Reader):
    nulls_are_empty = True

    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        with self._open() as file:
            self.schema = file.schema_arrow
        self.columns = Header(self.schema.names).columns

    def rows(self) -> Iterator[Row | BadRow]:
        number = 0
        with self._open() as file:
            for index in range(file.num_row_groups):
                group = file.metadata.row_group(index)
                row_bytes = group.total_byte_size // max(group.num_rows, 1) + 1
                if row_bytes > MAX_ROW_BYTES:  # the metadata tells, so nothing is unpacked
                    for number in range(number + 1, number + group.num_rows + 1):  # noqa: B020
                        yield BadRow(f"row {number}", ROW_TOO_LARGE)
                    continue
                size = max(1, min(256, _GROUP_BYTES // row_bytes))
                for batch in file.iter_batches(size, row_groups=[index], use_threads=False):
                    columns = [_to_list(column) for column in batch.columns]
                    for offset, cells in enumerate(zip(*columns, strict=True)):
                        number += 1
                        if batch.nbytes > MAX_ROW_BYTES and batch.slice(offset, 1).nbytes > MAX_ROW_BYTES:
                            yield BadRow(f"row {number}", ROW_TOO_LARGE)
                        else:
                            yield Row(f"row {number}", dict(zip(self.columns, cells, strict=True)))

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            with pq.ParquetFile(self.path, buffer_size=1 << 20, pre_buffer=False) as file:
                yield file
        except (pa.ArrowException, OSError, UnicodeError) as error:
            detail = str(error).partition("\n")[0].rstrip(".")
            raise InputError(f"{self.name} cannot be read as Parquet ({detail}). Check that it is complete.") from error


def _to_list(column: Any) -> list[Any]:
    """Values that Python cannot hold exactly, such as nanosecond times, stay Arrow scalars."""
    return list(column.to_pylist() if _converts_exactly(column.type) else column)


def _converts_exactly(kind: Any) -> bool:
    types = pa.types
    if types.is_struct(kind):
        return all(_converts_exactly(member.type) for member in kind)
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind) or types.is_dictionary(kind):
        return _converts_exactly(kind.value_type)
    texts = (types.is_string, types.is_large_string, types.is_string_view)
    return any(test(kind) for test in (*texts, types.is_integer, types.is_floating, types.is_boolean, types.is_null))


class ParquetSink(Sink):
    def __init__(self, reader: Reader, settings: CorpusSettings, rewritten: Sequence[str]) -> None:
        super().__init__(reader, settings, rewritten)
        source = reader.schema if isinstance(reader, ParquetReader) else pa.schema([])
        self._metadata = source.metadata
        self._input_fields = {name: field.with_name(name) for name, field in zip(reader.columns, source, strict=False)}
        self._types: dict[str, Any] = {}
        self._pending: list[Row] = []
        self._pending_bytes = 0
        self._largest_integer: dict[str, int] = {}

    def check(self, row: Row) -> None:
        self._pending.append(row)
        self._pending_bytes += _estimate_bytes(row)
        if self._pending_bytes > _GROUP_BYTES // 8:
            self._infer_types()

    def prepare(self, columns: Sequence[str], count: int) -> None:
        self._infer_types()
        super().prepare(columns, count)
        inferred = [pa.field(name, self._types.get(name, pa.string())) for name in columns]
        fields = [self._input_fields.get(field.name) or field for field in inferred]
        fields = [_without_dictionary(field) if field.name in self.rewritten_columns else field for field in fields]
        self._schema = pa.schema(fields, self._metadata)
        for field in self._schema:  # try each column out, so that the error can name it
            try:
                pq.ParquetWriter(pa.BufferOutputStream(), pa.schema([field])).close()
                if pa.types.is_floating(field.type):  # raises if a float would round the integer
                    pa.array([self._largest_integer.get(field.name)], field.type)
            except pa.ArrowException as error:
                raise _type_error(field.name, error) from error

    def write(self, rows: Iterable[Row], target: BinaryIO) -> None:
        with pq.ParquetWriter(target, self._schema) as writer:
            for group in batched(rows, _estimate_bytes, _GROUP_BYTES):
                columns = {name: [row.values.get(name) for row in group] for name in self._schema.names}
                arrays = [_to_array(columns[field.name], field.type) for field in self._schema]
                writer.write_batch(pa.record_batch(arrays, schema=self._schema))

    def _infer_types(self) -> None:
        """Widen each column's type to hold the rows checked since the last call."""
        rows, self._pending, self._pending_bytes = self._pending, [], 0
        for name in dict.fromkeys(name for row in rows for name in row.values if name not in self._input_fields):
            values = [row.values.get(name) for row in rows]
            integers = [abs(value) for value in values if type(value) is int]
            self._largest_integer[name] = max(self._largest_integer.get(name, 0), *integers, 0)
            try:
                old_and_new = [self._types.get(name, pa.null()), pa.array(values).type]
                schemas = [pa.schema([(name, kind)]) for kind in old_and_new]
                self._types[name] = pa.unify_schemas(schemas, promote_options="permissive")[0].type
            except (pa.ArrowException, OverflowError, UnicodeError) as error:
                raise _type_error(name, error) from error


def _to_array(values: list[Any], kind: Any) -> Any:
    if isinstance(kind, pa.BaseExtensionType):
        return pa.ExtensionArray.from_storage(kind, pa.array([value.value for value in values], kind.storage_type))
    if pa.types.is_dictionary(kind):  # each batch has its own few categories
        return pa.array(map(from_arrow, values), kind.value_type).dictionary_encode().cast(kind)
    return pa.array(values, kind)


def _without_dictionary(field: Any) -> Any:
    """A rewritten column of categories becomes plain strings, since nearly every value is new."""
    return field.with_type(field.type.value_type) if pa.types.is_dictionary(field.type) else field


def _estimate_bytes(row: Row) -> int:
    """Roughly the memory that a row takes."""
    sizes = (len(v) if isinstance(v, str) else 80 * len(v) if isinstance(v, list) else 80 for v in row.values.values())
    return 400 + sum(sizes)


def _type_error(name: str, error: Exception) -> OutputError:
    detail = str(error).partition("\n")[0][:120]
    return OutputError(
        f"No single Parquet type holds every value of column {quote(name)} ({detail}). "
        "Write JSON Lines, or leave the column out with --columns."
    )
