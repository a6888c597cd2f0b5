"""Hidden strings, and a search for all their forms: in any case, unaccented, inflected, joined, split or in part."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

import regex

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.find.patterns import SECRET_SURROGATE, has_unit
from maskwright.deidentification.link.endings import endings
from maskwright.deidentification.link.passwords import Passwords
from maskwright.deidentification.words.ambiguous import Place
from maskwright.deidentification.words.lexicon import is_common, is_known, is_medical, is_proper, plain, word_list
from maskwright.result import Span
from maskwright.text.characters import UNSPACED, is_unspaced
from maskwright.text.languages import Language, is_stopword
from maskwright.text.splice import without_ranges

_LETTER = rf"[\p{{L}}--{UNSPACED}]"
TOKEN = regex.compile(rf"{_LETTER}(?:[\p{{M}}\p{{Cf}}]*+{_LETTER})*+\p{{M}}*+|\p{{N}}++|{UNSPACED}\p{{M}}*+", regex.V1)
POSSESSIVE = regex.compile(r"(?i)(?<=\w ?['’])s\b")
_HUMP = regex.compile(r"(?<=\p{L}{2}\p{Ll})(?<!Mac|Van|Del|Fitz)(?=\p{Lu}\p{Ll}{2})")  # in "JohnSmith"
_IN_LONGER_NUMBER = regex.compile(r"(?<=\d[.,:])|\d++[.,:]\d")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
_DISTINCTIVE_LENGTH = 6  # a shorter number or code, such as an age, means something else in another row
_MAX_PHRASE = 200  # letters and digits; a longer mention is searched for only by its words
_MAX_GAP, _MAX_JOINED = 3, 48  # characters: between two words of a form, and of a word that is searched inside


class _Form(NamedTuple):
    name: str  # the same for all spellings
    label: str
    is_ambiguous: bool  # it is an ordinary word or phrase too
    was_lower_case: bool
    is_guess: bool = False  # only its capital letter suggests that it is a name


class Secrets:
    """The secrets of one row, or the distinctive ones of a whole corpus."""

    def __init__(self, language: Language, of_one_row: bool) -> None:
        self._language, self._of_one_row = language, of_one_row
        self._words: dict[str, _Form] = {}
        self._phrases: dict[str, _Form] = {}  # by their letters and digits alone
        self._symbols: dict[str, str] = {}
        self._sorted: list[str] = []
        self._passwords = Passwords(language, of_one_row)
        self._last_four: dict[str, str] = {}  # the labels of the numbers that end in these digits

    def add(self, mention: str, label: str, is_guess: bool = False) -> None:
        """Adds a secret. A guess is not looked for in lower case in other rows, since "Meatus" may be only a word."""
        words, kind = TOKEN.findall(POSSESSIVE.sub("", mention)), kinds.kind_named(label)
        if kind == kinds.SECRET:
            self._passwords.add(mention, label)
            return
        if kind == kinds.PERSON:
            words = [part for word in words for part in _HUMP.split(word)]
        if not words and mention.strip() and self._of_one_row:
            self._symbols[mention.strip()] = label
        if len(words) == 1 and words[0][0].isalpha() and not is_unspaced(words[0]):
            self._add_word(words[0], label, True, is_guess)
        elif words:
            self._add_phrase(words, label, kind)
            if kind in (kinds.EMAIL_ADDRESS, kinds.USERNAME):
                words, label = TOKEN.findall(mention.lstrip("@").partition("@")[0]), kinds.PERSON
                words = [word for word in words if len(word) > 3 and not is_known(word, self._language)]
            for word in words if kind in (None, kinds.EMAIL_ADDRESS, kinds.USERNAME, *kinds.NAMED) else ():
                self._add_word(word, label, False, is_guess)

    def find(self, text: str) -> Iterator[Span]:
        """Every occurrence of a form, with the label of its secret. They may overlap."""
        found, stay = self._find(text), [match.span() for match in SECRET_SURROGATE.finditer(text)]
        return iter(without_ranges(text, found, stay)) if stay else found

    def _find(self, text: str) -> Iterator[Span]:
        tokens = list(TOKEN.finditer(text)) if self._words or self._phrases else []
        yield from self._passwords.find(text)
        yield from self._find_phrases(text, tokens)
        for token in tokens if self._last_four else ():
            if (label := self._last_four.get(token[0])) and not self._is_measure(text, *token.span()):
                yield Span(*token.span(), label)
        for token in tokens if self._words else ():
            for start, end, form in self._parts(token[0]):
                start, end = token.start() + start, token.start() + end
                is_whole = token.end() - end <= 2 and start == token.start()
                if not is_whole or self._counts_here(form, Place(text, *token.span()), end < token.end()):
                    yield Span(start, end, form.label)
        for symbols, label in self._symbols.items():
            yield from (Span(*match.span(), label) for match in regex.finditer(regex.escape(symbols), text))

    def split(self, word: str) -> list[tuple[int, int, str]]:
        """The hidden words inside a word, as in "idabrandt" and "Brandts": where each is, and its usual spelling."""
        parts = self._parts(word)
        if len(parts) == 1 and word.isascii() and len(word) <= _MAX_JOINED and not is_proper(word):
            # The detector may have found the joined word by itself, and it is still the same person.
            inner, rest = self._inside(word.lower(), whole=False)
            is_sure = any(end - start > 3 and not form.is_ambiguous for start, end, form in inner)
            parts = (
                inner
                if is_sure and not is_known(word, self._language) and all(len(piece) == 1 for piece in rest)
                else parts
            )
        return [(start, end, form.name) for start, end, form in parts]

    def holds(self, new: str) -> bool:
        """Whether a surrogate would be, or contain, a secret."""
        return bool(self._parts(new)) or any(self.find(new))

    def is_inside(self, new: str) -> bool:
        """Whether a search for plain text would find a secret in a new word, as it finds "Jean" in "Jeanette"."""
        folded, shortest = plain(new[:_MAX_JOINED]), 3 if self._of_one_row else 4
        ranges = ((start, end) for start in range(len(folded)) for end in range(start + shortest, len(folded) + 1))
        return any(folded[start:end] in self._words for start, end in ranges)

    def _add_word(self, word: str, label: str, alone: bool, is_guess: bool) -> None:
        folded, kind, language = plain(word), kinds.kind_named(label), self._language
        if not word[0].isalpha() or (len(folded) < 2 and not (alone and self._of_one_row)):
            return
        is_person = kind == kinds.PERSON
        if kind and not is_person and (is_generic(folded) or (folded in language.stopwords and not word.isupper())):
            return
        is_word = is_common(word, language) or (is_known(word, language) and not (is_person and is_proper(word)))
        is_ambiguous = is_word or len(folded) < 2 or is_stopword(folded)
        if not alone and not self._names_by_itself(word, kind, is_ambiguous):
            return
        is_ambiguous |= len(folded) <= 2 and not self._of_one_row
        for spelling in {folded, plain(word.lower().translate(_UMLAUTS))}:
            known = self._words.get(spelling)
            new = _Form(folded, label, is_ambiguous, word.islower(), is_guess and not self._of_one_row)
            self._words[spelling] = _combined(known, new) if known else new

    def _names_by_itself(self, word: str, kind: str | None, is_ambiguous: bool) -> bool:
        """Whether one word of a longer mention identifies by itself, as nearly every word of a person's name does."""
        folded = plain(word)
        if folded in word_list("terms") and not self._of_one_row:
            return False
        if kind == kinds.PERSON:
            is_link = folded in ("and", "the", "of") or (folded in word_list("particles") and not word[0].isupper())
            return not (is_link or folded in word_list("titles", "after_names", "roles", "unit_words"))
        if kind is None:  # a label of the user's own
            return not is_generic(folded) and (not is_ambiguous or (word[0].isupper() and not is_stopword(folded)))
        return not (is_ambiguous or is_generic(folded) or len(folded) < 3 or is_medical(word))

    def _add_phrase(self, words: list[str], label: str, kind: str | None) -> None:
        key, is_prose = "".join(map(plain, words)), all(word[0].isalpha() for word in words)
        is_distinctive = len(key) >= _DISTINCTIVE_LENGTH or (is_prose and (len(key) > 3 or is_unspaced(key)))
        if len(key) > _MAX_PHRASE or not (self._of_one_row or (is_distinctive and len(key) > 1)):
            return
        is_ambiguous = is_prose and not is_unspaced(key) and kind != kinds.PERSON
        is_ambiguous = is_ambiguous and kind is not None and all(is_known(word, self._language) for word in words)
        form = _Form(key, label, is_ambiguous, "".join(words).islower())
        for ending in endings(key, kind)[:1] if self._of_one_row else ():
            if not regex.fullmatch(r"\d\d00|(?:19|20)\d\d", ending):  # more likely an amount or a year
                self._last_four.setdefault(ending, label)
        is_phone = kind == kinds.PHONE_NUMBER and key.isdigit()
        for spelling in {key, key[-7:], key[-10:]} if is_phone else {key}:  # without its country or area code
            self._phrases[spelling] = _combined(self._phrases[spelling], form) if spelling in self._phrases else form

    def _find_phrases(self, text: str, tokens: list["regex.Match[str]"]) -> Iterator[Span]:
        if len(self._sorted) != len(self._phrases):
            self._sorted = sorted(self._phrases)
        folded = [plain(token[0]) for token in tokens] if self._sorted else []
        for first in range(len(folded)):
            key = ""
            for last in range(first, len(folded)):
                key += folded[last]
                index = bisect_left(self._sorted, key)
                if index == len(self._sorted) or not self._sorted[index].startswith(key):
                    break
                if last > first and len(text[tokens[last - 1].end() : tokens[last].start()].strip()) > _MAX_GAP:
                    break
                start, end = tokens[first].start(), tokens[last].end()
                if (form := self._phrases.get(key)) and self._is_phrase(form, text[start:end], first == last):
                    is_short_code = form.label == kinds.ID and key.isdigit() and len(key) <= 4
                    if not (is_short_code and self._is_measure(text, start, end)):
                        yield Span(start, end, form.label)

    def _is_measure(self, text: str, start: int, end: int) -> bool:
        """Whether digits that equal a short code are a dose, or part of a decimal or a time."""
        return has_unit(text, end, self._language) or bool(_IN_LONGER_NUMBER.match(text, start))

    def _is_phrase(self, form: _Form, found: str, is_one_word: bool) -> bool:
        if is_one_word and found.isalpha() and not is_unspaced(found):  # "A. S." is not "as"
            return len(found) > 3 and not is_known(found, self._language)
        return not form.is_ambiguous or self._of_one_row or form.was_lower_case or not found.islower()

    def _counts_here(self, form: _Form, place: Place, is_inflected: bool) -> bool:
        word = place.text[place.start : place.end]
        if not self._of_one_row and word.isupper() and len(word) <= 3 and form.label == kinds.PERSON:
            return place.text.isupper() and not form.is_ambiguous  # "ANA" and "TED" are terms
        if form.is_guess and word.islower() and not form.was_lower_case:
            return False
        if not (form.is_ambiguous or (is_inflected and is_known(word, self._language))):
            return True
        if not kinds.kind_named(form.label) and form.was_lower_case and not is_stopword(form.name):  # such as a drug
            return self._of_one_row or len(word) >= _DISTINCTIVE_LENGTH
        if is_inflected and not word.istitle():
            return False
        return place.reads_as_name(self._of_one_row, form.was_lower_case)

    def _parts(self, word: str) -> list[tuple[int, int, _Form]]:
        folded = plain(word)
        if folded in self._words:
            return [(0, len(word), self._words[folded])]
        if not (3 < len(folded) <= _MAX_JOINED and word[0].isalpha()):
            return []
        for ending in ("s", "es"):
            if folded.endswith(ending) and len(stem := folded.removesuffix(ending)) > 2 and stem in self._words:
                return [(0, len(word) - len(ending), self._words[stem])]
        if is_known(word, self._language) or (is_proper(word) and not self._of_one_row):
            return []
        parts, rest = self._inside(folded)
        if (rest or len(parts) < 2) and not self._of_one_row and is_medical(word):  # as "brandttomas" seems to be
            return []
        sure = [form for _, _, form in parts if not (form.is_ambiguous or form.is_guess)]
        longest = max((len(form.name) for form in sure), default=0)
        is_explained = all(is_known(piece, self._language) or (len(piece) <= 2 and longest > 3) for piece in rest)
        if self._of_one_row:
            is_joined = longest > 3 or (
                parts and all(len(piece) < 2 or is_known(piece, self._language) for piece in rest)
            )
        else:
            is_joined = is_explained and (longest > 4 or (len(parts) > 1 and bool(sure)))
        offsets = [index for index, character in enumerate(word) for _ in plain(character)] + [len(word)]
        if not is_joined or len(offsets) != len(folded) + 1:
            return []
        return [(offsets[start], offsets[end], form) for start, end, form in parts]

    def _inside(self, folded: str, whole: bool = True) -> tuple[list[tuple[int, int, _Form]], list[str]]:
        """The secret words in a word, from the left and longest first, and the pieces that are left."""
        parts, rest, start, cursor = [], [], 0, 0
        while start < len(folded):
            end = next(
                (
                    end
                    for end in range(len(folded) - (not whole and not start), start + 2, -1)
                    if folded[start:end] in self._words
                ),
                0,
            )
            if end:
                parts.append((start, end, self._words[folded[start:end]]))
                rest.append(folded[cursor:start])
                cursor = end
            start = end or start + 1
        return parts, [piece for piece in [*rest, folded[cursor:]] if piece]


def is_generic(folded: str) -> bool:
    """Whether a word of a name only says what kind of thing is named, as "Street" and "Hospital" do."""
    lists = (
        "organisation_heads place_heads street_words street_words_before street_words_after unit_words address_words"
    )
    return folded in word_list(*lists.split())


def _combined(first: _Form, second: _Form) -> _Form:
    """One form for two with the same spelling. Their order makes no difference, so neither does that of the rows."""
    chosen = min(first, second, key=lambda form: (kinds.kind_named(form.label) != kinds.PERSON, form))
    was_lower_case, is_guess = first.was_lower_case or second.was_lower_case, first.is_guess and second.is_guess
    return chosen._replace(was_lower_case=was_lower_case, is_guess=is_guess)
