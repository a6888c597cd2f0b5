"""What the words before a word say about it: a title, "her son", "lives in"."""

import regex

from maskwright.deidentification.find.annotation import AnnotatedWord, is_usual_name
from maskwright.deidentification.words.dates import MONTH_NUMBERS
from maskwright.deidentification.words.lexicon import WEEKDAYS, word_list
from maskwright.text.inflection import readings

SURE = 0.9  # a tagger's probability that counts as evidence by itself
_PERSON_FIELD = regex.compile(
    r"(?ir)\b(?:name|patient|client|customer|author|sender|from|to|attn|physician|surgeon|assistant|by)\s*:[\s,]*"
    r"|\b(?:name is|name['’]s|call me|this is|I am|I['’]?m|signed by|dictated by|regards,|sincerely,)\s+"
)
EMPLOYER_CUE = regex.compile(r"(?ir)\b(?:work(?:s|ed|ing)? (?:at|for)|employed (?:at|by)) (?:the )?")
PLACE_CUE = regex.compile(r"(?ir)\b(?:liv(?:es?|ed|ing)|born|grew up|moved|flew|resides?|based) (?:in|to|from|near) ")
SPEAKER = regex.compile(
    r"(?m)^[ \t>]*(?:\[[^\]\n]{1,30}\] ?)?(\p{L}[\p{L}.\-]{1,30}+(?: \p{Lu}[\p{L}.\-]{0,30}+){0,2}):"
)


def is_introduced_name(text: str, word: AnnotatedWord, before: AnnotatedWord | None) -> bool:
    """Whether a title, a word such as "son" or a field such as "Name:" shows that a name comes next."""
    if word.plain in word_list("sure_titles") or (word.is_common and not word.is_capitalised and not word.is_name):
        return False
    gap = text[before.end : word.start] if before else ""
    if before and (before.plain in word_list("sure_titles") or before.text == "Ms") and gap.strip() in ("", "."):
        if before.text.isupper() and word.text.islower():  # "MR imaging"
            return False
        is_surname = is_likely_name(word, "last_names") or is_likely_name(word, "first_names")
        return not word.is_common or is_surname or (word.is_capitalised and word.plain != "the")
    is_plausible = not word.is_known or (word.is_name and (word.text.istitle() or not word.is_common))
    is_plausible = (
        is_plausible or (word.text.islower() and is_likely_name(word, "first_names"))
    ) and not is_never_name(word)
    if not is_plausible or (word.is_medical and word.plain not in word_list("eponyms")) or word.plain in MONTH_NUMBERS:
        return False
    if (word.is_acronym and not word.is_name) or (word.text.isupper() and word.is_common):
        return False
    if before and before.plain in word_list("titles", "person_cues") and gap.strip() in ("", ",", ":"):
        return word.is_name or word.is_capitalised or len(word.text) > 3
    return (word.is_name or word.is_capitalised) and bool(
        _PERSON_FIELD.match(text, max(0, word.start - 30), word.start)
    )


def may_speak(word: AnnotatedWord) -> bool:
    """Whether the word that opens a line such as "Ann: Hello" may be a speaker's name."""
    if word.is_common and not is_usual_name(word, "first_names"):  # a heading, such as "Reason:"
        return False
    return word.is_name or not (word.is_known or word.is_medical or word.is_acronym)


def is_likely_name(word: AnnotatedWord, part: str) -> bool:
    """Whether a word after "Dr" or "husband" is a usual name, and cannot be a verb for what that person does."""
    is_verb = word.plain in ("will", "may") or any(reading.tag in ("VBD", "VBZ") for reading in readings(word.plain))
    return is_usual_name(word, part) and not is_verb


def is_never_name(word: AnnotatedWord) -> bool:
    return (
        word.plain in WEEKDAYS
        or word.text == "I"
        or word.plain in word_list("titles", "roles", "common_names", "informal", "person_cues")
    )
