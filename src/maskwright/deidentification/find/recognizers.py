"""Identifiers that have a form of their own: contacts, codes, dates, ages and amounts of money."""

from collections.abc import Iterator
from dataclasses import replace

import regex

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.words.dates import TIME_WITH_SECONDS, WrittenDate, find_dates
from maskwright.deidentification.words.lexicon import word_list
from maskwright.result import Finding
from maskwright.text.characters import UNSPACED
from maskwright.text.languages import Language


class Recognizer:
    """A pattern for one form of identifier. Each of its findings has its name."""

    def __init__(self, name: str, label: str, pattern: str) -> None:
        self.name, self.label, self._pattern = name, label, regex.compile(pattern, regex.V1)

    def find(self, text: str) -> Iterator[Finding]:
        return (Finding(*match.span(), self.label, 1.0, self.name) for match in self._pattern.finditer(text))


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
    Recognizer("url", kinds.URL, rf"(?i)(?<![a-z0-9])(?:[a-z][a-z0-9+]{{1,20}}://|www\.)[^\s<>\"{UNSPACED}]*[\w/=#]"),
    Recognizer("email", kinds.EMAIL_ADDRESS, r"(?<![\w.%+'\-])\w[\w.%+'\-]*+@[\w\-]++(?:\.[\w\-]++)++"),
    Recognizer(
        "spelled_email",
        kinds.EMAIL_ADDRESS,
        r"(?i)(?<![\w.\-])[\w.\-]++ ?(?:@ |[\[(]at[\])] ?)[\w\-]++(?: ?[\[(]dot[\])] ?\w++|\.\w++)++",
    ),
    Recognizer(
        "domain",
        kinds.URL,
        rf"(?<![\w.\-])(?:[\w\-]++\.){{1,6}}(?:{_DOMAINS})(?:\.[a-z]{{2}})?(?![\w\-])(?:/[^\s<>\"]*[\w/])?",
    ),
    Recognizer("handle", kinds.USERNAME, r"(?<![\w@])@(?!\d++\b)\w{2,}+(?:\.\w++)*+"),
    Recognizer(
        "home_folder",
        kinds.USERNAME,
        r"(?i)(?<=[/\\](?:home|users|u|user)[/\\])(?!(?:public|shared|default)\b)[\w.\-]*\w",
    ),
    Recognizer(
        "username_cue",
        kinds.USERNAME,
        r"(?i)\b(?:user ?name|login|user|handle|password) ?[:=] ?\K(?=\S{0,40}[\d_])[^\s,;]*\w",
    ),
    Recognizer(
        "ipv4",
        kinds.IP_ADDRESS,
        r"(?<![\w.])(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)(?!\.?\d)",
    ),
    Recognizer("mac_address", kinds.ID, r"(?i)(?<![\w:])(?:[0-9a-f]{2}[:\-]){5}[0-9a-f]{2}(?![\w:])"),
    Recognizer(
        "ipv6",
        kinds.IP_ADDRESS,
        r"(?i)(?<![\w:])(?=[0-9a-f:]{0,30}::|(?:\w{1,4}:){7})[0-9a-f]{3,4}(?::[0-9a-f]{0,4}){2,7}(?![\w:])",
    ),
    Recognizer("uuid", kinds.ID, r"(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"),
    Recognizer(
        "iban",
        kinds.IBAN_CODE,
        r"\b(?:(?i:[a-z]{2}\d\d(?=\w{0,4}\d)[a-z\d]{11,30})|[A-Z]{2}\d\d(?: [A-Z\d]{4}){2,7}(?: \d{1,3})?)\b",
    ),
    Recognizer(
        "card_number",
        kinds.CREDIT_CARD,
        r"(?<![\w+.,\-])(?:[1-6]\d{12,18}|\d{4}([ \-])\d{4,6}\1\d{4,5}(?:\1\d{3,4})?)(?![\w\-])",
    ),
    Recognizer("us_ssn", kinds.US_SSN, r"(?<![\w\-])\d{3}([ \-])\d\d\1\d{4}(?![\w\-])"),
    Recognizer("coordinates", kinds.LOCATION, r"(?<![\d.])-?\d{1,2}\.\d{4,}+°? ?[NS]?, ?-?\d{1,3}\.\d{4,}+"),
    Recognizer(
        "currency_first",
        kinds.MONEY,
        rf"(?:\b[A-Z]{{1,2}}(?=\$))?{_CODE}(?: |(?<=\p{{Sc}})|(?=\d\d)){_FIGURE}{_SCALE}(?: \({_CURRENCY}\))?",
    ),
    Recognizer(
        "currency_last",
        kinds.MONEY,
        rf"(?<![\w.,])(?:{_FIGURE}|(?i:{_SPELLED})\b){_SCALE} ?{_CURRENCY}"
        rf"(?: ?[(\[]{_CODE}[)\]]| \((?={_CODE}\b)[A-Z]{{3}}(?=[;,]))?",
    ),
    Recognizer("international_phone", kinds.PHONE_NUMBER, rf"(?<![\w+])(?=\(?\+\d(?:[ ()./\-]{{0,2}}\d){{7}}){_PHONE}"),
    Recognizer(
        "us_phone",
        kinds.PHONE_NUMBER,
        r"(?<![\w.\-])(?:0{0,2}1[ .\-])?(?:\(\d{3}\) ?|\d{3}[ .\-])\d{3}[ .\-]\d{4}(?: ?x\d++)?(?!\d)",
    ),
]
_AFTER_DATES = [
    Recognizer(
        "phone_cue",
        kinds.PHONE_NUMBER,
        rf"(?i)\b(?:call|cell|fax|mobile|pager|tel|(?:tele)?phone)\b[^\d\n]{{0,20}}?\K"
        rf"(?=(?:\D{{0,2}}\d){{7}}){_PHONE}",
    ),
    Recognizer(
        "national_phone",
        kinds.PHONE_NUMBER,
        r"(?<![\w/\-]|\d[.,])(?:\(\d{2,5}\) ?\d{3,5}+(?:[ \-]?\d{2,5}+){1,3}"
        r"|0\d{1,4}+(?:[ .\-]\d{2,8}+){2,4})",
    ),
    Recognizer(
        "grouped_digits",
        kinds.PHONE_NUMBER,
        r"(?<![\w.,/\-])(?=(?:[ \-]?\d){7})(?!(?:19|20)\d\d[ \-](?:19|20)\d\d)"
        r"\d{2,5}+(?:[ \-]\d{2,8}+){1,4}+(?![\w/%]|[.,]\d)",
    ),
    Recognizer(
        "age_with_unit",
        kinds.AGE,
        rf"(?i)(?<![\w.,]){_AGE}{_DASH}(?:(?:years?|yrs?|months?|weeks?){_DASH}(?:old|of age)|y/?o|y\.o)\b",
    ),
    Recognizer(
        "age_cue",
        kinds.AGE,
        rf"(?i)\b(?:age[ds]?(?: of| is|:)?|turn(?:ed|ing|s)?|(?:I ?['’]? ?m|I am|s?he is|s?he['’]s|when \w++ was)) "
        rf"\K{_AGE}\b(?![:/%']|[.,]\d| of\b)",
    ),
    Recognizer(
        "age_short_form",
        kinds.AGE,
        r"(?i)\b\d{1,3}(?= (?:años|ans|Jahre alt)\b|-jährig|岁|(?:st|nd|rd|th) birthday)"
        r"|(?-i:\b[1-9]\d(?=[MF] (?:with|w/|presents?)))",
    ),
    Recognizer(
        "code_cue",
        kinds.ID,
        rf"(?i)\b(?:{_NUMBER_CUES})\b(?: ?{_NUMBER_WORD}){{0,2}}(?: is| was)?[ :#=]{{1,3}}"
        rf"\K(?=(?:[\p{{L}}\-]{{0,8}}\d){{3}}){_TOKEN}",
    ),
    Recognizer("number_sign", kinds.ID, rf"(?i)\b(?:nos?|nr)\. ?(?=\d{{3}}|\d++/){_TOKEN}|(?<!\w)#\d{{4,}}+"),
    Recognizer(
        "postcode", kinds.STREET_ADDRESS, r"\b(?:[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d)\b"
    ),
    Recognizer("lower_case_street", kinds.STREET_ADDRESS, _STREET_IN_LOWER_CASE),
    Recognizer("uk_number_plate", kinds.ID, r"\b[A-Z]{2}\d\d [A-Z]{3}\b"),
    Recognizer(
        "money_cue",
        kinds.MONEY,
        r"(?i)\b(?:earn\w*+|salary|income|pai?[dy]\w*+|owe[sd]?|costs?|worth)\b\D{1,12}\K\d[\d.]{0,5}+k\b",
    ),
    Recognizer("time_with_seconds", kinds.DATE_TIME, TIME_WITH_SECONDS.pattern),
]

_WITH_DIGIT = regex.compile(rf"(?<![\p{{L}}\d]|\d[.,]){_TOKEN}")
_MEASURE = regex.compile(r"\d++(?:[.,]\d++)?(?:[\-/x:]\d{1,3}+(?:[.,]\d++)?)*+")
_UNIT_AFTER = regex.compile(r"[ \-]?(%|°|\p{L}++)")
_TIME_BEFORE = regex.compile(
    r"(?ir)\b(?:in|since|until|till|from|to|of|by|during|before|after|last|next|this|early|late|mid|between|and|born"
    r"|around|circa|year|spring|summer|autumn|fall|winter|en|im|seit|depuis|desde)[ \-]"
)
_DATE_JOINT = regex.compile(r"(?i),? (?:and|to|until|or)(?: on)? |, (?:on )?| ?[\-–] ?")
_RANGE_OPENING = regex.compile(r"(?ir)\b(?:between|(?:beginning|end|spring|summer|autumn|winter)(?: of)?) ")


def find_by_form(text: str, language: Language, is_medical: bool) -> list[Finding]:
    """The findings of all these recognizers, in order and without overlaps."""
    taken, found = bytearray(len(text)), []
    for finding in _in_order_of_priority(text, language, is_medical):
        if taken.find(1, finding.start, finding.end) < 0:
            taken[finding.start : finding.end] = b"\1" * (finding.end - finding.start)
            found.append(finding)
    return list(_join_dates(text, sorted(found, key=lambda finding: finding.start)))


def _in_order_of_priority(text: str, language: Language, is_medical: bool) -> Iterator[Finding]:
    for recognizer in _BEFORE_DATES:
        yield from recognizer.find(text)
    dates = [date for date in find_dates(text) if _is_date(text, date, language)]
    yield from (Finding(d.start, d.end, kinds.DATE_TIME, 1.0, "date") for d in dates if d.month or d.unordered)
    for finding in (finding for recognizer in _AFTER_DATES for finding in recognizer.find(text)):
        if not (text[finding.end - 1].isdigit() and _has_unit(text, finding.end, language)):
            yield finding
    for match in _WITH_DIGIT.finditer(text):
        if _is_code(match[0], language, is_medical) and not _has_unit(text, match.end(), language):
            yield Finding(*match.span(), kinds.ID, 1.0, "code")
    yield from (Finding(date.start, date.end, kinds.DATE_TIME, 1.0, "year") for date in dates)


def _has_unit(text: str, end: int, language: Language) -> bool:
    unit = _UNIT_AFTER.match(text, end)
    return bool(unit and (not unit[1].isalpha() or unit[1].lower() in language.units))


def _is_date(text: str, date: WrittenDate, language: Language) -> bool:
    """Whether something in the form of a date is one, as "may", "march 5 miles" and "2000 mg" are not."""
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
    """Whether a word with digits is a code. In a medical text, words such as "CYP2D6" are terms."""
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


def _join_dates(text: str, spans: list[Finding]) -> Iterator[Finding]:
    """Makes one identifier of a list or range of dates, since in "3 May and 8 June 2019" they share the year."""
    last: Finding | None = None
    for span in spans:
        is_date = span.label == kinds.DATE_TIME
        if last and is_date and last.label == span.label and _DATE_JOINT.fullmatch(text, last.end, span.start):
            last = replace(last, end=span.end)
            continue
        if last:
            yield last
        opening = is_date and _RANGE_OPENING.match(text, last.end if last else 0, span.start)
        last = replace(span, start=opening.start()) if opening else span
    if last:
        yield last
