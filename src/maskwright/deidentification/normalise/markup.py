"""The tags of HTML and XML. They are set aside, but the values of their attributes are text, and their names are cues.

`<td title="Ida"><user>jo</user></td>` reads as the two lines `Ida` and `user: jo`.
"""

import html
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import regex

from maskwright.deidentification.labels import kind_named
from maskwright.deidentification.normalise.json_syntax import has_only_words
from maskwright.deidentification.normalise.layers import OldText, Piece, Source, Spelling


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_INLINE = _names(
    "a abbr b bdi bdo big cite code del dfn em font i ins kbd mark nobr q s samp small span strike strong sub sup time "
    "tt u var wbr"
)
# These are tags even if nothing closes them. Any other "<word>" must be closed, or it may be a nickname in a chat.
_UNCLOSED = _names("b blockquote body br dd div dt head hr html i img input li ol option p table tbody td th tr ul wbr")
_ELEMENTS = (
    _INLINE
    | _UNCLOSED
    | _names(
        "article aside button caption center figcaption footer form h1 h2 h3 h4 h5 h6 header iframe label link main "
        "meta nav param pre script section select style textarea title "
        "circle ellipse g line path polygon polyline rect stop svg use"
    )
)
_FORM_FIELDS = _names("button form iframe input meta param select textarea")  # their `name` says what they hold
_FLAGS = _names(
    "allowfullscreen async autofocus autoplay checked controls crossorigin defer disabled download hidden itemscope "
    "loop multiple muted novalidate nowrap open readonly required selected"
)
_LAYOUT = _names(
    "align autocomplete bgcolor border cellpadding cellspacing charset class color colspan d dir face fill height "
    "http-equiv integrity itemprop itemtype lang media method points property rel role rowspan schemalocation size "
    "sizes stroke style target transform type valign viewbox width xmlns"
)
_LAYOUT_OF_XML = _names("class lang schemalocation type xmlns")
_NO_CUES = _names("action alt content href placeholder src srcset title value")

_ATTRIBUTE = (
    r"""(?P<key>[^\s"'<>/=\\]++)(?:\s*+=\s*+(?|"(?P<value>[^"]*+)"|'(?P<value>[^']*+)'|(?P<value>[^\s"'<>\\]++)))?"""
)
_ATTRIBUTES = regex.compile(_ATTRIBUTE)
_TAG = regex.compile(
    rf"""<(?P<closes>/)?(?P<name>[A-Za-z][\w:.\-]{{0,80}}+)(?P<attributes>(?:(?:\s++|(?<=["'])){_ATTRIBUTE}){{0,100}}+)"""
    r"\s*+(?P<empty>/)?>|<!--|-->|<!\[CDATA\[|\]\]>|<(?:!(?i:doctype)|\?xml)\s[^<>]{0,300}+>"
)
_CLOSING_TAG = regex.compile(r"</([A-Za-z][\w:.\-]{0,80}+)\s*+>")
_STYLE_SHEET = regex.compile(r"(?i)(?=[^<{]{0,2000}+(?:<!--[^<{]{0,2000}+)?\{)(?:[^<]++|<!--)*+(?=</style)")
_TEXT_IN_CSS = regex.compile(r"""url\(\s*+["']?(?!data:)([^()"'\s]++)|/\*((?:[^*/]++|\*(?!/)|/(?!\*))++)""")
_FIELD_NAME = regex.compile(r"(?:[A-Za-z_:.\-\[\]]|\d(?!\d\d)){1,60}")
_NO_NAME = regex.compile(r"\w@\w|\d{5}|\d{3}-\d")  # an address or a number where an attribute's name belongs
# An element may be named after a person, as in "<Tobias>Hello</Tobias>". Abbreviations such as "<Dbtr>" lack vowels.
_SPEAKER = regex.compile(r"(?=(?:.*?[AEIOUaeiouy]){2})[A-Z][a-z]++")
_SCHEME = regex.compile(r"(?i)(mailto|tel|sms|javascript):")
_NEXT_CELL = regex.compile(r"(?i)(?<=\p{L}|:)(?:</\w++>)*?</(?:t[dh]|dt)>\s*+<[td]d\b")
_BARE_MARK = regex.compile(r"""[<>"']|&(?!#?\w+;)""")


class _Value(NamedTuple):
    """Text inside a tag."""

    start: int
    end: int
    cue: str = ""


def _read(source: Source) -> Iterator[Piece]:
    # Tags that touch are one piece, since only the text around them all shows whether they part two words.
    start = end = 0
    plains: list[str] = []
    for piece in [*_pieces(source), None] if "<" in source.text else ():
        if plains and (piece is None or not _is_between_tags(source.text[end : piece.start], plains[-1], piece.plain)):
            plain = "".join(same for same, _ in groupby(filter(None, plains)))
            if plain == "\n" and _NEXT_CELL.match(source.text, start) and source.guess(False):
                plain = " " if source.text[start - 1] == ":" else ": "  # a cell may be the cue for the next
            yield Piece(start, end, plain or source.gap(start, end), is_markup=True)
            plains = []
        if piece:
            start, end = start if plains else piece.start, piece.end
            plains.append(piece.plain)


def _is_between_tags(text: str, before: str, after: str) -> bool:
    """Whether the text between two pieces is nothing, or only the indentation of blocks."""
    return not text or (text.isspace() and before == after == "\n")


def _pieces(source: Source) -> Iterator[Piece]:
    text, cursor = source.text, 0
    closed = {name.lower() for name in _CLOSING_TAG.findall(text)}
    has_sections = "<!--" in text or "<![" in text
    while tag := _TAG.search(text, cursor):
        cursor, name = tag.end(), (tag["name"] or "").lower()
        if not name:
            if has_sections or tag[0][0] == "<":
                yield Piece(*tag.span(), "" if tag[0].endswith(("[", "]>")) else "\n")
        elif _is_tag(tag, name, closed):
            values = list(_values(tag, name))
            if name == "style" and not tag["closes"] and (sheet := _STYLE_SHEET.match(text, cursor)):
                values, cursor = [*values, *_text_in_css(text, *sheet.span())], sheet.end()
            # The attributes of a link may stand inside a name or a number, so the second reading leaves them out.
            if name in _INLINE and values and tag.start() and source.guess(False):
                values = []
            yield from _around(values, tag.start(), cursor, _ending(tag, name))
        else:
            cursor = tag.start() + 1


def _is_tag(tag: "regex.Match[str]", name: str, closed: set[str]) -> bool:
    """Whether something in angle brackets is a tag, as `<Tobias Renn>` and `<nvelde>` are not."""
    if "=" in tag["attributes"]:
        words = (each["key"] for each in _ATTRIBUTES.finditer(tag["attributes"]) if each["value"] is None)
        return name in _ELEMENTS or not any(map(str.istitle, words))
    if _SPEAKER.fullmatch(tag["name"]) and not (name in _ELEMENTS or kind_named(name) or has_only_words(name)):
        return False
    if not _FLAGS.issuperset(tag["attributes"].lower().split()):
        return False
    return bool(tag["closes"] or tag["empty"]) or name in closed or name in _UNCLOSED


def _values(tag: "regex.Match[str]", element: str) -> Iterator[_Value]:
    attributes = list(_ATTRIBUTES.finditer(tag.string, *tag.span("attributes")))
    layout = _LAYOUT if element in _ELEMENTS else _LAYOUT_OF_XML
    named = (a for a in attributes if a["key"].lower() in ("name", "key") and _FIELD_NAME.fullmatch(a["value"] or ""))
    field = next(named, None)
    # Outside a form, the name is a setting's only if a value follows, as in <add key="ApiKey" value="...">.
    is_setting = field and any(a["key"].lower() == "value" for a in attributes) and has_only_words(field["value"])
    name_of_field = field if element in _FORM_FIELDS or is_setting else None
    for attribute in attributes:
        parts = attribute["key"].lower().split(":")
        key = parts[0] if parts[0] == "xmlns" else parts[-1]
        is_numbered = key == "class" and _NO_NAME.search(attribute["value"] or "")  # as in class="user-48213"
        if attribute["value"] is None or _NO_NAME.search(key):
            if key not in _FLAGS:
                yield _Value(*attribute.span())
        elif key == "style":
            yield from _text_in_css(tag.string, *attribute.span("value"))
        elif attribute["value"] and attribute is not name_of_field and (key not in layout or is_numbered):
            cue = field["value"] if field and key in ("value", "content") else "" if key in _NO_CUES else key
            start, end = attribute.span("value")
            if scheme := _SCHEME.match(attribute["value"]):
                start, cue = start + scheme.end(), scheme[1]
            yield _Value(start, end, cue.removeprefix("data-"))


def _text_in_css(text: str, start: int, end: int) -> Iterator[_Value]:
    """The URLs and comments of a style."""
    return (_Value(*match.span(match.lastindex or 0)) for match in _TEXT_IN_CSS.finditer(text, start, end))


def _ending(tag: "regex.Match[str]", name: str) -> str:
    """How the end of a tag reads. The name of an element of XML is a cue for the text that follows it."""
    if name in _INLINE:
        return ""
    has_text = not (tag["closes"] or tag["empty"]) and tag.string[tag.end() : tag.end() + 2] != "</"
    return f"\n{tag['name'].split(':')[-1]}: " if has_text and name not in _ELEMENTS else "\n"


def _around(values: list[_Value], start: int, end: int, ending: str) -> Iterator[Piece]:
    """The pieces of a tag around its values, which each get a line."""
    closing = ""
    for value in values:
        yield Piece(start, value.start, closing + (f'\n{value.cue}="' if value.cue else "\n"))
        start, closing = value.end, '"' if value.cue else ""
    yield Piece(start, end, closing + (ending or ("\n" if values else "")))


def _write(new: str, old: OldText) -> str:
    return _BARE_MARK.sub(lambda mark: mark[0] if mark[0] in old.plain else html.escape(mark[0]), new)


MARKUP = Spelling("tags", _read, _write)
