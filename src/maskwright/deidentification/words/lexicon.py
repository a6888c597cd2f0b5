"""Which words are ordinary ones, and the word lists for finding and replacing identifiers."""

import tomllib
import unicodedata
from functools import cache, lru_cache
from importlib import resources

import regex
from simplemma.strategies import DefaultDictionaryFactory

from maskwright.text.inflection import readings
from maskwright.text.languages import Language
from maskwright.text.titles import SURE_TITLES, TITLES

WEEKDAYS = frozenset(f"{day}day" for day in ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun"))
_MARKS = regex.compile(r"[\p{Mn}\p{Cf}]")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "ı": "i", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe"})
_DRAWN_OUT = regex.compile(r"(\p{L})\1{2,}")  # "sooo"
_MEDICAL_SHARE = 0.03
_LAUGHTER = regex.compile(r"[ab]?(?:h+[aei]+){2,}h*")


@lru_cache(maxsize=1 << 16)
def plain(word: str) -> str:
    """The word in lower case, without accents or invisible characters."""
    if word.isascii():
        return word.lower()
    return _MARKS.sub("", unicodedata.normalize("NFKD", word.casefold())).casefold().translate(_LETTERS)


@cache
def word_list(*names: str) -> frozenset[str]:
    """The words of the named lists, which are those of identifiers.toml and medical.toml, and the titles."""
    return frozenset(word for name in names for word in _lists()[name].split())


@lru_cache(maxsize=1 << 16)
def is_common(word: str, language: Language) -> bool:
    """Whether a word, in any case, is an everyday one. Many are names too, as "will" and "baker" are."""
    lower = word.lower()
    if lower in language.stopwords or lower in language.negations or language.numbers.fullmatch(lower):
        return True
    if _DRAWN_OUT.search(lower):
        return any(is_common(_DRAWN_OUT.sub(shorter, lower), language) for shorter in (r"\1", r"\1\1"))
    if language.code == "en":
        is_clipped = len(lower) > 4 and lower.endswith("in") and any(r.tag == "VBG" for r in readings(lower + "g"))
        is_informal = lower in word_list("informal") or bool(_LAUGHTER.fullmatch(lower))
        return (
            bool(readings(lower))
            or lower in language.short_words
            or is_informal
            or (is_clipped and not is_proper(word))
        )
    return language.dictionary is not None and language.spells_word(lower)


@lru_cache(maxsize=1 << 16)
def is_known(word: str, language: Language) -> bool:
    """Whether a word is common, or is in the full dictionary other than as a name."""
    lower = word.lower()
    if is_common(lower, language) or language.code != "en":
        return is_common(lower, language)
    if lower in language.units or lower in language.abbreviations or lower in WEEKDAYS:
        return True
    return len(lower) > language.short_word_length and _english().get(lower, "A").islower()


def is_proper(word: str) -> bool:
    """Whether the English dictionary has this word as a name, as it has "London"."""
    return _english().get(word.capitalize(), "").istitle()


@lru_cache(maxsize=1 << 16)
def is_medical(word: str, in_medical_text: bool = True) -> bool:
    """Whether a word is a listed drug, device or eponym, or is formed as medical words are."""
    folded = plain(word)
    return folded in word_list("terms", "eponyms") or bool(_medical_shapes(in_medical_text).fullmatch(folded))


def is_mostly_medical(medical_words: int, words: int) -> bool:
    """Whether a text with so many medical words, among so many in all, is a medical one."""
    return medical_words >= max(2, _MEDICAL_SHARE * words)


@cache
def _medical_shapes(with_weak: bool) -> "regex.Pattern[str]":
    return regex.compile("|".join(sorted(word_list("shapes", "weak_shapes") if with_weak else word_list("shapes"))))


@cache
def _english() -> dict[str, str]:
    return DefaultDictionaryFactory().get_dictionary("en")  # type: ignore[return-value]


@cache
def _lists() -> dict[str, str]:
    files = (resources.files(__package__) / f"{name}.toml" for name in ("identifiers", "medical"))
    lists = {name: words for file in files for name, words in tomllib.loads(file.read_text(encoding="utf-8")).items()}
    return lists | {"titles": " ".join(TITLES), "sure_titles": " ".join(SURE_TITLES)}
