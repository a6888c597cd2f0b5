"""Characters that show nothing, or that look like others: spaces, dashes, full-width forms, digits and accents."""

import unicodedata
from collections.abc import Iterator
from functools import cache

import regex

from maskwright.deidentification.normalise.layers import LABEL, OldText, Piece, Source, Spelling

_CONTROLS = r"\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f"
_HIDDEN = rf"\p{{Cf}}\p{{Default_Ignorable_Code_Point}}\u20e3{_CONTROLS}"
_HAS_CONTROL = regex.compile(f"[{_CONTROLS}]")
# An invisible character counts as a space where it alone seems to part two words, as before a capital or a number.
_PARTING = regex.compile(
    rf"[{_HIDDEN}](?<=(?<!\S)[^\s{_HIDDEN}]*\p{{Ll}}[^\xad])(?=[\p{{Lu}}\d][^\s{_HIDDEN}]*+(?!\S))"
)
_INVISIBLE = regex.compile(f"[{_HIDDEN}]++")
_SEPARATORS = regex.compile(r"[\x01-\x07\x1c-\x1f]")  # they part the fields of a record, or end a link

_HYPHENS = "‐‑‒−⁃˗﹣－➖"
_DASH = r"[\p{Pd}--\-]"
# A longer dash is a hyphen inside one number. Elsewhere it more often parts two numbers or phrases.
_INSIDE_NUMBER = regex.compile(rf"(?<=\d)(?<!-\d+){_DASH}(?=\d++(?!-))", regex.V1)
_INSIDE_CODE = regex.compile(r"(?<=\w)(?:–|(?<!\p{Ll}{2})[^–]|.(?=[\w.]{1,64}@))(?=\w)")
_UNUSUAL = regex.compile(
    r"(?P<accented>\p{L}\p{M}++|[\u1100-\u1112][\u1161-\u1175][\u11a8-\u11c2]?)"
    r"|(?P<raised>[⁰¹²³⁴-⁹₀-₉]{3,}+)"  # fewer are a power or a footnote
    rf"|(?P<dash>{_DASH})|[[\p{{Zs}}\p{{Zl}}\p{{Zp}}\p{{Nd}}\u2800{_HYPHENS}\u0132\u0133\u017f\u212a\ufb00-\ufb06"
    r"\p{dt=Wide}\p{dt=Narrow}\p{dt=Font}\p{dt=Circle}\p{dt=Small}\U0001f130-\U0001f149]--\p{ASCII}]",
    regex.V1,
)

_LOOK_ALIKES = dict(
    zip(
        "аеорсухіјѕԁһԛԝӏАВЕКМНОРСТХУІЈЅοινΑΒΕΖΗΙΚΜΝΟΡΤΥΧ",  # Cyrillic, then Greek
        "aeopcyxijsdhqwlABEKMHOPCTXYIJSoivABEZHIKMNOPTYX",
        strict=True,
    )
)
_LOOK_ALIKE = f"[{''.join(_LOOK_ALIKES)}]"
_MIXED_WORD = regex.compile(rf"(?<!\p{{L}})(?=\p{{L}}*?\p{{Latin}})(?:\p{{Latin}}|({_LOOK_ALIKE}))++(?!\p{{L}})")


def _read_invisible(source: Source) -> Iterator[Piece]:
    text = source.text
    for run in _INVISIBLE.finditer(text) if not text.isascii() or _HAS_CONTROL.search(text) else ():
        is_control = bool(_HAS_CONTROL.search(run[0]))
        is_space = bool(_PARTING.match(text, run.start()) or _SEPARATORS.search(run[0]))
        if is_control and text[run.start() - 1 : run.start()].isalnum() and text[run.end() : run.end() + 1].isalnum():
            is_space = source.guess(is_space)
        yield Piece(*run.span(), " " if is_space else "", is_markup=is_control)


def _read_forms(source: Source) -> Iterator[Piece]:
    text = source.text
    for match in _UNUSUAL.finditer(text) if not text.isascii() else ():
        (start, end), written = match.span(), match[0]
        if match["raised"]:
            yield from (Piece(at, at + 1, _plain(text[at])) for at in range(start, end))
        elif match["dash"] and written not in _HYPHENS:
            if _INSIDE_NUMBER.match(text, start) or (_INSIDE_CODE.match(text, start) and source.guess(False)):
                yield Piece(start, end, "-")
        elif (plain := unicodedata.normalize("NFC", written) if match["accented"] else _plain(written)) != written:
            yield Piece(start, end, plain)


@cache
def _plain(character: str) -> str:
    if character in _HYPHENS:
        return "-"
    if character.isspace() or character == "\u2800":  # a blank in Braille
        return "\n" if character in "\u2028\u2029" else " "
    return str(int(character)) if character.isdecimal() else unicodedata.normalize("NFKC", character)


def _write_forms(new: str, old: OldText) -> str:
    """Where every letter and digit had another form, the new ones take it too: each lies as far from its plain one."""
    is_respelt = old.is_all_escaped and not LABEL.fullmatch(new)
    pairs = (escape for escape in old.inside if is_respelt and len(escape.written) == len(escape.plain) == 1)
    distances = sorted({ord(written) - ord(plain) for written, plain in pairs})

    def encode(character: str) -> str:
        forms = (chr(code) for distance in distances if 0 < (code := ord(character) + distance) < 0x110000)
        return next((form for form in forms if _UNUSUAL.match(form) and _plain(form) == character), character)

    return old.respell(new, encode)


def _read_look_alikes(source: Source) -> Iterator[Piece]:
    if not source.text.isascii() and regex.search(_LOOK_ALIKE, source.text):
        for word in _MIXED_WORD.finditer(source.text):
            yield from (Piece(at, at + 1, _LOOK_ALIKES[source.text[at]]) for at in word.starts(1))


INVISIBLE = Spelling("invisible characters", _read_invisible)
FORMS = Spelling("other forms of characters", _read_forms, _write_forms)
LOOK_ALIKES = Spelling("letters that look alike", _read_look_alikes)
