"""The last digits of a hidden number, which people quote in its place."""

from collections.abc import Iterable

import regex

from maskwright.deidentification import labels as kinds

NUMBERS = frozenset([kinds.US_SSN, kinds.CREDIT_CARD, kinds.IBAN_CODE, kinds.PHONE_NUMBER, kinds.ID])
_QUOTED_LENGTHS, _SHORTEST_WHOLE = (4, 5, 6), 7


def endings(code: str, kind: str | None) -> list[str]:
    """The endings by which a number is known, shortest first. `code` has only its letters and digits."""
    if kind == kinds.PHONE_NUMBER:
        code = without_extension(code)
    if kind not in NUMBERS or len(code) < _SHORTEST_WHOLE:
        return []
    # A telephone number is also written without its country code or its area code.
    lengths = range(_QUOTED_LENGTHS[0], min(len(code), 13)) if kind == kinds.PHONE_NUMBER else _QUOTED_LENGTHS
    return [code[-length:] for length in lengths if code[-length:].isdigit()]


def without_extension(phone_number: str) -> str:
    return regex.sub(r"(?<=\d)(?:x|ext)\d{1,6}$", "", phone_number)


def wholes_by_ending(codes: Iterable[tuple[str, str]]) -> dict[str, tuple[str, str]]:
    """For each ending, the code and the kind of its number. Of several, it is the longest, or else the first."""
    wholes: dict[str, tuple[str, str]] = {}
    for code, kind in sorted(codes, key=lambda pair: -len(pair[0])):
        for ending in endings(code, kind):
            wholes.setdefault(ending, (code, kind))
    return wholes
