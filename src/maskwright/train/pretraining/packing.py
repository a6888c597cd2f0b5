"""A corpus as tokens on disk: its documents end to end, with a separator after each."""

import json
import os
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from maskwright.config.option import hash_of
from maskwright.config.pretraining import PretrainSettings
from maskwright.errors import InputError, ModelError, OutputError
from maskwright.io.paths import write_atomically
from maskwright.jobs.resumable import Progress
from maskwright.text.batches import batched
from maskwright.train.examples import Split
from maskwright.train.pretraining.documents import Documents

FORMAT_VERSION = 1
_RECORD, _LOCK, _PARTS = "packed.json", "packed.lock", ("train.bin", "validation.bin")
_CHUNK_CHARACTERS = 2_000_000
_TAIL = 20  # a corpus of too few documents to hold any out gives up its last twentieth


class Rows(Sequence[np.ndarray]):
    """Tokens as rows of one length. Each comes with `extra` tokens of those that follow it."""

    def __init__(self, tokens: np.ndarray, length: int, extra: int) -> None:
        self._tokens, self._length, self._extra = tokens, length, extra

    def __len__(self) -> int:
        return len(self._tokens) // self._length

    def __getitem__(self, index: Any) -> Any:
        start = range(len(self))[index] * self._length
        return np.array(self._tokens[start : start + self._length + self._extra], dtype=np.int64)


class Pack:
    def __init__(
        self, path: Path, kept: bool, documents: Documents, settings: PretrainSettings, trust: bool, progress: Progress
    ) -> None:
        """A pack that is `kept` may serve other runs, so it is never made over."""
        self.path, self._kept, self._documents = path, kept, documents
        self._settings, self._trust, self._progress = settings, trust, progress
        self._source, self._used = documents.describe(), False

    def fingerprint(self) -> dict[str, Any]:
        return self._source

    @cached_property
    def tokenizer(self) -> Any:
        """The corpus is packed when this is first asked for."""
        from maskwright.model.loading import load_tokenizer

        given = self._settings.tokenizer and _checked(self._settings.tokenizer, self._trust)
        made_by = hash_of(sorted(given.get_vocab().items())) if given else self._settings.vocabulary_size
        header = {"format_version": FORMAT_VERSION, "input": self._source, "tokenizer": made_by}
        self._record()
        self.path.mkdir(exist_ok=True)
        self._used = True
        with FileLock(self.path / _LOCK):
            record = self._record()
            if "type" in record and self._kept and record | header != record:
                raise OutputError(f"{self.path} holds another corpus, or another tokenizer's. Give another --packed.")
            if "type" not in record or record | header != record:
                write_atomically(self.path / _RECORD, json.dumps(header))
                write_atomically(self.path / _RECORD, json.dumps(header | {"type": self._write(given)}))
        return given or load_tokenizer(str(self.path / "tokenizer"))

    def items(self, objective: Any) -> Split[np.ndarray]:
        kind, length = np.dtype(self._record()["type"]), objective.length
        train, held_out = (
            np.memmap(path, kind, "r") if path.stat().st_size else np.zeros(0, kind)
            for path in (self.path / part for part in _PARTS)
        )
        if len(held_out) < length and self._documents.has_validation:
            raise InputError(f"The validation file has {len(held_out):,} tokens, and one sequence takes {length:,}.")
        if len(held_out) < length:
            train, held_out = np.split(train, [max(0, len(train) - max(length, len(train) // _TAIL))])
        if len(train) < (needed := length * self._settings.batch_size):
            raise InputError(
                f"{self._documents.name} is too small for one batch: it has {len(train):,} tokens to train on, and a "
                f"batch takes {needed:,}. Give more text, or a lower --batch-size or --sequence-length."
            )
        return Split(Rows(train, length, objective.extra), Rows(held_out, length, objective.extra))

    def discard(self) -> None:
        if self._used and not self._kept:
            shutil.rmtree(self.path, ignore_errors=True)

    def _record(self) -> dict[str, Any]:
        """It is written first, which makes the folder ours, and again with the tokens' `type` when they are whole."""
        try:
            record = dict(json.loads((self.path / _RECORD).read_bytes()))
        except (OSError, ValueError, TypeError):
            if self.path.is_file() or {path.name for path in self.path.glob("*")} - {_LOCK}:
                raise OutputError(f"{self.path} is not a packed corpus, so it stays. Give another --packed.") from None
            return {}
        if record.get("format_version", 0) > FORMAT_VERSION:
            raise OutputError(f"{self.path} was written by a newer maskwright. Upgrade, or give another --packed.")
        return record

    def _write(self, tokenizer: Any) -> str:
        from maskwright.model.vocabulary import Vocabulary
        from maskwright.train.pretraining.tokenizer import train_tokenizer

        if not tokenizer:
            self._progress("Training a tokenizer", 0, 0)
            texts = (text for text, held in self._documents if not held)
            tokenizer = train_tokenizer(texts, self._settings.vocabulary_size or 0)
            tokenizer.save_pretrained(self.path / "tokenizer")
        vocabulary, count = Vocabulary(tokenizer, len(tokenizer)), 0
        kind = "<u2" if len(tokenizer) <= 1 << 16 else "<u4"
        with ExitStack() as stack:
            files = [stack.enter_context((self.path / part).open("wb")) for part in _PARTS]
            for chunk in batched(self._documents, lambda document: len(document[0]), _CHUNK_CHARACTERS):
                self._progress(f"Packing: {count:,} tokens", 0, 0)
                for tokens, (_, held) in zip(vocabulary.encode_all([text for text, _ in chunk]), chunk, strict=True):
                    files[held].write(np.array([*tokens, tokenizer.sep_token_id], kind).tobytes())
                    count += len(tokens) + 1
            for file in files:
                file.flush()
                os.fsync(file.fileno())
        return kind


def _checked(name: str, trust: bool) -> Any:
    from maskwright.model.loading import load_tokenizer

    tokenizer = load_tokenizer(name, trust)
    for role, called in (("mask", "mask"), ("sep", "separator"), ("pad", "padding")):
        if getattr(tokenizer, f"{role}_token_id") is None:
            raise ModelError(f"The tokenizer of {name!r} has no {called} token. Give a BERT-family one, or none.")
    return tokenizer
