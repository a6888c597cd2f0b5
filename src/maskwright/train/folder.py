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
from maskwright.config.training import ANY_ORDER
from maskwright.errors import OutputError
from maskwright.io.paths import Output, write_atomically
from maskwright.io.rows import Source, path_of
from maskwright.jobs import manifest

FORMAT_VERSION = 1
_COMPLETE = "complete.json"  # written last, since Trainer itself would resume from a half-written checkpoint


class RunFolder:
    def __init__(self, name: str, *settings: Settings) -> None:
        self._settings = settings  # a setting that resume.json lacks is taken to have its old default
        self._output = Output(name)
        self.name, self.path = name, self._output.path
        self.record, self._resume = self.path / "training.json", self.path / "resume.json"
        self._draft = self.path / "model.partial"

    @contextmanager
    def locked(self, header: dict[str, Any], inputs: Collection[Source], force: bool) -> Iterator[None]:
        """Lock the folder for a run, or raise if it must not be written. Nothing in it changes before `begin`."""
        for source in inputs:
            self._output.check(path_of(source))
        with self._output.locked():
            self.check_free(force)
            self._differs(header, force)
            yield

    def check_free(self, force: bool) -> None:
        """Refuses a folder with other files or, without `force`, with a finished model."""
        ours = self.record.exists() or self._resume.exists()
        if self.path.is_file() or (self.path.exists() and not ours and any(self.path.iterdir())):
            raise OutputError(f"{self.name} has files that maskwright did not train. Choose another folder.")
        if self.record.exists() and not self._resume.exists() and not force:
            raise OutputError(f"{self.name} holds a finished model. Pass --force to replace it, or choose another.")

    def begin(self, header: dict[str, Any], force: bool) -> dict[str, Any] | None:
        """Delete checkpoints that cannot be resumed. Returns the state of the last complete one, if there is one."""
        fresh = self._differs(header, force) or not self._resume.exists()
        self.path.mkdir(exist_ok=True)
        complete = [step for step in self._steps() if (self.checkpoint(step) / _COMPLETE).exists()]
        self.prune(keep=[] if fresh else complete)
        write_atomically(self._resume, json.dumps(header | {"format_version": FORMAT_VERSION}, indent=2))
        return _read(self.checkpoint(max(self._steps())) / _COMPLETE) if self._steps() else None

    def is_stopped(self) -> bool:
        return self._resume.exists()

    def finished_record(self) -> dict[str, Any]:
        """Returns the training.json of a finished model, or nothing if the folder holds none."""
        return _read(self.record) if self.record.exists() and not self.is_stopped() else {}

    def predates_recipes(self) -> bool:
        """Returns whether the folder holds a stopped run of `train task` from before the option `recipe`."""
        return self.is_stopped() and "recipe" not in _read(self._resume).get("settings", {})

    def stopped_settings(self) -> dict[str, Any]:
        """Returns the settings of a stopped run that has a checkpoint to resume from."""
        return dict(self._stopped().get("settings", {})) if self.is_stopped() and self._steps() else {}

    def stopped_revision(self) -> str | None:
        return _read(self._resume).get("model", {}).get("revision") if self.is_stopped() else None

    def checkpoint(self, step: int) -> Path:
        return self.path / f"checkpoint-{step}"

    def mark_complete(self, step: int, state: dict[str, Any]) -> None:
        for path in self.checkpoint(step).iterdir():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        write_atomically(self.checkpoint(step) / _COMPLETE, json.dumps(state))

    def prune(self, keep: Collection[int]) -> None:
        for step in set(self._steps()) - set(keep):
            (self.checkpoint(step) / _COMPLETE).unlink(missing_ok=True)
            shutil.rmtree(self.checkpoint(step))

    @contextmanager
    def publishing(self, record: dict[str, Any]) -> Iterator[Path]:
        """Yields a folder to save the model in. Its files then replace an earlier model's; other files stay."""
        shutil.rmtree(self._draft, ignore_errors=True)
        self._draft.mkdir()
        yield self._draft
        names = sorted(path.name for path in self._draft.iterdir())
        for name in ["config.json", *(_read(self.record).get("files", ()) if self.record.exists() else ())]:
            (self.path / Path(name).name).unlink(missing_ok=True)
        for name in sorted(names, key="config.json".__eq__):  # last, so that a partial model cannot be loaded
            (self._draft / name).replace(self.path / name)
        self._draft.rmdir()
        write_atomically(self.record, json.dumps(record | {"format_version": FORMAT_VERSION, "files": names}, indent=2))
        self._resume.unlink()
        self.prune(keep=[])

    def _differs(self, header: dict[str, Any], force: bool) -> bool:
        """Returns whether a stopped run had other settings or input. Raises before losing checkpoints unasked."""
        if not self._resume.exists():
            return False
        found = manifest.differences({"model": {}} | self._stopped(), header, self._settings)
        if found and self._steps() and not force:
            raise OutputError(
                f"The stopped run in {self.name} cannot resume, because {'; '.join(found)}. "
                "Run it as before, or pass --force to discard it and start again."
            )
        return bool(found)

    def _stopped(self) -> dict[str, Any]:
        """Returns a stopped run's resume.json. A generator's run that records no order was for `any`."""
        stopped = _read(self._resume)
        if stopped.get("settings", {}).get("objective") == "generator":
            stopped["settings"].setdefault("order", ANY_ORDER)
        return stopped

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
