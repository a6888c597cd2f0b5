"""Surrogates for numbers and codes. Each function takes the letters and digits alone, and gives as many."""

import string
from collections.abc import Callable
from functools import cache

import regex

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.replace.key import Draws

_TRIES = 100


def scrambled(code: str, draws: Draws) -> str:
    """Digits for digits and letters for letters. Leading zeros stay, and no number gains one."""
    letters = "abcdef" if len(code) >= 12 and regex.fullmatch(r"[\da-f]+", code) else string.ascii_lowercase
    new = ""
    for index, character in enumerate(code):
        if not character.isnumeric():
            new += draws.one_of(letters)
        elif index and code[index - 1].isnumeric():
            new += draws.digits(1)
        else:
            new += "0" if character == "0" and len(code) > 2 else str(draws.between(1, 9))
    return new


def _card(code: str, draws: Draws) -> str:
    """A valid card number. The first digit, which names the network, stays."""
    from stdnum import luhn

    body = code[0] + draws.digits(len(code) - 2)
    return body + str(luhn.calc_check_digit(body))


def _iban(code: str, draws: Draws) -> str:
    from stdnum import iban

    account = scrambled(code[4:], draws)
    return code[:2] + str(iban.calc_check_digits(f"{code[:2]}00{account}")) + account


def _social_security_number(code: str, draws: Draws) -> str:
    return f"{draws.between(1, 665):03}{draws.between(1, 99):02}{draws.between(1, 9999):04}"


def _phone_number(code: str, draws: Draws) -> str:
    """A number that is reserved for fiction in the USA and the UK, and elsewhere one that is valid if the old is."""
    number, mark, extension = (regex.split(r"(\D+)", code, maxsplit=1) + ["", ""])[:3]  # noqa: RUF005
    extension = mark + draws.digits(len(extension))
    if american := regex.fullmatch(r"(?:((?:00)?1?)([2-9]\d\d))?[1-9]\d{6}", number):
        area = f"{american[1]}{draws.one_of(_area_codes())}" if american[2] else ""
        return f"{area}55501{draws.digits(2)}{extension}"
    if british := regex.fullmatch(r"(0|(?:00)?440?)([127])\d{9}", number):
        landline = "1134960" if "2079460" in number else "2079460"  # a number in London's range gets one in Leeds's
        return f"{british[1]}{'7700900' if british[2] == '7' else landline}{draws.digits(3)}{extension}"
    must_be_valid = _is_valid_phone(number)
    kept = min(len(number) // 3, (5 if number.startswith("00") else 3) if must_be_valid else 2)
    for _ in range(_TRIES):
        new = number[:kept] + draws.digits(len(number) - kept)
        if not must_be_valid or _is_valid_phone(new):
            break
    return new + extension


def _is_valid_phone(with_country_code: str) -> bool:
    import phonenumbers

    try:
        return phonenumbers.is_valid_number(phonenumbers.parse("+" + with_country_code.removeprefix("00")))
    except phonenumbers.NumberParseException:
        return False


@cache
def _area_codes() -> list[int]:
    return [area for area in range(201, 800) if area % 100 and _is_valid_phone(f"1{area}5550100")]


_MAKERS: dict[str, tuple[str, Callable[[str, Draws], str]]] = {
    kinds.CREDIT_CARD: (r"[0-9]{12,19}", _card),
    kinds.IBAN_CODE: (r"[a-z]{2}[0-9]{2}[a-z0-9]{11,30}", _iban),
    kinds.US_SSN: (r"[0-9]{9}", _social_security_number),
    kinds.PHONE_NUMBER: (r"[0-9]{7,15}(?:(?:x|ext)[0-9]+)?", _phone_number),
}


def new_code(kind: str, code: str, draws: Draws) -> str:
    """A code of the same kind and form. `code` is in lower case."""
    form, make = _MAKERS.get(kind, ("", scrambled))
    return (make if regex.fullmatch(form, code) else scrambled)(code, draws)
