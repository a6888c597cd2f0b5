"""Finds the identifiers in a row's other cells. A short cell has no context, so its column's name stands in for one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import regex

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.find.annotation import AnnotatedWord, is_usual_first_or_last_name, read_words
from maskwright.deidentification.find.cell_names import (
    is_amount,
    is_key,
    is_measure,
    is_prose,
    is_serial,
    is_technical,
    kind_of_name,
)
from maskwright.deidentification.find.finder import Detector
from maskwright.deidentification.words.gazetteer import known_places, regions
from maskwright.deidentification.words.lexicon import is_known, word_list
from maskwright.io.other_cells import Cell, Use, words_of
from maskwright.result import Finding
from maskwright.text.languages import Language, get_language
from maskwright.text.patterns import is_missing_value
from maskwright.text.splice import merge_spans

_CONTACTS = frozenset([kinds.EMAIL_ADDRESS, kinds.URL, kinds.IP_ADDRESS, kinds.IBAN_CODE, kinds.SECRET])
_NUMBERS = frozenset([kinds.ID, kinds.PHONE_NUMBER, kinds.CREDIT_CARD, kinds.US_SSN, kinds.AGE, kinds.MONEY])
_NUMBER = regex.compile(r"[+\-]?(?P<whole>\d*+)(?:\.0|(?P<fraction>[.,]\d++(?:[eE][+\-]?\d++)?))?")
_TIMESTAMP = regex.compile(r"[12]\d{3}-[01]\d-[0-3]\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d++)?(?:Z|[+\-]\d\d:\d\d)?)?")
_EXTENSION = regex.compile(r"(?i)(?:\.[a-z]{2,4})?(?:\.gz)?$")
_LONG_NUMBER = regex.compile(r"(?<!\d)0*+\d{4,}+(?:-\d++)*+|\d++(?:-\d++){2,}+")
_FILE_NAME = regex.compile(r"(?i)[^@:]*+(?<=\w\.(?:csv|docx?|eml|jpe?g|mp[34]|pdf|png|txt|wav|xlsx?))")
# Letters and digits, or small letters and capitals, that take turns as they do in a hash and in no name.
_OPAQUE = regex.compile(r"(?=\S*+$)(?:.*?(?:\d\p{L}|\p{Ll}\p{Lu}(?!\p{Ll}{2}))){2}")
_VERSION = regex.compile(r"v?\d{1,3}(?:\.\d++){2,3}")
_WORDS_OF_PROSE, _WORDS_OF_A_LONG_NAME, _DIGITS_OF_A_CODE, _DIGITS_OF_A_NUMBER = 4, 6, 5, 7
_REMEMBERED = 1 << 14


def may_identify(cell: Cell) -> bool:
    """Whether a cell is worth a search. A short number or a fraction is not, unless its name says what it is."""
    number = _NUMBER.fullmatch(cell.text)
    is_small = number and (number["fraction"] or len(number["whole"]) < 4)
    return not is_small or bool(kind_of_name(cell.name)) or is_amount(cell.name)


def is_free_text(cell: Cell) -> bool:
    """Whether a cell is searched as a row's text is, with the tagger."""
    if cell.use is Use.VALUE and is_prose(cell.name):
        return any(map(str.isalpha, cell.text))
    fewest = {Use.VALUE: _WORDS_OF_PROSE, Use.NAME: _WORDS_OF_A_LONG_NAME}.get(cell.use)
    fewest = _WORDS_OF_PROSE if cell.use is Use.NAME and cell.name else fewest
    return bool(fewest and (len(cell.text.split(maxsplit=fewest)) >= fewest or len(cell.text) > 200))


class CellDetector:
    def __init__(self, detector: Detector) -> None:
        settings = detector.settings
        self._settings, self._detector, self._rules = settings, detector, Detector(settings, None)
        self._language = get_language(settings.language)
        self._in_short = lru_cache(_REMEMBERED)(self._find_in_short)  # most columns repeat their values

    def find(self, cells: Sequence[Cell]) -> list[list[Finding]]:
        """For each cell, its identifiers in order."""
        texts = list(dict.fromkeys(cell.text for cell in cells if is_free_text(cell)))
        in_text = dict(zip(texts, self._detector.find(texts), strict=True))
        return [
            self._by_name(cell.name, cell.text, in_text[cell.text])
            if is_free_text(cell)
            else self._in_short(cell.name, cell.text, cell.use)
            for cell in cells
        ]

    def _find_in_short(self, name: str, text: str, use: Use) -> list[Finding]:
        number = _NUMBER.fullmatch(text.strip())
        if use is Use.TOKEN or is_missing_value(text):
            return []
        if use is Use.PATH or (use is Use.VALUE and _FILE_NAME.fullmatch(text) and not is_key(name)):
            return list(self._in_path(text))
        if use is Use.VALUE and not regex.search("[@/]", text) and (named := self._by_name(name, text, [])):
            return named
        if _TIMESTAMP.fullmatch(text) and self._settings.hides_label(kinds.DATE_TIME):
            return [Finding(0, len(text), kinds.DATE_TIME, 1.0, "date")] * (not self._detector.allows(text))
        if number and (number["fraction"] or len(number["whole"]) < _DIGITS_OF_A_CODE):
            found = []
        else:
            words = read_words(text, self._language)
            found = [own for own in self._rules.find([text])[0] if self._counts(own, name, text, use, words)]
        if use is not Use.VALUE:
            return found if found or name else list(self._long_number("no", text))  # of a key or a heading
        return self._by_name(name, text, found) or list(self._long_number(name, text))

    def _in_path(self, path: str) -> Iterator[Finding]:
        """The identifiers in a file's name. Of a code only the long numbers count, so that "note_001" stays."""
        stem = _EXTENSION.sub("", path, count=1)
        found = []
        for finding in self._rules.find([stem + ".txt"])[0]:
            if finding.label != kinds.ID or _OPAQUE.match(stem[finding.start : finding.end]):
                found.append(finding)
            else:
                numbers = _LONG_NUMBER.finditer(stem, finding.start, finding.end)
                found += (replace(finding, start=number.start(), end=number.end()) for number in numbers)
        without_digits = self._rules.find([regex.sub(r"\d", "_", stem) + ".txt"])[0]  # a code swallows the names in it
        for finding in merge_spans([*found, *(own for own in without_digits if own.label in kinds.NAMED)]):
            written = stem[finding.start : finding.end]
            is_abbreviation = finding.recognizer == "unknown_word" and (len(written) < 5 or written.isupper())
            if written and not is_abbreviation:
                yield replace(finding, end=finding.start + len(written))

    def _by_name(self, name: str, text: str, found: list[Finding]) -> list[Finding]:
        """The whole cell, if its name says what it is. What was `found` stands if it is of a more exact kind."""
        kind = kind_of_name(name) or (kinds.PERSON if name.endswith("name") and not is_technical(name) else None)
        start, end = len(text) - len(text.lstrip()), len(text.rstrip().removesuffix(".0"))
        if not kind or self._detector.allows(text) or not self._is_of_kind(kind, name, text):
            return found
        if kind in kinds.NAMED | {kinds.USERNAME} and any(own.label in _CONTACTS for own in found):
            return found
        if kind == kinds.PERSON and (_OPAQUE.match(text) or not regex.search(r"\p{L}", text)):
            kind = kinds.ID
        elif kind == kinds.PERSON and regex.fullmatch(r"\s*+(?:\S*[\d_]\S*+|\p{Ll}++[.\-][\p{Ll}.\-]++)\s*+", text):
            kind = kinds.USERNAME
        return [Finding(start, end, kind, 1.0, "column_name")] if self._settings.hides_label(kind) else found

    def _is_of_kind(self, kind: str, name: str, text: str) -> bool:
        """Whether a value is what its name says, as "unassigned" is no assignee, and "yes" no e-mail address."""
        words, has_digit = read_words(text, self._language), any(map(str.isdigit, text))
        if kind == kinds.SECRET:
            return text.lower() not in ("true", "false", "yes", "no") and bool(text.strip("*x "))
        if text.strip() in ("0", "1", "0.0", "1.0") and not name.endswith("id"):  # a yes or a no
            return False
        if kind in (kinds.EMAIL_ADDRESS, kinds.URL):
            return "@" in text and " " not in text.strip()
        if kind in _NUMBERS | {kinds.DATE_TIME, kinds.IP_ADDRESS, kinds.IBAN_CODE}:
            return has_digit and len(text.split()) < _WORDS_OF_A_LONG_NAME and sum(w.is_common for w in words) < 2
        if len(words) >= _WORDS_OF_A_LONG_NAME and kind != kinds.STREET_ADDRESS:
            return False
        if name.endswith(("state", "country")) and self._settings.profile:
            return False
        if name.endswith("state"):  # of a ticket as often as of an address
            return text.strip() in regions("states_abbr")
        if not words and kind in (kinds.ORGANIZATION, kinds.NRP):  # the number of a class
            return False
        are_names = list(map(is_usual_first_or_last_name, words))
        is_unknown = any(not _is_ordinary(word, self._language) for word in words)
        if not kind_of_name(name):  # a "name" is a product's or a function's as often as a person's
            return bool(words) and (all(are_names) or (is_unknown and all(word.is_capitalised for word in words)))
        if name.endswith(("location", "place")):  # of a wound or a file too
            return (is_unknown or any(w.is_capitalised and not w.is_common for w in words)) and "/" not in text
        if has_digit or any(are_names) or is_unknown:
            return True
        is_role = any(word.plain in word_list("roles", "organisation_heads") for word in words)
        is_person = kind in (kinds.PERSON, kinds.USERNAME)
        return bool(words) and words[0].is_capitalised and not (is_person and (is_role or len(words) == 1))

    def _counts(self, finding: Finding, name: str, text: str, use: Use, words: Sequence[AnnotatedWord]) -> bool:
        """Whether a finding in a short cell is clear, since such cells are mostly classes, keys and measures."""
        label, written = finding.label, text[finding.start : finding.end]
        if label in _CONTACTS:
            return True
        if is_technical(name) or label == kinds.NRP or (label == kinds.ID and _VERSION.fullmatch(written)):
            return False
        if label in _NUMBERS - kinds.SHIFTED or (label == kinds.DATE_TIME and written.isdigit()):
            if _NUMBER.fullmatch(text.strip()) and not (len(written) == 8 and label == kinds.DATE_TIME):
                return False  # `_long_number` judges it
            is_code = use is Use.VALUE and sum(map(str.isdigit, written)) >= _DIGITS_OF_A_CODE
            is_clear = label not in (kinds.ID, kinds.DATE_TIME) and finding.recognizer != "grouped_digits"
            return is_clear or (is_code and not self._is_row_key(name))
        if label == kinds.DATE_TIME:
            return not (is_measure(name) or _OPAQUE.match(text.replace("T", " ")))
        if label not in kinds.NAMED - {kinds.STREET_ADDRESS}:
            return True
        inside = [word for word in words if finding.start <= word.start < finding.end]
        if _OPAQUE.match(text):
            return False
        if any(_is_listed(word) for word in inside):
            return len(written) > 3 or use is Use.VALUE
        unknown = [word for word in inside if not (_is_ordinary(word, self._language) or word.is_acronym)]
        if use is not Use.VALUE or is_key(name):
            return len(unknown) > 1 and " " in written and label != kinds.MISC
        return not inside or " " in written or any(not word.text.islower() for word in unknown)

    def _long_number(self, name: str, text: str) -> Iterator[Finding]:
        """A bare number that is too long for a count, or that starts with a zero as no count does."""
        number = _NUMBER.fullmatch(text.strip())
        if not number or number["fraction"] or is_measure(name) or is_technical(name) or self._is_row_key(name):
            return
        digits, start = number["whole"], text.index(number["whole"])
        is_code = digits.startswith("0") or is_serial(name) or self._settings.profile
        fewest = _DIGITS_OF_A_CODE if is_code else _DIGITS_OF_A_NUMBER
        is_round = digits.endswith("0000")
        if len(digits) >= fewest and not is_round and self._settings.hides_label(kinds.ID):
            yield from [Finding(start, start + len(digits), kinds.ID, 1.0, "code")] * (not self._detector.allows(text))

    def _is_row_key(self, name: str) -> bool:
        """Whether a column only tells rows apart, so that it stays. Safe Harbor spares no record's number."""
        return is_key(name) and not self._settings.profile


def _is_listed(word: AnnotatedWord) -> bool:
    """Whether a word is a known name. The lists of all locales have nearly every short word in lower case."""
    is_name = word.is_name if word.is_capitalised else len(word.text) > 3 and is_usual_first_or_last_name(word)
    return (is_name or word.plain in known_places()) and not word.is_common


def _is_ordinary(word: AnnotatedWord, language: Language) -> bool:
    """Whether a dictionary has a word, or each part of one such as "WebFetch"."""
    parts = words_of(word.text).split()
    return word.is_known or (len(parts) > 1 and all(is_known(part, language) for part in parts) and not word.is_name)
