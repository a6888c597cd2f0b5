"""Finds user names by their cue, in prose, logs, commands and settings."""

from collections.abc import Iterator
from functools import partial

import regex

from maskwright.deidentification.find.patterns import Recognizer
from maskwright.deidentification.find.values import KEY_PART, Cue, Syntax, Value, is_placeholder
from maskwright.deidentification.labels import USERNAME
from maskwright.deidentification.words.lexicon import is_known, is_proper
from maskwright.result import Finding
from maskwright.text.languages import Language

_CUE = Cue(
    rf"(?:{KEY_PART}(?:(?P<sure>(?:user|login|screen|nick)[ _\-]?name|logname|benutzername|samaccountname)"
    r"|user[ _\-]?id|r?user|usr|uid|log-?in|handle|acct|assignee|owner|author|(?:created|updated|modified)[_\-]?by)"
    r"|(?<=\b(?:my|his|her|their) )(?P<sure>login|handle))"
)
_NAME = r"\w[\w.\-\\]{0,63}(?<=\w)(?![\w@]|\.\w)"
_CERTAIN = Recognizer(
    "username_in_place",
    USERNAME,
    rf"\b(?:(?:Failed|Accepted) (?:password|publickey|none|keyboard-interactive\S{{0,4}}) for (?:invalid user )?"
    rf"|[Ii]nvalid user |authenticating user )\K{_NAME}(?= from | \d)"
    rf"|\bsession (?:opened|closed) for user \K{_NAME}|\bsudo(?:\[\d++\])?: {{1,9}}\K{_NAME}(?= : )"
    rf"|\blogin \K{_NAME}(?=\s{{1,9}}password\s)(?<=\bmachine\s\S{{1,99}}\s{{1,9}}login \S{{1,64}})"  # a .netrc file
    rf"|://\K{_NAME}(?=:(?!\d{{1,5}}+[/?#,])[^\s\"<>]{{1,300}}?@)"
    rf"|\b(?:curl|mysql\w{{0,6}}|psql|docker login)\b[^\n|;&]{{0,300}}?\s-[uU] ?[\"']?\K{_NAME}"
    rf"|\b[A-Z][A-Z\d\-]{{1,14}}\\\K{_NAME}(?= (?:logged|signed|failed|logs)\b)"  # a Windows login
    rf"|(?m:^)\S{{7,45}}+ - \K{_NAME}(?= \[\d\d/)",  # a web server's access log
)
_LIKELY = Recognizer(
    "username_in_prose",
    USERNAME,
    rf"(?i)\b(?:(?:(?:log|sign)(?:g?ed|g?ing|s)?[ \-]?(?:in|on)|authenticated) as|(?:password|login) (?:failed )?for"
    rf"|cred(?:ential)?s(?: are|:)(?= \S{{1,64}} ?[/:]))(?: user)? [\"']?\K{_NAME}",
)
# Every system has these accounts, so they name no one.
_SHARED = regex.compile(
    r"(?i)root|admin(?:istrator)?|guest|anonymous|nobody|system|daemon|www-data|user(?:name)?|assistant|test|default|me"
)
_WORD = regex.compile(r"\p{L}++(?:[\-/'’]\p{L}++)*+")
_SMALL_NUMBER = regex.compile(r"\d\d?(?:[.\-/]\d\d?)?(?:st|nd|rd|th|am|pm)?")
_ACTS = regex.compile(r" (?:\w++(?<=ed)|has|was|is|does|cannot|not|from)\b")
_PREPOSITION, _DETERMINER = regex.compile(r"(?ir)\b(?:to|for|by|as) "), regex.compile(r"(?ir)\b(?:the|an?|our|my) ")
_LOGIN = regex.compile(
    r"(?!\d{1,4}+([\-/.])\d++\1\d|\d\d?:\d\d)[\w$][\w.+\-\\/$#']*+"
)  # not a date, a time or an IP address


def find_usernames(text: str, language: Language) -> Iterator[Finding]:
    """The user names that follow a cue. They may overlap."""
    found = [*_CERTAIN.find(text)]
    found += [name for name in _LIKELY.find(text) if _is_unusual(text[name.start : name.end], language)]
    for value in _CUE.values(text, partial(_is_username, language=language)):
        found.append(Finding(value.start, value.start + len(_login_in(value)), USERNAME, 1.0, "username_cue"))
    for finding in found:
        if not (_SHARED.fullmatch(name := text[finding.start : finding.end]) or is_placeholder(name)):
            yield finding


def _login_in(value: Value) -> str:
    match = _LOGIN.match(value.text)
    return match[0].rstrip(".'-/") if match else ""


def _is_username(value: Value, language: Language) -> bool:
    """Whether a value is a user name. After "user:" it may as well be the first word of a turn in a chat."""
    name, cue = _login_in(value), value.cue
    is_plain_cue = regex.fullmatch(r"(?i)user ?name|login|user|handle", cue["cue"])
    if not name or value.text[len(name) :].startswith(("@", "://")) or (value.is_quoted and " " in value.text):
        return False
    if cue["cue"].lower() == "user" and value.syntax is Syntax.COLON and _SMALL_NUMBER.fullmatch(name):
        return False  # "User: 2 tickets, please"
    if name.isdigit():
        return bool(is_plain_cue) and value.syntax in (Syntax.FIELD, Syntax.COLON)
    if value.syntax is Syntax.SPACE or (value.syntax is Syntax.VERB and not cue["sure"]):
        is_user = cue["cue"].lower() == "user" and (value.is_quoted or _stands_as_name(value))
        is_lower_case = len(name) > 3 and name[0].islower()  # a name in capitals is left to the rules for people
        return bool(cue["sure"] or is_user) and _is_unusual(name, language) and (is_lower_case or value.is_quoted)
    if regex.search(r"[\d_]", name):
        return bool(is_plain_cue or cue["sure"]) or name.islower()
    is_assigned = cue[0].endswith("=") and cue["cue"].lower().endswith("user")
    if is_assigned or (cue["sure"] and value.syntax is not Syntax.VERB and value.ends_clause):
        return not is_known(name, language) or not regex.fullmatch(r"(?i)\w+ed|invalid|text|name", name)
    if cue["sure"]:
        return _is_unusual(name, language) and (name[0].islower() or value.ends_clause)
    is_name = _is_unusual(name, language) or (is_proper(name) and value.syntax is Syntax.FIELD)
    return is_name and name[0].islower() and (value.ends_clause or value.syntax is Syntax.FIELD)


def _stands_as_name(value: Value) -> bool:
    """Whether the word after "user" names one, as in "issued to user hbarrett", and unlike "the user config"."""
    text, start = value.cue.string, value.cue.start()
    if regex.search(r"[\d_.]", value.text) or text.endswith("-", 0, start):
        return True
    is_placed = _ACTS.match(text, value.end) or (value.ends_clause and _PREPOSITION.match(text, 0, start))
    return bool(is_placed) and not _DETERMINER.match(text, 0, start)


def _is_unusual(name: str, language: Language) -> bool:
    """Whether a name is neither a number nor made of ordinary words, as "read-only" is."""
    if _WORD.fullmatch(name):
        return len(name) > 2 and not all(is_known(word, language) for word in regex.findall(r"\p{L}{3,}+", name))
    return any(map(str.isalpha, name))
