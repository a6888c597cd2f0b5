"""Chats: a list of turns, each with a role. The text is that of the user's turns."""

from collections.abc import Sequence
from typing import Any

from maskwright.io.layout import Layout
from maskwright.io.lifting import path_lift

_COLUMNS = ("messages", "conversations", "conversation")
_TURNS = (("role", "user", "content"), ("from", "human", "value"), ("from", "user", "value"))


def layout(sample: Sequence[dict[str, Any]]) -> Layout | None:
    if any(name.strip().casefold() in ("text", "tokens") for values in sample for name in values):
        return None
    for path in (f"{column}[{key}={role}].{content}" for column in _COLUMNS for key, role, content in _TURNS):
        if any(map(path_lift(path).find, sample)):
            return Layout(path, aliases={"text": path})
    return None
