"""What made an output: the content of OUT.meta.json, and the first line of the resume file."""

import hashlib
import json
from dataclasses import fields
from typing import Any

from maskwright._version import __version__
from maskwright.corpus.rows import Reader
from maskwright.errors import quote
from maskwright.settings import CorpusSettings, DecodeSettings, ModelSettings, RewriteSettings

FORMAT_VERSION = 1
_HASHED = ("protect", "protect_regex", "avoid", "redact_regex", "mentions")  # these may hold names


def input_hash(reader: Reader) -> str:
    """SHA-256 of the file; for a folder, of its files' names and hashes."""
    digests = {}
    for path in reader.files():
        with path.open("rb") as file:
            digests[path.relative_to(reader.path).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return hash_of(digests) if reader.path.is_dir() else digests["."]


def describe_run(
    reader: Reader, model: ModelSettings, writing: DecodeSettings, files: CorpusSettings
) -> dict[str, Any]:
    """All that is known before the model loads."""
    settings: dict[str, Any] = {"model": model.model, "precision": model.precision, "speed": model.speed}
    settings |= {field.name: getattr(group, field.name) for group in (writing, files) for field in fields(group)}
    if isinstance(writing, RewriteSettings):
        for name in ("protect_regex", "redact_regex"):
            settings[name] = [[pattern.pattern, int(pattern.flags)] for pattern in settings[name]]
        settings["mentions"] = list(writing.mentions.items())
        settings |= {name: f"sha256:{hash_of(sorted(settings[name]))}" if settings[name] else None for name in _HASHED}
        settings["exemplar"] = writing.exemplar and f"sha256:{hash_of(writing.exemplar)}"
    if callable(writing.policy):
        settings["policy"] = getattr(writing.policy, "__qualname__", type(writing.policy).__qualname__)
    return {
        "format_version": FORMAT_VERSION,
        "package_version": __version__,
        "input": {"sha256": input_hash(reader)},
        "settings": json.loads(json.dumps(settings)),
    }


def differences(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    """What keeps one run from continuing another. A setting that the earlier release lacked is no difference."""
    found = ["the input has changed"] if before["input"] != now["input"] else []
    for group in ("settings", "model"):
        for name, value in now.get(group, {}).items():
            old = before[group].get(name, value)
            if old != value and name != "device":
                change = "has changed" if name in _HASHED else f"was {quote(old)} and is now {quote(value)}"
                found.append(f"{'the model ' if group == 'model' else ''}{name} {change}")
    return found


def hash_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
