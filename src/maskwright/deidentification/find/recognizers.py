"""Identifiers that have a form of their own: contacts, codes, dates, ages and amounts of money."""

from collections.abc import Iterator

import regex

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.find.dates import AGES_AND_TIMES, find_dates_and_years, join_dates
from maskwright.deidentification.find.patterns import SPELLED, Recognizer, has_unit
from maskwright.deidentification.words.lexicon import word_list
from maskwright.result import Finding
from maskwright.text.characters import UNSPACED
from maskwright.text.languages import Language


def _any_of(name: str) -> str:
    return "|".join(sorted(word_list(name)))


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
        rf"(?<![\w.,])(?:{_FIGURE}|(?i:{SPELLED})\b){_SCALE} ?{_CURRENCY}"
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
    *AGES_AND_TIMES,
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
]

_WITH_DIGIT = regex.compile(rf"(?<![\p{{L}}\d]|\d[.,]){_TOKEN}")
_MEASURE = regex.compile(r"\d++(?:[.,]\d++)?(?:[\-/x:]\d{1,3}+(?:[.,]\d++)?)*+")


def find_by_form(text: str, language: Language, is_medical: bool) -> list[Finding]:
    """The findings of all these recognizers, in order and without overlaps."""
    taken, found = bytearray(len(text)), []
    for finding in _in_order_of_priority(text, language, is_medical):
        if taken.find(1, finding.start, finding.end) < 0:
            taken[finding.start : finding.end] = b"\1" * (finding.end - finding.start)
            found.append(finding)
    return list(join_dates(text, sorted(found, key=lambda finding: finding.start)))


def _in_order_of_priority(text: str, language: Language, is_medical: bool) -> Iterator[Finding]:
    for recognizer in _BEFORE_DATES:
        yield from recognizer.find(text)
    dates, years = find_dates_and_years(text, language, is_medical)
    yield from dates
    for finding in (finding for recognizer in _AFTER_DATES for finding in recognizer.find(text)):
        if not (text[finding.end - 1].isdigit() and has_unit(text, finding.end, language)):
            yield finding
    for match in _WITH_DIGIT.finditer(text):
        if _is_code(match[0], language, is_medical) and not has_unit(text, match.end(), language):
            yield Finding(*match.span(), kinds.ID, 1.0, "code")
    yield from years


def _is_code(token: str, language: Language, is_medical: bool) -> bool:
    """Whether a word with digits is a code. In a medical text, words such as "CYP2D6" are terms."""
    digits, numbers = sum(map(str.isdigit, token)), regex.findall(r"\d+", token)
    if digits < 3 or regex.fullmatch(
        r"(?:(?:19|20)\d\d(?:s|[\-/]|$))++(?:\d\d)?|\d++\.\d++|1:\d++|\d++(?:st|nd|rd|th)", token
    ):
        return False
    if (measure := _MEASURE.match(token)) and has_unit(token, measure.end(), language):  # "1000mg"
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
