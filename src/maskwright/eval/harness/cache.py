"""A cache of answered requests, so that a stopped run resumes. lm-eval's cache is not used, since it unpickles."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from lm_eval.api.model import LM

from maskwright.config.folders import cache_folder
from maskwright.config.option import hash_of
from maskwright.errors import OutputError
from maskwright.jobs.resumable import Progress
from maskwright.text.batches import batched

FORMAT_VERSION = 1
_CHUNK_CHARACTERS = 4000


@contextmanager
def open_cache(folder: str | None) -> Iterator[sqlite3.Connection]:
    path = Path(folder or cache_folder()).expanduser() / "answers.sqlite"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(path, timeout=60)
    except (OSError, sqlite3.Error) as error:
        raise OutputError(f"Cannot cache answers in {path}: {error}. Give another --cache.") from error
    with closing(connection):
        try:
            if connection.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise OutputError(f"{path} was written by a newer maskwright. Upgrade, or give another --cache.")
            connection.execute("CREATE TABLE IF NOT EXISTS answers (request TEXT PRIMARY KEY, answer TEXT NOT NULL)")
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield connection
        except sqlite3.Error as error:
            raise OutputError(f"Cannot use {path}: {error}. Fix or delete it, or give another --cache.") from error


class CachedModel(LM):  # type: ignore[misc]
    """Passes only uncached requests to a model. `identity` holds everything else that its answers depend on."""

    def __init__(self, model: Any, identity: dict[str, Any], store: sqlite3.Connection, progress: Progress) -> None:
        super().__init__()
        self._model, self._identity, self._store, self._progress = model, identity, store, progress
        self.resumed = 0

    def get_model_info(self) -> dict[str, Any]:
        """Returns the model's identity, which lm-eval puts into its results."""
        return self._identity

    def loglikelihood(self, requests: Sequence[Any]) -> list[tuple[Any, ...]]:
        return list(map(tuple, self._answers("loglikelihood", requests)))

    def loglikelihood_rolling(self, requests: Sequence[Any]) -> list[float]:
        return self._answers("loglikelihood_rolling", requests)

    def generate_until(self, requests: Sequence[Any]) -> list[str]:
        return self._answers("generate_until", requests)

    def _answers(self, kind: str, requests: Sequence[Any]) -> list[Any]:
        by_key, seen = {}, Counter[str]()  # a repeat is a request of its own, since it may ask for a new sample
        for request in requests:
            key = hash_of([self._identity, kind, request.args])
            seen[key] += 1
            by_key[f"{key} {seen[key]}"] = request
        query = "SELECT request, answer FROM answers WHERE request = ?"
        answers = {key: json.loads(text) for name in by_key for key, text in self._store.execute(query, [name])}
        self.resumed += len(answers)
        missing = [key for key in by_key if key not in answers]
        for chunk in batched(missing, lambda key: len(str(by_key[key].args)), _CHUNK_CHARACTERS):
            self._progress(f"Asking {self._identity['model']}", len(answers), len(by_key))
            new = getattr(self._model, kind)([by_key[key] for key in chunk], disable_tqdm=True)
            answers.update(zip(chunk, new, strict=True))
            with self._store:
                rows = [(key, json.dumps(answers[key])) for key in chunk]
                self._store.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", rows)
        return [answers[key] for key in by_key]
