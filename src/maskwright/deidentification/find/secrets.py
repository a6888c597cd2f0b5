"""Finds passwords, keys and tokens by their cue, and tells them from text that only talks about them."""

from collections.abc import Iterator
from functools import partial

import regex

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.find.patterns import NEXT_WORD, has_unit
from maskwright.deidentification.find.values import CLAUSE_END, KEY_PART, Cue, Syntax, Value
from maskwright.deidentification.words.lexicon import is_known
from maskwright.result import Finding
from maskwright.text.inflection import readings
from maskwright.text.languages import Language

_KEYS = (
    "api|access|secret|private|auth|app|account|client|consumer|encryption|signing|master|licen[cs]e|product"
    "|subscription|recovery|shared|storage|service|webhook|wi-?fi"
)
_OTHER_KEYS = "primary|foreign|sort|partition|cache|public|pad|eos|bos|unk|mask"  # of tables and tokenizers
_TOKENS = "api|access|auth|refresh|bearer|session|security|id|bot|csrf|xsrf|oauth|private|client|app|jwt|webhook"
_CUE = Cue(
    r"(?=pass|pw|pin|psk|ke|secret|token|contrase|mot de|cred|auth|sess|security|requirepass)"  # a quick first test
    r"(?:(?P<password>pass(?:word|wd|wort|[ _\-]?phrase|[ _\-]?code)|kennwort|contraseña|mot de passe"
    r"|security[ _]?answer|\b(?-i:[Pp]w))"
    rf"|(?P<key>key(?<={KEY_PART}(?:{_KEYS})[ _.\-]?key)|(?<={KEY_PART}(?:{_TOKENS})[ _.\-]?)(?:token|secret)"
    rf"|{KEY_PART}(?:pwd|psk)|(?<=[^\W_]_)(?:(?<!(?:{_OTHER_KEYS})_)(?-i:KEY|TOKEN|PASS|PW)|secret)"
    r"|(?<=\b(?:db|smtp|user|admin|root)_?)(?:pass|pwd?))"
    rf"|(?P<pin>{KEY_PART}pin(?:[ _\-]?(?:code|number))?)"
    rf"|{KEY_PART}(?:token|secret|pass|pw|credentials?|auth)|sess(?:ion)?id(?==)|requirepass)"
    r"(?:\d|[_\-]?(?:confirm(?:ation)?|hash|base|value|plain|prod|dev|old|new))?"
)
# What is said about a password. Participles, adverbs and the adjectives of `_QUALITY` need no entry.
_STATES = regex.compile(
    r"wrong|right|correct|fine|good|bad|ok(?:ay)?|safe|secure|secret|private|public|blank|valid|invalid|incorrect|short"
    r"|long|simple|complex|weak|strong|old|new|different|same|case|null|optional|mandatory|sensitive|compliant|reset"
    r"|set|error|failure|success|default|part|something|nothing|everything|else|please|due|present|unique|standard"
    r"|random|temporary|plain|text|plaintext|cleartext|missing|pending|falsch|abgelaufen|incorrecta"
    r"|easy|hard|false|true|bogus|stale|dead|lousy|ready|clear|unclear|insecure|unsafe|unusable|awful|silly|stupid"
    r"|password|key|token|bool(?:ean)?|int|bytes|varchar"
)
_QUALITY = regex.compile(r"(?:un|non).*|.*(?:[ai]ble|ive|[ae]nt|al|ous|less|ic|[ae]te|ary|er|est)")  # unlike "fluffy"
_WORDS = regex.compile(r"\p{L}++(?:[\-/'’]\p{L}++)*+[!…]*+")
_PHRASE = regex.compile(r"[^\s.,;:=]{1,40}+(?: [^\s.,;:=]{1,40}+(?![:=])){0,7}")
_USED_BEFORE = regex.compile(r"(?ir)\b(?:with|using|use|try|and|my)(?: the)? ")
_NO_SECRET = regex.compile(
    r"(?i)(?:https?://|www\.|[~.]{0,2}/(?:[a-z_.\-]++/|[a-z]{3,5}+$)).*|\d{1,4}([./\-])\d\d?\1\d{2,4}|\d\d?:\d\d\S*"
    r"|\d{1,3}(?:[\-+]\d{0,3}|[.,]\d++)?(?:-?[a-z]{4,}+)?|\dFA|(?:sha|md|aes|rsa|utf|base|oauth)-?\d++"
)
_SHORTEST_PASSWORD, _SHORTEST_TOKEN = 4, 8


def find_secrets_by_cue(text: str, language: Language) -> Iterator[Finding]:
    for value in _CUE.values(text, partial(_is_secret, language=language)):
        # A number in JSON must stay one, so it gets other digits.
        is_number = value.text.isdigit() and not value.is_quoted and regex.search(r"[\"'] *: *$", value.cue[0])
        end = _end_of_phrase(value, language) or value.end
        yield Finding(value.start, end, kinds.ID if is_number else kinds.SECRET, 1.0, "secret_cue")


def _is_secret(value: Value, language: Language) -> bool:
    """Whether a value is a secret. The weaker its cue and its syntax, the less it may look like a word."""
    cue, text = value.cue, value.text
    is_field = value.syntax is Syntax.FIELD or (value.is_quoted and value.syntax is Syntax.COLON)
    if cue["pin"]:
        return bool(regex.fullmatch(r"\d{4,8}", text)) and not has_unit(cue.string, value.end, language)
    if cue["password"] and value.syntax is Syntax.COLON and text.isdigit() and (value.ends_clause or text[2:]):
        return True
    if _NO_SECRET.fullmatch(text) and not (is_field and cue["password"] and text[0].isalnum() and len(text) > 1):
        return False
    if (
        value.is_quoted and " " in text and cue["cue"].lower() in text.lower().split()
    ):  # a message: "Password is required"
        return False
    if not (cue["password"] or cue["key"]):
        if is_field or value.syntax is Syntax.COLON:
            is_setting = (is_field or value.ends_clause) and len(text) >= _SHORTEST_TOKEN and " " not in text
            return _is_random(text, _SHORTEST_PASSWORD + 2) or (is_setting and not is_known(text, language))
        return _is_random(text, _SHORTEST_TOKEN) and not text.isdigit() and text[0] != "#"
    if is_field:
        return value.is_quoted or not cue[0].endswith(" ") or not _describes(text, language) or text == "secret"
    if value.is_quoted:
        return not _describes(text, language) and (value.syntax is not Syntax.SPACE or " " not in text)
    if _is_random(text, _SHORTEST_PASSWORD):
        return not (text.isdigit() and has_unit(cue.string, value.end, language))
    return _are_words_secret(value, language)


def _are_words_secret(value: Value, language: Language) -> bool:
    """Whether plain words are a secret, as in "my password is summer", or prose, as in "my password is wrong"."""
    cue, word = value.cue, value.text.rstrip("!…")
    if len(word) < 3 or not word[0].isalnum():
        return False
    if value.syntax is Syntax.COLON and value.ends_clause and not cue["next_line"]:
        is_state = _STATES.fullmatch(word.lower()) or (_is_verb_or_link(word, language) and not word.endswith("ing"))
        return word in ("secret", "password") or not is_state
    if _end_of_phrase(value, language):
        return True
    if _describes(word, language):
        return False
    is_word = is_known(word, language)
    if value.syntax is Syntax.SPACE:
        is_used = _USED_BEFORE.match(cue.string, 0, cue.start()) and cue["password"]
        return bool(is_used) and not is_word and "/" not in word
    following = NEXT_WORD.match(cue.string, value.end)
    is_before_link = following and following[1].lower() in ("and", "but", "if", "so", "now", "please", "thanks", "for")
    return not is_word or (value.syntax is Syntax.VERB and (value.ends_clause or bool(is_before_link)))


def _end_of_phrase(value: Value, language: Language) -> int | None:
    """The end of a password of several words without quotes, such as "correct horse battery staple"."""
    if value.is_quoted or value.syntax is Syntax.SPACE or not (value.cue["password"] and value.text.isalpha()):
        return None
    text = value.cue.string
    phrase = _PHRASE.match(text, value.start)
    if not phrase or " " not in phrase[0] or not CLAUSE_END.match(text, phrase.end()) or value.cue[0].endswith("="):
        return None
    words = phrase[0].split()
    is_prose = any(_is_verb_or_link(word, language) for word in words) or _describes(words[-1], language)
    return None if is_prose or not is_known(value.text, language) else phrase.end()


def _is_random(text: str, shortest: int) -> bool:
    """Whether a value has the digits, symbols or inner capitals that words lack."""
    has_mixed_case = len(regex.findall(r"\p{Ll}\p{Lu}", text)) > 2
    return len(text) >= shortest and " " not in text and (has_mixed_case or not _WORDS.fullmatch(text.strip("()*")))


def _describes(text: str, language: Language) -> bool:
    """Whether words say something about a secret, as "expired" and "case-sensitive" do."""
    parts = regex.split(r"[\-/ ]", text.lower())
    if len(parts) > 2 and " " not in text:
        return all(len(part) < 5 for part in parts) and parts[1] in language.stopwords  # "out-of-date"
    is_adjective = {reading.part for reading in readings(parts[-1])} == {"ADJ"}
    is_quality = is_adjective and _QUALITY.fullmatch(parts[-1])
    return bool(is_quality or _STATES.fullmatch(parts[-1])) or _is_verb_or_link(parts[-1], language)


def _is_verb_or_link(word: str, language: Language) -> bool:
    """Whether a word is a stop word, a participle or an adverb."""
    lower = regex.sub(r"['’].*", "", word.lower())
    if lower in language.stopwords or lower in language.negations or language.numbers.fullmatch(lower):
        return True
    return lower.endswith(("ed", "ing", "ly", "en", "one", "ost", "wn")) and any(
        reading.tag in ("VBN", "VBD", "VBG") or reading.part == "ADV" for reading in readings(lower)
    )
