"""What made an output: the content of OUT.meta.json, and the first line of the resume file."""

import hashlib
from collections.abc import Iterable
from typing import Any

from maskwright._version import __version__
from maskwright.config.option import Settings, hash_of
from maskwright.errors import quote
from maskwright.io.provenance import recorded_settings
from maskwright.io.rows import Reader

FORMAT_VERSION = 2


def input_hash(reader: Reader) -> str:
    """SHA-256 of the file; for a folder, of its files' names and hashes."""
    digests, folder = {}, reader.path if reader.path.is_dir() else reader.path.parent
    for path in reader.files():
        with path.open("rb") as file:
            digests[path.relative_to(folder).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return hash_of(digests) if reader.path.is_dir() or len(digests) > 1 else digests[reader.path.name]


def describe_run(command: str, reader: Reader, groups: Iterable[Settings]) -> dict[str, Any]:
    """The description of a run, as far as it is known before the model loads."""
    return {
        "format_version": FORMAT_VERSION,
        "package_version": __version__,
        "command": command,
        "input": {"sha256": input_hash(reader)},
        "settings": {name: value for group in groups for name, value in group.recorded().items()},
    }


def differences(before: dict[str, Any], now: dict[str, Any], groups: Iterable[Settings]) -> list[str]:
    """What keeps a run from resuming an earlier one. A setting that the earlier one lacks has its default."""
    if before.get("command", now.get("command")) != now.get("command"):
        return [f"it was a run of {before['command']}"]
    if (goal := recorded_settings(before).get("goal")) != now["settings"].get("goal", goal):
        return [f"goal was {quote(goal)} and is now {quote(now['settings']['goal'])}"]
    found = ["the input has changed"] if before["input"] != now["input"] else []
    if before.get("key_check") != now.get("key_check"):
        found.append("key_file has changed")
    old = {name: value for group in groups for name, value in group.recorded_defaults().items()}
    old |= recorded_settings(before)
    is_complete = before.get("format_version") == FORMAT_VERSION  # version 1 also listed other goals' settings
    for name in now["settings"] | (before["settings"] if is_complete else {}):
        if (was := old.get(name)) != (value := now["settings"].get(name)):
            is_hash = any(str(side).startswith("sha256:") for side in (was, value))
            found.append(f"{name} has changed" if is_hash else f"{name} was {quote(was)} and is now {quote(value)}")
    for name, value in now.get("model", {}).items():  # absent until the model has loaded
        if name != "device" and (was := before["model"].get(name)) != value:
            found.append(f"the model {name} was {quote(was)} and is now {quote(value)}")
    return found
