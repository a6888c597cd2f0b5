"""`synthesize` on a pandas DataFrame or a `datasets.Dataset`, which go through a temporary file as any corpus does."""

import json
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from maskwright.config.checks import strings
from maskwright.errors import InputError, MaskwrightWarning, OptionError, quote
from maskwright.io import jsontext
from maskwright.io.rows import InputPath
from maskwright.jobs.summary import Summary, describe_summary

Run = Callable[[InputPath, str], Summary]

ROW_PLACE = "_maskwright_row"  # a column that tells which row of the frame a new row is from


def synthesize_frame(frame: Any, output: str | None, options: dict[str, Any], run: Run) -> Any:
    """Without an output, a new frame of the same kind. Otherwise the summary. `run` reads `options` when called."""
    is_dataset = hasattr(frame, "features") and not hasattr(frame, "iloc")
    if not (is_dataset or hasattr(frame, "itertuples")):
        raise InputError(f"The input must be a path, a DataFrame or a Dataset; got a {type(frame).__name__}.")
    for name in ("input_format", *["output_format"] * (output is None)):
        if options.get(name):
            raise OptionError(f"{name} is for a file, and not for a {type(frame).__name__}. Leave it out.")
    with _scratch("parquet" if is_dataset else "jsonl") as (source, target):
        if is_dataset:
            import pyarrow.parquet as pq

            pq.write_table(frame.with_format("arrow")[:], source)
        else:
            _write_rows(frame, source, output is None)
            if options.get("columns") and not output:
                options["columns"] = [*strings("columns", options["columns"]), ROW_PLACE]
        summary = run(InputPath(source, f"The {type(frame).__name__}", is_frame=True), output or str(target))
        if output:
            return summary
        for line in describe_summary(summary, "")[1:]:
            if not line.startswith("The skipped rows"):
                warnings.warn(line, MaskwrightWarning, stacklevel=3)
        return type(frame)(pq.read_table(target)) if is_dataset else _read_frame(frame, target)


@contextmanager
def _scratch(extension: str) -> Iterator[tuple[Path, Path]]:
    with tempfile.TemporaryDirectory(prefix="maskwright-") as folder:
        yield Path(folder, f"input.{extension}"), Path(folder, f"output.{extension}")


def _write_rows(frame: Any, path: Path, with_places: bool) -> None:
    names = list(map(str, frame.columns))
    for name in (name for name in names if names.count(name) > 1):
        raise InputError(f"The DataFrame has two columns named {quote(name)}. Rename one.")
    with path.open("w", encoding="utf-8") as file:
        for place, cells in enumerate(frame.itertuples(index=False, name=None)):
            row = dict(zip(names, map(_plain, cells), strict=True)) | ({ROW_PLACE: place} if with_places else {})
            file.write(jsontext.dump(row) + "\n")


def _plain(value: Any) -> Any:
    """In Python's own types, with None for what is missing."""
    import pandas as pd

    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if pd.api.types.is_scalar(value) and pd.isna(value) else value


def _read_frame(frame: Any, path: Path) -> Any:
    """A cell that did not change is the input's own, so its type stays. A variant has its source's index."""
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
        else:
            built[columns[name]] = merged.astype(dtype) if is_kept and dtype.kind == "O" else merged.infer_objects()
    result = pd.DataFrame(built)
    return result if None in places else result.set_axis(frame.index[places])
