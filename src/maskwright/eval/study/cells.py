"""A study's finished work: a file for each cell, named by a hash of all that went into it."""

import json
from pathlib import Path
from typing import Any

from maskwright.config.option import hash_of
from maskwright.errors import OutputError
from maskwright.io.paths import write_atomically

FORMAT_VERSION = 1


class Cell:
    """It holds `texts` once they are written, and `tables` once those are measured by the judges in `judges`."""

    def __init__(self, folder: Path, corpus: str, model: str, mode: str, inputs: object) -> None:
        self.corpus, self.model, self.mode = corpus, model, mode
        self.name = "/".join(filter(None, (corpus, model, mode)))
        self._path = folder / "cells" / f"{self.name.replace('/', '--')}--{hash_of(inputs)[:10]}.json"
        try:
            self.held: dict[str, Any] = dict(json.loads(self._path.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):  # a damaged cell is made again
            self.held = {}
        if self.held.get("format_version", 0) > FORMAT_VERSION:
            raise OutputError(f"{self._path} was written by a newer maskwright. Upgrade, or choose another folder.")

    def save(self, **parts: Any) -> None:
        self.held |= {"format_version": FORMAT_VERSION, **parts}
        write_atomically(self._path, json.dumps(self.held))
