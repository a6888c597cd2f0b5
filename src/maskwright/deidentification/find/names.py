"""Proper names: the tagger's findings, corrected by word lists, and capitalised words that no dictionary has."""

from collections import Counter
from collections.abc import Iterator, Sequence

import regex

from maskwright.deidentification.find.annotation import (
    TAGGER,
    AnnotatedWord,
    is_usual_first_or_last_name,
    is_usual_name,
)
from maskwright.deidentification.find.cues import (
    EMPLOYER_CUE,
    PLACE_CUE,
    SPEAKER,
    SURE,
    is_introduced_name,
    is_never_name,
    may_speak,
)
from maskwright.deidentification.find.groups import join_names
from maskwright.deidentification.labels import LOCATION, MISC, NAMED, NRP, ORGANIZATION, PERSON
from maskwright.deidentification.words import gazetteer
from maskwright.deidentification.words.lexicon import is_known, is_medical, is_proper, word_list
from maskwright.result import Finding
from maskwright.text.languages import Language
from maskwright.text.splice import RangeSet

MIN_PROBABILITY = 0.4
_ORGANISATION_BEFORE = regex.compile(rf"(?r)\b(?=\p{{Lu}})(?i:{'|'.join(sorted(word_list('organisation_heads')))}) \(")
_DRUG_CUE = regex.compile(
    r"(?ir)\b(?:tak(?:es?|ing)|prescribed|(?:started|placed|is|was|been|continue[sd]?) on|allergic to"
    r"|switched to|treated with|(?:doses?|mg|cc|ml|units|course|trial|samples) of) "
)
_NEXT_FIELD = regex.compile(r"(?<=:[^:\n]{1,60}\S  )\p{L}++:")  # the "Age" of "Name: Ida Brandt  Age: 62"
_DISPLAY_NAME = regex.compile(
    r"""(?:\b(?:From|To|Cc|CC|Bcc|Sender|Reply-To): |>[,;]\s)"?\K[\p{L} .,'’\-]{2,60}+(?="? ?<[^<>\s@]++@)"""
)
_DOSE = regex.compile(r"(?i) \d[\d.,/]* ?(?:mg|mcg|units?|meq|iu)\b")


def find_names(text: str, words: Sequence[AnnotatedWord], language: Language, medical: bool) -> Iterator[Finding]:
    """The names among the words, which are those that no other recognizer has taken or spared."""
    starts = {match.start(1) for match in SPEAKER.finditer(text)}
    speakers = [word for word in words if word.start in starts]
    is_chat = not medical and any(map(may_speak, speakers))
    turns = Counter(word.plain for word in speakers if is_chat and word.text.istitle())
    # In a medical text, a word that is also written in lower case is a term.
    terms = {word.plain for word in words if medical and word.text.islower() and not word.is_name}
    displayed = RangeSet(len(text), (match.span() for match in _DISPLAY_NAME.finditer(text))) if "@" in text else None
    if "  " in text:
        words = [word for word in words if not (word.is_common and _NEXT_FIELD.match(text, word.start))]
    for index, word in enumerate(words):
        before = words[index - 1] if index and word.start - words[index - 1].end <= 3 else None
        is_speaker = word.start in starts and (may_speak(word) or turns[word.plain] > 1) and not is_never_name(word)
        if is_speaker or is_introduced_name(text, word, before):
            word.label, word.recognizer = PERSON, "speaker" if is_speaker else "name_cue"
        elif displayed and _is_displayed(word, displayed):
            word.label, word.recognizer = PERSON, "display_name"
        elif word.plain not in terms or (word.tag and not word.starts_sentence) or word.text.islower():
            word.label = _own_label(text, word, language, medical)
            word.recognizer = _evidence(word) if word.label else ""
    return join_names(text, words, medical)


def _is_displayed(word: AnnotatedWord, displayed: RangeSet) -> bool:
    """Whether a word is the name before an e-mail address, and not a role such as "Support Team"."""
    is_name = is_usual_first_or_last_name(word) or not word.is_known
    return is_name and not word.is_acronym and displayed.touches(word.start, word.end)


def _evidence(word: AnnotatedWord) -> str:
    """The name of the recognizer that gave a word its label."""
    if word.label == NRP:
        return "nationality_list"
    if word.tag == word.label:
        return TAGGER
    if word.plain in gazetteer.known_places():
        return "place_list"
    return "name_list" if word.is_name else "unknown_word"


def _own_label(text: str, word: AnnotatedWord, language: Language, medical: bool) -> str | None:
    if word.tag and word.tag not in NAMED:  # a label of the user's own detector
        return word.tag
    if _is_nationality(word):
        return NRP
    if word.tag == PERSON and word.probability >= SURE and word.text.istitle() and not word.starts_sentence:
        word.is_medical = word.is_medical and is_medical(word.text, in_medical_text=False)
    if word.is_medical or is_never_name(word) or (not word.is_name and _DOSE.match(text, word.end)):
        return None
    if medical and not word.is_name and _DRUG_CUE.match(text, 0, word.start):
        return None
    if word.plain in gazetteer.known_places() and (not word.is_common or (word.is_capitalised and word.tag)):
        return word.tag if word.tag in (PERSON, ORGANIZATION) else LOCATION
    if word.is_acronym and not (word.is_name and len(word.text) > 3 and not word.is_known):
        is_cued = not word.is_known and (
            EMPLOYER_CUE.match(text, 0, word.start) or _ORGANISATION_BEFORE.match(text, 0, word.start)
        )
        return ORGANIZATION if is_cued else word.tag if word.probability >= SURE or not medical else None
    if not word.is_capitalised and word.text != word.text.upper():
        return _label_in_lower_case(text, word, language, medical)
    if word.tag:
        return word.tag
    if not word.is_known and len(word.text) > 2 and (word.is_name or not (medical and word.starts_sentence)):
        is_place = PLACE_CUE.match(text, 0, word.start)
        return LOCATION if is_place else PERSON if word.is_name or not is_proper(word.text) else MISC
    is_rare_name = word.is_name and not word.is_common and len(word.text) > 2
    return PERSON if is_rare_name and not (medical and (word.starts_sentence or word.text.isupper())) else None


def _label_in_lower_case(text: str, word: AnnotatedWord, language: Language, medical: bool) -> str | None:
    if word.is_common:
        return word.tag if word.tag == PERSON and word.is_name and word.probability >= SURE else None
    if word.is_name and len(word.text) > 2:
        is_sure = word.tag == PERSON and word.probability >= SURE
        is_sure |= not word.is_known and len(word.text) > 3 and is_usual_name(word, "first_names")
        return (word.tag or PERSON) if is_sure or (not medical and (word.tag or not word.is_known)) else None
    if word.is_known:
        return None
    if PLACE_CUE.match(text, 0, word.start):
        return LOCATION
    is_extension = len(word.text) <= 4 and text[word.start - 1 : word.start] == "."
    if (
        word.is_joined
        and not is_extension
        and len(word.text) > 3
        and not medical
        and not _splits_into_words(word.plain, language)
    ):
        return word.tag or PERSON
    if medical:
        return None
    return word.tag if word.tag != MISC and word.probability >= SURE else MISC if is_proper(word.text) else None


def _splits_into_words(joined: str, language: Language) -> bool:
    """Whether a hashtag such as "goodmorning" consists of ordinary words."""
    ends = [0]
    for end in range(2, min(len(joined), 40) + 1):
        parts = (joined[start:end] for start in ends if end - start > 1)
        if any(is_known(p, language) and (p in language.stopwords or not gazetteer.is_name(p)) for p in parts):
            ends.append(end)
    return ends[-1] == len(joined)


def _is_nationality(word: AnnotatedWord) -> bool:
    groups = word_list("nationalities", "religions")
    is_listed = word.plain in groups or word.plain.removesuffix("s") in groups
    return is_listed and word.tag != PERSON and (word.is_capitalised or word.plain != "polish")
