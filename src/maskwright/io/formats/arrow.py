"""What Parquet and saved datasets share: rows from Arrow's batches, and batches with the input's schema from rows."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

from maskwright.config.corpus import CorpusSettings
from maskwright.config.limits import MAX_ROW_BYTES
from maskwright.errors import InputError, MaskwrightError, OutputError, quote, require
from maskwright.io.jsontext import from_arrow
from maskwright.io.rows import ROW_TOO_LARGE, BadRow, Header, Reader, Row, Sink
from maskwright.text.batches import batched

pa = require("pyarrow", "Parquet or a saved dataset", "data")
pq = require("pyarrow.parquet", "Parquet or a saved dataset", "data")

GROUP_BYTES = 2 << 20
_MAX_CATEGORIES = 10_000  # past this, a dictionary is only compression
_FEATURES = b"huggingface"
_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"


class ArrowReader(Reader):
    kind: ClassVar[str]  # for messages
    nulls_are_empty = holds_objects = True

    def _use_schema(self, schema: Any) -> None:
        self.schema, self.columns = schema, Header(schema.names).columns
        self.categories: dict[str, dict[Any, None]] = defaultdict(dict)  # of the rows read so far, in their order
        self._dictionaries: dict[str, Any] = {}  # those of the last batch, which the next one mostly shares

    def metadata(self) -> dict[str, Any]:
        of_columns = [_decoded(field.metadata) for field in self.schema]
        return {"schema": _decoded(self.schema.metadata), "fields": of_columns}

    def _rows_of(self, batch: Any, before: int) -> Iterator[Row | BadRow]:
        for name, column in zip(self.columns, batch.columns, strict=True):
            if pa.types.is_dictionary(column.type) and len(self.categories[name]) <= _MAX_CATEGORIES:
                if not (name in self._dictionaries and column.dictionary.equals(self._dictionaries[name])):
                    self.categories[name].update(dict.fromkeys(column.dictionary[: _MAX_CATEGORIES + 1].to_pylist()))
                self._dictionaries[name] = column.dictionary
        for offset, cells in enumerate(zip(*map(_to_list, batch.columns), strict=True)):
            place = f"row {before + offset + 1}"
            if batch.nbytes > MAX_ROW_BYTES and batch.slice(offset, 1).nbytes > MAX_ROW_BYTES:
                yield BadRow(place, ROW_TOO_LARGE)
            else:
                yield Row(place, dict(zip(self.columns, cells, strict=True)))

    @contextmanager
    def _errors(self, *others: type[Exception]) -> Iterator[None]:
        try:
            yield
        except MaskwrightError:
            raise
        except (pa.ArrowException, OSError, UnicodeError, *others) as error:
            detail = str(error).partition("\n")[0].rstrip(".")
            raise InputError(
                f"{self.name} cannot be read as {self.kind} ({detail}). Check that it is complete."
            ) from error


def _decoded(metadata: Mapping[bytes, bytes] | None) -> dict[str, str]:
    return {
        key.decode(errors="surrogateescape"): own.decode(errors="surrogateescape")
        for key, own in (metadata or {}).items()
    }


def _encoded(metadata: Mapping[str, str]) -> dict[bytes, bytes]:
    return {key.encode(errors="surrogateescape"): own.encode(errors="surrogateescape") for key, own in metadata.items()}


def _features_only(metadata: Mapping[bytes, bytes], columns: Sequence[str]) -> dict[bytes, bytes]:
    """Returns what the library datasets needs of a schema's metadata for these columns, such as the class names."""
    try:
        features = json.loads(metadata[_FEATURES])["info"]["features"]
        return {_FEATURES: json.dumps({"info": {"features": {name: features[name] for name in columns}}}).encode()}
    except (KeyError, TypeError, ValueError):
        return {}


def _to_list(column: Any) -> list[Any]:
    """Converts a column to Python's values. Those that Python cannot hold, such as nanosecond times, stay Arrow's."""
    return list(column.to_pylist() if _converts_exactly(column.type) else column)


def _converts_exactly(kind: Any) -> bool:
    types = pa.types
    if types.is_struct(kind):
        return all(_converts_exactly(member.type) for member in kind)
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind) or types.is_dictionary(kind):
        return _converts_exactly(kind.value_type)
    texts = (types.is_string, types.is_large_string, types.is_string_view)
    return any(test(kind) for test in (*texts, types.is_integer, types.is_floating, types.is_boolean, types.is_null))


class ArrowSink(Sink):
    has_types = True

    def __init__(self, reader: Reader, settings: CorpusSettings, rewritten: Sequence[str]) -> None:
        super().__init__(reader, settings, rewritten)
        source = reader.schema if isinstance(reader, ArrowReader) else pa.schema([])
        self._metadata = source.metadata
        self._input_fields = {name: field.with_name(name) for name, field in zip(reader.columns, source, strict=False)}
        self._types: dict[str, Any] = {}
        self._pending: list[Row] = []
        self._pending_bytes = 0
        self._used: dict[str, set[Any]] = defaultdict(set)
        self._largest_integer: dict[str, int] = {}

    def check(self, row: Row) -> None:
        for name, field in self._input_fields.items():
            if pa.types.is_dictionary(field.type) and len(self._used[name]) <= _MAX_CATEGORIES:
                self._used[name].add(from_arrow(row.values.get(name)))
        self._pending.append(row)
        self._pending_bytes += _estimate_bytes(row)
        if self._pending_bytes > GROUP_BYTES // 8:
            self._infer_types()

    def prepare(self, columns: Sequence[str], count: int) -> None:
        self._infer_types()
        super().prepare(columns, count)
        inferred = [pa.field(name, self._types.get(name, pa.string())) for name in columns]
        fields = [self._input_fields.get(field.name) or field for field in inferred]
        fields = [_without_dictionary(field) if field.name in self.rewritten_columns else field for field in fields]
        is_same = fields == list(self._input_fields.values())  # Spark trusts its own copy of the schema
        metadata = {key: value for key, value in (self._metadata or {}).items() if is_same or key != _SPARK_SCHEMA}
        if self.settings.only_new_rows:
            fields = [_without_dictionary(field).remove_metadata() for field in fields]
            metadata = _features_only(metadata, columns)
        self.schema = pa.schema(fields, metadata or None)
        for field in self.schema:  # try each column out, so that the error can name it
            try:
                pq.ParquetWriter(pa.BufferOutputStream(), pa.schema([field])).close()
                if pa.types.is_floating(field.type):  # raises if a float would round the integer
                    pa.array([self._largest_integer.get(field.name)], field.type)
            except pa.ArrowException as error:
                raise _type_error(field.name, error) from error

    def rename(self, columns: Mapping[str, str], metadata: dict[str, Any]) -> None:
        super().rename(columns, metadata)
        of_columns = dict(zip(self.reader.columns, map(_encoded, metadata.get("fields", ())), strict=False))
        fields = [field.with_metadata(of_columns[field.name]) if field.metadata else field for field in self.schema]
        left_out = set(self._metadata or ()) - set(self.schema.metadata or ())
        kept = {key: own for key, own in _encoded(metadata.get("schema", {})).items() if key not in left_out}
        self.schema = pa.schema(
            [field.with_name(columns.get(field.name, field.name)) for field in fields], kept or None
        )
        self._input_fields = {columns.get(name, name): field for name, field in self._input_fields.items()}

    def batches(self, rows: Iterable[Row]) -> Iterator[Any]:
        for group in batched(rows, _estimate_bytes, GROUP_BYTES):
            arrays = [_to_array(self._column(f.name, group), f.type, self._categories(f.name)) for f in self.schema]
            yield pa.record_batch(arrays, schema=self.schema)

    def _column(self, name: str, rows: Sequence[Row]) -> list[Any]:
        values = [row.values.get(name) for row in rows]
        return values if name in self._input_fields else list(map(_with_structs, values))

    def _categories(self, name: str) -> list[Any]:
        """Returns the input's categories. If text is hidden, unused ones are left out, since no check saw them."""
        known = self.reader.categories.get(name, {}) if isinstance(self.reader, ArrowReader) else {}
        kept = [own for own in known if own in self._used[name]] if self.settings.is_sensitive else list(known)
        return kept if len(known) <= _MAX_CATEGORIES else []

    def _infer_types(self) -> None:
        """Widen each column's type to hold the rows checked since the last call."""
        rows, self._pending, self._pending_bytes = self._pending, [], 0
        for name in dict.fromkeys(name for row in rows for name in row.values if name not in self._input_fields):
            values = self._column(name, rows)
            integers = [abs(value) for value in values if type(value) is int]
            self._largest_integer[name] = max(self._largest_integer.get(name, 0), *integers, 0)
            try:
                old_and_new = [self._types.get(name, pa.null()), pa.array(values).type]
                schemas = [pa.schema([(name, kind)]) for kind in old_and_new]
                self._types[name] = pa.unify_schemas(schemas, promote_options="permissive")[0].type
            except (pa.ArrowException, OverflowError, UnicodeError) as error:
                raise _type_error(name, error) from error


def _with_structs(value: Any) -> Any:
    """Turns each [start, end, label] into an object, since Arrow's lists have one type."""
    if isinstance(value, dict):
        return {key: _with_structs(inner) for key, inner in value.items()}
    if not isinstance(value, list | tuple):
        return value
    if list(map(type, value)) == [int, int, str]:
        return dict(zip(("start", "end", "label"), value, strict=True))
    return [_with_structs(inner) if isinstance(inner, dict | list | tuple) else inner for inner in value]


def _to_array(values: list[Any], kind: Any, categories: list[Any]) -> Any:
    if isinstance(kind, pa.BaseExtensionType):
        stored = [value.value if isinstance(value, pa.Scalar) else value for value in values]
        return pa.ExtensionArray.from_storage(kind, _to_array(stored, kind.storage_type, []))
    if pa.types.is_dictionary(kind):
        values = list(map(from_arrow, values))
        used = dict.fromkeys(value for value in values if value is not None)
        codes = {name: code for code, name in enumerate(categories if used.keys() <= set(categories) else used)}
        indices = pa.array(map(codes.get, values), kind.index_type)
        return pa.DictionaryArray.from_arrays(indices, pa.array(list(codes), kind.value_type), ordered=kind.ordered)
    if pa.types.is_nested(kind) and not _converts_exactly(kind):  # `pa.array` fails on a null list or map
        return pa.concat_arrays([pa.repeat(v, 1) if isinstance(v, pa.Scalar) else pa.array([v], kind) for v in values])
    return pa.array(values, kind)


def _without_dictionary(field: Any) -> Any:
    """Turns a rewritten column of categories into plain strings, since nearly every value is new."""
    return field.with_type(field.type.value_type) if pa.types.is_dictionary(field.type) else field


def _estimate_bytes(row: Row) -> int:
    """Returns roughly the memory that a row takes."""
    sizes = (len(v) if isinstance(v, str) else 80 * len(v) if isinstance(v, list) else 80 for v in row.values.values())
    return 400 + sum(sizes)


def _type_error(name: str, error: Exception) -> OutputError:
    detail = str(error).partition("\n")[0][:120]
    return OutputError(
        f"No single Parquet type holds every value of column {quote(name)} ({detail}). "
        "Write JSON Lines, or leave the column out with --columns."
    )
