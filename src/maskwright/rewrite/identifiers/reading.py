"""A text's words, with what the dictionaries say of each. No torch."""

from dataclasses import dataclass
from functools import cache, lru_cache

import regex

from maskwright.text import gazetteer
from maskwright.text.characters import UNSPACED
from maskwright.text.dates import MONTH_NUMBERS
from maskwright.text.languages import Language
from maskwright.text.lexicon import WEEKDAYS, is_common, is_known, is_medical, is_proper, plain, word_list
from maskwright.text.mentioned import AFTER_TITLE

_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{Cf}}]--{UNSPACED}]"
_WORD = regex.compile(rf"(?:\b[OD]['’](?=\p{{Lu}}))?(?=\p{{L}}){_LETTERS}++|{UNSPACED}++", regex.V1)
_CLITIC = regex.compile(
    r"(?i)(?<=[\w.] ?['’] ?)(?:s|t|re|ve|ll|d|m)\b|(?<=\d)(?:st|nd|rd|th|s)\b|n(?=['’]t)|(?<=&)\w+(?=;)"
)
_HUMP = regex.compile(r"(?:Ma?c(?=\p{Lu}))?\p{Lu}?[^\p{Lu}]++|\p{Lu}+(?!\p{Ll})")
# Hashtags, file names, paths and snake_case, in which words are joined and case says little.
_JOINED = regex.compile(
    r"(?<!\S)(?=\S{0,200}?(?:#\w|\w_\w|[/\\]\w\S{0,99}[/\\]\w++\.|(?<!\w)[/\\]\w++[/\\]|\w\w\.[a-z]{3,4}\b))\S++"
)
_SENTENCE_START = regex.compile(r"(?r)(?:^|[.!?:\n•…\"“>]|[.!?:] *,|\d\)|(?<!\w)[\-–—*])[^\w,;]{0,8}")
_MEDICAL_SHARE = 0.03


@dataclass
class Word:
    start: int
    end: int
    text: str
    plain: str
    is_known: bool  # a dictionary has it as an ordinary word
    is_common: bool
    is_medical: bool
    is_name: bool  # a list of people's names has it
    starts_sentence: bool
    is_joined: bool  # it is part of a hashtag, a path or the like
    tag: str | None = None  # the tagger's label
    probability: float = 0.0  # that the tagger gives to any label
    label: str | None = None  # the decision

    @property
    def is_capitalised(self) -> bool:
        return self.text[0].isupper()

    @property
    def is_acronym(self) -> bool:
        """Short and in capitals, as "ECG" is, or with capitals inside, as "mTOR"."""
        if self.text.removesuffix("s").isupper() and len(self.text) > 1:
            return len(self.text) <= 5 or not regex.search("[AEIOUY].*[AEIOUY]", self.text)
        return not self.text[1:].islower() and not regex.fullmatch(r"(?:\p{Lu}\p{Ll}+|[OD]['’]){2,}|.", self.text)


def read_words(text: str, language: Language) -> list[Word]:
    joined, words = bytearray(len(text)), []
    for match in _JOINED.finditer(text):
        joined[match.start() : match.end()] = b"\1" * len(match[0])
    for match in _WORD.finditer(text):
        if len(match[0]) < 6 and (clitic := _CLITIC.match(text, match.start())) and clitic.end() == match.end():
            continue
        for part in _HUMP.finditer(text, *match.span()) if joined[match.start()] else [match]:
            (start, end), word = part.span(), part[0]
            starts = _SENTENCE_START.match(text, max(0, start - 12), start) and not AFTER_TITLE.match(text, 0, start)
            words.append(
                Word(start, end, word, plain(word), *_look_up(word, language), bool(starts), bool(joined[start]))
            )
    return words


@lru_cache(maxsize=1 << 16)
def _look_up(word: str, language: Language) -> tuple[bool, bool, bool, bool]:
    folded = plain(word)
    is_listed = folded in WEEKDAYS or folded in word_list("common_names", "titles", "after_names")
    is_name = gazetteer.is_name(folded) and folded not in WEEKDAYS
    known = is_listed or is_known(word, language) or (folded in MONTH_NUMBERS and not is_name)
    is_other = is_name or is_proper(word) or folded in gazetteer.known_places() or is_common(word, language)
    medical = is_medical(word) and (folded in word_list("terms", "eponyms") or not is_other)
    return known, is_listed or is_common(word, language), medical, is_name


def is_usual_name(word: Word, part: str) -> bool:
    """The lists of all locales have nearly every short word. This asks the English ones."""
    return word.plain in _english_names(part)


@cache
def _english_names(part: str) -> frozenset[str]:
    return frozenset(map(plain, gazetteer.names_to_write(part, "en", "LATIN")))


def is_medical_text(words: list[Word]) -> bool:
    """If it is not, the words that only look medical lose that mark."""
    count = sum((word.is_medical and not word.is_common) or word.plain in word_list("signs") for word in words)
    if count >= max(2, _MEDICAL_SHARE * len(words)):
        return True
    for word in words:
        word.is_medical = word.is_medical and is_medical(word.text, in_medical_text=False)
    return False
