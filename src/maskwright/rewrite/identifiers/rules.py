"""Identifiers that have a form of their own: contacts, codes, dates, ages and amounts of money. No torch."""

from collections.abc import Iterator

import regex

from maskwright.config import identifiers as kinds
from maskwright.result import Span
from maskwright.text.characters import UNSPACED
from maskwright.text.dates import TIME_WITH_SECONDS, WrittenDate, find_dates
from maskwright.text.languages import Language
from maskwright.text.lexicon import word_list


def _any_of(name: str) -> str:
    return "|".join(sorted(word_list(name)))


_UNITS = "one|two|three|four|five|six|seven|eight|nine"
_TEENS = "ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
_SPELLED = rf"(?:(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[ \-](?:{_UNITS}))?|{_TEENS}|{_UNITS})"
_AGE = rf"(?:\d{{1,3}}(?:\.\d|-1/2)?|{_SPELLED})"
_DASH = r"\s?[\-‐‑–]?\s?"
_FIGURE = r"\d++(?:[.,'’]\d++|[ \xa0\u202f]\d{3}(?!\d)){0,6}+"
_SCALE = r"(?i:\s?(?:k|m|bn|mln|hundred|thousand|million|billion)\b)?"
_CODE = rf"(?:\p{{Sc}}|\b(?=[A-Z]{{3}})(?i:{_any_of('currency_codes')})(?!\p{{L}}))"
_CURRENCY = rf"(?:(?:\p{{Lu}}\p{{L}}++ ){{0,2}}(?i:{_any_of('currencies')}|pounds sterling)\b|{_CODE})"
_DOMAINS = "com|org|net|edu|gov|info|biz|io|co|uk|de|fr|es|nl|ru|ch|eu|ca|au|se|dk|pl|br|jp|cn|ly|tv|app|dev|health"
_NUMBER_CUES = (
    "account|acct|application|badge|booking|card|case|chart|claim|code|confirmation|customer|employee|file|id|invoice"
    "|licen[cs]e|medicaid|medicare|member|mrn|nhs|npi|order|passport|pin|plate|plot|policy|postcode|record|ref"
    "|reference|registration|serial|ssn|student|ticket|tracking|zip|cvv|cvc|otp|ending(?: in| with)?"
)
_NUMBER_WORD = r"(?:nos?\b\.?|nr\b\.?|num(?:ber)?\b|id\b|code\b|#)"
_TOKEN = r"[\p{L}\d]++(?:[\-/._:][\p{L}\d]++){0,8}+"
_STREET_IN_LOWER_CASE = (
    r"(?:(?<=\b(?:on|at|off|to) )(?:\d{1,5} )?|\b\d{1,5} )(?!(?:the|an?|my|our|your|his|her|their|th[ia][st]|\w+ing) )"
    r"\p{Ll}{3,}+ (?:street|st|ave|avenue|road|rd|lane|blvd)\b(?![ ,]{1,2}(?:apt|\d))"
)
_PHONE = r"\(?\+?\d[\d ()./\-]{4,22}\d(?: ?(?:x|ext\.?) ?\d{1,6})?"

# Of two that overlap, the earlier counts. Every pattern is anchored or bounded, so that time is linear.
_BEFORE_DATES = [
    (kinds.URL, rf"(?i)(?<![a-z0-9])(?:[a-z][a-z0-9+]{{1,20}}://|www\.)[^\s<>\"{UNSPACED}]*[\w/=#]"),
    (kinds.EMAIL_ADDRESS, r"(?<![\w.%+'\-])\w[\w.%+'\-]*+@[\w\-]++(?:\.[\w\-]++)++"),
    (
        kinds.EMAIL_ADDRESS,
        r"(?i)(?<![\w.\-])[\w.\-]++ ?(?:@ |[\[(]at[\])] ?)[\w\-]++(?: ?[\[(]dot[\])] ?\w++|\.\w++)++",
    ),
    (kinds.URL, rf"(?<![\w.\-])(?:[\w\-]++\.){{1,6}}(?:{_DOMAINS})(?:\.[a-z]{{2}})?(?![\w\-])(?:/[^\s<>\"]*[\w/])?"),
    (kinds.USERNAME, r"(?<![\w@])@(?!\d++\b)\w{2,}+(?:\.\w++)*+"),
    (kinds.USERNAME, r"(?i)(?<=[/\\](?:home|users|u|user)[/\\])(?!(?:public|shared|default)\b)[\w.\-]*\w"),
    (kinds.USERNAME, r"(?i)\b(?:user ?name|login|user|handle|password) ?[:=] ?\K(?=\S{0,40}[\d_])[^\s,;]*\w"),
    (kinds.IP_ADDRESS, r"(?<![\w.])(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)(?!\.?\d)"),
    (kinds.ID, r"(?i)(?<![\w:])(?:[0-9a-f]{2}[:\-]){5}[0-9a-f]{2}(?![\w:])"),  # a MAC address
    (
        kinds.IP_ADDRESS,
        r"(?i)(?<![\w:])(?=[0-9a-f:]{0,30}::|(?:\w{1,4}:){7})[0-9a-f]{3,4}(?::[0-9a-f]{0,4}){2,7}(?![\w:])",
    ),
    (kinds.ID, r"(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"),
    (
        kinds.IBAN_CODE,
        r"\b(?:(?i:[a-z]{2}\d\d(?=\w{0,4}\d)[a-z\d]{11,30})|[A-Z]{2}\d\d(?: [A-Z\d]{4}){2,7}(?: \d{1,3})?)\b",
    ),
    (kinds.CREDIT_CARD, r"(?<![\w+.,\-])(?:[1-6]\d{12,18}|\d{4}([ \-])\d{4,6}\1\d{4,5}(?:\1\d{3,4})?)(?![\w\-])"),
    (kinds.US_SSN, r"(?<![\w\-])\d{3}([ \-])\d\d\1\d{4}(?![\w\-])"),
    (kinds.LOCATION, r"(?<![\d.])-?\d{1,2}\.\d{4,}+°? ?[NS]?, ?-?\d{1,3}\.\d{4,}+"),  # coordinates
    (
        kinds.MONEY,
        rf"(?:\b[A-Z]{{1,2}}(?=\$))?{_CODE}(?: |(?<=\p{{Sc}})|(?=\d\d)){_FIGURE}{_SCALE}(?: \({_CURRENCY}\))?",
    ),
    (
        kinds.MONEY,
        rf"(?<![\w.,])(?:{_FIGURE}|(?i:{_SPELLED})\b){_SCALE} ?{_CURRENCY}"
        rf"(?: ?[(\[]{_CODE}[)\]]| \((?={_CODE}\b)[A-Z]{{3}}(?=[;,]))?",
    ),
    (kinds.PHONE_NUMBER, rf"(?<![\w+])(?=\(?\+\d(?:[ ()./\-]{{0,2}}\d){{7}}){_PHONE}"),
    (
        kinds.PHONE_NUMBER,
        r"(?<![\w.\-])(?:0{0,2}1[ .\-])?(?:\(\d{3}\) ?|\d{3}[ .\-])\d{3}[ .\-]\d{4}(?: ?x\d++)?(?!\d)",
    ),
]
_AFTER_FULL_DATES = [
    (
        kinds.PHONE_NUMBER,
        rf"(?i)\b(?:call|cell|fax|mobile|pager|tel|(?:tele)?phone)\b[^\d\n]{{0,20}}?\K"
        rf"(?=(?:\D{{0,2}}\d){{7}}){_PHONE}",
    ),
    (
        kinds.PHONE_NUMBER,
        r"(?<![\w/\-]|\d[.,])(?:\(\d{2,5}\) ?\d{3,5}+(?:[ \-]?\d{2,5}+){1,3}"
        r"|0\d{1,4}+(?:[ .\-]\d{2,8}+){2,4})",
    ),
    (
        kinds.PHONE_NUMBER,
        r"(?<![\w.,/\-])(?=(?:[ \-]?\d){7})(?!(?:19|20)\d\d[ \-](?:19|20)\d\d)"
        r"\d{2,5}+(?:[ \-]\d{2,8}+){1,4}+(?![\w/%]|[.,]\d)",
    ),
    (kinds.AGE, rf"(?i)(?<![\w.,]){_AGE}{_DASH}(?:(?:years?|yrs?|months?|weeks?){_DASH}(?:old|of age)|y/?o|y\.o)\b"),
    (
        kinds.AGE,
        rf"(?i)\b(?:age[ds]?(?: of| is|:)?|turn(?:ed|ing|s)?|(?:I ?['’]? ?m|I am|s?he is|s?he['’]s|when \w++ was)) "
        rf"\K{_AGE}\b(?![:/%']|[.,]\d| of\b)",
    ),
    (
        kinds.AGE,
        r"(?i)\b\d{1,3}(?= (?:años|ans|Jahre alt)\b|-jährig|岁|(?:st|nd|rd|th) birthday)"
        r"|(?-i:\b[1-9]\d(?=[MF] (?:with|w/|presents?)))",
    ),
    (
        kinds.ID,
        rf"(?i)\b(?:{_NUMBER_CUES})\b(?: ?{_NUMBER_WORD}){{0,2}}(?: is| was)?[ :#=]{{1,3}}"
        rf"\K(?=(?:[\p{{L}}\-]{{0,8}}\d){{3}}){_TOKEN}",
    ),
    (kinds.ID, rf"(?i)\b(?:nos?|nr)\. ?(?=\d{{3}}|\d++/){_TOKEN}|(?<!\w)#\d{{4,}}+"),
    (kinds.STREET_ADDRESS, r"\b(?:[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)\b"),  # postcodes
    (kinds.STREET_ADDRESS, _STREET_IN_LOWER_CASE),
    (kinds.ID, r"\b[A-Z]{2}\d\d [A-Z]{3}\b"),  # a British number plate
    (kinds.MONEY, r"(?i)\b(?:earn\w*+|salary|income|pai?[dy]\w*+|owe[sd]?|costs?|worth)\b\D{1,12}\K\d[\d.]{0,5}+k\b"),
    (kinds.DATE_TIME, TIME_WITH_SECONDS.pattern),
]
_FIRST, _LATER = (
    [(kind, regex.compile(p, regex.V1)) for kind, p in rules] for rules in (_BEFORE_DATES, _AFTER_FULL_DATES)
)

_WITH_DIGIT = regex.compile(rf"(?<![\p{{L}}\d]|\d[.,]){_TOKEN}")
_MEASURE = regex.compile(r"\d++(?:[.,]\d++)?(?:[\-/x:]\d{1,3}+(?:[.,]\d++)?)*+")
_UNIT_AFTER = regex.compile(r"[ \-]?(%|°|\p{L}++)")
_TIME_BEFORE = regex.compile(
    r"(?ir)\b(?:in|since|until|till|from|to|of|by|during|before|after|last|next|this|early|late|mid|between|and|born"
    r"|around|circa|year|spring|summer|autumn|fall|winter|en|im|seit|depuis|desde)[ \-]"
)
_DATE_JOINT = regex.compile(r"(?i),? (?:and|to|until|or)(?: on)? |, (?:on )?| ?[\-–] ?")
_RANGE_OPENING = regex.compile(r"(?ir)\b(?:between|(?:beginning|end|spring|summer|autumn|winter)(?: of)?) ")


def find_by_form(text: str, language: Language, is_medical: bool) -> list[Span]:
    """They do not overlap. In a medical text, words such as "CYP2D6" are terms and not codes."""
    taken, found = bytearray(len(text)), []

    def add(start: int, end: int, kind: str) -> None:
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            found.append(Span(start, end, kind))

    for kind, pattern in _FIRST:
        for match in pattern.finditer(text):
            add(*match.span(), kind)
    dates = [date for date in find_dates(text) if _is_date(text, date, language)]
    for date in dates:
        if date.month or date.unordered:
            add(date.start, date.end, kinds.DATE_TIME)
    for kind, pattern in _LATER:
        for match in pattern.finditer(text):
            if not (match[0][-1].isdigit() and _has_unit(text, match.end(), language)):
                add(*match.span(), kind)
    for match in _WITH_DIGIT.finditer(text):
        if _is_code(match[0], language, is_medical) and not _has_unit(text, match.end(), language):
            add(*match.span(), kinds.ID)
    for date in dates:
        add(date.start, date.end, kinds.DATE_TIME)
    return list(_join_dates(text, sorted(found, key=lambda span: span.start)))


def _has_unit(text: str, end: int, language: Language) -> bool:
    unit = _UNIT_AFTER.match(text, end)
    return bool(unit and (not unit[1].isalpha() or unit[1].lower() in language.units))


def _is_date(text: str, date: WrittenDate, language: Language) -> bool:
    """Tell dates from "may", "march 5 miles" and "2000 mg"."""
    written, follows_preposition = text[date.start : date.end], bool(_TIME_BEFORE.match(text, 0, date.start))
    if date.year and (date.month or date.unordered):
        return len(written) > 5 or not _has_unit(text, date.end, language)  # "10/80 mg"
    if written[-1].isdigit() and _has_unit(text, date.end, language) and not (date.month and follows_preposition):
        return False
    if date.year:
        return len(written) == 2 or written[:2] in ("19", "20") or follows_preposition
    month = text[slice(*date.month)] if date.month else ""
    if not month.isalpha():
        return True
    if month.lower() in ("may", "march", "mar", "mars") and month.islower():  # also ordinary words
        before = text[max(0, date.start - 6) : date.start].lower()
        return " of " in written or before.endswith((" in ", " on ", "since ", "until ")) or language.code == "fr"
    if date.days:
        return True
    # Alone, a short month or "June" is more often a name or an abbreviation.
    is_ambiguous = len(month) <= 4 or month.lower() in ("april", "august", "march", "julio", "mayo")
    return month.lower() == "july" or not is_ambiguous or (follows_preposition and not month.isupper())


def _is_code(token: str, language: Language, is_medical: bool) -> bool:
    digits, numbers = sum(map(str.isdigit, token)), regex.findall(r"\d+", token)
    if digits < 3 or regex.fullmatch(
        r"(?:(?:19|20)\d\d(?:s|[\-/]|$))++(?:\d\d)?|\d++\.\d++|1:\d++|\d++(?:st|nd|rd|th)", token
    ):
        return False
    if (measure := _MEASURE.match(token)) and _has_unit(token, measure.end(), language):  # "1000mg"
        return False
    longest, letters = max(map(len, numbers)), regex.findall(r"\p{L}+", token)
    if any(len(word) > 3 for word in letters) and all(regex.fullmatch(r"(?:19|20)\d\d", n) for n in numbers):
        return False  # a file's name with a year in it
    if not letters:
        is_round = all(number.endswith("00") for number in numbers)
        return (longest >= 5 or (longest == 4 and len(numbers) > 1 and not is_medical)) and not (
            is_round and digits < 9
        )
    if measure and all(word.islower() and language.spells_word(word) for word in letters if word != "x"):  # "100-fold"
        return False
    return longest >= 5 or (len(token) >= 5 and not is_medical) or (digits >= 6 and token.isalnum())


def _join_dates(text: str, spans: list[Span]) -> Iterator[Span]:
    """A list or range of dates is one identifier, since in "3 May and 8 June 2019" they share the year."""
    last: Span | None = None
    for span in spans:
        is_date = span.label == kinds.DATE_TIME
        if last and is_date and last.label == span.label and _DATE_JOINT.fullmatch(text, last.end, span.start):
            last = Span(last.start, span.end, span.label)
            continue
        if last:
            yield last
        opening = is_date and _RANGE_OPENING.match(text, last.end if last else 0, span.start)
        last = Span(opening.start(), span.end, span.label) if opening else span
    if last:
        yield last
