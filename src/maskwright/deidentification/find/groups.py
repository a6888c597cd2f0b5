"""Joins labelled words into whole names."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from maskwright.deidentification.find.annotation import TAGGER, AnnotatedWord, is_usual_name
from maskwright.deidentification.find.cues import EMPLOYER_CUE, PLACE_CUE, SURE, is_likely_name, is_never_name
from maskwright.deidentification.labels import LOCATION, MISC, NAMED, NRP, ORGANIZATION, PERSON
from maskwright.deidentification.words import gazetteer
from maskwright.deidentification.words.lexicon import is_proper, word_list
from maskwright.result import Finding
from maskwright.text.inflection import readings

_WARDS = frozenset(["room", "unit", "department", "service", "care", "floor", "suite", "therapy"])
_LONGEST_NAME = 16  # words
_INSIDE_NAME = regex.compile(r"[ \xa0]{1,2}|[\-‐‑_]|\.[ \-]?|['’]s? ?| ?& ?| - |")
_CONNECTORS = frozenset(["of", "for", "and", "the", "upon"])
_AT = regex.compile(r"(?r)\b(?:at|from|to) ")


def join_names(text: str, words: Sequence[AnnotatedWord], medical: bool) -> Iterator[Finding]:
    """Extend each labelled word to the whole of its name, and keep the names that identify something."""
    for order in (words, words[::-1]):
        for word, neighbour in pairwise(order):
            if word.label and not neighbour.label and _continues(text, word, neighbour):
                neighbour.label = word.label
    for group in _groups(text, words):
        if label := _label_of_group(text, group, medical):
            first = next((word for word in group if word.recognizer), group[0])
            score = first.probability if first.recognizer == TAGGER else 1.0
            yield Finding(group[0].start, group[-1].end, label, score, first.recognizer or "adjacent_name")


def _continues(text: str, word: AnnotatedWord, neighbour: AnnotatedWord) -> bool:
    """Whether a word is part of the name beside it: an initial, a surname that is a common word, or "Hospital"."""
    left, right = sorted((word, neighbour), key=lambda each: each.start)
    gap = text[left.end : right.start]
    if not _INSIDE_NAME.fullmatch(gap) or ("." in gap and len(left.text) > 1) or regex.search("['’]", gap):
        return False
    if (
        word.label not in NAMED
        or word.label == NRP
        or (neighbour.plain in word_list("terms") and not neighbour.is_name)
    ):
        return False
    if is_never_name(neighbour) and len(neighbour.text) > 1:
        is_surname = word.label == PERSON and neighbour is right  # "Ann Best"
        return neighbour.tag == word.label and neighbour.text.istitle() and (is_surname or word.label == ORGANIZATION)
    if len(neighbour.text) == 1:
        is_initial = neighbour.is_capitalised and (
            neighbour.text not in "AI" or text[neighbour.end : neighbour.end + 1] == "."
        )
        return word.label == PERSON and (
            is_initial or (word.text.islower() and neighbour is right and neighbour.text not in "abcinruxy")
        )
    if word.label == PERSON and neighbour is right and neighbour.plain in word_list("after_names"):
        return neighbour.is_capitalised
    if not neighbour.is_capitalised:
        if neighbour is right and word.label != PERSON and word.is_capitalised and gap == " ":  # "Leeds hospital"
            return neighbour.plain in word_list("organisation_heads") and not word.is_known
        if word.is_capitalised or word.label != PERSON:
            return word.label == PERSON and neighbour is right and _is_only_noun(neighbour, "last_names")
        return not neighbour.is_medical and (not neighbour.is_known or _is_likely_surname(neighbour, word))
    if neighbour.plain in word_list("titles") or (
        neighbour.is_medical and neighbour.tag != word.label and word.label != PERSON
    ):
        return False
    if not neighbour.is_known or neighbour.tag:
        return not neighbour.is_acronym or word.is_acronym or neighbour.is_name
    if neighbour.starts_sentence and neighbour is left:
        return neighbour.plain in gazetteer.known_names("first_names") and word.label == PERSON
    if neighbour.plain in word_list("organisation_heads", "place_heads", "qualifiers"):
        return True
    return neighbour.is_name if word.label == PERSON or neighbour.text.isupper() else not neighbour.starts_sentence


def _is_likely_surname(word: AnnotatedWord, first: AnnotatedWord) -> bool:
    """Whether a common word in lower case is the rest of a name, as in "ann baker" and "will okafor"."""
    part = "last_names" if word.start > first.start else "first_names"
    return is_likely_name(word, part) or (part == "first_names" and word.plain == "will")


def _is_only_noun(word: AnnotatedWord, part: str) -> bool:
    return is_usual_name(word, part) and {reading.part for reading in readings(word.plain)} == {"NOUN"}


def _groups(text: str, words: Sequence[AnnotatedWord]) -> Iterator[list[AnnotatedWord]]:
    """Runs of labelled words that form one name, with words such as "of" and "van" inside them."""
    group, links = list[AnnotatedWord](), list[AnnotatedWord]()
    for word in words:
        last = (links or group or [word])[-1]
        gap = text[last.end : word.start]
        touches = (
            0 < len(group) < _LONGEST_NAME
            and bool(_INSIDE_NAME.fullmatch(gap))
            and ("." not in gap or len(last.text) <= 2)
        )
        is_link = word.plain in word_list("particles") or (
            word.plain in _CONNECTORS
            and bool(group)
            and (word.tag == ORGANIZATION or _is_head(group[-1], links or [word]))
        )
        if word.label and touches and (word.label == group[-1].label or {word.label, group[-1].label} <= NAMED):
            group, links = [*group, *links, word], []
        elif is_link and touches and len(links) < 2:
            links.append(word)
        else:
            if group:
                yield group
            group, links = [word] if word.label else [], []
    if group:
        yield group


def _is_head(word: AnnotatedWord, links: Sequence[AnnotatedWord]) -> bool:
    return links[0].plain == "of" and word.plain.removesuffix("s") in word_list("organisation_heads", "place_heads")


def _label_of_group(text: str, group: Sequence[AnnotatedWord], medical: bool) -> str | None:
    """The label of a whole name, or None if its words name nothing in particular, as "the Court" and a heading do."""
    labelled = [word for word in group if word.label]
    label = max(
        labelled, key=lambda word: (word.label not in (NRP, MISC), word.tag == word.label, word.probability)
    ).label
    if label not in NAMED or (label == NRP and len(labelled) == 1):
        return label
    heads = [word for word in group if word.plain in word_list("organisation_heads")]
    if medical and all(word.is_known for word in group):  # not the "Emergency Department"
        heads = [word for word in heads if word.plain not in ("department", "service", "services", "team", "group")]
    is_introduced = any(word.label == PERSON and word.tag != PERSON for word in group)
    if heads and len(group) > 1 and not (label == PERSON and heads[0].is_name):
        return ORGANIZATION
    if len(group) == len(group[0].text) == 1 and not is_introduced:  # ":D" is no name, but "B." may be
        return label if label == PERSON and text[group[0].end : group[0].end + 1] == "." and not medical else None
    has_name = any(word.is_name or word.label == NRP for word in labelled if not (word.is_common or word.is_acronym))
    if medical and not (has_name or is_introduced) and {group[0].plain, group[-1].plain} & _WARDS:
        return None
    if medical and not (has_name or is_introduced) and (label == MISC or any(word.is_medical for word in group)):
        return None  # a product
    if all(word.is_acronym or len(word.text) == 1 for word in labelled) and not is_introduced:
        is_cued = EMPLOYER_CUE.match(text, 0, group[0].start)
        if (medical and not is_cued) or (label != PERSON and all(len(w.text) == 1 or w.is_common for w in labelled)):
            return None
    if any(not word.is_known or word.label == NRP or word.plain in gazetteer.known_places() for word in labelled):
        return label
    if is_introduced or (label == PERSON and any(word.is_name or len(word.text) == 1 for word in group)):
        is_eponym = medical and len(group) == 1 and group[0].starts_sentence and group[0].probability < SURE
        return None if is_eponym and not is_introduced else label
    generic = word_list("organisation_heads", "place_heads", "qualifiers")
    if label == MISC or (len(group) == 1 and group[0].plain in generic):
        return None
    is_sure = max(word.probability for word in group) >= SURE and not group[0].text.isupper()
    if medical:
        cues = [EMPLOYER_CUE, PLACE_CUE, *([_AT] if is_sure and len(group) > 1 else [])]
        has_cue = any(cue.match(text, 0, group[0].start) for cue in cues)
        is_place = label == LOCATION and any(is_proper(w.text) or w.plain in word_list("place_heads") for w in group)
        return label if has_cue or (is_sure and is_place and not group[0].starts_sentence) else None
    is_abstract = len(group) > 3 and not any(word.plain in generic for word in group)  # the title of a law or a book
    return label if (is_sure or len(group) > 1) and not is_abstract else None
