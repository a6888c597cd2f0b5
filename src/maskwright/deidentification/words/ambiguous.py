"""Whether a word such as "will" or "Baker" is a hidden name where it stands, or the ordinary word."""

from typing import NamedTuple

import regex

from maskwright.deidentification.words.dates import MONTH_NUMBERS
from maskwright.text.characters import is_all_capitals
from maskwright.text.inflection import readings
from maskwright.text.languages import is_stopword
from maskwright.text.titles import TITLE_BEFORE

_BEFORE, _AFTER = regex.compile(r"(?r)(\w*) ?"), regex.compile(r" ?(['’]s\b|\w*)")
_SENTENCE_START = regex.compile(r"(?r)(?:^|[.!?:\n•\"“]|[.!?:] *,)[^\w,;]{0,8}")
_DETERMINERS = regex.compile("a|an|the|this|that|these|those|my|your|his|her|its|our|their|some|any|no|each|every")
_PRONOUNS = regex.compile("i|you|he|she|it|we|they|me|him|us|them|there|not")
_AUXILIARIES = regex.compile("is|are|was|were|be|been|very|will|would|can|could|should|must|please|t")
_BEFORE_PEOPLE = regex.compile("with|from|to|for|by|ask|asked|tell|told|met|call|called|thanks|hi|hey|dear|cc")


class Place(NamedTuple):
    """An occurrence of an ambiguous word."""

    text: str
    start: int
    end: int

    def reads_as_name(self, in_own_row: bool, was_lower_case: bool) -> bool:
        """Whether the word is a name here. In doubt it is one in the row that names the person, and not in others."""
        text, start, end = self
        word, before, after = text[start:end], *self._neighbours()
        if word.lower() in MONTH_NUMBERS and (before.isdigit() or after.isdigit()):
            return False
        is_in_handle = regex.search(r"[\d@_]", text[max(0, start - 1) : start] + text[end : end + 1])
        if is_in_handle or TITLE_BEFORE.match(text, 0, start):
            return in_own_row or len(word) > 2  # "will77", "@will" and "Mr Will"
        if word.islower() or (word.isupper() and is_all_capitals(text)):
            return in_own_row and _is_lower_case_name(word.lower(), before.lower(), after.lower(), was_lower_case)
        if _SENTENCE_START.match(text, max(0, start - 12), start):
            is_verb = _DETERMINERS.fullmatch(after.lower()) or _PRONOUNS.fullmatch(after.lower())  # "Will you"
            return not is_verb if in_own_row else word.istitle() and not is_stopword(word.lower()) and _acts(after)
        return in_own_row or (word.istitle() and not before.istitle() and not after.istitle()) or _acts(after)

    def _neighbours(self) -> tuple[str, str]:
        before, after = _BEFORE.match(self.text, 0, self.start), _AFTER.match(self.text, self.end)
        return before[1] if before else "", after[1] if after else ""


def _is_lower_case_name(word: str, before: str, after: str, was_lower_case: bool) -> bool:
    if _DETERMINERS.fullmatch(before) or _PRONOUNS.fullmatch(before) or _AUXILIARIES.fullmatch(before):
        return False
    parts, follows_preposition = {reading.part for reading in readings(word)}, _BEFORE_PEOPLE.fullmatch(before)
    if is_stopword(word):
        is_modal = word in ("will", "may", "can")
        return (is_modal or was_lower_case) and (_acts(after) or bool(follows_preposition and (is_modal or not after)))
    if _acts(after) and not _is_only(before, "NOUN"):
        return True
    if _DETERMINERS.fullmatch(after) and "VERB" in parts:  # "mark the page"
        return False
    if _is_only(before, "NOUN") or (
        "ADJ" in parts and after and not is_stopword(after)
    ):  # "kidney stone", "white cells"
        return False
    return was_lower_case or parts <= {"NOUN"} or bool(follows_preposition and not (before == "to" and "VERB" in parts))


def _acts(after: str) -> bool:
    """Whether the next word needs a subject or an owner, as "says" and "'s" do."""
    tags = {reading.tag for reading in readings(after)}
    return after in ("'s", "’s") or (bool(tags & {"VBZ", "VBD"}) and "VB" not in tags and after.islower())


def _is_only(word: str, part: str) -> bool:
    return not is_stopword(word) and {reading.part for reading in readings(word)} == {part}
