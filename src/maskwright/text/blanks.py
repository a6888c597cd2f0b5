"""The blanks that `fill` reads."""

from dataclasses import dataclass

import regex

from maskwright.config.limits import MAX_BLANK_TOKENS
from maskwright.errors import InputError, quote
from maskwright.result import Edit

SYNTAX = "Write [MASK] for one token, [MASK:3] for three, [MASK:1-5] for a range, or [MASK:red|dark blue] for options."

_BLANK = regex.compile(r"\[MASK(?::(?P<spec>(?:\\.|[^\[\]\\\n])*+))?\]")
_LENGTHS = regex.compile(r" *([0-9]{1,9})(?: *- *([0-9]{1,9}))? *")


@dataclass(frozen=True)
class Blank:
    start: int
    end: int
    candidates: tuple[int, ...] | tuple[str, ...]  # the lengths that it may take, or its options


def find_blanks(text: str, mask_token: str = "[MASK]") -> tuple[list[Blank], list[Edit]]:
    """Returns the blanks of a text, and the edits that take the backslash off each escaped one."""
    blanks, escapes = [], []
    opening = regex.compile(rf"(?P<escape>\\)?(?:(?P<ours>\[MASK(?!\w))|{regex.escape(mask_token)})")
    cursor = 0
    while found := opening.search(text, cursor):
        start, cursor = found.span()
        if found["escape"]:
            escapes.append(Edit(start, cursor, found[0], found[0][1:]))
        elif not found["ours"]:
            blanks.append(Blank(start, cursor, (1,)))
        elif blank := _BLANK.match(text, start):
            cursor = blank.end()
            blanks.append(Blank(start, cursor, _candidates(blank["spec"], blank[0])))
        else:
            raise _malformed(text[start : start + 30], "it is not closed")
    return blanks, escapes


def _candidates(spec: str | None, source: str) -> tuple[int, ...] | tuple[str, ...]:
    if spec is None:
        return (1,)
    if lengths := _LENGTHS.fullmatch(spec):
        low, high = int(lengths[1]), int(lengths[2] or lengths[1])
        if not 1 <= low <= high <= MAX_BLANK_TOKENS:
            raise _malformed(source, f"lengths go from 1 to the limit of {MAX_BLANK_TOKENS} tokens, the lower first")
        return tuple(range(low, high + 1))
    options = [regex.sub(r"\\(.)", r"\1", part).strip() for part in regex.split(r"\\.(*SKIP)(*FAIL)|\|", spec)]
    if len(options) < 2:
        raise _malformed(source, "it has neither a length nor two options")
    if not all(options):
        raise _malformed(source, "an option is empty")
    return tuple(dict.fromkeys(options))


def _malformed(source: str, cause: str) -> InputError:
    return InputError(f"The blank {quote(source)} is malformed: {cause}. {SYNTAX} Write \\[MASK] for the text itself.")


def no_blank(text: str) -> InputError:
    return InputError(f"The text {quote(text)} has no blank. {SYNTAX}")
