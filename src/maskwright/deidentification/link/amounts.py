"""Finds a hidden amount of money where it is written again without its currency, as in {"amount": 120}."""

from collections.abc import Container, Iterator, Sequence
from decimal import Decimal

import regex

from maskwright.deidentification.find.dates import is_noun
from maskwright.deidentification.find.patterns import NEXT_WORD, has_unit
from maskwright.deidentification.labels import MONEY
from maskwright.deidentification.words.numbers import Figure, find_figures
from maskwright.result import Finding
from maskwright.text.languages import Language
from maskwright.text.splice import RangeSet

_MONEY_CUE = regex.compile(
    r"(?ir)(?:(?<!\p{L})|(?-i:(?=\p{Lu})))(?:amounts?|amt|(?:sub)?total|sum|prices?|costs?|fees?|balance|refund(?:s|ed)?"
    r"|charge[sd]?|pa(?:y|ys|id|yments?)|owe[sd]?|bill(?:ed)?|credit(?:ed)?|debit(?:ed)?|deposit(?:ed)?|salary|rent"
    r"|copay|spent|worth|due|usd|eur|gbp)(?:_(?:due|paid|usd|eur|gbp|value))?"
    r"(?: (?:of|is|was|me|us|him|her|them|you|the|only|just|for|to|comes|came)){0,3}[\s\"'\\:=>(\-]{1,8}"
)
_DETERMINER = regex.compile(r"(?ir)\b(?:the|that|this|those|my|your|his|her|our|their|full|whole) ")
_NAMES_A_NUMBER = regex.compile(
    r"(?ir)(?:(?:\b|_)(?:room|bed|flat|unit|suite|gate|flight|route|page|line|row|order|invoice|ticket|item|port|code|id|no"
    r"|number|ext|extension|year|in|at|count|quantity|qty|size|bytes|status|pid|weight|platelets)[\s\"'\\:=.]{1,6}|#)"
)
_INSIDE_BEFORE = regex.compile(r"(?r)[\p{L}_]|\w[\-/:.]")
_INSIDE_AFTER = regex.compile(r"\w|[\-/:.]\w")
_LONGEST_CELL = 40


def find_amounts(
    text: str, marked: Sequence[Finding], of_row: Container[Decimal], of_subject: Container[Decimal], language: Language
) -> Iterator[Finding]:
    """The numbers that repeat an amount. One that is already `marked` counts if only its digits made it a code or year.

    A subject may have many amounts, so those of its other rows need a word such as "total" before them.
    """
    recognizers = {(span.start, span.end): span.recognizer for span in marked}
    taken = RangeSet(len(text), recognizers)
    for figure in find_figures(text):
        start, end = figure.start, figure.end
        if figure.value not in of_row and figure.value not in of_subject:
            continue
        if figure.power or _INSIDE_AFTER.match(text, end) or has_unit(text, end, language):
            continue
        is_cued = bool(_MONEY_CUE.match(text, 0, start)) and not _counts_things(text, end, language)
        recognizer = recognizers.get((start, end))
        if taken.touches(start, end) and not (recognizer == "code" or (recognizer == "year" and is_cued)):
            continue
        if is_cued or (figure.value in of_row and _is_amount_by_itself(text, figure, language)):
            yield Finding(start, end, MONEY, 1.0, "linked_amount")


def _is_amount_by_itself(text: str, figure: Figure, language: Language) -> bool:
    start, end = figure.start, figure.end
    if len(text) <= _LONGEST_CELL and text.strip("-+ \t") == text[start:end]:  # a cell of its own
        return figure.value >= 10 or figure.decimals > 0
    if _INSIDE_BEFORE.match(text, 0, start) or _NAMES_A_NUMBER.match(text, 0, start):
        return False
    is_distinctive = figure.decimals == 2 or len(figure.digits) > 3
    is_known = figure.value >= 10 and bool(_DETERMINER.match(text, 0, start))
    return (is_distinctive or is_known) and not _counts_things(text, end, language)


def _counts_things(text: str, end: int, language: Language) -> bool:
    following = NEXT_WORD.match(text, end)
    return bool(following and following[1].endswith(("s", "people")) and is_noun(following[1], language))
