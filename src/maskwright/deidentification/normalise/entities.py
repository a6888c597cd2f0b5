"""The entities of HTML and XML, by name or by number."""

import html
from collections.abc import Iterator
from html.entities import html5

import regex

from maskwright.deidentification.normalise.layers import OldText, Piece, Source, Spelling

# Browsers read more names without their semicolon, but "&copy" and "&reg" are also keys of query strings.
_ENTITY = regex.compile(
    r"&(?:#0{0,8}[0-9]{1,7}+(?![0-9]);?|#[xX]0{0,8}[0-9a-fA-F]{1,6}+;?|(?P<name>[A-Za-z][A-Za-z0-9]{1,31}+;"
    r"|nbsp|[A-Za-z](?:acute|grave|uml|circ|tilde|cedil)))"
)


def _read(source: Source) -> Iterator[Piece]:
    for entity in _ENTITY.finditer(source.text):
        if not entity["name"] or entity["name"] in html5:
            yield Piece(*entity.span(), html.unescape(entity[0]) or _control(entity[0]))


def _control(entity: str) -> str:
    """The control character that an entity numbers, which `html.unescape` leaves out."""
    number = entity.strip("&#;").lower()
    return chr(int(number[1:], 16) if number[0] == "x" else int(number))


def _write(new: str, old: OldText) -> str:
    escapes_all, has_only_ascii = old.is_all_escaped, any(not escape.plain.isascii() for escape in old.inside)
    is_hexadecimal = any(escape.written.lower().startswith("&#x") for escape in old.inside)

    def encode(character: str) -> str:
        if escapes_all or (has_only_ascii and not character.isascii()):
            return f"&#x{ord(character):x};" if is_hexadecimal else f"&#{ord(character)};"
        return html.escape(character) if old.near else character

    return old.respell(new, encode)


ENTITIES = Spelling("HTML entities", _read, _write)
