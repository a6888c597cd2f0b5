"""Prepared models: a hub model's converted weights and its tokenizer, kept on disk after its first load.

Later loads then need neither transformers, nor calibration, nor the check against fp32. A file is only a cache: it is
made again if it is missing or damaged, or if the model, maskwright, torch or the kind of CPU has changed.
"""

import hashlib
import json
import os
import platform
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar
from urllib.parse import quote

import tokenizers
import torch
from filelock import FileLock
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from maskwright.config.folders import cache_folder
from maskwright.config.revisions import is_folder, source_of
from maskwright.model import layers, linear
from maskwright.model.frame import SpecialTokens
from maskwright.model.hardware import has_bf16_vectors_only
from maskwright.model.loading import quiet_hub, revision
from maskwright.model.tokenizer import BareTokenizer

T = TypeVar("T")

OFF_SWITCH = "MASKWRIGHT_NO_MODEL_CACHE"
MAX_PARAMETERS = 200_000_000  # about a gigabyte of the disk in fp32

# A file can name only these classes. Each is made by passing its `__getstate__` as keywords.
_PARTS = (
    *(layers.PackedEncoder, layers.Embedding, layers.PostNormLayer, layers.RotaryLayer, layers.Head),
    *(layers.Norm, layers.Activation, layers.Identity),
    *(linear.PlainLinear, linear.OneDnnLinear, linear.Int8Linear, linear.QuantisedLinear),
    *(SpecialTokens, BareTokenizer),
)


class PreparedFile(Generic[T]):
    """The one file for a repository, a class to store, and a precision."""

    def __init__(self, name: str, kind: type[T], precision: str) -> None:
        self._name = name
        self._classes = {part.__name__: part for part in (*_PARTS, kind)}
        repository = quote(source_of(name)[0].replace("/", "--"))
        self._path = cache_folder() / "models" / f"{repository}.{kind.__name__}.{precision}.safetensors"

    @classmethod
    def of(cls, name: str, kind: type[T], precision: str) -> "PreparedFile[T] | None":
        """Returns the file for a hub model, or None for a folder, whose files may change at any time."""
        return None if is_folder(name) or os.environ.get(OFF_SWITCH) else cls(name, kind, precision)

    def read(self) -> T | None:
        """Returns what is stored for the commit that the model's name stands for now, or None."""
        # On any failure the model loads in the usual way, which explains those that matter.
        with suppress(Exception), safe_open(self._path, "pt") as file, quiet_hub():
            repository, wanted = source_of(self._name)
            commit = Path(hf_hub_download(repository, "config.json", revision=wanted)).parent.name
            if (header := file.metadata())["signature"] == _signature(commit):
                stored: T = self._restore(json.loads(header["parts"]), file.get_tensor)
                return stored
        return None

    def write(self, value: T) -> None:
        """Stores the value, unless a part cannot be stored, another process is writing, or the disk refuses."""
        draft, tensors = self._path.with_suffix(".partial"), dict[str, Tensor]()
        # tokenizers raises a bare Exception for a tokenizer with a part written in Python.
        with suppress(Exception), FileLock(f"{self._path}.lock", timeout=0):
            header = {"signature": _signature(revision(self._name)), "parts": json.dumps(self._flatten(value, tensors))}
            try:
                save_file(tensors, draft, header)
                with draft.open("r+b") as file:
                    os.fsync(file.fileno())
                draft.replace(self._path)
            finally:
                draft.unlink(missing_ok=True)

    def _flatten(self, value: Any, tensors: dict[str, Tensor]) -> Any:
        """Returns the value as JSON, with each tensor moved into `tensors`."""
        if isinstance(value, str | int | float | None):
            return value
        if isinstance(value, Sequence):
            return [self._flatten(item, tensors) for item in value]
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
            case {"tensor": key}:
                return tensor(key)
            case {"tokenizer": definition}:
                return tokenizers.Tokenizer.from_str(definition)
            case {"class": name, "fields": fields}:
                return self._classes[name](**{k: self._restore(v, tensor) for k, v in fields.items()})
        return flat


def _signature(commit: str | None) -> str:
    """Returns everything that a prepared model depends on, including the source of this package."""
    source = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))
    machine = platform.machine(), linear.highest_level(), has_bf16_vectors_only()
    return json.dumps([commit, source.hexdigest(), torch.__version__, tokenizers.__version__, *machine])
