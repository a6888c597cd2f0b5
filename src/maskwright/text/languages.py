"""Word lists for each language, and a guess at which one a text is in."""

import tomllib
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cache
from importlib import resources
from itertools import permutations

import regex
import simplemma

from maskwright.text.characters import script

_UNIT_SYMBOLS = """
bpm cal cc cl cm d db dl ft g gb ghz gy h hr hrs hz iu kb kcal kda kg khz kj km kmh kpa kw kwh l lb lbs m mb mcg meq mg
mhz micromol microg microm min mins ml mm mmhg mmol mol mph ms msec mu mug mv mw ng nm nmol oz pg pmol ppm rpm s sec tb
tbsp tsp u ug ul um umol v w wk wks yr yrs µg µl µm µmol μg μl μm μmol c f k
"""
_LATIN_LANGUAGES = ("en", "de", "es", "fr")
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_LOWER_CASE_WORD = regex.compile(r"(?<!\S)\p{Ll}++(?=[.,;:!?]?(?!\S))")
_NOTHING = "(?!)"


@dataclass(frozen=True, eq=False)
class Language:
    code: str
    dictionary: str | None
    stopwords: frozenset[str]
    negations: frozenset[str]
    contraction_stems: frozenset[str]  # "wasn" of "wasn't"
    contrast_words: frozenset[str]  # words of contrast, comparison and degree
    numbers: "regex.Pattern[str]"
    units: frozenset[str]
    abbreviations: frozenset[str]
    clitics: "regex.Pattern[str]"  # the part of a word that stays when the rest is replaced
    short_words: frozenset[str]  # used instead of the dictionary for words of up to `short_word_length` letters
    short_word_length: int
    synonyms: frozenset[tuple[str, str]]  # pairs of lemmas, in both orders; English has a thesaurus instead

    def spells_word(self, word: str) -> bool:
        """Returns whether this is a whole word. Without a dictionary, any run of letters is."""
        if word.lower() in self.contraction_stems:
            return False
        if self.dictionary is None or script(word) != "LATIN":
            return True
        if len(word) <= self.short_word_length:
            return bool({word, word.lower()} & self.short_words or self.numbers.fullmatch(word.lower()))
        return simplemma.is_known(word, self.dictionary)


@cache
def get_language(code: str, with_dictionary: bool = True) -> Language:
    path = resources.files(__package__) / "lists" / f"{code}.toml"
    table = {} if code == "other" else tomllib.loads(path.read_text(encoding="utf-8"))

    def words(name: str) -> frozenset[str]:
        return frozenset(table.get(name, "").split())

    return Language(
        code=code,
        dictionary=table.get("dictionary") if with_dictionary else None,
        stopwords=words("stopwords"),
        negations=words("negations") | words("contraction_stems"),
        contraction_stems=words("contraction_stems"),
        contrast_words=words("contrast_words"),
        numbers=regex.compile("|".join(sorted(words("numbers"))) or _NOTHING),
        units=words("units") | set(_UNIT_SYMBOLS.split()),
        abbreviations=words("abbreviations"),
        clitics=regex.compile(table.get("clitics", _NOTHING), regex.IGNORECASE),
        short_words=words("short_words") | (words("stopwords") - {"i"}) | words("negations"),
        short_word_length=table.get("short_word_length", 0),
        synonyms=frozenset((a, b) for group in words("synonyms") for a, b in permutations(group.split(","), 2)),
    )


def is_stopword(word: str) -> bool:
    """Returns whether it is a stop word in English, German, Spanish or French."""
    return any(word in get_language(code).stopwords for code in _LATIN_LANGUAGES)


def detect_language(text: str, expected: str) -> str:
    """Returns the language that a text is clearly in, which may be `other`; in any doubt, the one expected."""
    # simplemma's detector loads every language's dictionary (over 200 MB), and takes more short English texts for
    # foreign ones. Counting stop words first means that another dictionary is loaded only for a likely match.
    sample = unicodedata.normalize("NFC", text[:3000])
    words = _WORD.findall(sample)
    scripts: Counter[str] = Counter()
    for word in words:
        scripts[script(word)] += len(word) * (3 if script(word) == "CJK" else 1)
    if expected == "other" or scripts.total() < 12:
        return expected
    if scripts["LATIN"] < scripts.total() / 3:
        chinese = scripts["CJK"] > scripts.total() / 2 and not regex.search(r"[\p{Hiragana}\p{Katakana}]", sample)
        return "zh" if chinese else "other"

    # Count only lower-case words, since names, addresses and hashtags say nothing about the language.
    lower_case = [word for word in _LOWER_CASE_WORD.findall(sample) if script(word) == "LATIN"]
    if expected == "zh" and (scripts["CJK"] or len(lower_case) < 4):
        return expected
    found = {code: {word.lower() for word in words} & get_language(code).stopwords for code in _LATIN_LANGUAGES}
    in_expected = found.get(expected, set())
    likeliest = max(found, key=lambda code: len(found[code]))
    is_clear = len(found[likeliest] - in_expected) >= max(2, 2 * len(in_expected - found[likeliest]) + 1)
    if is_clear and len(lower_case) >= 4 and _known_share(lower_case, likeliest) >= 0.8:
        return likeliest
    if len(lower_case) >= 10 and (expected == "zh" or _known_share(lower_case, expected) < 0.45):
        return "other"
    return expected


def _known_share(words: list[str], code: str) -> float:
    return sum(map(get_language(code).spells_word, words)) / len(words)
