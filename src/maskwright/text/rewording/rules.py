"""The rules. Each looks at one word of a sentence, and offers rewordings there."""

from collections.abc import Iterator
from functools import cache
from importlib import resources

import regex

from maskwright.text.languages import get_language
from maskwright.text.lexicon import is_known, is_medical, word_list
from maskwright.text.rewording.sentences import Rewording, Sentence, cased, split_sentences


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_SUBJECTS, _BE, _HAVE = _set("he she we i it they there you"), _set("is are was were"), _set("has have had will")
_DETERMINERS = _set("the a an this that these those his her their its my our your some any no each every all both")
_NEGATIONS = _set("no not denies denied deny without negative never nor neither")
_PREPOSITIONS = _set("of in on at to for with from into through over under by within during after before along")
_SUBORDINATORS = _set("and or but which who where when while once if as so then including although because however")
_CONNECTIVES = _set("also then next subsequently now finally additionally however but and so yes first")
_REPORTING = _set("states stated says said reports reported believes thinks think feels understands suggest showed")
_SIMILAR = {
    "in": "within inside into",
    "into": "inside",
    "within": "in inside",
    "on": "upon onto",
    "upon": "on",
    "onto": "on",
    "with": "using having",
    "using": "with",
    "through": "via",
    "via": "through",
    "under": "beneath",
    "after": "following once",
    "which": "that",
    "who": "that",
    "inside": "in within",
    "over": "across",
    "around": "about",
    "toward": "towards",
    "towards": "toward",
}
_AMOUNTS = _set("few little lot couple bit day week month year minute while half second number result")
_LONGEST_ITEM = 4  # words, in a list


def find_rewordings(text: str, is_terse: bool) -> Iterator[Rewording]:
    """They overlap, and the caller chooses among them. A terse text, such as a clinical note, may lose articles."""
    yield from _listed(text)
    owners = [
        owner
        for owner, words in (("his", "he|his|him"), ("her", "she|her"))
        if regex.search(rf"(?i)\b(?:{words})\b", text)
    ]
    owner = owners[0] if len(owners) == 1 and is_terse else ""
    for sentence in split_sentences(text):
        yield from _opening(text, sentence, is_terse)
        for index, word in enumerate(sentence.words):
            lower = word.text.lower() if word.text.islower() or (index == 0 and word.text.istitle()) else ""
            if index and word.gap == ", ":
                yield from _list_item(sentence, index, is_terse)
            if (
                sentence.is_number(index)
                and sentence.is_joined(index)
                and sentence.may_be(index - 1, "NN")
                and is_terse
            ):
                yield from sentence.insert(index, "{}", 1.0, "of is was", -2.0)  # "pulse 72"
            if not sentence.is_joined(index + 1):
                continue
            if lower in _SIMILAR and index and (lower not in ("which", "who") or word.gap == " "):
                yield from sentence.replace(index, "{}", 0.8, _SIMILAR[lower], -4.5)
            elif lower in ("the", owner) and lower:
                yield from _article(sentence, index, is_terse, owner)
            elif lower in ("a", "an") and index:
                yield from sentence.replace(index, "{}", 1.6, "one some", -3.5)
                if (
                    is_terse
                    and sentence.lower(index - 1) in _PREPOSITIONS
                    and sentence.lower(index + 1) not in _AMOUNTS
                ):
                    yield from sentence.drop(index, 3.4)
            elif lower in ("and", "or") and index:
                yield from _conjunction(sentence, index)
            elif lower:
                yield from _verb(sentence, index, is_terse)


def _opening(text: str, sentence: Sentence, is_terse: bool) -> Iterator[Rewording]:
    start, end, first = sentence.words[0][:3]
    everything = sentence.between(0, len(sentence.words))
    if (
        first.lower() == "patient"
        and not first.isupper()
        and sentence.is_joined(1)
        and sentence.may_be(1, "VBD", "VBZ")
    ):
        yield from sentence.replace(0, "the patient", 0.5)
    is_heading = all(word.text.isupper() for word in sentence.words)
    last = sentence.words[-1]
    if (
        is_heading
        and text[last.end : last.end + 1] == ":"
        and sentence.may_be(len(sentence.words) - 1, "NN", "NNS")
        and len(first) > 3
        and first.isalpha()
    ):
        yield from sentence.replace(0, f"the {first}", 2.0)
    is_adverb = sentence.may_be(0, "RB") and not sentence.may_be(0, "NN", "JJ")
    if (
        sentence.is_first
        or is_heading
        or is_adverb
        or first.lower() in _CONNECTIVES
        or len(everything) == first.isdigit()
    ):
        return
    head = first.partition("-")[0].lower()
    is_name = first == "I" or head in word_list("titles", "terms", "eponyms", "common_names") - {"doctor", "nurse"}
    is_ordinary = not is_name and (is_known(head, get_language("en")) or (is_terse and is_medical(head)))
    is_letter = len(head) == 1 and first != "A"  # "T-cell"
    lowered = first.lower() if is_ordinary and first == first.capitalize() and not is_letter else first
    for opening in ("In addition", "Additionally", "Furthermore", "Moreover"):
        yield Rewording(start, end, f"{opening.lower() if first.islower() else opening}, {lowered}", 2.2)
    if first.istitle() and everything & {"was", "were"} and not everything & (_CONNECTIVES - {"and"} | _NEGATIONS):
        yield Rewording(start, end, f"{{}}, {lowered}", 1.4, ("Next", "Then"), -1.5)


def _article(sentence: Sentence, index: int, is_terse: bool, owner: str) -> Iterator[Rewording]:
    if sentence.lower(index) == owner:
        yield from sentence.replace(index, "{}", 1.0, "the", -2.5)
        return
    yield from sentence.replace(index, "{}", 0.8, f"this that these {owner}", -6.0)
    is_needed = sentence.lower(index + 1) in ("same", "other", "patient", "following", "most", "time", "use")
    if is_terse and not is_needed and (index == 0 or sentence.lower(index - 1) in _PREPOSITIONS | {"and"}):
        yield from sentence.drop(index, 3.2 if index else 2.4)
    elif is_terse and not is_needed and sentence.may_be(index - 1, "VB", "VBG", "VBD") and sentence.is_joined(index):
        yield from sentence.drop(index, 3.8)


def _conjunction(sentence: Sentence, index: int) -> Iterator[Rewording]:
    earlier, after = sentence.between(index - 12, index), sentence.lower(index + 1)
    if (sentence.is_number(index - 1) and sentence.is_number(index + 1)) or earlier & _set(
        "between both either whether"
    ):
        return
    if sentence.lower(index + 2) == "half":
        return
    is_verb = after in _BE | _HAVE or (
        sentence.may_be(index + 1, "VBD", "VBN", "VBZ") and not sentence.may_be(index + 1, "NN", "NNS")
    )
    has_object = sentence.is_joined(index + 2) and sentence.lower(index + 2) not in _PREPOSITIONS | _BE | _SUBORDINATORS
    is_verb |= sentence.may_be(index + 1, "VBZ") and (has_object or sentence.lower(index - 2) in _SUBJECTS)
    if sentence.lower(index) == "or":
        is_noun = sentence.may_be(index + 1, "NN", "NNS", "JJ") and not is_verb
        if earlier & _set("no denies denied without") and is_noun:
            yield from sentence.insert(index + 1, "any", 1.6)
        return
    before, word, following = sentence.words[index - 1 : index + 2]
    auxiliary = next((i for i in range(index - 1, index - 14, -1) if sentence.lower(i) in _BE), -9)
    is_passive = sentence.may_be(auxiliary + 1, "VBN") or sentence.may_be(auxiliary + 2, "VBN")
    has_no_object = not sentence.is_joined(index + 2) or sentence.lower(index + 2) in _PREPOSITIONS | {"and", "using"}
    starts_clause = (
        sentence.between(index + 1, index + 9) & (_BE | _HAVE) or after in _SUBJECTS | _PREPOSITIONS | _SUBORDINATORS
    )
    if after in _SUBJECTS and word.gap in (" ", ", "):
        yield Rewording(before.start, following.end, f"{before.text}; {following.text}", 1.0)
    elif sentence.may_be(index + 1, "VBN") and is_passive and has_no_object and not earlier & _NEGATIONS:
        yield from sentence.insert(index + 1, sentence.lower(auxiliary), 1.0)  # "was prepped and was draped"
    elif not (is_verb or starts_clause or after in _CONNECTIVES or _NEGATIONS & {*earlier, after}):
        if not (sentence.may_be(index + 1, "VB") and sentence.lower(index + 2) in _DETERMINERS):
            yield from sentence.replace(index, "as well as", 1.3)
        if (
            sentence.may_be(index - 1, "NN", "NNS")
            and not sentence.may_be(index - 1, "JJ")
            and not sentence.may_be(index + 1, "VB", "VBG")
        ):
            yield from (
                new for words in ("along with", "together with", "plus") for new in sentence.replace(index, words, 1.4)
            )
    if after not in _CONNECTIVES and not _NEGATIONS & {*earlier, after}:
        yield from sentence.insert(index + 1, "also", 2.0)
        if is_verb:
            yield from sentence.insert(index + 1, "{}", 0.8, "then subsequently", -2.0)


def _list_item(sentence: Sentence, index: int, is_terse: bool) -> Iterator[Rewording]:
    """Repeat a list's conjunction, or its "no", before one of its items."""
    words, item_start, end = sentence.words, index, index + 1
    if sentence.lower(index) in _SUBJECTS | _BE | _HAVE | _PREPOSITIONS | _SUBORDINATORS:
        return
    while end < len(words) and sentence.lower(end) not in _SUBORDINATORS and end - item_start <= _LONGEST_ITEM:
        item_start, end = end if words[end].gap == ", " else item_start, end + 1
    conjunction, earlier = sentence.lower(end), sentence.between(index - 30, index)
    is_list = end - item_start <= _LONGEST_ITEM and not sentence.between(index, end) & (_BE | _HAVE | _SUBJECTS)
    is_first_comma = not any(word.gap == ", " for word in words[max(1, index - 30) : index])
    is_introduced = sentence.lower(0) in _PREPOSITIONS | _SUBORDINATORS | _CONNECTIVES or sentence.may_be(
        0, "VBG", "RB"
    )
    if (is_first_comma and is_introduced and index < 10) or (
        "-" in sentence.lower(index - 1) and sentence.is_number(index)
    ):
        return
    if sentence.lower(index) == "no" and "no" in earlier:
        yield from sentence.insert(index, "and", 1.4)
    elif is_list and conjunction in ("and", "or"):
        if (
            conjunction == "or"
            and "no" in earlier
            and not earlier & {"with", "of"}
            and sentence.lower(index) not in _DETERMINERS
        ):
            yield from sentence.insert(index, "no", 1.5)
        yield from sentence.insert(index, conjunction, 1.9)
    elif is_terse and _is_negated_series(sentence, index):
        yield from sentence.insert(index, "no", 2.0)
    elif is_terse and not earlier & _NEGATIONS and not sentence.between(index - 30, index + 12) & (_BE | _HAVE):
        yield from sentence.insert(index, "and", 2.2)  # "Soft, nontender, no masses."


def _is_negated_series(sentence: Sentence, index: int) -> bool:
    """As in "no fever, chills, cough": only nouns since the "no", and another item after this one."""
    start = next((i for i in range(index - 1, index - 14, -1) if sentence.lower(i) == "no"), None)
    end = next(
        (i for i in range(index + 1, min(index + 3, len(sentence.words))) if sentence.words[i].gap == ", "), None
    )
    if start is None or end is None:
        return False
    return all(
        sentence.may_be(i, "NN", "NNS") and not sentence.may_be(i, "JJ", "VBN") for i in range(start + 1, end + 1)
    )


def _verb(sentence: Sentence, index: int, is_terse: bool) -> Iterator[Rewording]:
    word, before, after = sentence.lower(index), sentence.lower(index - 1), sentence.lower(index + 1)
    if after in _NEGATIONS:
        return
    if word in _REPORTING and after in _SUBJECTS - {"it", "you"}:
        yield from sentence.insert(index + 1, "that", 0.5)
    elif word in _REPORTING and after == "that" and sentence.lower(index + 2) in _SUBJECTS:
        yield from sentence.drop(index + 1, 0.5)
    elif (
        word in ("denies", "denied", "without")
        and sentence.may_be(index + 1, "NN", "NNS", "JJ")
        and not sentence.may_be(index + 1, "VBG")
    ):
        yield from sentence.insert(index + 1, "any", 0.7)
    elif word in ("denies", "denied") and after == "any":
        yield from sentence.insert(index + 1, "having", 0.9)
    elif word in _BE | _HAVE and index and after not in _SUBJECTS | _CONNECTIVES and before not in _CONNECTIVES:
        is_state = sentence.is_number(index + 1) or (
            sentence.may_be(index + 1, "JJ") and not sentence.may_be(index + 1, "VBN", "VBG")
        )
        if word in _BE and is_state and is_terse and before not in _SUBJECTS - {"there"} | {"patient", "this"}:
            yield from (
                new for words in ("noted to be", "found to be") for new in sentence.insert(index + 1, words, 1.3)
            )
        if (
            word in _BE
            or sentence.may_be(index + 1, "VB" if word == "will" else "VBN")
            or after in ("had", "been", "be", "have")
        ):
            is_first = sentence.is_first or sentence.between(0, len(sentence.words)) & {"then", "also", "subsequently"}
            if not is_first:
                yield from sentence.insert(index + 1, "{}", 1.0, "then also subsequently", -2.0)
            if sentence.may_be(index + 1, "VBN", "VBG", "JJ") or word in _HAVE or before == "there":
                yield from sentence.insert(index + 1, "also", 3.0)


def _listed(text: str) -> Iterator[Rewording]:
    pattern, table = _table()
    for match in pattern.finditer(text, overlapped=True):
        old = match[0]
        new = table[old.lower().replace("’", "'")].replace("'", "’" if "’" in text else "'")
        is_heading = old[-1] in ":."
        if not is_heading or (
            old[0].isupper() and not text[max(0, match.start() - 2) : match.start()].rstrip(" ")[-1:].isalpha()
        ):
            end = match.end() - is_heading  # the mark stays as it is
            yield Rewording(
                match.start(), end, cased(old, new[: len(new) - is_heading]), 1.6 if is_heading else 0.9, is_listed=True
            )


@cache
def _table() -> tuple["regex.Pattern[str]", dict[str, str]]:
    lines = (resources.files("maskwright.text") / "lists" / "thesaurus" / "rewordings.txt").read_text(encoding="utf-8")
    table = {old: new for old, _, new in (line.partition(" > ") for line in lines.splitlines())}
    phrases = "|".join(regex.escape(old).replace("'", "['’]") for old in sorted(table, key=len, reverse=True))
    return regex.compile(rf"(?<![\w'’\-])(?ai:{phrases})(?![\w'’\-])"), table
