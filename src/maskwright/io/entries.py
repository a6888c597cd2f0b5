"""Finding the spans in a value, at any depth and in any of the shapes that tools write them in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from maskwright.errors import InputError
from maskwright.io.addresses import Address

MENTION_KEYS = ("text", "mention")
LABEL_KEYS = ("label", "type", "entity", "entity_type", "entity_group", "tag", "labels")
USUAL_KEYS = (
    ("start_char", "end_char"),
    ("start", "end"),
    ("start_offset", "end_offset"),
    ("begin", "end"),
    ("startOffset", "endOffset"),
)
_START = re.compile(r"(?:(?<![A-Za-z])(?i:start|begin)|(?<=[a-z])(?:Start|Begin))(?![a-z])")
_OTHER_UNITS = re.compile("(?:tok|token|word|line|page|time|ms|sec|second|frame|date|year|b?box|boxe|shape|size)s?")
_RANGE_KEY = re.compile(r"(?i)span|offset|range|position|location|indices|(?<![a-z])(?:pos|loc|chars?)(?![a-z])")


class OffsetKeys(NamedTuple):
    start: str
    end: str | None = None  # with neither this nor a length, the span is as long as its mention
    length: str | None = None


class Entry(NamedTuple):
    """Where the parts of one span are."""

    start: Address
    end: Address | None
    length: Address | None = None
    mentions: Sequence[Address] = ()  # copies of its text
    echoes: Sequence[Address] = ()  # strings that may be copies of its text
    labels: Sequence[Any] = ()
    is_answer: bool = False  # an answer is no entity mention


def find_entries(value: Any, key: str = "span", at: Address = ()) -> Iterator[Entry]:
    """Yields the entry of each span in a value, which stands under `key`."""
    if isinstance(value, dict):
        yield from _in_object(value, at)
    elif isinstance(value, list | tuple):
        if (first := _first_offset(value)) is None:
            for index, item in enumerate(value):
                if isinstance(item, dict | list | tuple):
                    yield from find_entries(item, key, (*at, index))
        elif _may_count_characters(key) and (
            _RANGE_KEY.search(key) or (at and isinstance(at[-1], int)) or isinstance(value[-1], str)
        ):
            others = [index for index in range(len(value)) if index not in (first, first + 1)]
            labels = _labels([value[index] for index in sorted(others, key=lambda index: index < first)][:1])
            yield Entry((*at, first), (*at, first + 1), echoes=[(*at, index) for index in others], labels=labels)


def as_integer(value: Any) -> Any:
    """Returns a whole number, however it is stored. Any other value is returned as it is."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return int(value) if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,9}", value.strip()) else value


def labels_of(item: Mapping[Any, Any]) -> list[Any]:
    return _labels([item.get(key) for key in LABEL_KEYS])


@lru_cache(maxsize=256)
def offset_keys(keys: tuple[Any, ...], are_columns: bool = False) -> list[OffsetKeys]:
    """Returns the keys of an object, or the columns of a row, that are named like offsets."""
    names = {key.lower(): key for key in keys if isinstance(key, str) and (are_columns or _may_count_characters(key))}
    found = [OffsetKeys(names["from"], names["to"])] if {"from", "to"} <= names.keys() else []
    for name, key in names.items():
        if match := _START.search(key) or re.search("(?i)offset$", key):
            before, after = name[: match.start()], name[match.end() :]
            is_start = match[0].lower() != "offset"
            ends = [f"{before}{word}{after}" for word in ("end", "stop") if is_start]
            end = next((names[other] for other in ends if other in names), None)
            length = next((names[other] for other in (f"{before}length", f"{before}len") if other in names), None)
            if is_start or not (_START.search(key) or name.startswith("end")):
                found.append(OffsetKeys(key, end, None if end else length))
    return found


def _may_count_characters(key: str) -> bool:
    return not any(_OTHER_UNITS.fullmatch(word.lower()) for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", key))


def _in_object(item: dict[Any, Any], at: Address) -> Iterator[Entry]:
    usual = [OffsetKeys(*pair) for pair in USUAL_KEYS if pair[0] in item and pair[1] in item][:1]
    found = usual or offset_keys(tuple(item))
    mentions = [key for key in MENTION_KEYS if key in item] if len(found) == 1 else []
    for keys in found:
        if keys.start == "answer_start" and mentions:  # its `answer_end` is inclusive in some files
            keys = OffsetKeys(keys.start)
        if isinstance(item[keys.start], list):
            yield from _in_lists(item, keys, mentions, at)
            continue
        own = [(*at, key) for key in mentions if isinstance(item[key], str)]
        is_number = type(as_integer(item[keys.start])) is int
        if (is_number or (usual and len(at) == 1 and isinstance(at[0], int))) and (keys.end or keys.length or own):
            start, end, length = (None if key is None else (*at, key) for key in keys)
            yield Entry(start or (), end, length, own, (), labels_of(item), keys.start == "answer_start")
    for key, inner in item.items():
        if isinstance(inner, dict | list | tuple) and not any(key in keys for keys in found):
            for entry in find_entries(inner, str(key), (*at, key)):
                yield _described_by(item, at, entry) if _RANGE_KEY.search(str(key)) and not entry.labels else entry


def _in_lists(item: dict[Any, Any], keys: OffsetKeys, mentions: Sequence[str], at: Address) -> Iterator[Entry]:
    """Finds entries in a list of starts, a list of ends and so on, as datasets stores a list of objects."""
    count, mentions = len(item[keys.start]), [key for key in mentions if isinstance(item[key], list)]
    others = [key for key in (keys.end, keys.length, *mentions) if key]
    if not others or not all(type(as_integer(start)) is int for start in item[keys.start]):
        return
    for key in others:
        if not isinstance(item[key], list) or len(item[key]) != count:
            raise InputError(f"The lists {keys.start!r} and {key!r} differ in length. Give one of each for each span.")
    columns = [item[key] for key in LABEL_KEYS if isinstance(item.get(key), list) and len(item[key]) == count]
    for index in range(count):
        start, end, length = (None if key is None else (*at, key, index) for key in keys)
        own, labels = [(*at, key, index) for key in mentions], _labels([column[index] for column in columns])
        yield Entry(start or (), end, length, own, (), labels, keys.start == "answer_start")


def _described_by(parent: Mapping[Any, Any], at: Address, entry: Entry) -> Entry:
    """Adds the mention and labels that stand beside offsets, as in {"span": [4, 8], "label": "LOC", "text": "Oslo"}."""
    echoes = list(entry.echoes)
    for key in MENTION_KEYS:
        listed = isinstance(parent.get(key), list)
        echoes += [(*at, key, index) for index in range(len(parent[key]))][:16] if listed else [(*at, key)]
    return entry._replace(echoes=echoes, labels=labels_of(parent))


def _first_offset(items: Sequence[Any]) -> int | None:
    """Returns the place of the start in [start, end], [start, end, label] or [label, start, end]."""
    kinds = [type(item) for item in items[:4]]
    if kinds[:2] == [int, int] and (len(items) <= 3 or kinds[2] is not int):
        return 0
    return 1 if kinds[:3] == [str, int, int] and len(items) <= 4 else None


def _labels(values: Sequence[Any]) -> list[Any]:
    labels = (label for value in values for label in (value if isinstance(value, list) else [value]))
    return [label for label in labels if isinstance(label, str | int)]
