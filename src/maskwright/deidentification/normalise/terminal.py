"""A terminal's colour codes and other control sequences, raw or as logs print them."""

from collections.abc import Iterator

import regex

from maskwright.deidentification.normalise.layers import Piece, Source, Spelling

_ESCAPE = r"(?:\x1b|␛|\^\[|#033|(?<!\\)\\(?:e|0?33))"
# What a title or a link holds is text, so only the codes that open and close it are set aside.
_BREAK = r"(?<=[^\s(])#01[125](?!\d*+\b(?<=\d{4})|[\s.,)]|$)"  # as syslog writes a tab and a line break
_CODE = rf"{_BREAK}|(?:{_ESCAPE}\[|\x9b)[0-?]{{0,64}}+[@-~]|\x1b(?:\]\d{{1,4}};;?|[()][0-B]|[\\=>78])"
_CODES = regex.compile(rf"(?:{_CODE})++")
# A copy may have lost the escape character. The code that ends a colour shows this, since "[5m]" is also a duration.
_BARE_RESET = regex.compile(rf"\[(?<!(?:{_ESCAPE}|\\u001[bB]|\\x1[bB]|%1[bB]|;)\[)(?:00?|39)m")
_CODES_OR_BARE = regex.compile(rf"(?:{_CODE}|\[\d[\d;]{{0,20}}m(?!\]))++")


def _read(source: Source) -> Iterator[Piece]:
    for match in (_CODES_OR_BARE if _BARE_RESET.search(source.text) else _CODES).finditer(source.text):
        is_link = "\x1b]" in match[0] or "\x1b\\" in match[0]
        yield Piece(
            *match.span(), "\n" if "#01" in match[0] else " " if is_link else source.gap(*match.span()), is_markup=True
        )


COLOUR_CODES = Spelling("colour codes", _read)
