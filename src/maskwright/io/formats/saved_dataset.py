"""The folder that `save_to_disk` of the datasets library writes: Arrow streams, and JSON files that describe them."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError, quote
from maskwright.io.formats.arrow import ArrowReader, ArrowSink, pa
from maskwright.io.rows import BadRow, InputPath, Row

_STATE, _INFO, _SPLITS, _DATA = "state.json", "dataset_info.json", "dataset_dict.json", "data-00000-of-00001.arrow"
_CREDITS = ("citation", "description", "homepage", "license")


class SavedDatasetReader(ArrowReader):
    kind = "a saved dataset"

    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        self.split: str | None = None  # if the folder is that of a DatasetDict
        with self._errors(ValueError, KeyError, TypeError, IndexError, AttributeError):
            if (self.path / _SPLITS).is_file():
                splits = [Path(name).name for name in json.loads((self.path / _SPLITS).read_bytes())["splits"]]
                if len(splits) > 1:
                    example = Path(self.name, splits[0])
                    raise InputError(f"{self.name} has the splits {', '.join(map(quote, splits))}. Name one: {example}")
                self.split = splits[0]
            folder = self.path / (self.split or "")
            listed = json.loads((folder / _STATE).read_bytes())["_data_files"]
            self._files = [folder / Path(entry["filename"]).name for entry in listed]
            info = json.loads((folder / _INFO).read_bytes())
            self.credits = {key: info.get(key) or "" for key in _CREDITS}
            with pa.memory_map(str(self._files[0])) as source:
                self._use_schema(pa.ipc.open_stream(source).schema)

    def metadata(self) -> dict[str, Any]:
        return super().metadata() | {"credits": self.credits, "split": self.split}

    def files(self) -> list[Path]:
        return self._files

    def stored_rows(self) -> Iterator[Row | BadRow]:
        number = 0
        with self._errors():
            for path in self._files:
                with pa.memory_map(str(path)) as source:
                    for batch in pa.ipc.open_stream(source):
                        for start in range(0, len(batch), 256):
                            yield from self._rows_of(batch.slice(start, 256), number + start)
                        number += len(batch)


class SavedDatasetSink(ArrowSink):
    """Writes a folder for `load_from_disk`, which takes the features, such as class names, from the schema."""

    def write(self, rows: Iterable[Row], target: Path) -> None:
        if split := self.metadata.get("split"):
            _write_json(target / _SPLITS, {"splits": [split]})
            (target := target / split).mkdir()
        with (target / _DATA).open("wb") as file, pa.ipc.new_stream(file, self.schema) as writer:
            for batch in self.batches(rows):
                writer.write_batch(batch)
        with (target / _DATA).open("rb") as data:  # datasets finds cached results by the fingerprint
            state: dict[str, Any] = {"_fingerprint": hashlib.file_digest(data, "sha256").hexdigest()[:16]}
        state |= {"_data_files": [{"filename": _DATA}], "_format_kwargs": {}, "_output_all_columns": False}
        _write_json(target / _STATE, state | dict.fromkeys(["_format_columns", "_format_type", "_split"]))
        _write_json(target / _INFO, {} if self.settings.only_new_rows else self.metadata.get("credits", {}))


def _write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, indent=2), encoding="utf-8")
