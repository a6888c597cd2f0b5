"""The words around an English word: the thesaurus's conditions on them, and what they tell of its part of speech."""

import re
from collections.abc import Callable, Container
from functools import cache
from typing import NamedTuple, Self

from maskwright.text.inflection import Reading, readings
from maskwright.text.languages import get_language
from maskwright.text.words import kinds_of

_CHARACTERS = 60
WORD = re.compile(r"\w+(?:['\-]\w+)*")
_PARTICLES = "up|out|off|down|away|back"
_CLASSES = {  # each may use those below it
    "SUBJ": r"i|we|he|she|they|(?:it|you|there|this)(?: ?'(?:s|re|ll|ve)| (?:BE|HAVE|MODAL|do|does|did)(?:n't)?)",
    "DET": "a|an|the|my|your|his|her|its|our|their|this|these|those|some|any|another|each|every|several|no",
    "OBJ": "me|you|him|her|it|us|them",
    "BE": "am|is|are|was|were|be|been|being",
    "HAVE": "have|has|had",
    "MODAL": "can|could|will|would|shall|should|may|might|must",
    "PREP": "of|in|on|at|to|for|with|by|from|about|through|under|over|during|after|before|into|upon|within",
    "WH": "what|when|where|which|who|why|how|whether",
    "NUM": r"[$£€]?\d[\d,.]*\w*|one|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|half",
    "START": r"(?:^|[.!?\n]) *",
    "END": r"(?=[.,;:!?)\n]|$)",
    "W": r"[\w'\-]",
}


class Neighbours(NamedTuple):
    """Some lower-case text on each side of a word or a phrase."""

    before: str
    after: str

    @classmethod
    def of(cls, text: str, start: int, end: int) -> Self:
        return cls(text[max(0, start - _CHARACTERS) : start], text[end : end + _CHARACTERS])

    def satisfy(self, before: str | None, after: str | None, adjectives: Container[str] = ()) -> bool:
        """Returns whether both conditions hold. One that starts with "!" holds if its pattern does not match."""
        for condition, context, is_before in ((before, self.before, True), (after, self.after, False)):
            if condition is not None:
                pattern, contexts = compile_condition(condition.removeprefix("!"), is_before), [context]
                if "ADJ" in condition:
                    contexts.append(_marked(context, "ADJ", adjectives.__contains__))
                if "NOUN" in condition:
                    contexts += [_marked(text, "NOUN", _can_be_noun) for text in contexts]
                if any(map(pattern.search if is_before else pattern.match, contexts)) == condition.startswith("!"):
                    return False
        return True

    def rule_out(self, reading: Reading, in_context: bool) -> bool:
        """Returns whether the word cannot mean this here. With `in_context`, an entry expects its neighbours."""
        if reading.part == "NOUN":
            return self.satisfy("i|we|he|she|they|MODAL|please|don't|didn't", None)
        if reading.part != "VERB":
            return False
        if not in_context and self.satisfy(None, f"(?:OBJ )?(?:{_PARTICLES})"):  # "find out", "pick it up"
            return True
        if reading.tag in ("VB", "VBZ") and (previous := re.search(r"(\w+) \Z", self.before)):
            # These forms look like nouns, and are nouns in "in use" and "a wide end".
            is_adjective = {other.part for other in readings(previous[1])} - {"NOUN"} == {"ADJ"}
            if is_adjective or self.satisfy("of|in|on|at|for|with|by|from", None):
                return True
        if reading.tag in ("VBD", "VBN") and self.satisfy("PREP", "NOUN"):  # a name or a term: "with united airlines"
            return True
        is_noun = reading.tag in ("VB", "VBZ") and not in_context and self.satisfy(None, "of")
        return is_noun or self.satisfy("a|an|the|my|your|his|its|our|their|any|every|no", None)

    def make_compound(self, before: str | None, after: str | None) -> bool:
        """Returns whether a noun here stands next to another, as in "road trip", on a side that has no condition."""
        previous = not before and re.search(r"(\w+) \Z", self.before)
        following = not after and re.match(r" (\w+)", self.after)
        return bool((previous and _is_noun(previous[1], "ADJ")) or (following and _is_noun(following[1], "ADV")))


@cache
def compile_condition(condition: str, is_before: bool) -> re.Pattern[str]:
    for name, pattern in _CLASSES.items():
        condition = f"(?:{pattern})".join(re.split(rf"\b{name}\b", condition))
    edge = r"(?:(?<!\w)|(?![\w-]))"  # not inside a word
    return re.compile(rf"{edge}(?:{condition}) *\Z" if is_before else rf" *(?:{condition}){edge}")


def _marked(text: str, mark: str, is_of_class: Callable[[str], bool]) -> str:
    return WORD.sub(lambda word: mark if is_of_class(word[0]) else word[0], text)


def _can_be_noun(word: str) -> bool:
    """Returns whether the word can be a noun. Words of time are left out, since "this month" is not "the month"."""
    language, parts = get_language("en"), {reading.part: reading.tag for reading in readings(word)}
    is_common = not kinds_of(word, language) and word not in language.units and not word.endswith("day")
    return is_common and "NOUN" in parts and parts.get("VERB") not in ("VBZ", "VBD", "VBN", "VBG")


def _is_noun(word: str, unless_also: str) -> bool:
    """Returns whether the word is likelier to be a noun than an inflected verb or the other part of speech."""
    found = readings(word)
    if word in get_language("en").stopwords or not any(reading.part == "NOUN" for reading in found):
        return False
    return not any(reading.part == unless_also or reading.tag in ("VBZ", "VBD", "VBG") for reading in found)
