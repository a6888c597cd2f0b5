"""The errors that maskwright raises. Each message names the cause and the way out."""

import importlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

_MAY_QUOTE: ContextVar[Callable[[object], bool] | None] = ContextVar("may_quote", default=None)


class MaskwrightError(Exception):
    """Base of every error that maskwright raises on purpose."""


class OptionError(MaskwrightError, ValueError):
    """An option is unknown, out of range, or in conflict with another."""


class InputError(MaskwrightError, ValueError):
    """A text, span or file cannot be used as it is."""


class ModelError(MaskwrightError):
    """A model cannot be found, loaded or used for the job."""


class OutputError(MaskwrightError):
    """An output cannot be written, or writing it would lose something."""


class MaskwrightWarning(UserWarning):
    """The job continues, but its result may not be what was wanted."""


def quote(value: object, limit: int = 60) -> str:
    """Returns the value as a message shows it: escaped, and cut if long."""
    if (may_quote := _MAY_QUOTE.get()) and not may_quote(value):
        return "(not shown)"
    shown = repr(value[: limit + 1] if isinstance(value, str) else value)
    return shown if len(shown) <= limit + 2 else shown[:limit] + "…"


@contextmanager
def quoting_only(may_quote: Callable[[object], bool]) -> Iterator[None]:
    """Keeps the messages that are made inside the block from quoting any value that `may_quote` refuses."""
    token = _MAY_QUOTE.set(may_quote)
    try:
        yield
    finally:
        _MAY_QUOTE.reset(token)


def quoting_nothing() -> AbstractContextManager[None]:
    """A context for checking texts that are to be hidden, in which messages show no value."""
    return quoting_only(lambda _: False)


@contextmanager
def located(place: str | None) -> Iterator[None]:
    """Put a place, such as a file and line, before the message of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        if place is None:
            raise
        raise InputError(f"{place}: {error}") from error


def require(module: str, purpose: str, extra: str) -> Any:
    """Import a module that comes with an extra."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise MaskwrightError(f'{purpose} needs an extra. Install it with: pip install "maskwright[{extra}]"') from None
