"""The strings and numbers of a row other than its texts, at any depth, each as a text to search and replace."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from maskwright.errors import InputError
from maskwright.io.addresses import Address
from maskwright.io.cells import parse_cell
from maskwright.io.entries import LABEL_KEYS
from maskwright.io.jsontext import from_arrow
from maskwright.io.typed_values import text_of

_CLASS_NAME = re.compile(r"(?:\w+ )?(?:labels?|class(?:es)?|intents?|category|cats|choices|accept)")
_ROLES = re.compile("user|human|assistant|ai|bot|(?:chat)?gpt|bard|bing|system|developer|tool|function|model|text")
# These keys say what a value is only together with the key above them, as in {"patient": {"id": 7}}.
_VAGUE_KEY = re.compile("ids?|names?|family|given|first|last|middle|number|code|value|text|display|reference|line")
_NAMING_KEYS = ("name", "key", "field", "title", "system")  # as in {"name": "ssn", "value": "..."}
_PLAIN_KEY = re.compile(r"_*[a-z][A-Za-z_\-]*\d{0,3}")
_NUMBER = re.compile(r"[+\-]?\d*\.?\d+(?:[eE][+\-]?\d+)?")
_LONG_NUMBER, _WORDS_OF_A_CLASS = 10**6, 3


class Use(Enum):
    """What a cell is for, which decides how it is searched."""

    VALUE = auto()
    NAME = auto()  # a key, a heading or a detail of an annotation: programs rely on it, so only clear identifiers count
    PATH = auto()  # a file's name
    TOKEN = auto()  # about one token, as a lemma is: it holds only what the text holds
    FIXED = auto()  # a class, for example: a surrogate would destroy it, so an identifier in it refuses the run


class Cell(NamedTuple):
    path: str  # such as "assignee" or "messages[1].content"
    column: str
    name: str  # the words of the column's name or, inside a column, of the nearest key
    text: str
    use: Use = Use.VALUE


Visit = Callable[[Cell, Any], Any]  # takes a cell and its stored value, and returns the value to store


class Place(NamedTuple):
    """Where a value is, on the way from its column down to the cells."""

    column: str
    path: str
    name: str
    use: Use = Use.VALUE
    address: Address = ()
    mentions: Collection[Address] | None = None  # in a column of spans: the copies of the text, which follow the text
    is_class: bool = False  # by its name

    @classmethod
    def of_column(cls, column: str, use: Use = Use.VALUE, mentions: Collection[Address] | None = None) -> "Place":
        name = words_of(column)
        return cls(column, column, name, use, (), mentions, bool(_CLASS_NAME.fullmatch(name)))

    def under(self, key: object, siblings: Mapping[Any, Any]) -> "Place":
        name = "" if re.search("[@/]", str(key)) else words_of(str(key))
        is_class = bool(_CLASS_NAME.fullmatch(name)) or (self.mentions is not None and key in (*LABEL_KEYS, "id"))
        named = (own for other in _NAMING_KEYS if key == "value" and isinstance(own := siblings.get(other), str))
        name = f"{words_of(next(named, self.name)[:80])} {name}".strip() if _VAGUE_KEY.fullmatch(name) else name
        return Place(self.column, f"{self.path}.{key}", name, self.use, (*self.address, key), self.mentions, is_class)

    def item(self, index: int) -> "Place":
        return self._replace(path=f"{self.path}[{index}]", address=(*self.address, index))

    def cell(self, text: str) -> Cell:
        is_class = self.is_class and len(text.split(maxsplit=_WORDS_OF_A_CLASS)) <= _WORDS_OF_A_CLASS
        return Cell(self.path, self.column, self.name, text, Use.FIXED if is_class else self.use)


@lru_cache(maxsize=4096)
def words_of(name: str) -> str:
    """The words of a name such as "createdBy" or "Created_By", in lower case, with spaces between them."""
    return " ".join(re.findall(r"[A-Z]{2,}s?(?![a-z])|[^\W\d_][^\WA-Z\d_]*|\d+", name.replace("#", " no "))).lower()


def visit_cells(value: Any, place: Place, visit: Visit) -> Any:
    """Calls `visit` with each cell of a value, always in the same order. Returns the value with what `visit` gave.

    A string that holds JSON, as the arguments of a tool's call do, is visited as what it holds.
    """
    inner = from_arrow(value)
    if isinstance(inner, str) and inner.lstrip().startswith(("[", "{")):
        with suppress(InputError):
            parsed, pack = parse_cell(inner)
            if isinstance(parsed, dict | list):
                new = visit_cells(parsed, place, visit)
                return value if new is parsed else pack(new)
    if isinstance(inner, dict):
        pairs = [
            (_visit_key(k, place, visit), visit_cells(own, place.under(k, inner), visit)) for k, own in inner.items()
        ]
        is_same = all(a is c and b is d for (a, b), (c, d) in zip(pairs, inner.items(), strict=True))
        return value if is_same else dict(zip(distinct(key for key, _ in pairs), (v for _, v in pairs), strict=True))
    if isinstance(inner, list | tuple | set):
        if len(inner) > 4 and all(type(own) in (int, float) and abs(own) < _LONG_NUMBER for own in inner):
            return value  # a vector
        is_entry = isinstance(inner, tuple) and len(inner) == 2 and isinstance(inner[0], str)  # of Arrow's maps
        items = [visit_cells(own, _place_of(inner, i, place, is_entry), visit) for i, own in enumerate(inner)]
        return value if all(a is b for a, b in zip(items, inner, strict=True)) else type(inner)(items)
    text = text_of(inner, place.name)
    if not text.strip() or (place.name in ("role", "from", "type") and _ROLES.fullmatch(text)):
        return value
    if place.mentions is not None and (place.address in place.mentions or _NUMBER.fullmatch(text)):
        return value
    return visit(place.cell(text), value)


def cells_of(value: Any, place: Place) -> list[Cell]:
    cells = []

    def collect(cell: Cell, stored: Any) -> Any:
        cells.append(cell)
        return stored

    visit_cells(value, place, collect)
    return cells


def distinct(names: Iterable[Any]) -> list[Any]:
    """The names, with a number after each that an earlier one has already. Labels such as [PERSON_1] may repeat."""
    taken: dict[Any, None] = {}
    for name in names:
        new, number = name, 1
        while new in taken:
            new = f"{name}-{(number := number + 1)}"
        taken[new] = None
    return list(taken)


def _place_of(items: Any, index: int, place: Place, is_entry: bool) -> Place:
    if is_entry:
        return place.under(items[0], {}) if index else place.item(0)._replace(name="", use=Use.NAME)
    is_label = place.mentions is not None and any(type(own) is int for own in list(items)[:2])  # [0, 4, "PER"]
    return place.item(index)._replace(use=Use.FIXED) if is_label else place.item(index)


def _visit_key(key: Any, place: Place, visit: Visit) -> Any:
    use = Use.FIXED if place.use is Use.FIXED or place.is_class or _PLAIN_KEY.fullmatch(str(key)) else Use.NAME
    return visit(Cell(f"{place.path}.{key} (key)", place.column, "", str(key), use), key)
