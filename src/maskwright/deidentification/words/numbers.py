"""The numbers in an age or an amount of money, in figures or in words."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

import regex

from maskwright.deidentification.words.lexicon import plain

OLDEST_AGE = 89  # so few people are older that 45 CFR 164.514(b)(2) puts them in one group

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split()  # noqa: E501, SIM905 # fmt: skip
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
NUMBER_NAMES = [*_SMALL, *(f"{tens}-{unit}" if unit else tens for tens in _TENS for unit in ["", *_SMALL[1:10]])]
_SPELLED = rf"(?:{'|'.join(reversed(NUMBER_NAMES)).replace('-', '[ -]')})"
_SPELLED_NUMBER = regex.compile(rf"(?i)\b{_SPELLED}\b")
_GREAT_AGE = regex.compile(
    r"(?i)(?:\bin (?:his|her|their|my|your) (?:\w++[ \-]){0,3})?(?P<decade>\b(?:90['’]?s|nineties)\b)"
    r"|(?:(?<![\d.])(?:9\d|[1-9]\d\d)(?!\d)(?:\.\d|-1/2|st|nd|rd|th)?+\+?+"
    rf"|\bninety(?:[ \-](?:{'|'.join(_SMALL[1:10])})\b)?+\b"
    rf"|\b(?:(?:one|a)[ \-])?hundred(?:[ \-](?:and[ \-])?{_SPELLED}\b)?+\b)"
    r"(?![ \-]*+(?:months?|mos?|weeks?|wks?|days?)\b)"
)
_POWERS = {"hundred": 2, "k": 3, "thousand": 3, "m": 6, "mln": 6, "million": 6, "bn": 9, "billion": 9}
_FIGURE = regex.compile(
    r"(?P<whole>\d++(?:[.,'’ \xa0\u202f]\d{3}(?!\d))*+)(?:[.,](?P<cents>\d{1,2}))?"
    rf"(?=(?i:\s?(?P<power>{'|'.join(_POWERS)})\b)?)"
)
_MAX_DIGITS = 30
_SCALES = {"million": 10**6, "thousand": 1000, "hundred": 100}
_SCALE = f"(?:{'|'.join(_SCALES)})"
AMOUNT_IN_WORDS = rf"\b{_SPELLED}(?:(?:[ \-]{_SCALE}){{1,2}}(?:,?(?: and)? {_SPELLED}\b)?){{1,5}}"


class Figure(NamedTuple):
    """An amount in figures. In "1,250.5k", the digits are 12505, with one decimal and a power of 3."""

    start: int
    end: int
    digits: str
    decimals: int
    power: int
    thousands_mark: str
    decimal_mark: str

    @property
    def last_place(self) -> int:
        """The power of ten that its last digit counts."""
        return self.power - self.decimals

    @property
    def value(self) -> Decimal:
        return Decimal(f"{self.digits}e{self.last_place}")


def find_figures(text: str) -> Iterator[Figure]:
    for match in _FIGURE.finditer(text):
        whole, cents = match["whole"], match["cents"] or ""
        digits, mark = regex.sub(r"\D", "", whole)[:_MAX_DIGITS] + cents, regex.search(r"\D", whole)
        power = _POWERS[plain(match["power"])] if match["power"] else 0
        yield Figure(*match.span(), digits, len(cents), power, mark[0] if mark else "", match[0][len(whole) :][:1])


def whole_numbers(text: str) -> Iterator[tuple[int, int, int]]:
    """The start, end and value of each number of up to three digits, and then of each in words."""
    yield from ((*match.span(), int(match[0])) for match in regex.finditer(r"\d{1,3}", text))
    for match in _SPELLED_NUMBER.finditer(text):
        yield *match.span(), NUMBER_NAMES.index(plain(match[0]).replace(" ", "-"))


def value_of_words(words: str) -> int:
    """The number for words such as "one thousand two hundred and fifty"."""
    total = part = 0
    for word in regex.findall(r"\w+", plain(words)):
        if word == "hundred":
            part *= 100
        elif word in _SCALES:
            total, part = total + part * _SCALES[word], 0
        elif word != "and":
            part += NUMBER_NAMES.index(word)
    return total + part


def in_words(number: int) -> str:
    for name, scale in _SCALES.items():
        if number >= scale:
            return f"{in_words(number // scale)} {name}" + (f" {in_words(number % scale)}" if number % scale else "")
    return NUMBER_NAMES[number]


def great_ages(mention: str) -> list["regex.Match[str]"]:
    """The numbers in an age that are over 89 years. The group `decade` is set for one such as "in her 90s"."""
    return list(_GREAT_AGE.finditer(mention))
