"""What the recognizers have in common."""

from collections.abc import Iterator

import regex

from maskwright.deidentification.labels import SECRET_PREFIX
from maskwright.result import Finding
from maskwright.text.languages import Language

_UNITS = "one|two|three|four|five|six|seven|eight|nine"
_TEENS = "ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
SPELLED = rf"(?:(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[ \-](?:{_UNITS}))?|{_TEENS}|{_UNITS})"
TOKEN_WITH_MARKS = r"[\p{L}\d]++(?:[\-/._:][\p{L}\d]++){0,8}+"  # such as "INV-2041/7"
SECRET_SURROGATE = regex.compile(rf"{SECRET_PREFIX}\d++")
NEXT_WORD = regex.compile(r" (\p{L}++)")
_UNIT_AFTER = regex.compile(r"[ \-]?(%|°|\p{L}++)")


class Recognizer:
    """A pattern for one form of identifier. Each of its findings has its name."""

    def __init__(self, name: str, label: str, pattern: str) -> None:
        self.name, self.label, self._pattern = name, label, regex.compile(pattern, regex.V1)

    def find(self, text: str) -> Iterator[Finding]:
        return (Finding(*match.span(), self.label, 1.0, self.name) for match in self._pattern.finditer(text))


def has_unit(text: str, end: int, language: Language) -> bool:
    unit = _UNIT_AFTER.match(text, end)
    return bool(unit and (not unit[1].isalpha() or unit[1].lower() in language.units))
