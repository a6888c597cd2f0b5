"""Prepared models: the converted weights and the tokenizer of a hub model or a merged adapter, kept on disk.

Later loads then need neither transformers, nor calibration, nor the check against fp32. A file is only a cache: it is
made again if it is missing or damaged, or if the model, maskwright, torch or the kind of CPU has changed.
"""

import hashlib
import json
import os
import platform
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar
from urllib.parse import quote as as_file_name

import tokenizers
import torch
from filelock import FileLock
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from maskwright.config.folders import cache_folder
from maskwright.config.option import hash_of
from maskwright.config.revisions import is_folder, source_of
from maskwright.errors import OptionError, quote
from maskwright.model import layers, linear
from maskwright.model.adapters import Adapter
from maskwright.model.frame import SpecialTokens
from maskwright.model.hardware import has_bf16_vectors_only
from maskwright.model.layout import GeneratorLayout
from maskwright.model.loading import quiet_hub, revision
from maskwright.model.tokenizer import BareTokenizer

T = TypeVar("T")

OFF_SWITCH, CAP_VARIABLE = "MASKWRIGHT_NO_MODEL_CACHE", "MASKWRIGHT_MODEL_CACHE_GB"
_DEFAULT_CAP = "4"
MAX_PARAMETERS = 200_000_000  # about a gigabyte of the disk in fp32

# A file can name only these classes. Each is made by passing its `__getstate__` as keywords.
_PARTS = (
    *(layers.PackedEncoder, layers.Embedding, layers.PostNormLayer, layers.RotaryLayer, layers.Head),
    *(layers.Norm, layers.Activation, layers.Identity),
    *(linear.PlainLinear, linear.OneDnnLinear, linear.Int8Linear, linear.QuantisedLinear),
    *(SpecialTokens, BareTokenizer, GeneratorLayout),
)


class PreparedFile(Generic[T]):
    """The one file for a model, a class to store, and a precision. Its checksum is in a file beside it."""

    def __init__(self, name: str, adapter: Adapter | None, kind: type[T], precision: str) -> None:
        self._name, self._on_hub, self._cap = name, adapter.base if adapter else name, _cap()
        self._classes = {part.__name__: part for part in (*_PARTS, kind)}
        stem = as_file_name(source_of(self._on_hub)[0].replace("/", "--"))
        stem += f"+{hash_of(str(adapter.folder))[:16]}" if adapter else ""
        self._path = cache_folder() / "models" / f"{stem}.{kind.__name__}.{precision}.safetensors"

    @classmethod
    def of(cls, name: str, kind: type[T], precision: str) -> "PreparedFile[T] | None":
        """Returns the file for a hub model or an adapter of one. A whole model in a folder has none."""
        adapter = Adapter.at(name)
        if is_folder(adapter.base if adapter else name) or os.environ.get(OFF_SWITCH):
            return None
        return cls(name, adapter, kind, precision)

    def read(self) -> T | None:
        """Returns what is stored for the version that the model's name stands for now, or None."""
        # On any failure the model loads in the usual way, which explains those that matter.
        with suppress(Exception), safe_open(self._path, "pt") as file, quiet_hub():
            repository, wanted = source_of(self._on_hub)
            hf_hub_download(repository, "config.json", revision=wanted)  # learns of a new commit
            is_current = (header := file.metadata())["signature"] == _signature(revision(self._name))
            if is_current and _checksum(self._path) == self._path.with_suffix(".crc32").read_text():
                stored: T = self._restore(json.loads(header["parts"]), file.get_tensor)
                with suppress(OSError):  # a cache that cannot be written still serves
                    self._path.touch()
                return stored
        return None

    def write(self, value: T) -> None:
        """Stores the value, unless a part cannot be stored, another process is writing, or there is no room."""
        folder, draft, tensors = self._path.parent, self._path.with_name("next.partial"), dict[str, Tensor]()
        # tokenizers raises a bare Exception for a tokenizer with a part written in Python.
        with suppress(Exception), FileLock(folder / "writing.lock", timeout=0):
            header = {"signature": _signature(revision(self._name)), "parts": json.dumps(self._flatten(value, tensors))}
            if sum(tensor.nbytes for tensor in tensors.values()) > self._cap:
                return
            try:
                save_file(tensors, draft, header)
                if self._name != self._on_hub:  # an adapter may have learnt private text
                    draft.chmod(0o600)
                self._path.with_suffix(".crc32").write_text(_checksum(draft))
                draft.replace(self._path)
            finally:
                draft.unlink(missing_ok=True)
            _remove_least_recent(folder, self._cap)

    def _flatten(self, value: Any, tensors: dict[str, Tensor]) -> Any:
        """Returns the value as JSON, with each tensor moved into `tensors`."""
        if isinstance(value, str | int | float | None):
            return value
        if isinstance(value, Sequence):
            return [self._flatten(item, tensors) for item in value]
        if isinstance(value, Mapping):
            return {"entries": {key: self._flatten(item, tensors) for key, item in value.items()}}
        if isinstance(value, Tensor):
            # safetensors refuses a weight that two parts share, such as an embedding that is also the output layer.
            shared = any(other.data_ptr() == value.data_ptr() for other in tensors.values())
            tensors[key := str(len(tensors))] = value.clone() if shared else value.contiguous()
            return {"tensor": key}
        if isinstance(value, tokenizers.Tokenizer):
            return {"tokenizer": value.to_str()}
        if type(value) not in self._classes.values():
            raise TypeError(f"A {type(value).__name__} cannot be stored.")
        state = value.__getstate__() or {}
        return {"class": type(value).__name__, "fields": {k: self._flatten(v, tensors) for k, v in state.items()}}

    def _restore(self, flat: Any, tensor: Callable[[str], Tensor]) -> Any:
        match flat:
            case list():
                return [self._restore(item, tensor) for item in flat]
            case {"entries": entries}:
                return {key: self._restore(item, tensor) for key, item in entries.items()}
            case {"tensor": key}:
                return tensor(key)
            case {"tokenizer": definition}:
                return tokenizers.Tokenizer.from_str(definition)
            case {"class": name, "fields": fields}:
                return self._classes[name](**{k: self._restore(v, tensor) for k, v in fields.items()})
        return flat


def _checksum(path: Path) -> str:
    """Returns the file's CRC-32, which finds damage in a fraction of the time of a cryptographic hash."""
    checksum = 0
    with path.open("rb") as file:
        for block in iter(partial(file.read, 1 << 20), b""):
            checksum = zlib.crc32(block, checksum)
    return f"{checksum:08x}"


def _cap() -> float:
    """Returns the most bytes that all prepared models may take."""
    given = os.environ.get(CAP_VARIABLE) or _DEFAULT_CAP
    if not given.replace(".", "", 1).isdecimal():
        raise OptionError(f"{CAP_VARIABLE} must be a number of gigabytes, such as 4; got {quote(given)}.")
    return float(given) * 1e9


def _remove_least_recent(folder: Path, cap: float) -> None:
    """Removes the files that were used longest ago, until the rest fit under the cap."""
    files = sorted(((path.stat(), path) for path in folder.glob("*.safetensors")), key=lambda pair: pair[0].st_mtime_ns)
    total = sum(status.st_size for status, _ in files)
    for status, path in files:
        if total <= cap:
            return
        path.unlink(missing_ok=True)
        path.with_suffix(".crc32").unlink(missing_ok=True)
        total -= status.st_size


def _signature(commit: str | None) -> str:
    """Returns everything that a prepared model depends on, including the source of this package."""
    source = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))
    machine = platform.machine(), linear.highest_level(), has_bf16_vectors_only()
    return json.dumps([commit, source.hexdigest(), torch.__version__, tokenizers.__version__, *machine])
