"""Offsets in characters and in UTF-16 units, which differ after an emoji."""

import re
from bisect import bisect_left
from typing import Any

from maskwright.text.characters import is_unspaced

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


class Units:
    def __init__(self, text: str, is_utf16: bool) -> None:
        self.text = text
        self._places = [match.start() for match in _TWO_UNITS.finditer(text)] if is_utf16 else []
        self._wide_places = [place + count for count, place in enumerate(self._places)]
        self.differ = bool(self._places)

    def to_characters(self, offset: Any) -> Any:
        """Converts an offset to characters. What is not a number is returned as it is."""
        return offset - bisect_left(self._wide_places, offset) if type(offset) is int else offset

    def from_characters(self, offset: int) -> int:
        return offset + bisect_left(self._places, offset)


def is_whole_words(text: str, start: int, end: int) -> bool:
    """Returns whether a range cuts no word, and has no space at either end."""

    def cuts(place: int) -> bool:
        pair = text[max(place - 1, 0) : place + 1]
        return len(pair) == 2 and place > 0 and pair.isalnum() and not any(map(is_unspaced, pair))

    return not (text[start].isspace() or text[end - 1].isspace() or cuts(start) or cuts(end))
