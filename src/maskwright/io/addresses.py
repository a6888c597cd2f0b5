"""Places inside nested JSON, and the column paths that name them, such as `messages[].content`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from maskwright.io.jsontext import from_arrow

Address = tuple[Any, ...]  # the keys and indices that lead to a value

_STEP = re.compile(r"(?:^|\.)([^.\[\]]+)|\[(\d+)\]|\[(?:([^\[\]=]+)=([^\[\]]*))?\]")


def value_at(value: Any, address: Address) -> Any:
    """Returns the value at an address, or None if an object lacks its key."""
    for key in address:
        value = from_arrow(value)
        value = value.get(key) if isinstance(value, dict) else value[key]
    return value


def replaced(value: Any, changes: Mapping[Address, Any]) -> Any:
    """Returns a copy with these values at these addresses. It shares what does not change. None adds no key."""
    if () in changes:
        return changes[()]
    by_key: dict[Any, dict[Address, Any]] = defaultdict(dict)
    for address, new in changes.items():
        by_key[address[0]][address[1:]] = new
    if not by_key:
        return value
    if isinstance(value := from_arrow(value), dict):
        inner = {key: replaced(value.get(key), own) for key, own in by_key.items()}
        return value | {key: new for key, new in inner.items() if key in value or new is not None}
    return type(value)(replaced(item, by_key[i]) if i in by_key else item for i, item in enumerate(value))


def is_path(name: str) -> bool:
    steps = [step[0] for step in _STEP.finditer(name)]
    return len(steps) > 1 and "".join(steps) == name and name[0] not in ".["


def names_several(path: str) -> bool:
    return bool(re.search(r"\[(?!\d+\])", path))


def follow(path: str, values: Mapping[str, Any]) -> list[Address]:
    """Returns a path's addresses. `.key` is a key, `[2]` an item, `[]` all items, `[role=user]` those that match."""
    found: list[tuple[Address, Any]] = [((), values)]
    for key, index, field, wanted in _STEP.findall(path):
        found = [(at, from_arrow(value)) for at, value in found]
        if key:
            found = [((*at, key), value.get(key)) for at, value in found if isinstance(value, dict)]
            continue
        found = [
            ((*at, number), item)
            for at, items in found
            for number, item in enumerate(items if isinstance(items, list) else ())
            if (not index or number == int(index))
            and (not field or (isinstance(item, dict) and str(item.get(field)).strip().casefold() == wanted.casefold()))
        ]
    return [at for at, _ in found]


def nested_strings(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Yields each string at any depth, with the path that names it."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from nested_strings(inner, f"{path}.{key}" if path else str(key))
    elif isinstance(value, list):
        for inner in value:
            yield from nested_strings(inner, f"{path}[]")
