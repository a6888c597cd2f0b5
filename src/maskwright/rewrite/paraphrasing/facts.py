"""The plain checks on a sentence that was written anew: what must be the same as in its source.

Numbers, negations and names are checked in any language, and dates, persons and rare words in English.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import regex
from rapidfuzz.distance import Levenshtein

from maskwright.deidentification.words.dates import MONTHS
from maskwright.deidentification.words.lexicon import WEEKDAYS, is_common, is_medical, word_list
from maskwright.text.characters import fold
from maskwright.text.languages import get_language
from maskwright.text.mentioned import find_mentioned_words, find_names
from maskwright.text.patterns import listed_phrases
from maskwright.text.words import Phrases, Word, find_words, words_of

_PRONOUNS = {
    "i": "i im ive me my mine myself",
    "we": "we us our ours ourselves",
    "you": "u ur you youre your yours yourself yourselves",
    "he": "he hes him his himself",
    "she": "she shes her hers herself",
}
_PERSONS = {pronoun: person for person, pronouns in _PRONOUNS.items() for pronoun in pronouns.split()}
# The words that only make a sentence a request. Their pronouns may come and go, as in "can you tell me the time".
_REQUEST_FRAME = regex.compile(
    r"(?:^|(?<=, ))(?:please )?(?:(?:can|could|would|will) you |do you know |i(?: want| need| would like|'d like) )?"
    r"(?:please )?(?:(?:tell|show|give|get|find|help) me |let me know )?"
)
_FUNCTION_WORDS = regex.compile(  # that the dictionary of common words lacks
    r"(?:some|any|every)(?:one|body|thing|where)|(?:what|which|who|when|where)ever|whereas|unless|many|beside|despite"
    r"|amid|amongst|whilst|via|versus"
)
_CODE = regex.compile(r"\p{L}+\d\w*|[IVX]{2,}")
_DAYS = "today tonight tomorrow yesterday weekend morning afternoon evening noon midnight"
_DATE_WORDS = (WEEKDAYS | {*_DAYS.split(), *MONTHS["en"].split()}) - {"may"}  # "May" counts as a name


@dataclass(frozen=True)
class Facts:
    """What a sentence says that no paraphrase may change. All words are case-folded."""

    words: frozenset[str]
    numbers: Counter[str]  # and their units
    dates: frozenset[str]
    negations: int
    persons: frozenset[str]
    fixed_persons: frozenset[str]  # those that are named outside the frame of a request
    terms: frozenset[str]  # names, quoted words, and rare or medical ones


def changed_fact(source: str, new: str, language: str = "en") -> str | None:
    """Returns the first kind of fact in which the two sentences differ, or None."""
    before, after = facts_of(source, language), facts_of(new, language)
    # A name loses its capital, or a plain word gains one, when it moves. So a term need only be a word of the other.
    same = {
        "number": before.numbers == after.numbers,
        "date": before.dates == after.dates,
        "negation": before.negations == after.negations,
        "person": before.fixed_persons <= after.persons and after.fixed_persons <= before.persons,
        "term": before.terms <= after.words and after.terms <= before.words,
    }
    return next((kind for kind, holds in same.items() if not holds), None)


def adds_repeat(source: str, new: str, language: str) -> bool:
    """Returns whether the new sentence has a content word twice or more, and more often than its source."""
    old, stopwords = Counter(words_of(source)), get_language(language).stopwords
    return any(count > max(old[word], 1) for word, count in Counter(words_of(new)).items() if word not in stopwords)


def share_changed(source: str, new: str) -> float:
    """Returns the edit distance in words, over the length of the longer text. Case and punctuation are ignored."""
    return Levenshtein.normalized_distance(words_of(source), words_of(new))


def share_new(source: str, new: str) -> float:
    """Returns the share of the new text's words that its source lacks, wherever they stand."""
    words = Counter(words_of(new))
    return (words - Counter(words_of(source))).total() / max(words.total(), 1)


@lru_cache(maxsize=1 << 12)
def facts_of(sentence: str, language: str) -> Facts:
    words = list(find_words(sentence, get_language(language)))
    folded = [fold(sentence[word.start : word.end]) for word in words]
    english = folded if language == "en" else []
    return Facts(
        words=frozenset([*folded, *words_of(sentence)]),
        numbers=Counter(own for word, own in zip(words, folded, strict=True) if "numbers" in word.kinds),
        dates=_DATE_WORDS.intersection(english),
        negations=sum("negations" in word.kinds for word in words),
        persons=_persons(english),
        fixed_persons=_persons(words_of(_REQUEST_FRAME.sub("", fold(sentence)))) & _persons(english),
        terms=frozenset([*_names(sentence, language), *(_english_terms(sentence, words, folded) if english else ())]),
    )


def _persons(words: Sequence[str]) -> frozenset[str]:
    return frozenset(_PERSONS[word] for word in words if word in _PERSONS)


def _names(sentence: str, language: str) -> Iterator[str]:
    stopwords = get_language(language).stopwords
    for start, end in [*find_names(sentence), *find_mentioned_words(sentence)]:
        if start or fold(sentence[:end]) not in stopwords:  # "Does Ann know?" seems to start with a name
            yield from words_of(fold(sentence[start:end]).removesuffix("'s"))


def _english_terms(sentence: str, words: Sequence[Word], folded: Sequence[str]) -> Iterator[str]:
    english, spelt = get_language("en"), [own for own in folded if own.isalpha()]
    rare = [own for own in spelt if not (is_common(own, english) or _FUNCTION_WORDS.fullmatch(own))]
    yield from rare
    if any(map(is_medical, rare)) or word_list("signs").intersection(spelt):
        for start, end in _clinical_phrases().find(sentence):
            yield from words_of(sentence[start:end])
    for own, word, following in zip(folded, words, words[1:], strict=False):
        if not word.kinds and _CODE.fullmatch(sentence, following.start, following.end):
            yield own  # the word that says what a code is, as in "stage pT2"


@cache
def _clinical_phrases() -> Phrases:
    return Phrases(listed_phrases("clinical"))
