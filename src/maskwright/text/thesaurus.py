"""The English thesaurus in lists/thesaurus/, whose README gives the format, and its synonyms for a text."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import NamedTuple

import regex

from maskwright.text.inflection import Reading, inflect, readings
from maskwright.text.neighbours import WORD, Neighbours
from maskwright.text.words import Phrases

MAX_ENTRY_WORDS = 4
_FILES = {"verbs": "VERB", "nouns": "NOUN", "adjectives": "", "others": ""}  # each with the part of speech to inflect
_ENTRY = regex.compile(r"(?:\[(?P<before>.+?)\] )?(?P<group>[^>\[]+?)(?: > (?P<more>[^\[]+?))?(?: \[(?P<after>.+)\])?")
_WORD = regex.compile(WORD.pattern)  # unlike re's, regex's \w includes combining marks


class Synonym(NamedTuple):
    """A word that may replace one of a text."""

    start: int
    end: int
    text: str  # in lower case
    lemma: str  # the same for all forms of this word
    doubt: int  # 0 if it fits the usual senses of the old word, 1 if it fits some, and 2 if it fits few
    in_context: bool = False  # its entry asks for the neighbours that the old word has
    unsure_tense: bool = False  # the old verb, such as "put", may be in the present or in the past


@dataclass(frozen=True)
class Entry:
    alternatives: tuple[str, ...]  # each ends in a "?" for each degree of doubt
    before: str | None
    after: str | None


class Thesaurus:
    def __init__(self) -> None:
        self.entries: dict[tuple[str, str], list[Entry]] = defaultdict(list)  # by part of speech and headword
        self._adjectives: set[str] = set()
        for name, part in _FILES.items():
            for line in _lines(name):
                match = _ENTRY.fullmatch(line)
                assert match, line
                group, more = match["group"].split(", "), match["more"].split(", ") if match["more"] else []
                for member in group:
                    alternatives = (*(other.partition("/")[0] for other in group if other != member), *more)
                    for spelling in member.split("/"):
                        self.entries[part, spelling].append(Entry(alternatives, match["before"], match["after"]))
                if name == "adjectives":
                    self._adjectives.update(_WORD.findall(" ".join(group + more)))
        self._fixed = Phrases(_lines("fixed"))

    def synonyms(self, text: str) -> Iterator[Synonym]:
        """Finds synonyms for every word of a text, in its form."""
        text = "".join(c if len(c := character.lower()) == 1 else character for character in text).replace("’", "'")
        matches, fixed = list(_WORD.finditer(text)), list(self._fixed.find(text))
        in_fixed = {offset for start, end in fixed for offset in range(start + 1, end)}
        for first in range(len(matches)):
            for last in range(first, min(first + MAX_ENTRY_WORDS, len(matches))):
                if last > first and text[matches[last - 1].end() : matches[last].start()] != " ":
                    break
                start, end = matches[first].start(), matches[last].end()
                if start not in in_fixed and end not in in_fixed:  # "of course" changes whole or not at all
                    yield from (own for found in self._of_range(text, start, end) for own in _new_word(found, text))

    def _of_range(self, text: str, start: int, end: int) -> Iterator[Synonym]:
        old = text[start:end]
        head, space, rest = old.partition(" ")
        forms = [Reading(old, "", "")]
        for lemma, part, tag in readings(head):
            if part == "VERB" or (part == "NOUN" and not rest):
                forms.append(Reading(lemma + space + rest, part, tag))
        unsure_tense = {"VB", "VBD"} <= {form.tag for form in forms}
        around = Neighbours.of(text, start, end)
        for form in forms:
            for entry in self.entries.get((form.part, form.lemma), ()):
                if not around.satisfy(entry.before, entry.after, self._adjectives):
                    continue
                in_context = any(condition and condition[0] != "!" for condition in (entry.before, entry.after))
                if around.rule_out(form, in_context):
                    continue
                if form.part == "NOUN" and around.make_compound(entry.before, entry.after):
                    continue  # such pairs are mostly fixed terms
                for alternative in entry.alternatives:
                    lemma, doubt = alternative.rstrip("?"), alternative.count("?")
                    if new := _inflected(lemma, form):
                        is_verb = form.part == "VERB"
                        yield Synonym(start, end, new, lemma, doubt, in_context, unsure_tense and is_verb)


def _inflected(lemma: str, like: Reading) -> str | None:
    head, space, rest = lemma.partition(" ")
    new = inflect(head, like.tag) if like.part else head
    return new and new + space + rest


@cache
def english_thesaurus() -> Thesaurus:
    return Thesaurus()


def _lines(name: str) -> list[str]:
    path = resources.files(__package__) / "lists" / "thesaurus" / f"{name}.txt"
    return path.read_text(encoding="utf-8").splitlines()


def _new_word(synonym: Synonym, text: str) -> Iterator[Synonym]:
    """Yields the one word in which an entry differs from the text, as "with" for "compared to"."""
    start = synonym.start
    for old, new in zip(text[start : synonym.end].split(" "), synonym.text.split(" "), strict=True):
        if old != new:
            yield synonym._replace(start=start, end=start + len(old), text=new)
        start += len(old) + 1
