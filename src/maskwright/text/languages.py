"""Word lists for each language, and a guess at which one a text is in."""

import tomllib
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cache
from importlib import resources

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
_PLAIN_WORD = regex.compile(r"(?<!\S)\p{Ll}++(?=[.,;:!?]?(?!\S))")
_NOTHING = "(?!)"


@dataclass(frozen=True, eq=False)
class Language:
    code: str
    dictionary: str | None
    stopwords: frozenset[str]
    negations: frozenset[str]
    stumps: frozenset[str]
    pivots: frozenset[str]
    numbers: "regex.Pattern[str]"
    units: frozenset[str]
    abbreviations: frozenset[str]
    clitics: "regex.Pattern[str]"  # the part of a word that stays when the rest is replaced
    short: frozenset[str]
    longest_short: int

    def spells_word(self, word: str) -> bool:
        """Whether this is a whole word. Where there is no dictionary to ask, any run of letters is."""
        if word.lower() in self.stumps:
            return False
        if self.dictionary is None or script(word) != "LATIN":
            return True
        if len(word) <= self.longest_short:
            return word in self.short or word.lower() in self.short or bool(self.numbers.fullmatch(word.lower()))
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
        negations=words("negations") | words("stumps"),
        stumps=words("stumps"),
        pivots=words("pivots"),
        numbers=regex.compile("|".join(sorted(words("numbers"))) or _NOTHING),
        units=words("units") | set(_UNIT_SYMBOLS.split()),
        abbreviations=words("abbreviations"),
        clitics=regex.compile(table.get("clitics", _NOTHING), regex.IGNORECASE),
        short=words("short") | (words("stopwords") - {"i"}) | words("negations"),
        longest_short=table.get("longest_short", 0),
    )


def is_stopword(word: str) -> bool:
    """In any language that has lists and letters with case."""
    return any(word in get_language(code).stopwords for code in _LATIN_LANGUAGES)


def plain_language(text: str, expected: str) -> str:
    """The language that a text is plainly in, which may be `other`; in any doubt, the one expected."""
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

    # Names, addresses and hashtags tell nothing.
    common = [word for word in _PLAIN_WORD.findall(sample) if script(word) == "LATIN"]
    if expected == "zh" and (scripts["CJK"] or len(common) < 4):
        return expected
    hits = {code: {word.lower() for word in words} & get_language(code).stopwords for code in _LATIN_LANGUAGES}
    ours = hits.get(expected, set())
    likeliest = max(hits, key=lambda code: len(hits[code]))
    outvotes = len(hits[likeliest] - ours) >= max(2, 2 * len(ours - hits[likeliest]) + 1)
    if outvotes and len(common) >= 4 and _known_share(common, likeliest) >= 0.8:
        return likeliest
    if len(common) >= 10 and (expected == "zh" or _known_share(common, expected) < 0.45):
        return "other"
    return expected


def _known_share(words: list[str], code: str) -> float:
    return sum(map(get_language(code).spells_word, words)) / len(words)
