"""A pandas DataFrame or a `datasets.Dataset` as an input. It is copied to a temporary file, and read as any corpus."""

import json
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from maskwright.config.checks import strings
from maskwright.errors import InputError, MaskwrightWarning, OptionError, quote
from maskwright.io import jsontext
from maskwright.io.rows import InputPath, Source
from maskwright.jobs.summary import Summary, describe_summary

Run = Callable[[InputPath, str], Summary]

ROW_PLACE = "_maskwright_row"  # a column that tells which row of the frame a new row is from


@contextmanager
def as_source(data: Any, role: str = "") -> Iterator[Source]:
    """Yields a path as it is, and a frame as a temporary copy. `role` tells several frames apart in messages."""
    if isinstance(data, str | os.PathLike):
        yield os.fspath(data)
    else:
        with _copied(data, role) as copy:
            yield copy


def synthesize_frame(
    frame: Any, output: str | None, options: dict[str, Any], run: Run, hides: bool, has_sources: bool = True
) -> Any:
    """Returns the summary or, without an output, a new frame of the same kind. `run` reads `options` when called.

    `has_sources` says whether each new row comes from one row of the frame.
    """
    with_places = output is None and has_sources and not _is_dataset(frame)
    if with_places and hides and hasattr(frame, "index") and (frame.index.dtype.kind not in "iu" or frame.index.name):
        return _with_index_as_columns(frame, options, run)
    with _copied(frame, with_places=with_places) as source:
        for name in ("input_format", *["output_format"] * (output is None)):
            if options.get(name):
                raise OptionError(f"{name} is for a file, and not for a {type(frame).__name__}. Leave it out.")
        if with_places and options.get("columns"):
            options["columns"] = [*strings("columns", options["columns"]), ROW_PLACE]
        target = source.path.with_stem("output")
        summary = run(source, output or str(target))
        if output:
            return summary
        for line in describe_summary(summary, "")[1:]:
            if not line.startswith("The skipped rows"):
                warnings.warn(line, MaskwrightWarning, stacklevel=3)
        if not _is_dataset(frame):
            return _read_frame(frame, target)
        import pyarrow.parquet as pq

        return type(frame)(pq.read_table(target))


def _with_index_as_columns(frame: Any, options: dict[str, Any], run: Run) -> Any:
    """Rewrites a DataFrame whose index may hold identifiers, as its columns may."""
    columns = [f"(level {level}) {name or 'index'}" for level, name in enumerate(frame.index.names)]
    if options.get("columns"):
        options["columns"] = [*strings("columns", options["columns"]), *columns]
    new = synthesize_frame(frame.rename_axis(columns).reset_index(), None, options, run, hides=False)
    return new.set_index(columns).rename_axis(frame.index.names)


def _is_dataset(frame: Any) -> bool:
    return hasattr(frame, "features") and hasattr(frame, "num_rows") and not hasattr(frame, "iloc")


@contextmanager
def _copied(frame: Any, role: str = "", with_places: bool = False) -> Iterator[InputPath]:
    kind = type(frame).__name__
    if not (_is_dataset(frame) or hasattr(frame, "itertuples")):
        raise InputError(f"{role or 'The input'} must be a path, a pandas DataFrame or a Dataset; got a {kind}.")
    with tempfile.TemporaryDirectory(prefix="maskwright-") as folder:
        path = Path(folder, "input.parquet" if _is_dataset(frame) else "input.jsonl")
        if _is_dataset(frame):
            import pyarrow.parquet as pq

            pq.write_table(frame.with_format("arrow")[:], path)
        else:
            _write_rows(frame, path, with_places)
        yield InputPath(path, f"The {kind} ({role})" if role else f"The {kind}", is_frame=True)


def _write_rows(frame: Any, path: Path, with_places: bool) -> None:
    names = list(map(str, frame.columns))
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The DataFrame has two columns named {quote(repeated[0])}. Rename one.")
    with path.open("w", encoding="utf-8") as file:
        for place, cells in enumerate(frame.itertuples(index=False, name=None)):
            row = dict(zip(names, map(_plain, cells), strict=True)) | ({ROW_PLACE: place} if with_places else {})
            file.write(jsontext.dump(row) + "\n")


def _plain(value: Any) -> Any:
    """Returns the value in Python's own types, with None for what is missing."""
    import pandas as pd

    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if pd.api.types.is_scalar(value) and pd.isna(value) else value


def _read_frame(frame: Any, path: Path) -> Any:
    """Reads the output as a DataFrame. An unchanged cell keeps its type, and a variant has its source's index."""
    import pandas as pd

    with path.open(encoding="utf-8", newline="\n") as file:
        rows = list(map(json.loads, file))
    places, columns = [row.pop(ROW_PLACE, None) for row in rows], {str(name): name for name in frame.columns}
    sources = frame.reset_index(drop=True).reindex(places)
    built = {}
    for name in dict.fromkeys(name for row in rows for name in row) or columns:
        cells = [row.get(name) for row in rows]
        if name not in columns:
            built[name] = pd.Series(cells)
            continue
        old = sources[columns[name]].reset_index(drop=True)
        is_same = [json.loads(jsontext.dump(_plain(was))) == new for was, new in zip(old, cells, strict=True)]
        merged = pd.Series(
            [was if same else new for was, new, same in zip(old, cells, is_same, strict=True)], dtype=object
        )
        dtype = frame[columns[name]].dtype
        is_kept = not isinstance(dtype, pd.CategoricalDtype) or merged.dropna().isin(dtype.categories).all()
        if all(is_same):
            built[columns[name]] = old
        elif (
            dtype.kind == "M"
            and (moments := pd.to_datetime(merged, errors="coerce", format="ISO8601", utc=True)).count()
            == merged.count()
        ):
            built[columns[name]] = moments.dt.tz_convert(getattr(dtype, "tz", None)).astype(dtype)
        else:
            built[columns[name]] = merged.astype(dtype) if is_kept and dtype.kind == "O" else merged.infer_objects()
    result = pd.DataFrame(built)
    return result if None in places else result.set_axis(frame.index[places])
