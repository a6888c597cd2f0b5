"""A run's folder: checkpoints while it trains, and then the model."""

import json
import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from maskwright.config.option import Settings
from maskwright.errors import OutputError
from maskwright.io.paths import Output, write_atomically
from maskwright.jobs import manifest

FORMAT_VERSION = 1
_SEAL = "complete.json"  # written last into a checkpoint. Trainer itself would resume from half of one.


class RunFolder:
    def __init__(self, name: str, *settings: Settings) -> None:
        self._settings = settings  # their old defaults stand for what a stopped run did not record
        self._output = Output(name)
        self.name, self.path = name, self._output.path
        self.record, self._resume = self.path / "training.json", self.path / "resume.json"
        self._draft = self.path / "model.partial"

    @contextmanager
    def claimed(self, header: dict[str, Any], inputs: Collection[str], force: bool) -> Iterator[None]:
        """Hold the folder for a run, or refuse. Nothing in it changes before `begin`."""
        for source in inputs:
            self._output.check(Path(source).expanduser())
        with self._output.locked():
            ours = self.record.exists() or self._resume.exists()
            if self.path.is_file() or (self.path.exists() and not ours and any(self.path.iterdir())):
                raise OutputError(f"{self.name} holds what maskwright did not train, so it stays. Choose another.")
            if self.record.exists() and not self._resume.exists() and not force:
                raise OutputError(f"{self.name} holds a finished model. Pass --force to replace it, or choose another.")
            self._differs(header, force)
            yield

    def begin(self, header: dict[str, Any], force: bool) -> dict[str, Any] | None:
        """Clear away what cannot be resumed. Gives the seal of the last whole checkpoint, if there is one."""
        fresh = self._differs(header, force) or not self._resume.exists()
        self.path.mkdir(exist_ok=True)
        self.prune([] if fresh else [step for step in self._steps() if (self.checkpoint(step) / _SEAL).exists()])
        write_atomically(self._resume, json.dumps(header | {"format_version": FORMAT_VERSION}, indent=2))
        return _read(self.checkpoint(max(self._steps())) / _SEAL) if self._steps() else None

    def is_stopped(self) -> bool:
        return self._resume.exists()

    def checkpoint(self, step: int) -> Path:
        return self.path / f"checkpoint-{step}"

    def seal(self, step: int, state: dict[str, Any]) -> None:
        for path in self.checkpoint(step).iterdir():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        write_atomically(self.checkpoint(step) / _SEAL, json.dumps(state))

    def prune(self, keep: Collection[int]) -> None:
        for step in set(self._steps()) - set(keep):
            (self.checkpoint(step) / _SEAL).unlink(missing_ok=True)
            shutil.rmtree(self.checkpoint(step))

    @contextmanager
    def publishing(self, record: dict[str, Any]) -> Iterator[Path]:
        """A folder for the finished model. Its files then take the place of an earlier model's, and no others."""
        shutil.rmtree(self._draft, ignore_errors=True)
        self._draft.mkdir()
        yield self._draft
        names = sorted(path.name for path in self._draft.iterdir())
        for name in ["config.json", *(_read(self.record).get("files", ()) if self.record.exists() else ())]:
            (self.path / Path(name).name).unlink(missing_ok=True)
        for name in sorted(names, key="config.json".__eq__):  # the folder loads only once it is whole
            (self._draft / name).replace(self.path / name)
        self._draft.rmdir()
        write_atomically(self.record, json.dumps(record | {"format_version": FORMAT_VERSION, "files": names}, indent=2))
        self._resume.unlink()
        self.prune(())

    def _differs(self, header: dict[str, Any], force: bool) -> bool:
        found = (
            manifest.differences({"model": {}} | _read(self._resume), header, self._settings)
            if self._resume.exists()
            else []
        )
        if found and self._steps() and not force:
            raise OutputError(
                f"The stopped run in {self.name} cannot go on, because {'; '.join(found)}. "
                "Run it as before, or pass --force to discard it and start again."
            )
        return bool(found)

    def _steps(self) -> list[int]:
        names = (re.fullmatch(r"checkpoint-(\d+)", path.name) for path in self.path.iterdir())
        return [int(name[1]) for name in names if name]


def _read(path: Path) -> dict[str, Any]:
    try:
        content = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise OutputError(f"{path} is damaged. Delete its folder to start again.") from None
    if content.get("format_version", 0) > FORMAT_VERSION:
        raise OutputError(f"{path} was written by a newer maskwright. Upgrade, or choose another folder.")
    return content
