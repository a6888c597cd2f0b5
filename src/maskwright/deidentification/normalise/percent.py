"""Percent-encoding, and the plus sign that is a space in a query string."""

from collections.abc import Iterator
from urllib.parse import quote

import regex

from maskwright.deidentification.normalise.layers import OldText, Piece, Source, Spelling, decode_bytes

_RUN = regex.compile(r'(?<![^\s"<>])[^\s"<>%+]*+[%+][^\s"<>]*+')
_ESCAPE = regex.compile(r"(?P<bytes>(?:%[0-9a-fA-F]{2})++)|%u(?![dD][89a-fA-F])(?P<code>[0-9a-fA-F]{4})|\+")
# A plus sign is itself at the start of a value, in "C++", in a number's exponent, and before a time zone.
_SPACE = regex.compile(r"(?<![=+]|\d[eE]|:\d\d(?:\.\d{1,9})?(?=\+\d\d:?\d\d))\+(?=[^+&=])")
_FORM_ENCODED = regex.compile(r"(?:^|[?&])[\w.\[\]\-]++=|%[2-9A-F][0-9A-F]|\w\w[,.]?\+\w[\w.\-]*+\+\w")
_ADDRESS_AHEAD = regex.compile(r"[\w.+\-]{0,64}+@")
_URL_OR_VALUE = regex.compile(r"://|www\.|\.[a-z]{2,6}/|=")
_ENDS_A_URL = frozenset(' \t\r\n"<>')


def _read(source: Source) -> Iterator[Piece]:
    text = source.text
    for run in _RUN.finditer(text) if "%" in text or "+" in text else ():
        value = _URL_OR_VALUE.search(text, *run.span())
        for piece in _pieces(source, run):
            # A URL or a password goes on past an encoded space. The second reading shows it whole.
            if value and piece.start > value.start() and piece.plain in _ENDS_A_URL and source.guess(False):
                piece = piece._replace(plain="~")
            yield piece


def _pieces(source: Source, run: "regex.Match[str]") -> Iterator[Piece]:
    text, is_alone = source.text, run[0].count("%") == 1
    has_spaces = "+" in run[0] and bool(_FORM_ENCODED.search(run[0]))
    for escape in _ESCAPE.finditer(text, *run.span()):
        if escape["code"]:
            yield Piece(*escape.span(), chr(int(escape["code"], 16)))
        elif escape["bytes"]:
            for piece, is_utf8 in decode_bytes(bytes.fromhex(escape[0].replace("%", "")), escape.start(), 3):
                before, after = text[piece.start - 1 : piece.start], text[piece.end : piece.end + 1]
                if not is_utf8:  # "M%FCller", but not "50%de" or LIKE '%david%'
                    is_capital = text[piece.start : piece.end].isupper() and after.islower()
                    if piece.plain.isalpha() and (before.isalpha() or is_capital) and source.guess(True):
                        yield piece
                elif len(escape[0]) > 3 or not (piece.plain.isalnum() or (is_alone and before.isdigit())):
                    yield piece
                elif source.guess(not (piece.plain.isalnum() and after.isdigit())):  # "5%415-555-2671"
                    yield piece
        elif has_spaces and escape.start() > run.start() and _is_space(source, escape.start(), run.end()):
            yield Piece(*escape.span(), " ")


def _is_space(source: Source, offset: int, end: int) -> bool:
    text = source.text
    return bool(_SPACE.match(text, offset, end)) and not _ADDRESS_AHEAD.match(text, offset, end)


def _write(new: str, old: OldText) -> str:
    escapes_all, space = old.is_all_escaped, "+" if ("+", " ") in old.near else "%20"

    def encode(character: str) -> str:
        if escapes_all:
            return "".join(f"%{byte:02X}" for byte in character.encode())
        if not old.near or character in old.plain and character.isascii() and character not in "%+":
            return character
        return space if character == " " else quote(character, safe="")

    return old.respell(new, encode)


PERCENT = Spelling("percent-encoding", _read, _write)
