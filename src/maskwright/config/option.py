"""How an option is declared: as a field of a frozen dataclass, made by `option()`.

The declaration gives the check and the entry in the meta file here, the flag in `cli/flags.py`, and the typed keyword
in `keywords.py`, which `make format` writes. A subclass changes a default by naming the field again with a plain value.
"""

import hashlib
import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import MISSING, dataclass, field, fields
from types import NoneType
from typing import Any, Self, get_args

from maskwright.config.checks import Check, patterns, suggest
from maskwright.errors import OptionError, quote

# The panels of a command's help that several groups of options share.
COLUMNS, DECODING, MODEL, OUTPUT = "Columns and labels", "Decoding", "Model", "Output"
HIDING = "Hiding identifiers"


@dataclass(frozen=True)
class Option:
    help: str
    check: Check | None = None
    panel: str | None = None
    metavar: str | None = None
    shown_default: str | None = None  # for the help, where the default depends on other options
    parse: Callable[[str], Any] | None = None  # reads the flag's text, where the field's type cannot
    keyword_type: str | None = None  # what callers may pass, where the field's type does not tell
    record: Callable[[Any], Any] | None = lambda value: value  # gives the meta file's entry; None for no entry

    def entry(self, value: Any) -> Any:
        """The value as it is read back from a meta file."""
        return json.loads(json.dumps(self.record(value) if self.record else None))


def option(default: Any, help: str, check: Check | None = None, **details: Any) -> Any:
    """A field for a `Settings` class. `details` are the other attributes of `Option`."""
    made: dict[str, Any] = {"default_factory": dict} if default == {} else {"default": default}
    return field(**made, metadata={"option": Option(help, check, **details)})


def pattern_option(help: str, panel: str) -> Any:
    """A field for regular expressions, which are recorded only as a hash."""
    return option(
        (),
        help,
        patterns,
        panel=panel,
        keyword_type="str | re.Pattern[str] | Iterable[str | re.Pattern[str]]",
        record=lambda value: hashed([[pattern.pattern, int(pattern.flags)] for pattern in value]),
    )


def declared(kind: type["Settings"]) -> dict[str, Option]:
    """The options of a `Settings` class, in the order of its fields."""
    inherited = (vars(base).get("__dataclass_fields__", {}).values() for base in reversed(kind.__mro__))
    return {entry.name: entry.metadata["option"] for entries in inherited for entry in entries if entry.metadata}


@dataclass(frozen=True)
class Settings:
    """A group of options. Making one checks each value; a subclass adds the checks that involve several."""

    def __post_init__(self) -> None:
        options = declared(type(self))
        for entry in fields(self):
            value, check = getattr(self, entry.name), options[entry.name].check if entry.name in options else None
            if check and not (value is None and NoneType in get_args(entry.type)):
                self._set(entry.name, check(entry.name, value))

    @classmethod
    def from_options(cls, options: Mapping[str, Any], also: Collection[str] = ()) -> Self:
        """Refuse an unknown option by name. `also` has other names to suggest for a misspelt one."""
        known = [entry.name for entry in fields(cls)]
        for name in options:
            if name not in known:
                hint = suggest(name, [*known, *also]) or f"The options are {', '.join(known)}."
                if name in ("model", "revision", "device", "precision", "speed") and "device" not in also:
                    hint = "Give it to maskwright.load."
                raise OptionError(f"Unknown option {quote(name)}. {hint}")
        return cls(**options)

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> Self:
        """Take this group's options from a mapping that has others too."""
        return cls(**cls.split(options)[0])

    @classmethod
    def split(cls, options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The options of this group, and the others."""
        own = {name: options[name] for name in declared(cls) if name in options}
        return own, {name: value for name, value in options.items() if name not in own}

    def recorded(self) -> dict[str, Any]:
        """The entries of the meta file and the resume file."""
        return {
            name: declaration.entry(getattr(self, name))
            for name, declaration in declared(type(self)).items()
            if declaration.record
        }

    @classmethod
    def recorded_defaults(cls) -> dict[str, Any]:
        """The entries of the options as they are when nobody sets them."""
        defaults: dict[str, Any] = {
            entry.name: {} if entry.default is MISSING else entry.default for entry in fields(cls)
        }
        return {name: own.entry(defaults[name]) for name, own in declared(cls).items() if own.record}

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)


def hash_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def hashed(value: Any) -> str | None:
    """Record only a hash of an option that may hold names: a string, or a collection in any order."""
    if not value:
        return None
    items = value.items() if isinstance(value, Mapping) else value
    return f"sha256:{hash_of(value if isinstance(value, str) else sorted(items))}"
