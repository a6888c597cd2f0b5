"""Make any BERT-family model write: fill blanks, and rewrite labelled text with its labels intact."""

from typing import TYPE_CHECKING, Any

from maskwright._version import __version__
from maskwright.errors import InputError, MaskwrightError, MaskwrightWarning, ModelError, OptionError
from maskwright.result import Edit, Result, Span

if TYPE_CHECKING:
    from maskwright.writer import Writer, load

__all__ = [
    "Edit",
    "InputError",
    "MaskwrightError",
    "MaskwrightWarning",
    "ModelError",
    "OptionError",
    "Result",
    "Span",
    "Writer",
    "__version__",
    "load",
]


def __getattr__(name: str) -> Any:
    # torch takes seconds to import, so it waits until a model is wanted.
    if name in ("Writer", "load"):
        from maskwright import writer

        return getattr(writer, name)
    raise AttributeError(f"module 'maskwright' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
