"""Identifiers that have a form of their own: secrets, contacts, codes, dates, ages and amounts of money."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import regex

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.find.codes import find_named_codes, find_short_codes
from maskwright.deidentification.find.dates import AGES_AND_TIMES, find_dates_and_years, join_dates
from maskwright.deidentification.find.patterns import SPELLED, TOKEN_WITH_MARKS, Recognizer, has_unit
from maskwright.deidentification.find.phones import find_cued_numbers, find_grouped_digits, find_phone_numbers
from maskwright.deidentification.find.secret_formats import find_secrets_by_format
from maskwright.deidentification.find.secrets import find_secrets_by_cue
from maskwright.deidentification.find.usernames import find_usernames
from maskwright.deidentification.words.lexicon import word_list
from maskwright.deidentification.words.numbers import AMOUNT_IN_WORDS
from maskwright.result import Finding
from maskwright.text.characters import UNSPACED
from maskwright.text.languages import Language
from maskwright.text.splice import merge_spans


def _any_of(name: str) -> str:
    return "|".join(sorted(word_list(name)))


_FIGURE = r"\d++(?:[.,'’]\d++|[ \xa0\u202f]\d{3}(?!\d)){0,6}+"
_SCALE = r"(?i:\s?(?:k|m|bn|mln|hundred|thousand|million|billion)\b)?"
_CODE = rf"(?:\p{{Sc}}|\b(?=[A-Z]{{3}})(?i:{_any_of('currency_codes')})(?!\p{{L}}))"
_CURRENCY = rf"(?:(?:\p{{Lu}}\p{{L}}++ ){{0,2}}(?i:{_any_of('currencies')}|pounds sterling)\b|{_CODE})"
_DOMAINS = "com|org|net|edu|gov|info|biz|io|co|uk|de|fr|es|nl|ru|ch|eu|ca|au|se|dk|pl|br|jp|cn|ly|tv|app|dev|health"
# A call such as "df.info()", or a logger's method.
_METHOD = r"(?:[\w\-]++\.){0,5}(?:\w++\.(?:info|app|dev|health)\(|(?i:_?log(?:ger|ging)?|console)\.info\b(?![./]\w))"
_STREET_IN_LOWER_CASE = (
    r"(?:(?<=\b(?:on|at|off|to) )(?:\d{1,5} )?|\b\d{1,5} )(?!(?:the|an?|my|our|your|his|her|their|th[ia][st]|\w+ing) )"
    r"\p{Ll}{3,}+ (?:street|st|ave|avenue|road|rd|lane|blvd)\b(?![ ,]{1,2}(?:apt|\d))"
)

# Every pattern is anchored or bounded, so that time is linear.
_URL = Recognizer("url", kinds.URL, rf"(?i)(?<![a-z0-9])(?:[a-z][a-z0-9+]{{1,20}}://|www\.)[^\s<>\"{UNSPACED}]*[\w/=#]")
_ADDRESSES = [
    Recognizer("email", kinds.EMAIL_ADDRESS, r"(?<![\w.%+'\-])\w[\w.%+'\-]*+@[\w\-]++(?:\.[\w\-]++)++"),
    Recognizer(
        "domain",
        kinds.URL,
        rf"(?<![\w.\-])(?=[\w\-]++\.\w)(?!{_METHOD})"
        rf"(?:[\w\-]++\.){{1,6}}(?:{_DOMAINS})(?:\.[a-z]{{2}})?(?![\w\-])(?:/[^\s<>\"]*[\w/])?",
    ),
    Recognizer("handle", kinds.USERNAME, r"(?<![\w@\0])@(?!\d++\b)\w{2,}+(?:\.\w++)*+"),
    Recognizer(
        "home_folder",
        kinds.USERNAME,
        r"(?i)(?<=[/\\](?:home|users|u|user)[/\\])(?!(?:public|shared|default)\b)[\w.\-]*\w",
    ),
]
_BEFORE_DATES = [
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
        "coordinate_cue",
        kinds.LOCATION,
        r"""(?i)(?<!\p{L})(?:lat(?:itude)?|lng|lon(?:g(?:itude)?)?)["']? ?[:=] ?["']?\K-?\d{1,3}\.\d{2,}+""",
    ),
    Recognizer(
        "currency_first",
        kinds.MONEY,
        rf"(?:\b[A-Z]{{1,2}}(?=\$))?{_CODE}(?: |(?<=\p{{Sc}})|(?=\d\d)){_FIGURE}{_SCALE}(?: \({_CURRENCY}\))?",
    ),
    Recognizer(
        "currency_last",
        kinds.MONEY,
        rf"(?<![\w.,])(?:{_FIGURE}|(?i:{AMOUNT_IN_WORDS}|{SPELLED})\b){_SCALE} ?{_CURRENCY}"
        rf"(?: ?[(\[]{_CODE}[)\]]| \((?={_CODE}\b)[A-Z]{{3}}(?=[;,]))?",
    ),
]
_AFTER_DATES = [
    Recognizer("number_sign", kinds.ID, rf"(?i)\b(?:nos?|nr)\. ?(?=\d{{3}}|\d++/){TOKEN_WITH_MARKS}|(?<!\w)#\d{{4,}}+"),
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

_WITH_DIGIT = regex.compile(rf"(?<![\p{{L}}\d]|\d[.,]){TOKEN_WITH_MARKS}")
_MEASURE = regex.compile(r"\d++(?:[.,]\d++)?(?:[\-/x:]\d{1,3}+(?:[.,]\d++)?)*+")


# What is left of a URL beside a secret, without the scheme or the key that stands before that secret.
_REST_OF_URL = regex.compile(r"\w[^\0]*+")
_BEFORE_SECRET = regex.compile(r"(?:[?&;#][\w.\-]*+=|^[\w+]++://:?|[^\w/])$")


class _Findings:
    """The findings of one text. Of two that overlap, the one that was added first counts."""

    def __init__(self, text: str) -> None:
        self.found: list[Finding] = []
        self._taken, self._rest = bytearray(len(text)), list(text)

    def add(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            if self._taken.find(1, finding.start, finding.end) < 0:
                self._taken[finding.start : finding.end] = b"\1" * (finding.end - finding.start)
                self._rest[finding.start : finding.end] = "\0" * (finding.end - finding.start)
                self.found.append(finding)

    def rest(self) -> str:
        """The text with its findings blanked out, so that a number beside a date is read by itself."""
        return "".join(self._rest)


def find_by_form(text: str, language: Language, is_medical: bool) -> list[Finding]:
    """The findings of all these recognizers, in order and without overlaps."""

    def find(recognizers: Iterable[Recognizer], where: str = text) -> Iterator[Finding]:
        return (finding for recognizer in recognizers for finding in recognizer.find(where))

    def without_measures(found: Iterable[Finding]) -> Iterator[Finding]:
        return (f for f in found if not (text[f.end - 1].isdigit() and has_unit(text, f.end, language)))

    findings, usernames = _Findings(text), list(find_usernames(text, language))
    findings.add(merge_spans([*find_secrets_by_format(text), *find_secrets_by_cue(text, language)]))
    findings.add(name for name in usernames if text.endswith("://", 0, name.start))
    findings.add(_urls(text, findings.rest()))
    findings.add(find(_ADDRESSES, findings.rest()))
    findings.add(usernames)
    findings.add(find(_BEFORE_DATES))
    findings.add(find_phone_numbers(findings.rest(), language, international=True))
    dates, years = find_dates_and_years(text, language, is_medical)
    findings.add(dates)
    findings.add(find_named_codes(findings.rest(), language))
    findings.add(find_phone_numbers(findings.rest(), language, international=False))
    findings.add(find_cued_numbers(findings.rest(), language))
    findings.add(find_grouped_digits(findings.rest(), language))
    findings.add(without_measures([*find(AGES_AND_TIMES), *find_short_codes(text, is_medical), *find(_AFTER_DATES)]))
    for match in _WITH_DIGIT.finditer(text):
        if (
            not match[0].isalpha()
            and _is_code(match[0], language, is_medical)
            and not has_unit(text, match.end(), language)
        ):
            findings.add([Finding(*match.span(), kinds.ID, 1.0, "code")])
    findings.add(years)
    return list(join_dates(text, sorted(findings.found, key=lambda finding: finding.start)))


def _urls(text: str, rest: str) -> Iterator[Finding]:
    """The URLs of a text. One with credentials, which are blanked out in `rest`, comes as the parts around them."""
    for url in _URL.find(text):
        if "\0" not in rest[url.start : url.end]:
            yield url
            continue
        for part in _REST_OF_URL.finditer(rest, url.start, url.end):
            kept = _BEFORE_SECRET.sub("", part[0]) if part.end() < url.end else part[0]
            if kept not in ("", "localhost"):
                yield replace(url, start=part.start(), end=part.start() + len(kept))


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
