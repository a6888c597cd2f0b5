"""Finds the codes that only their cue gives away: number plates, licences, extensions and a number's last digits."""

from collections.abc import Iterator

import regex

from maskwright.deidentification.find.patterns import TOKEN_WITH_MARKS, Recognizer, has_unit
from maskwright.deidentification.find.phones import find_grouped_digits
from maskwright.deidentification.find.values import KEY_PART
from maskwright.deidentification.labels import ID
from maskwright.deidentification.words.lexicon import is_common
from maskwright.result import Finding
from maskwright.text.languages import Language

# These name a code by themselves.
_CODES = (
    r"badge|cv[cv]|dea|ein|imei|lic\b\.?|licen[cs]e|medicaid|medicare|mrn|nhs|nino|npi|otp|passport|serial|s/n|ssn|vin"
    r"|national insurance|sort[ _\-]?code|id card|kennzeichen"
)
# These are often followed by other numbers too.
_THINGS = (
    "account|acct|application|booking|card|case|chart|claim|confirmation|customer|employee|file|invoice|member|order"
    "|plot|policy|record|ref|reference|registration|student|ticket|tracking"
)
# These name a code only with a word such as "number" after them.
_OWNERS = (
    "patient|pt|user|client|subscriber|staff|hospital|insurance|group|tax|routing|encounter|accession|specimen|device"
    "|permit|certificate|voter|session|subject|participant"
)
_NUMBER_WORD = r"(?:nos?\b\.?|nr\b\.?|num(?:ber)?\b|id\b|code\b|#)"
_NUMBER_WORDS = rf"(?:[ _\-]?{_NUMBER_WORD}){{0,2}}"
_LINK = r"""(?:["']? ?[:=#]{1,2}[ \t]{0,9}+#?|(?: is| was| reads)?:? #? ?|>|(?<=[#.]))(?:["']|\((?!\d++\) ?\d))?"""
_GROUP = regex.compile(rf" ?({TOKEN_WITH_MARKS})")
_CAPITAL_LETTER = regex.compile(r" \p{Lu}\b")

_NAMED = regex.compile(
    rf"(?i){KEY_PART}(?:(?P<plate>(?P<sure>(?:licen[cs]e|number|vanity)[ _\-]?)?plates?|reg(?:istration|o)?\b\.?)"
    rf"{_NUMBER_WORDS}|(?:{_CODES}){_NUMBER_WORDS}"
    rf"|(?P<general>{_THINGS}|{_OWNERS})(?:[ _\-]?{_NUMBER_WORD}){{1,2}}){_LINK}(?=\w)"
)
_ONE_WORD = Recognizer(
    "code_cue",
    ID,
    rf"(?i)\b(?:{_THINGS}|code|id|pin|plate|postcode|zip|ending(?: in| with)?)\b"
    rf"(?: ?{_NUMBER_WORD}){{0,2}}(?: is| was)?[ :#=]{{1,3}}"
    rf"\K(?=(?:[\p{{L}}\-]{{0,8}}\d){{3}}){TOKEN_WITH_MARKS}(?:(?<=\b\d{{3}}) \d{{3}}\b)?",
)
_ALONE = r"(?![\w/%]|[.,:\-]\d)"
_LAST_DIGITS = Recognizer(
    "last_digits",
    ID,
    r"(?i)(?=[lfex*•●])(?:(?<![a-z])(?:last|final)[ _\-]?(?:four|4|five|5|six|6)(?:[ _\-]?(?:digits|numbers))?"
    r"(?: (?:of|on)(?: [\p{L}'’#]{1,20}+){1,5}?)?(?: are| is| were| was)?[\"']?[ :=#\-(\"']{1,4}"
    r"|\bends (?:in|with) (?!(?:19|20)\d\d\b)"
    rf"|(?<![\w*•●])(?:[*x•●]{{2,16}}+[ \-]?){{1,4}}+(?<=[*x•●][ \-]?[*x•●]{{2}}[ \-]?)(?=\d{{4}}))"
    rf"\K\d{{3,6}}+{_ALONE}",
)
_EXTENSION = Recognizer(
    "extension",
    ID,
    rf"(?i)\b(?:(?:pager|beeper|bleep|pgr|ext(?:n|ension)?)\b\.?{_NUMBER_WORDS}{_LINK}x?|(?:at|on|call) x(?=\d{{4}}))"
    rf"\K(?:\d-)?\d{{2,6}}+{_ALONE}",
)
_MOST_GROUPS, _LONGEST_GROUP, _LONGEST_PLATE = 6, 4, 10


def find_named_codes(text: str, language: Language) -> Iterator[Finding]:
    """The codes after a cue such as "plate" or "patient_id". They may have spaces, as "HJK 4821" does."""
    for cue in _NAMED.finditer(text):
        groups = _groups(cue, language)
        code = text[cue.end() : groups[-1].end()] if groups else ""
        if cue["plate"]:
            is_code = _is_plate(code.replace(" ", ""), may_be_word=bool(cue["sure"]) and not cue[0].isupper())
        else:
            is_code = _is_code(code.replace(" ", ""), is_field=bool(regex.search(r"[:=#>]", cue[0])))
        if is_code and (cue[0].lower().startswith("nhs") or not _is_grouped_number(code, language)):
            yield Finding(cue.end(), cue.end() + len(code), ID, 1.0, "code_cue")


def find_short_codes(text: str, is_medical: bool) -> Iterator[Finding]:
    """Extensions, the last digits of a number, and codes after a word such as "order"."""
    yield from _LAST_DIGITS.find(text)
    for found in _EXTENSION.find(text):
        cue = text[max(0, found.start - 12) : found.start].lower()
        # The extension of a joint is measured in degrees.
        if found.end - found.start >= (4 if is_medical and "ext" in cue else 3 if "extension" in cue else 2):
            yield found
    yield from _ONE_WORD.find(text)


def _is_plate(code: str, may_be_word: bool) -> bool:
    """Whether letters and digits are a number plate, and not the size of a surgeon's plate: "3.5" or "6-hole"."""
    digits = sum(map(str.isdigit, code))
    if regex.fullmatch(r"[\d.\-/x]++\p{Ll}*+", code):
        return digits >= 3 and "." not in code
    return digits >= 3 or (len(code) >= 5 and (digits > 0 or (may_be_word and code.isupper())))


def _is_code(code: str, is_field: bool) -> bool:
    """Whether a value has enough digits for a code. A version, as in "GPL-3.0", has not."""
    digits = sum(map(str.isdigit, code))
    is_short_code = digits > 0 and len(code) >= (2 if is_field else 5) and code == code.upper() and "." not in code
    return digits >= 3 or is_short_code


def _is_grouped_number(code: str, language: Language) -> bool:
    """Whether a code is left to `find_grouped_digits`, since stored keys rely on that rule's surrogates."""
    return any(found.end - found.start == len(code) for found in find_grouped_digits(code, language))


def _groups(cue: "regex.Match[str]", language: Language) -> list["regex.Match[str]"]:
    """The words of the code after a cue. Only a short group is followed by another, and a dose is no part of it."""
    text, start, is_plate, in_capitals = cue.string, cue.end(), bool(cue["plate"]), cue[0].isupper()
    groups: list[regex.Match[str]] = []
    while len(groups) < _MOST_GROUPS and (group := _GROUP.match(text, groups[-1].end() if groups else start)):
        word = group[1]
        if word.isalpha() or (is_plate and word.replace("-", "").isalpha()):
            is_capitals = word.isupper() and word != "I" and not (in_capitals and word.lower() in language.stopwords)
            is_letters = is_capitals or (is_plate and len(word) <= 3 and not is_common(word, language))
            is_key = text[group.end() : group.end() + 1] in (":", "=")
            if is_key or not is_letters or (len(word) > 3 and (groups or not is_plate)):
                break
        elif not any(map(str.isdigit, word)) or _is_measure(text, group, language) or (groups and not word.isalnum()):
            break
        if is_plate and groups and group.end() - start > _LONGEST_PLATE:
            break
        groups.append(group)
        if len(word) > _LONGEST_GROUP:
            break
    while groups and not is_plate and groups[-1][1].isalpha() and len(groups[-1][1]) > 1:
        groups.pop()
    return groups


def _is_measure(text: str, group: "regex.Match[str]", language: Language) -> bool:
    """Whether a group is a number with its unit. A capital letter, as in "QQ 12 34 56 C", is no unit."""
    number = regex.match(r"\d{1,4}+(?:\.\d++)?(?=[ \-]?\p{Ll}|[%°]|$)", group[1])
    if not number or _CAPITAL_LETTER.match(text, group.end()):
        return False
    return has_unit(text, group.start(1) + len(number[0]), language)
