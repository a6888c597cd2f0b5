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
        start = escape.start()
        if escape["code"]:
            yield Piece(*escape.span(), chr(int(escape["code"], 16)))
        elif escape["bytes"]:
            for piece, is_utf8 in decode_bytes(bytes.fromhex(escape[0].replace("%", "")), start, 3):
                is_in_a_row = is_utf8 and len(escape[0]) > 3
                if is_in_a_row or (_is_byte(source, piece, is_alone) if is_utf8 else _is_latin_1(source, piece)):
                    yield piece
        elif has_spaces and start > run.start() and _is_space(text, start, run.end()):
            yield Piece(*escape.span(), " ")


def _is_latin_1(source: Source, piece: Piece) -> bool:
    """Whether a byte that is no UTF-8 is a letter, as in "M%FCller" and not in "50%de" or LIKE '%david%'."""
    text = source.text
    is_capital = text[piece.start : piece.end].isupper() and text[piece.end : piece.end + 1].islower()
    return (
        piece.plain.isalpha() and (text[piece.start - 1 : piece.start].isalpha() or is_capital) and source.guess(True)
    )


def _is_byte(source: Source, piece: Piece, is_alone: bool) -> bool:
    """Whether a percent sign and two digits are an escape, as those of "5%415-555-2671" are not."""
    before, after = source.text[piece.start - 1 : piece.start], source.text[piece.end : piece.end + 1]
    if piece.plain.isalnum():  # few programs escape a letter
        return source.guess(not after.isdigit())
    return not (is_alone and before.isdigit()) or source.guess(True)


def _is_space(text: str, offset: int, end: int) -> bool:
    return bool(_SPACE.match(text, offset, end)) and not _ADDRESS_AHEAD.match(text, offset, end)


def _write(new: str, old: OldText) -> str:
    escapes_all, space = old.is_all_escaped, "+" if ("+", " ") in old.near else "%20"

    def encode(character: str) -> str:
        if escapes_all:
            return "".join(f"%{byte:02X}" for byte in character.encode())
        if not old.near or (character in old.plain and character.isascii() and character not in "%+"):
            return character
        return space if character == " " else quote(character, safe="")

    return old.respell(new, encode)


PERCENT = Spelling("percent-encoding", _read, _write)
