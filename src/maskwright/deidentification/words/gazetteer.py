"""Names of people and places, from Faker's lists. They need the extra `share`."""

import pkgutil
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import Any

from maskwright.deidentification.words.lexicon import plain

_LOCALES = {"en": ("en_US", "en_GB"), "de": ("de_DE",), "es": ("es_ES",), "fr": ("fr_FR",)}
_SCRIPT_LOCALES = {
    "ARABIC": "ar_AA",
    "CJK": "zh_CN",
    "CYRILLIC": "ru_RU",
    "DEVANAGARI": "hi_IN",
    "GREEK": "el_GR",
    "HANGUL": "ko_KR",
    "HEBREW": "he_IL",
}


@cache
def known_names(part: str) -> frozenset[str]:
    """The `first_names`, `first_names_female`, `first_names_male` or `last_names` of every locale, in plain form."""
    locales = (module.name for module in pkgutil.iter_modules(import_module("faker.providers.person").__path__))
    return frozenset(plain(name) for locale in locales for name in _listed("person", locale, part) if name.isalpha())


def is_name(folded: str) -> bool:
    return folded in known_names("first_names") or folded in known_names("last_names")


@cache
def names_to_write(part: str, language: str, script: str) -> tuple[str, ...]:
    """Names of one word each, in the script if Faker has it, and otherwise in the language."""
    locales = (_SCRIPT_LOCALES[script],) if script in _SCRIPT_LOCALES else _LOCALES.get(language, _LOCALES["en"])
    return tuple(sorted({name for locale in locales for name in _listed("person", locale, part) if name.isalpha()}))


@cache
def regions(kind: str) -> tuple[str, ...]:
    """The `countries`, or the `states` of the USA, or their `states_abbr`."""
    return tuple(sorted(name for name in set(_listed("address", "en_US", kind)) if name.replace(" ", "").isalpha()))


@cache
def known_places() -> frozenset[str]:
    """Countries, states and large cities, in plain form."""
    cities = (place[2] for place in _listed("geo", "en_US", "land_coords"))
    return frozenset(map(plain, [*regions("countries"), *regions("states"), *cities]))


def _listed(provider: str, locale: str, name: str) -> Iterable[Any]:
    listed = getattr(import_module(f"faker.providers.{provider}.{locale}").Provider, name, ())
    return listed if isinstance(listed, Iterable) else ()  # one locale builds its lists for each instance
