"""Numbers that are wrapped at a hyphen, and what is read out: in English words, or one character at a time."""

from collections.abc import Iterator
from itertools import pairwise

import regex

from maskwright.deidentification.labels import SECRET_PREFIX
from maskwright.deidentification.normalise.layers import LABEL, OldText, Piece, Source, Spelling
from maskwright.deidentification.words.dates import MONTH_NUMBERS
from maskwright.deidentification.words.numbers import NUMBER_NAMES

_LINE_BREAK = r"[ \t]{0,8}+\r?\n[ \t>]{0,40}+"
_WRAPPED = regex.compile(rf"-(?<=[\d)]-|[A-Z]{{2}}-)({_LINE_BREAK})(?=\d)|(?<=\d{{3}})({_LINE_BREAK})-(?=\d{{3}})")

_SMALL, _TENS = NUMBER_NAMES[:20], NUMBER_NAMES[20::10]
_DIGITS = {word: str(value) for value, word in enumerate(_SMALL)} | dict.fromkeys(["oh", "o", "nought"], "0")
_DIGITS |= {word: f"{value}0" for value, word in enumerate(_TENS, 2)}
_REPEATS = {"double": 2, "triple": 3, "treble": 3}
_MARKS = {"dash": "-", "hyphen": "-", "dot": ".", "point": ".", "slash": "/"}

_UNIT = "|".join(_SMALL[1:10])
_DIGIT = rf"{_UNIT}|zero|oh|nought|o(?![.'’])"
# A group is what one says in one go. A last word that begins an age or a compound, as in "three-day", is none.
_GROUP = (
    rf"(?:(?:{'|'.join(_REPEATS)})[ \-](?:{_DIGIT})|(?:{_UNIT})[ \-]hundred"
    rf"|(?:{'|'.join(_TENS)})(?:[ \-](?:{_UNIT})\b)?+"
    rf"|{'|'.join(_SMALL[10:])}|{_DIGIT})\b(?![ \-](?:thousand|million|(?:year|month|week|day|hour|minute)s?)\b)"
)
_FILLER = r"[,.]{0,3} (?:u[hm]{1,3}|erm?|ah|(?:and )?then)[,.]{0,3} "
_GAP = rf"(?:,? (?:{'|'.join(_MARKS)}) |{_FILLER}|(?:\.\.\.|…|[ ,\-]{{1,3}})?(?:\r?\n)? ?)"
_RUN = regex.compile(rf"(?i)\b(?P<plus>plus )?(?P<group>{_GROUP})(?:{_GAP}\b(?P<group>{_GROUP}))++")
_ANY_WORD = regex.compile(rf"\b(?:{'|'.join([*_SMALL, *_TENS])})\b")
_CUE = regex.compile(
    r"(?ir)(?:\b(?:is|was|it['’]s|number|code|pin|zip|id|mrn|ssn|cv[cv]|otp|digits|last four|on|in|with)|[:#=]) ?"
)
_WORD_BEFORE = regex.compile(r"(?r)\b(\w+),? ")
_BEFORE_A_YEAR = regex.compile(r"(?i)in|since|until|of|born|\d\d?|\w+(?:st|nd|rd|th)")
_SPACED = regex.compile(r"(?<![\w.,\-]|\d )(?:\d(?: \d\b){2,}+(?![.,]?\d| \d)|\p{L}(?:-\p{L}\b){3,}+(?!-))")
_COUNTING = "01234567890 ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_WHOLE_NUMBER = 7  # digits; so many are a telephone number even where they look like counting or a list


def _read_wrapped(source: Source) -> Iterator[Piece]:
    for match in _WRAPPED.finditer(source.text) if "\n" in source.text and "-" in source.text else ():
        yield Piece(*match.span(match.lastindex or 0), "", is_markup=True)


def _read_words(source: Source) -> Iterator[Piece]:
    text = source.text
    for run in _RUN.finditer(text) if _ANY_WORD.search(text.lower()) else ():
        groups = [Piece(start, end, _digits(text[start:end])) for start, end in run.spans("group")]
        gaps = [text[first.end : second.start] for first, second in pairwise(groups)]
        if not _is_one_number(text, groups, gaps):
            continue
        if run["plus"]:
            yield Piece(*run.span("plus"), "+")
        yield groups[0]
        usual = min(gaps, key=len)  # a longer pause parts the number, as a space or a hyphen does in figures
        for gap, group in zip(gaps, groups[1:], strict=True):
            mark = _MARKS.get(gap.strip(", ").lower()) or ("" if gap == usual else "-" if "-" in gap else " ")
            yield from (Piece(group.start - len(gap), group.start, mark), group)


def _digits(group: str) -> str:
    first, _, second = group.casefold().replace("-", " ").partition(" ")
    if first in _REPEATS:
        return _DIGITS.get(second, "0") * _REPEATS[first]
    digits = _DIGITS.get(first, "0")
    return digits + "00" if second == "hundred" else digits[0] + _DIGITS.get(second, "0") if second else digits


def _is_one_number(text: str, groups: list[Piece], gaps: list[str]) -> bool:
    """Whether words for numbers are read out as one, and are not counting, a list or two numbers side by side."""
    start, digits = groups[0].start, "".join(group.plain for group in groups)
    if len(groups) == 2:  # "in nineteen eighty-four"
        before = _WORD_BEFORE.match(text, max(0, start - 20), start)
        is_dated = before and (before[1].lower() in MONTH_NUMBERS or _BEFORE_A_YEAR.fullmatch(before[1]))
        return gaps == [" "] and len(digits) == 4 and (groups[0].plain in ("19", "20") and bool(is_dated))
    values = [int(group.plain) for group in groups]
    steps = {second - first for first, second in pairwise(values)}
    is_list = all("," in gap or "\n" in gap for gap in gaps)
    is_decimal = sum(gap.strip().lower() == "point" for gap in gaps) == 1 and len(digits) < _WHOLE_NUMBER
    if is_decimal or not any(values):
        return False
    if len(steps) == 1 and steps != {0} and any(len(group.plain) > 1 for group in groups):  # "ten twenty thirty"
        return False
    if is_list or steps in ({1}, {-1}):
        is_cued = not is_list or len(groups) == len(digits)
        return len(digits) >= _WHOLE_NUMBER or (is_cued and bool(_CUE.match(text, max(0, start - 10), start)))
    return True


def _write_words(new: str, old: OldText) -> str:
    words = [escape for escape in old.inside if escape.plain.isdigit()]
    if not words or LABEL.fullmatch(new) or new.startswith(SECRET_PREFIX):
        return new
    gap = next((written for written, plain in old.inside if not plain), " ")
    says_oh = any(written.lower() in ("oh", "o") for written, _ in words)
    says_pairs = all(len(plain) == 2 and plain[0] != "0" for _, plain in words)

    def say(number: "regex.Match[str]") -> str:
        groups = regex.findall(r"1\d|[2-9][1-9]|[2-9]0$|\d" if says_pairs else r"\d", number[0])
        said = gap.join(
            "oh" if group == "0" and (says_oh or says_pairs) else NUMBER_NAMES[int(group)] for group in groups
        )
        first = words[0].written
        return said.upper() if first.isupper() else said.capitalize() if first.istitle() else said

    return regex.sub(r"(\d+)|\D+", lambda part: say(part) if part[1] else old.respell(part[0]), new)


def _read_spaced(source: Source) -> Iterator[Piece]:
    text = source.text
    for run in _SPACED.finditer(text):
        start, written = run.start(), run[0][::2]
        is_counting = written.upper() in _COUNTING or written[::-1] in _COUNTING
        is_long = len(written) >= _WHOLE_NUMBER and len(set(written)) > 3
        if not is_counting and (written.isalpha() or is_long or _CUE.match(text, max(0, start - 10), start)):
            yield from (Piece(gap, gap + 1, "") for gap in range(start + 1, run.end(), 2))


def _write_spaced(new: str, old: OldText) -> str:
    return old.inside[0].written.join(new) if old.inside and new.isalnum() else new


WRAPPED_NUMBERS = Spelling("wrapped numbers", _read_wrapped)
SPACED = Spelling("spaced characters", _read_spaced, _write_spaced)
NUMBERS_IN_WORDS = Spelling("numbers in words", _read_words, _write_words)
