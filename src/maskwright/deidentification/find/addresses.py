"""Street addresses: a run of numbers and names, on one line or several, that has a sign of being one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from maskwright.deidentification.labels import DATE_TIME, ID, LOCATION, NAMED, PERSON, PHONE_NUMBER, STREET_ADDRESS
from maskwright.deidentification.words.lexicon import is_known, plain, word_list
from maskwright.result import Finding, Span
from maskwright.text.languages import Language

_PIECE = regex.compile(r"\d++(?:[A-Za-z]{1,2}\b)?|\p{L}[\p{L}\p{M}'’]*+")
_GAP = regex.compile(r"[\s,>#/\-?(]{0,12}|\) ")
_CUE = regex.compile(
    r"(?ir)\b(?:address(?:es)?\b[^.\n]{0,45}?|(?:live[sd]?|living|located|resides?|arrived|stop|meet \w+) (?:at|in|on)"
    r"|(?:sen[dt]|ship(?:ped)?|deliver(?:ed)?|mail(?:ed)?|moved?)(?: \w+){0,2} to|corner of)[\s:?]+"
)
_ON = regex.compile(r"(?ir)\b(?:on|at) ")
_CORNER = regex.compile(r"(?ir)\b(?:the )?(?:corner|intersection) of ")
_MAX_PIECES = 24


class _Piece(NamedTuple):
    start: int
    end: int
    plain: str
    is_number: bool
    is_name: bool  # capitalised, or in no dictionary
    label: str | None  # of the identifier that it is in


def find_addresses(text: str, found: Sequence[Finding], language: Language, medical: bool) -> Iterator[Finding]:
    """The addresses of a text. They may cover names and codes among `found`, its other identifiers."""
    labels: list[str | None] = [None] * len(text)
    for span in found:
        label = "degrees" if span.recognizer == "coordinate_cue" else span.label  # their digits are no postcode
        is_number = span.label in (DATE_TIME, PHONE_NUMBER) and _may_be_house_numbers(text, span)
        labels[span.start : span.end] = [ID if is_number else label] * (span.end - span.start)
    for run in _runs(text, labels, language):
        if len(run) <= 2 * _MAX_PIECES and (address := _address_in(text, run, medical)):
            corner = _CORNER.match(text, 0, address[0].start)
            yield Finding(
                corner.start() if corner else address[0].start, address[-1].end, STREET_ADDRESS, 1.0, "address"
            )


def _may_be_house_numbers(text: str, span: Span) -> bool:
    """Whether a year, or two numbers like a telephone's, may be the start or the end of an address."""
    written = text[span.start : span.end]
    is_before_name = regex.compile(r" \p{Lu}").match(text, span.end)
    return bool(regex.fullmatch(r"\d{4}", written) or (regex.fullmatch(r"\d{2,5} \d{2,5}", written) and is_before_name))


def _runs(text: str, labels: Sequence[str | None], language: Language) -> Iterator[list[_Piece]]:
    """Runs of numbers, names and words for streets."""
    words = word_list("street_words", "street_words_before", "street_words_after", "unit_words", "particles")
    run = list[_Piece]()
    for match in _PIECE.finditer(text):
        word, label = match[0], labels[match.start()]
        is_name = word[0].isupper() or (word[0].isalpha() and (label in NAMED or not is_known(word, language)))
        piece = _Piece(*match.span(), plain(word), word[0].isdigit(), is_name, label)
        gap = text[run[-1].end : piece.start] if run else ""
        if run and (
            (run[-1].is_number and len(run[-1].plain) < 5)
            or len(run[-1].plain) == 1
            or (len(run[-1].plain) <= 4 and run[-1].plain in words)
        ):
            gap = (
                gap.removeprefix(".")
                if piece.is_number or word == "and" or piece.plain not in language.stopwords
                else gap
            )
        is_crossing = piece.plain == "and" and bool(run) and run[-1].plain != "and" and gap == " "
        belongs = (piece.is_number or is_name or piece.plain in words or is_crossing) and label in (None, ID, *NAMED)
        if piece.plain in language.stopwords and word.istitle() and not is_crossing:
            belongs = False
        if run and not (belongs and _GAP.fullmatch(gap)):
            yield run
            run = []
        if belongs:
            run.append(piece)
    if run:
        yield run


def _address_in(text: str, run: list[_Piece], medical: bool) -> list[_Piece]:
    """The part of a run that is an address, if any."""
    signs = [index for index in range(len(run)) if _is_sign(text, run, index, medical)]
    numbers = [index for index, piece in enumerate(run) if piece.is_number]
    names = [piece for piece in run if piece.label in NAMED]
    if not signs and numbers and names and not medical:
        has_cue = _CUE.match(text, max(0, run[0].start - 70), run[0].start) and (len(run) > 2 or numbers[0] > 0)
        postcodes = [i for i in numbers if regex.fullmatch(r"\d{5}|(?!19|20)\d{4}", run[i].plain)]
        has_postcode = any(piece.label == LOCATION for i in postcodes for piece in run[max(0, i - 2) : i + 2])
        has_house = len(numbers) > 1 and any(
            run[i].is_number and run[i + 1].label in NAMED for i in numbers[:1] if i + 1 < len(run)
        )
        is_street = numbers[0] == len(run) - 1 > 0 and _ON.match(text, 0, run[0].start) and not _is_year(run[-1])
        if (
            has_cue
            or has_postcode
            or is_street
            or (has_house and len(names) > 1 and "\n" in text[run[0].start : run[-1].end])
        ):
            signs = [0 if has_cue or is_street else numbers[0]]
    if not signs:
        return []
    first = min([signs[0], *numbers[:1]])
    while first and not run[first].is_number and _is_street_name(text, run[first - 1], run[first]):
        first -= 1
    while first and run[first].is_number and text[run[first - 1].end : run[first].start].strip(". ") == "":
        if run[first - 1].label == PERSON and first + 1 < len(run) and run[first + 1].is_name:
            break  # the addressee
        if not (run[first - 1].label in NAMED or run[first - 1].plain in word_list("unit_words", "particles")):
            break
        first -= 1
    if first == 2 and run[1].plain == "and" and run[0].is_name:  # two streets that cross
        first = 0
    address = run[first:]
    while address and not (address[-1].is_number or address[-1].is_name or _is_street_word(address[-1].plain)):
        address.pop()
    return address[:_MAX_PIECES]


def _is_year(piece: _Piece) -> bool:
    return len(piece.plain) == 4 and piece.plain[:2] in ("19", "20")


def _is_street_name(text: str, piece: _Piece, following: _Piece) -> bool:
    return (piece.is_name or piece.plain in word_list("particles")) and text[piece.end : following.start] in (" ", "-")


def _is_street_word(word: str) -> bool:
    return word in word_list("street_words", "street_words_after")


def _is_sign(text: str, run: Sequence[_Piece], index: int, medical: bool) -> bool:
    """Whether a piece shows an address: "Street" after a name, "Rue" before one, or "Apt" before a number."""
    piece, before, after = run[index], run[max(0, index - 4) : index], run[index + 1 : index + 6]
    has_number_after, is_capitalised = bool(after) and after[0].is_number, text[piece.start].isupper()
    if piece.plain in word_list("unit_words"):
        is_sure = piece.plain in ("apt", "apartment", "suite", "psc") or (piece.plain == "box" and is_capitalised)
        return has_number_after and (is_sure or (piece.plain == "flat" and not medical and is_capitalised))
    if piece.plain in ("apo", "fpo", "dpo"):
        return bool(after) and after[0].plain in ("aa", "ae", "ap")
    if piece.plain in word_list("street_words_before") and after and piece.plain not in ("r", "via"):
        is_named = any(other.is_name for other in after[:3])
        return is_named and (is_capitalised or any(other.is_number for other in [*before[-1:], *after]))
    if len(piece.plain) > 6 and piece.is_name and piece.plain.endswith(tuple(word_list("street_endings"))):
        return has_number_after
    if not (before and _is_street_word(piece.plain)) or text[before[-1].end : piece.start] != " ":
        return piece.plain == "via" and is_capitalised and any(other.is_number for other in after)
    if piece.plain in word_list("street_words_after"):
        return has_number_after and before[-1].is_name and not medical
    has_house = any(other.is_number for other in before[:-1])
    is_named = before[-1].is_name or before[-1].plain[-2:] in ("st", "nd", "rd", "th")
    if piece.plain in ("street", "avenue", "road", "boulevard", "lane", "ave", "blvd"):
        return (is_named and is_capitalised and not text[piece.start : piece.end].isupper()) or has_house
    is_sure = piece.plain not in ("court", "courts", "ct") and not (
        piece.plain in ("dr", "st") and after and after[0].label == PERSON and medical
    )
    house = next((other for other in before[:-1] if other.is_number), None)
    on_one_line = bool(house and house.label != DATE_TIME and regex.fullmatch(r" \D*", text[house.end : piece.start]))
    return on_one_line and is_named and (is_sure or len(before) <= 3) and (is_capitalised or before[-1].label in NAMED)
