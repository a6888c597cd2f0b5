"""Letter case is the main sign of a name. This restores it in text that is all capitals, or has none."""

from bisect import bisect_left
from itertools import groupby, pairwise

import regex

from maskwright.deidentification.find.annotation import AnnotatedWord, is_usual_name
from maskwright.deidentification.words import gazetteer
from maskwright.deidentification.words.ambiguous import Place
from maskwright.deidentification.words.lexicon import is_proper, word_list

_SENTENCE = regex.compile(r"(?s).+?(?:(?<=\w{5})[.!?](?=[\s,])|\Z)")


def recase_capitals(text: str, words: list[AnnotatedWord]) -> None:
    """Gives each word in a stretch of capitals the case that it would usually have, since case says nothing there."""
    for is_upper, run in groupby(words, lambda word: word.text.isupper()):
        stretch = list(run)
        if not is_upper or sum(word.is_known or word.is_name for word in stretch if len(word.text) > 1) < 2:
            continue
        names = {word.start for word in stretch if _is_name_in_capitals(word)}
        for other, word in [*pairwise(stretch), *pairwise(stretch[::-1])]:
            if _is_shown_to_be_name(text, word, other, other.start in names):
                names.add(word.start)
        for word in stretch:
            if word.start in names or word.is_known or word.is_medical:
                new = word.text.capitalize() if word.start in names or word.starts_sentence else word.text.lower()
                word.text = new if len(new) == len(word.text) else word.text


def _is_name_in_capitals(word: AnnotatedWord) -> bool:
    if word.is_common or word.is_medical:
        return False
    if _is_usual(word) or word.plain in gazetteer.known_places():
        return len(word.text) > 3 or is_usual_name(word, "first_names")
    is_listed = len(word.text) > 3 and (word.is_name or is_proper(word.text))
    return not word.is_known and (is_listed or not word.is_acronym)


def _is_shown_to_be_name(text: str, word: AnnotatedWord, neighbour: AnnotatedWord, is_beside_name: bool) -> bool:
    """Whether a title, a word such as "WIFE" or a name beside it shows that a word in capitals is a name."""
    if word.plain in ("will", "may", "i") or (word.plain == "a" and text[word.end : word.end + 1] != "."):
        return False
    left, right = sorted((word, neighbour), key=lambda each: each.start)
    gap = text[left.end : right.start].strip()
    is_cue = neighbour is left and (left.plain in word_list("sure_titles", "person_cues") or left.plain == "ms")
    if is_cue and gap in ("", ".", ":", ",") and (_is_usual(word) or not word.is_common):
        return True
    is_joined = gap in ("", "-") or (gap == "," and right.is_name) or (gap == "." and len(left.text) <= 3)
    is_generic = word.plain in word_list("organisation_heads", "qualifiers", "street_words")
    return is_beside_name and is_joined and (_is_usual(word) or len(word.text) == 1 or is_generic)


def _is_usual(word: AnnotatedWord) -> bool:
    return is_usual_name(word, "first_names") or is_usual_name(word, "last_names")


def with_case_restored(text: str, words: list[AnnotatedWord], medical: bool) -> str:
    """The text as a cased tagger expects it, at the same offsets."""
    characters = list(text)
    for word in words:
        may_be_name = not word.is_medical and (not word.is_known or (word.is_name and not word.is_common))
        if word.is_common and word.is_name and word.text.islower() and not medical:  # "spoke to mike"
            place = Place(text, word.start, word.end)
            may_be_name = is_usual_name(word, "first_names") and place.reads_as_name(True, False)
        new = word.text
        if word.text.islower() and may_be_name and len(word.text) > 2 and (word.is_name or not medical):
            new = word.text.capitalize()
        elif word.text.isupper() and len(word.text) > 1 and (word.is_common or word.is_name or not word.is_acronym):
            new = word.text.capitalize() if may_be_name or word.is_name or word.starts_sentence else word.text.lower()
        if len(new) == len(word.text):
            characters[word.start : word.end] = new
        if word.is_joined and text[word.start - 1 : word.start] in ("_", "#", "/", "\\"):
            characters[word.start - 1] = " "
    return "".join(characters)


def without_plain_sentences(text: str, words: list[AnnotatedWord]) -> str:
    """The text with spaces for each sentence whose words the lists all explain, so that the tagger reads less."""
    doubtful = [word.start for word in words if _is_doubtful(word)]

    def blanked(sentence: "regex.Match[str]") -> str:
        is_doubtful = bisect_left(doubtful, sentence.start()) < bisect_left(doubtful, sentence.end())
        return sentence[0] if is_doubtful else " " * len(sentence[0])

    return _SENTENCE.sub(blanked, text)


def _is_doubtful(word: AnnotatedWord) -> bool:
    if word.is_medical and word.text.islower():
        return False
    has_telling_capital = word.text.istitle() and (_is_usual(word) or not word.starts_sentence)
    return has_telling_capital or not word.is_known or (word.is_name and not word.is_common)
