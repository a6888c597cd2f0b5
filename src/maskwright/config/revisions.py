"""Which commit of a hub repository a model's name stands for: its latest, `name@revision`, or that of a stopped run."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

SHIPPED_PREFIX = "maskwright:"  # of the name of an adapter that is part of the package
SHIPPED_FOLDER = Path(__file__).parents[1] / "adapters"
_PINNED: ContextVar[tuple[tuple[str, str], ...]] = ContextVar("pinned", default=())


def is_folder(name: str) -> bool:
    """Returns whether the name is that of a folder, which need not exist, and not of a repository."""
    path = os.path.expanduser(name)
    return os.path.isdir(path) or os.path.isabs(path) or path.startswith((".", SHIPPED_PREFIX))


def source_of(name: str) -> tuple[str, str | None]:
    """Returns the folder or the repository, and the revision to load, if not the latest."""
    if name.startswith(SHIPPED_PREFIX):
        return str(SHIPPED_FOLDER / name.removeprefix(SHIPPED_PREFIX)), None
    if is_folder(name):
        return os.path.expanduser(name), None
    repository, _, revision = name.partition("@")
    return repository, dict(_PINNED.get()).get(name) or revision or None


@contextmanager
def pinned_to(revisions: Iterable[tuple[str, str]]) -> Iterator[None]:
    token = _PINNED.set(tuple(revisions))
    try:
        yield
    finally:
        _PINNED.reset(token)


def revisions_in(entry: Any) -> Iterator[tuple[str, str]]:
    """Yields the name and the revision of each model in the entry `model` of a resume file."""
    if isinstance(entry, Mapping):
        if isinstance(entry.get("name"), str) and isinstance(entry.get("revision"), str):
            yield entry["name"], entry["revision"]
        for inner in entry.values():
            yield from revisions_in(inner)
