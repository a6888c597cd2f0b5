"""Nested values as columns: a reader lifts them out of each row, and they are put back before the row is written.

In between, a lifted value is in no other column, so every check sees what is rewritten and what is copied apart.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from maskwright.io.addresses import Address, follow, names_several, replaced, value_at

SEPARATOR = "\n\n"  # between several texts that are read as one


class Several(list[Any]):
    """The values of a path with `[]`."""


@dataclass(frozen=True)
class Lift:
    """A nested value that is read as a column. It is None in a row that lacks it."""

    roots: Collection[str]  # the real columns that it comes from
    find: Callable[[dict[str, Any]], Sequence[Address]]

    def take(self, values: dict[str, Any], addresses: Sequence[Address]) -> tuple[Any, dict[str, Any]]:
        """Returns the column's value, and the row without it."""
        found = [value_at(values, address) for address in addresses]
        return self._value(found), replaced(values, dict.fromkeys(addresses))

    def put(self, new: Any, values: dict[str, Any], addresses: Sequence[Address]) -> Mapping[Address, Any]:
        return dict.fromkeys(addresses, new)

    def _value(self, found: list[Any]) -> Any:
        return next(iter(found), None)


class ListLift(Lift):
    def put(self, new: Any, values: dict[str, Any], addresses: Sequence[Address]) -> Mapping[Address, Any]:
        return dict(zip(addresses, new, strict=True))

    def _value(self, found: list[Any]) -> Any:
        return Several(found)


class ClassLift(Lift):
    """A list of classes, which other annotators may repeat. If it changes, it changes for all of them."""

    def take(self, values: dict[str, Any], addresses: Sequence[Address]) -> tuple[Any, dict[str, Any]]:
        classes = self._classes(value_at(values, addresses[0])) if addresses else []
        return classes[0] if len(classes) == 1 else classes or None, values

    def put(self, new: Any, values: dict[str, Any], addresses: Sequence[Address]) -> Mapping[Address, Any]:
        if any(address[0] not in values for address in addresses[:1]) or new == self.take(values, addresses)[0]:
            return {}
        return {at: self._stored(new if isinstance(new, list) else [new], value_at(values, at)) for at in addresses}

    def _classes(self, stored: Any) -> list[Any]:
        """Returns the classes in a list, or those that spaCy's scores choose."""
        if isinstance(stored, dict):
            return [name for name, score in stored.items() if isinstance(score, int | float) and score >= 0.5]
        return stored if isinstance(stored, list) else []

    def _stored(self, classes: list[Any], old: Any) -> Any:
        return {name: float(name in classes) for name in [*old, *classes]} if isinstance(old, dict) else classes


def path_lift(path: str) -> Lift:
    root = path.partition(".")[0].partition("[")[0]
    return (
        ListLift([root], partial(_follow_parts, path)) if names_several(path) else Lift([root], partial(follow, path))
    )


def optional_column(name: str) -> Lift:
    """Returns a real column that some rows lack."""
    return _Optional([name], lambda values: [(name,)] * (name in values))


class _Optional(Lift):
    def take(self, values: dict[str, Any], addresses: Sequence[Address]) -> tuple[Any, dict[str, Any]]:
        return values.get(*self.roots), values


def _follow_parts(path: str, values: dict[str, Any]) -> list[Address]:
    """Follows a path, and goes on to the texts of a chat's content that is a list of parts."""
    addresses: list[Address] = []
    for at in follow(path, values):
        if at[-1] == "content" and isinstance(parts := value_at(values, at), list):
            addresses += [(*at, i, "text") for i, part in enumerate(parts) if isinstance(part, dict) and "text" in part]
        else:
            addresses.append(at)
    return addresses


def lift_all(lifts: Mapping[str, Lift], values: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Sequence[Address]]]:
    """Returns the row with the lifted columns, and where each came from."""
    origins = {}
    for name, lift in lifts.items():
        origins[name] = lift.find(values)
        value, values = lift.take(values, origins[name])
        values = values | {name: value}
    return values, origins


def put_back(
    lifts: Mapping[str, Lift], values: dict[str, Any], origins: Mapping[str, Sequence[Address]]
) -> dict[str, Any]:
    """Puts lifted values back. A lifted column stays a column if those that it came from are not written."""
    for name in reversed(list(origins)):
        is_real = bool(origins[name]) and name in lifts[name].roots
        if name in values and not is_real and any(root in values for root in lifts[name].roots):
            changes = lifts[name].put(values[name], values, origins[name])
            values = replaced(values, {at: new for at, new in changes.items() if at[0] in values})
            values = {column: value for column, value in values.items() if column != name}
    return values
