r"""The backslash escapes of JSON, Python and C, which paths and logins such as CORP\nvelde only resemble."""

import json
from collections.abc import Iterator

import regex

from maskwright.deidentification.normalise.layers import OldText, Piece, Source, Spelling, decode_bytes

_LETTERS = dict(zip("nrtbf", "\n\r\t\b\f", strict=True))
_HEX = "[0-9a-fA-F]"
_ESCAPE = regex.compile(
    r"(?P<line>(?<!\\)\\{64,}+(?![\w\"'/]))"  # a line drawn with backslashes
    r"|(?P<backslashes>(?:\\\\)++)|\\(?P<mark>[\"'/])|\\(?P<letter>[nrtbf])"
    rf"|(?P<json>\\u[dD][89abAB]{_HEX}{{2}}\\u[dD][c-fC-F]{_HEX}{{2}}|\\u{_HEX}{{4}})"
    rf"|\\U(?P<code>00(?:0{_HEX}|10){_HEX}{{4}})|\\u\{{(?P<code>{_HEX}{{1,5}})\}}"
    rf"|(?P<hex>(?:\\x{_HEX}{{2}})++)|(?P<octal>(?:\\[0-3][0-7]{{2}})++)"
)
_STRING = regex.compile(
    rf'"(?<=(?:^|[{{\[,]|":)\s{{0,80}}")(?:[^"\\\n]++|\\["\\/nrtbf]|\\u{_HEX}{{4}})*+"(?=\s*+(?:[,:\]}}]|$))'
)
_RUN = regex.compile(r'(?:[^\s"\\]++|\\\S?)++')
_STRING_OR_RUN = regex.compile(rf"(?P<string>{_STRING.pattern})|{_RUN.pattern}")
_PATH = regex.compile(
    r"(?:(?<![\w\\])[A-Za-z]:|%\w{1,40}%|(?<![\w.])(?:\.\.?|~))\\(?!\\)"  # a drive, a variable, or a relative path
    r"|(?<![\w\\:])\\\\[\w.$\-]++\\\w"  # a server
    rf"|(?<!\\)\\(?![nrtbf]|[ux]{_HEX}{{2}}|u\{{|U00)\p{{L}}"  # a folder whose first letter makes no escape
)
_LOGIN_OR_LATEX = regex.compile(
    r"(?<=(?<![\w\\])[A-Z][A-Z\d_\-]{1,20})\\[a-z][\w.]++(?!\\)|\\[a-z]{2,20}\{|\\[bf][a-z]"
)


def _read(source: Source) -> Iterator[Piece]:
    text = source.text
    for stretch in _STRING_OR_RUN.finditer(text) if "\\" in text else ():
        if "\\" in stretch[0]:
            # A string that was read once is no longer JSON, although its quotes are still there.
            is_json = bool(stretch["string"]) and source.is_uncovered(stretch.start(), BACKSLASHES)
            for run in _RUN.finditer(text, *stretch.span()):
                is_path = bool(_PATH.search(run[0]))
                for escape in _ESCAPE.finditer(text, *run.span()):
                    if not escape["line"] and _is_escape(source, escape, is_json, is_path):
                        yield from _decode(escape)


def _is_escape(source: Source, escape: "regex.Match[str]", is_json: bool, is_path: bool) -> bool:
    if escape["mark"] or escape["backslashes"]:
        return is_json or not is_path or bool(escape["mark"])
    after = source.text[escape.end() : escape.end() + 2]
    if is_path:
        return source.guess(is_json or bool(escape["json"]) or (bool(escape["letter"]) and after.istitle()))
    if escape["letter"] and _LOGIN_OR_LATEX.match(source.text, escape.start()):
        return source.guess(is_json)
    return is_json or not (escape["letter"] and after[:1].islower()) or source.guess(True)


def _decode(escape: "regex.Match[str]") -> Iterator[Piece]:
    start, end = escape.span()
    if escape["backslashes"]:
        yield from (Piece(at, at + 2, "\\") for at in range(start, end, 2))
    elif escape["hex"] or escape["octal"]:
        data = bytes(int(code.lstrip("x"), 16 if escape["hex"] else 8) for code in escape[0].split("\\")[1:])
        yield from (piece for piece, is_utf8 in decode_bytes(data, start, 4) if is_utf8 or piece.plain >= "\xa0")
    elif escape["mark"] or escape["letter"]:
        yield Piece(start, end, escape["mark"] or _LETTERS[escape["letter"]])
    else:
        character = json.loads(f'"{escape[0]}"') if escape["json"] else chr(int(escape["code"], 16))
        yield Piece(start, end, "\ufffd" if "\ud800" <= character <= "\udfff" else character)


def _write(new: str, old: OldText) -> str:
    codes = [escape.written for escape in old.inside or old.near if len(escape.written) > 2]
    escapes_all = old.is_all_escaped

    def encode(character: str) -> str:
        if codes and (escapes_all or not character.isascii()):
            return _encode(character, like=codes[0])
        return json.dumps(character, ensure_ascii=False)[1:-1] if old.near else character

    return old.respell(new, encode)


def _encode(character: str, like: str) -> str:
    if like[1].isdigit():
        return "".join(f"\\{byte:03o}" for byte in character.encode())
    if like[1] == "x":
        is_latin_1 = len(like) == 4 and int(like[2:], 16) > 0x7F
        if is_latin_1 and not character.isascii():
            return ascii(character)[1:-1]
        return "".join(f"\\x{byte:02x}" for byte in character.encode())
    return f"\\u{ord(character):04x}" if character.isascii() else json.dumps(character)[1:-1]


BACKSLASHES = Spelling("backslash escapes", _read, _write)
