"""The names of holidays, and the day on which each falls in a year. They come from the `holidays` library."""

import datetime
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.util import find_spec
from typing import NamedTuple

import regex

from maskwright.deidentification.words.lexicon import plain

# Countries, each with the language of its names. Of two holidays with one name, the earlier country's counts.
_CALENDARS = dict.fromkeys(["US", "GB", "CA", "IE", "AU", "IL", "IN", "CN"], "en") | {
    "DE": "de",
    "ES": "es",
    "FR": "fr",
}
_SAMPLE_YEAR = 2024
# For a name in the library, other names, each with its distance in days from that holiday.
_OTHER_NAMES = {
    "Christmas Day": {"Christmas": 0, "Xmas": 0, "Xmas Day": 0, "Kwanzaa": 1},
    "New Year's Day": {"New Year's": 0, "New Year": 0, "Hogmanay": -1},
    "Easter Sunday": {
        "Easter": 0,
        "Easter Day": 0,
        "Easter Saturday": -1,
        "Holy Saturday": -1,
        "Maundy Thursday": -3,
        "Palm Sunday": -7,
        "Ash Wednesday": -46,
        "Shrove Tuesday": -47,
        "Mardi Gras": -47,
        "Pentecost": 49,
    },
    "Thanksgiving Day": {"Thanksgiving": 0, "Black Friday": 1, "Cyber Monday": 4},
    "Martin Luther King Jr. Day": {"Martin Luther King Day": 0, "MLK Day": 0},
    "Washington's Birthday": {"Presidents' Day": 0},
    "Juneteenth National Independence Day": {"Juneteenth": 0},
    "Labor Day": {"Labour Day": 0},
    "Valentine's Day": {"Saint Valentine's Day": 0, "Valentine's": 0},
    "Saint Patrick's Day": {"Saint Paddy's Day": 0},
    "Halloween": {"Hallowe'en": 0, "All Saints' Day": 1, "Bonfire Night": 5, "Guy Fawkes Night": 5},
    "Pesach": {"Passover": 0},
    "Hanukkah": {"Chanukah": 0, "Hanukah": 0},
    "Rosh Hashanah": {"Rosh Hashana": 0},
    "Eid al-Fitr": {"Eid": 0, "Eid ul-Fitr": 0},
    "Eid al-Adha": {"Eid ul-Adha": 0},
    "Diwali": {"Deepavali": 0},
    "Chinese New Year": {"Lunar New Year": 0},
    "Erster Weihnachtstag": {"Weihnachten": 0, "Heiligabend": -1, "Silvester": 6},
    "Ostermontag": {"Ostern": -1, "Ostersonntag": -1, "Pfingsten": 48},
    "Natividad del Señor": {"Navidad": 0, "Nochebuena": -1, "Nochevieja": 6},
    "Lundi de Pâques": {"Pâques": -1},
}
_EVE = regex.compile(r"(?i)\s+eve$")
_SPELLINGS = {"saint": r"(?:saint|st\.?)", " ": r"[\s\-]{1,2}", "-": r"[ \-]", ".": r"\.?", ",": ",?", "'": "['’]?"}


class Holiday(NamedTuple):
    country: str
    name: str  # in the library
    days_later: int = 0

    @property
    def language(self) -> str:
        return _CALENDARS[self.country]

    def day_in(self, year: int) -> datetime.date:
        """Its first day in a year. For a year that the library does not cover, that is the day of a recent year."""
        day = _calendar(self.country, year).get(self.name) or _calendar(self.country, _SAMPLE_YEAR)[self.name]
        return day.replace(year=year) + datetime.timedelta(self.days_later)


def find_holidays(text: str) -> Iterator[tuple[int, int, Holiday]]:
    """Every name of a holiday or of its eve, in any sense: "Easter" is found in "Easter Island" too."""
    for match in _pattern().finditer(text):
        if holiday := _by_name().get(_key(match[0])):
            yield *match.span(), holiday
        elif holiday := _by_name().get(_key(_EVE.sub("", match[0]))):
            yield *match.span(), holiday._replace(days_later=holiday.days_later - 1)


def _key(name: str) -> str:
    return regex.sub(r"\W", "", regex.sub(r"^st\b", "saint", plain(name)))


@cache
def _by_name() -> dict[str, Holiday]:
    return {_key(name): holiday for name, holiday in reversed(_named())}


@cache
def _named() -> list[tuple[str, Holiday]]:
    """The holidays with their names. There are none without the extra `share`, which writing labels does not need."""
    named = []
    for country in _CALENDARS if find_spec("holidays") else ():
        for name in _calendar(country, _SAMPLE_YEAR):
            others = _OTHER_NAMES.get(name, {})
            named += [(other, Holiday(country, name, days)) for other, days in ({name: 0} | others).items()]
    return named


@cache
def _pattern() -> "regex.Pattern[str]":
    def spelled(name: str) -> str:
        pieces = regex.findall(r"saint|.", regex.sub(r"'?s'? ", "\0 ", name.lower()))
        return "".join("['’]?s['’]?" if p == "\0" else _SPELLINGS.get(p) or regex.escape(p) for p in pieces)

    by_initial: dict[str, list[str]] = {}  # so that the search tries few names at each word
    for name in sorted({name for name, _ in _named()}, key=lambda name: (-len(name), name)):
        by_initial.setdefault(name[0], []).append(spelled(name))
    names = "|".join(f"(?={initial})(?:{'|'.join(own)})" for initial, own in by_initial.items())
    return regex.compile(rf"(?i)\b(?:{names or '(?!)'})(?:\s+eve)?\b")


@lru_cache(maxsize=1024)
def _calendar(country: str, year: int) -> dict[str, datetime.date]:
    import holidays

    language = "en_US" if _CALENDARS[country] == "en" else _CALENDARS[country]
    categories = holidays.country_holidays(country).supported_categories
    days = holidays.country_holidays(country, years=year, observed=False, language=language, categories=categories)
    listed = ((day, names) for day in sorted(days, reverse=True) for names in days.get_list(day))
    return {
        name: day
        for day, names in listed
        for name in regex.sub(r" \(.*", "", names).split(" / ")
        if name != "Day off" and not name.endswith(" holiday")
    }
