"""A text's words, with what the dictionaries say of each."""

from dataclasses import dataclass
from functools import cache, lru_cache

import regex

from maskwright.deidentification.words import gazetteer
from maskwright.deidentification.words.dates import MONTH_NUMBERS
from maskwright.deidentification.words.lexicon import (
    WEEKDAYS,
    is_common,
    is_known,
    is_medical,
    is_mostly_medical,
    is_proper,
    plain,
    word_list,
)
from maskwright.text.characters import UNSPACED
from maskwright.text.languages import Language
from maskwright.text.titles import ABBREVIATION_BEFORE

TAGGER = "tagger"  # the name of the recognizer that is a model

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


@dataclass
class AnnotatedWord:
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
    recognizer: str = ""  # what decided

    @property
    def is_capitalised(self) -> bool:
        return self.text[0].isupper()

    @property
    def is_acronym(self) -> bool:
        """Whether it is short and in capitals, as "ECG" is, or has capitals inside, as "mTOR" has."""
        if self.text.removesuffix("s").isupper() and len(self.text) > 1:
            return len(self.text) <= 5 or not regex.search("[AEIOUY].*[AEIOUY]", self.text)
        return not self.text[1:].islower() and not regex.fullmatch(r"(?:\p{Lu}\p{Ll}+|[OD]['’]){2,}|.", self.text)


def read_words(text: str, language: Language) -> list[AnnotatedWord]:
    joined, words = bytearray(len(text)), []
    for match in _JOINED.finditer(text):
        joined[match.start() : match.end()] = b"\1" * len(match[0])
    for match in _WORD.finditer(text):
        if len(match[0]) < 6 and (clitic := _CLITIC.match(text, match.start())) and clitic.end() == match.end():
            continue
        for part in _HUMP.finditer(text, *match.span()) if joined[match.start()] else [match]:
            (start, end), word = part.span(), part[0]
            words.append(
                AnnotatedWord(
                    start,
                    end,
                    word,
                    plain(word),
                    *_look_up(word, language),
                    _starts_sentence(text, start),
                    bool(joined[start]),
                )
            )
    return words


def _starts_sentence(text: str, start: int) -> bool:
    return bool(_SENTENCE_START.match(text, max(0, start - 12), start)) and not ABBREVIATION_BEFORE.match(
        text, 0, start
    )


@lru_cache(maxsize=1 << 16)
def _look_up(word: str, language: Language) -> tuple[bool, bool, bool, bool]:
    folded = plain(word)
    is_listed = folded in WEEKDAYS or folded in word_list("common_names", "titles", "after_names")
    is_name = gazetteer.is_name(folded) and folded not in WEEKDAYS
    known = is_listed or is_known(word, language) or (folded in MONTH_NUMBERS and not is_name)
    is_other = is_name or is_proper(word) or folded in gazetteer.known_places() or is_common(word, language)
    medical = is_medical(word) and (folded in word_list("terms", "eponyms") or not is_other)
    return known, is_listed or is_common(word, language), medical, is_name


def is_usual_name(word: AnnotatedWord, part: str) -> bool:
    """Whether an English list of names has the word. The lists of all locales have nearly every short word."""
    return word.plain in _english_names(part)


def is_usual_first_or_last_name(word: AnnotatedWord) -> bool:
    return is_usual_name(word, "first_names") or is_usual_name(word, "last_names")


@cache
def _english_names(part: str) -> frozenset[str]:
    return frozenset(map(plain, gazetteer.names_to_write(part, "en", "LATIN")))


def is_medical_text(words: list[AnnotatedWord]) -> bool:
    """Whether the text is a medical one. If it is not, the words that only look medical lose that mark."""
    count = sum((word.is_medical and not word.is_common) or word.plain in word_list("signs") for word in words)
    if is_mostly_medical(count, len(words)):
        return True
    for word in words:
        word.is_medical = word.is_medical and is_medical(word.text, in_medical_text=False)
    return False
