"""Lists and objects in the cells of a table."""

import ast
import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from maskwright.errors import InputError, quote
from maskwright.io import jsontext

_STRING_LITERAL = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_LISTED_LABELS = re.compile(r"""\[(?:['"\]]|\d+(?:, ?\d+)*\]$)""")


def parse_cell(value: Any) -> tuple[Any, Callable[[Any], Any]]:
    """Returns the list or object in a cell, and a function that serialises a new one in the same notation.

    A table stores these as strings: either JSON, or the Python literals that pandas writes.
    """
    if not isinstance(value, str):
        return jsontext.from_arrow(value), lambda new: new
    if not value.strip():
        return None, lambda new: value
    try:
        return jsontext.parse(value), jsontext.dump
    except json.JSONDecodeError:
        pass
    # NumPy prints lists without commas, and Python would concatenate their strings.
    if len(value) < 1 << 20 and not re.search(r"\0\s*\0", _STRING_LITERAL.sub("\0", value)):
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            return ast.literal_eval(value.strip()), repr
    raise InputError(f"{quote(value)} is not a list in JSON. Save the column as JSON.")


def is_list_cell(value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, str) and value.startswith("["))


def label_cell(value: Any) -> Any:
    """Returns a row's class or classes. A table stores a list of them as a string."""
    return parse_cell(value)[0] if isinstance(value, str) and _LISTED_LABELS.match(value) else value
