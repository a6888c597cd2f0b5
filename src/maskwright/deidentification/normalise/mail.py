"""Quoted-printable, as in the source of an e-mail: letters in UTF-8, and the breaks of long lines."""

from collections.abc import Iterator

import regex

from maskwright.deidentification.normalise.layers import OldText, Piece, Source, Spelling, decode_bytes

_ESCAPE = regex.compile(r"(?P<bytes>=[C-F][0-9A-F](?:=[89AB][0-9A-F]){1,3})|=(?=\r?\n\S)(?<=\n.{70,76}|^.{70,76})\r?\n")


def _read(source: Source) -> Iterator[Piece]:
    for escape in _ESCAPE.finditer(source.text) if "=" in source.text else ():
        if escape["bytes"]:
            pieces = decode_bytes(bytes.fromhex(escape[0].replace("=", "")), escape.start(), 3)
            yield from (piece for piece, is_utf8 in pieces if is_utf8)
        elif source.guess(" " in source.text[escape.start() - 69 : escape.start()]):  # base64 ends in "=" too
            yield Piece(*escape.span(), "", is_markup=True)


def _write(new: str, old: OldText) -> str:
    def encode(character: str) -> str:
        return character if character.isascii() or not old.inside else "=" + character.encode().hex("=").upper()

    return old.respell(new, encode)


QUOTED_PRINTABLE = Spelling("quoted-printable escapes", _read, _write)
