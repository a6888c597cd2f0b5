"""A corpus as tokens on disk: its documents end to end, with a separator after each."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock

from maskwright.config.option import hash_of
from maskwright.config.pretraining import PretrainSettings
from maskwright.errors import InputError, ModelError, OutputError
from maskwright.io.paths import write_atomically
from maskwright.io.records import iter_texts, open_corpus
from maskwright.jobs.manifest import input_hash
from maskwright.jobs.resumable import Progress
from maskwright.text.batches import batched
from maskwright.text.seeds import text_key
from maskwright.train.examples import Split
from maskwright.train.runs import TrainingJob

FORMAT_VERSION = 1
_RECORD, _LOCK, _PARTS = "packed.json", "packed.lock", ("train.bin", "validation.bin")
_CHUNK_CHARACTERS = 2_000_000
_HOLD_OUT_ONE_IN = 20  # documents; or the last twentieth of the tokens, if those documents do not fill a row
_HELD_OUT_CHARACTERS = 400_000


class SplitText(NamedTuple):
    text: str
    held_out: bool


class Documents:
    """A corpus that is streamed from its files as often as needed, and never held in memory."""

    def __init__(self, job: TrainingJob, stack: ExitStack) -> None:
        """Opens the files, which stay open until the stack closes."""
        self.name, self.has_validation, self._reading = job.data, bool(job.validation), job.reading
        self._corpora = [stack.enter_context(open_corpus(name, job.reading)) for name in job.inputs]

    def fingerprint(self) -> dict[str, Any]:
        return {"sha256": hash_of([*(input_hash(corpus.reader) for corpus in self._corpora), vars(self._reading)])}

    def __iter__(self) -> Iterator[SplitText]:
        """Yields each text with its side of the split. One that is held out never appears for training."""
        held, size = set(), 0
        for corpus in self._corpora[1:]:
            for text in filter(str.strip, iter_texts(corpus)):
                held.add(text_key(0, text, 0))
                yield SplitText(text, True)
        for text in filter(str.strip, iter_texts(self._corpora[0])):
            if (key := text_key(0, text, 0)) in held:
                continue
            if held_out := not self.has_validation and size < _HELD_OUT_CHARACTERS and not key % _HOLD_OUT_ONE_IN:
                held.add(key)
                size += len(text)
            yield SplitText(text, held_out)


class TokenRows(Sequence[np.ndarray]):
    """Tokens as rows of one length. Each also has the first `lookahead` tokens after it."""

    def __init__(self, tokens: np.ndarray, length: int, lookahead: int) -> None:
        self._tokens, self._length, self._lookahead = tokens, length, lookahead

    def __len__(self) -> int:
        return len(self._tokens) // self._length

    def __getitem__(self, index: Any) -> Any:
        start = range(len(self))[index] * self._length
        return np.array(self._tokens[start : start + self._length + self._lookahead], dtype=np.int64)


class PackedCorpus:
    def __init__(
        self, path: Path, kept: bool, documents: Documents, settings: PretrainSettings, trust: bool, progress: Progress
    ) -> None:
        """Names the folder for the tokens. One that is `kept` may serve other runs, so it is never overwritten."""
        self.path, self._kept, self._documents = path, kept, documents
        self._settings, self._trust, self._progress = settings, trust, progress
        self.fingerprint, self._used = documents.fingerprint(), False

    @cached_property
    def tokenizer(self) -> Any:
        """The corpus's tokenizer. The first access packs the corpus."""
        from maskwright.model.loading import load_tokenizer

        given = self._settings.tokenizer and _load_checked_tokenizer(self._settings.tokenizer, self._trust)
        tokenizer_id = hash_of(sorted(given.get_vocab().items())) if given else self._settings.vocabulary_size
        header = {"format_version": FORMAT_VERSION, "input": self.fingerprint, "tokenizer": tokenizer_id}
        self._record()  # raises if the folder holds anything else
        self.path.mkdir(0o700, exist_ok=True)  # the tokens spell out the corpus
        self._used = True
        with FileLock(self.path / _LOCK):
            record = self._record()
            if "type" in record and self._kept and record | header != record:
                raise OutputError(f"{self.path} has another corpus or tokenizer. Give another --packed.")
            if "type" not in record or record | header != record:
                write_atomically(self.path / _RECORD, json.dumps(header))
                write_atomically(self.path / _RECORD, json.dumps(header | {"type": self._write(given)}))
        return given or load_tokenizer(str(self.path / "tokenizer"))

    def items(self, objective: Any) -> Split[np.ndarray]:
        dtype, length = np.dtype(self._record()["type"]), objective.length
        train, held_out = (
            np.memmap(path, dtype, "r") if path.stat().st_size else np.zeros(0, dtype)
            for path in (self.path / part for part in _PARTS)
        )
        if len(held_out) < length and self._documents.has_validation:
            raise InputError(f"The validation file has {len(held_out):,} tokens, and one sequence takes {length:,}.")
        if len(held_out) < length:
            train, held_out = np.split(train, [max(0, len(train) - max(length, len(train) // _HOLD_OUT_ONE_IN))])
        if len(train) < (needed := length * self._settings.batch_size):
            raise InputError(
                f"{self._documents.name} is too small for one batch: it has {len(train):,} tokens to train on, and a "
                f"batch takes {needed:,}. Give more text, or a lower --batch-size or --sequence-length."
            )
        return Split(TokenRows(train, length, objective.lookahead), TokenRows(held_out, length, objective.lookahead))

    def discard(self) -> None:
        if self._used and not self._kept:
            shutil.rmtree(self.path, ignore_errors=True)

    def _record(self) -> dict[str, Any]:
        """Reads packed.json, which is written to claim the folder, and again with the tokens' `type` after them."""
        try:
            record = dict(json.loads((self.path / _RECORD).read_bytes()))
        except (OSError, ValueError, TypeError):
            if self.path.is_file() or {path.name for path in self.path.glob("*")} - {_LOCK}:
                raise OutputError(f"{self.path} is not a packed corpus. Give another --packed.") from None
            return {}
        if record.get("format_version", 0) > FORMAT_VERSION:
            raise OutputError(f"{self.path} was written by a newer maskwright. Upgrade, or give another --packed.")
        return record

    def _write(self, tokenizer: Any) -> str:
        from maskwright.model.vocabulary import Vocabulary
        from maskwright.train.pretraining.models import train_tokenizer

        if not tokenizer:
            self._progress("Training a tokenizer", 0, 0)
            texts = (text for text, held in self._documents if not held)
            tokenizer = train_tokenizer(texts, self._settings.vocabulary_size or 0)
            tokenizer.save_pretrained(self.path / "tokenizer")
        vocabulary, count = Vocabulary(tokenizer, len(tokenizer)), 0
        dtype = "<u2" if len(tokenizer) <= 1 << 16 else "<u4"
        with ExitStack() as stack:
            files = [stack.enter_context((self.path / part).open("wb")) for part in _PARTS]
            for chunk in batched(self._documents, lambda document: len(document.text), _CHUNK_CHARACTERS):
                self._progress(f"Packing: {count:,} tokens", 0, 0)
                for tokens, (_, held) in zip(vocabulary.encode_all([text for text, _ in chunk]), chunk, strict=True):
                    files[1 if held else 0].write(np.array([*tokens, tokenizer.sep_token_id], dtype).tobytes())
                    count += len(tokens) + 1
            for file in files:
                file.flush()
                os.fsync(file.fileno())
        return dtype


def _load_checked_tokenizer(name: str, trust: bool) -> Any:
    from maskwright.model.loading import load_tokenizer

    tokenizer = load_tokenizer(name, trust)
    for role, called in (("mask", "mask"), ("sep", "separator"), ("pad", "padding")):
        if getattr(tokenizer, f"{role}_token_id") is None:
            raise ModelError(f"The tokenizer of {name!r} has no {called} token. Give a BERT-family one, or none.")
    return tokenizer
