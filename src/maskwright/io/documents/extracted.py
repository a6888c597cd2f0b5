"""What is read from a document, and the errors that all kinds of document share."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from maskwright.errors import InputError, MaskwrightError

# What a document may have that is not read, as the summary names it.
ATTACHMENTS = "attachments"
PICTURES = "pictures and embedded objects"
HIDDEN_TEXT = "passages formatted as hidden"
UNREADABLE_PAGES = "pages without a text layer"


class Extracted(NamedTuple):
    text: str
    left_out: Counter[str]
    guessed_encoding: bool = False


@contextmanager
def explain_damage(message: str) -> Iterator[None]:
    """Replaces any error of a parser with `message`. Theirs have many classes, and may quote the document."""
    try:
        yield
    except MaskwrightError:
        raise
    except Exception:
        raise InputError(message) from None
