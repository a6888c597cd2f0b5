"""Reads the value after a cue such as "password", in prose, commands, settings files, markup and code."""

from collections.abc import Callable, Iterator
from enum import Enum
from typing import NamedTuple

import regex

from maskwright.deidentification.find.patterns import SECRET_SURROGATE

# The start of a word, or of one part of a key such as "db_password" or "dbPassword".
KEY_PART = r"(?:(?<!\p{L})|(?-i:(?<=\p{Ll})(?=\p{Lu})))"
QUOTES = "\"'`“”‘’"


class Syntax(Enum):
    """What stands between a cue and its value, from the surest sign of a value to the weakest."""

    FIELD = "field"  # password=X, "password": "X", <password>X</password>
    COLON = "colon"  # password: X
    VERB = "verb"  # password is X, --password X
    SPACE = "space"  # password X


class Value(NamedTuple):
    start: int
    end: int
    text: str
    cue: "regex.Match[str]"
    syntax: Syntax
    is_quoted: bool

    @property
    def ends_clause(self) -> bool:
        """Whether nothing follows it but punctuation, the end of the line, or the next key."""
        return self.is_quoted or bool(CLAUSE_END.match(self.cue.string, self.end))


CLAUSE_END = regex.compile(rf"(?m)[ \t\r]{{0,40}}+(?:$|[.,;!?|/#<)\]}}{QUOTES}]|- |[\w\-]{{1,30}}+ ?[:=])|\t|  ")

_GAP = r"[ \t]{0,40}+"
# As in "the password for my account is".
_OWNER = r"(?:[ ](?:for|of|on|to|at|that|I|we|you|für|de|del|du)(?:[ ][^\s:=,]{1,60}+){1,4}?)?"
_ADVERBS = r"(?:[ ](?:now|still|just|actually|currently|always|simply|probably|literally)){0,2}"
_LINK = rf"""
    (?P<element>(?<=<[\w.:\-]{{1,60}})(?:[ ][^<>\n]{{0,100}}+)?(?<!/)>\s{{0,40}}+(?:<!\[CDATA\[)?)
  | (?P<field>
        ["']?,?\s{{1,40}}+["']?value["']?{_GAP}[:=]{_GAP}       # name="password" value="X"
      | :[ ]?\w{{1,12}}+[ ]=[ ](?=["'])                         # password: str = "X"
      | ["']?\]?{_GAP}(?::=|=>|[=!]?==?){_GAP}
      | ["']{_GAP}:{_GAP}
      | \((?=["'])                                              # setPassword("X")
    )
  | (?P<colon>
        (?:[ ]\([^()\n]{{1,30}}+\))?\*{{0,2}}{_GAP}:(?!:)(?:\*\*(?=[ ]))?{_GAP}
        (?:(?:[|>]-?)?(?P<next_line>\r?\n){_GAP})?
    )
  | (?P<verb>
        {_OWNER}(?:[ ](?:is|was|has[ ]been))?[ ](?:re)?(?:set|changed|updated)[ ]to:?[ ]
      | {_OWNER}
        (?:(?:[ ](?:is|was|are|will[ ]be|should[ ]be|ist|lautet|es|est)|['’]s){_ADVERBS}[ ]?:?|:)[ ]++
      | (?<=\b(?:(?:re)?set|chang|updat)\w{{0,4}}[ ](?:[\w'’]{{1,20}}[ ]){{0,3}}\w{{1,20}})
        {_OWNER}(?:[ ]from[ ]\S{{1,60}}+)?[ ](?:to|as):?[ ]
      | (?<=(?<![\w\-])--?\w[\w\-]{{1,40}})[ ]++(?!-)
    )
  | (?P<space>[ ](?:[\-–][ ]|from[ ]|\|[ ])?|\t|(?<=\(["'][\w.]{{1,60}})["'],[ ]?(?=["']))
"""
_JUDGED = 300  # characters. Reading no more of a value until it is accepted keeps time linear.
_QUOTED = regex.compile(
    r"""(?:[bru]|\$)?(?|(["'`])(?:\1\1)?(?![,;:)\]}]*+(?:\s|$|["']))((?:\\.|''(?=\w)|(?!\1(?!\w)).){1,300}+)\1"""
    r"""|([“‘])([^”’\n]{1,300}+)[”’])"""
)
_ELEMENT = regex.compile(r"(?:[^<\n](?!\]>)|\](?!\]>)){1,300}+(?=\s*+</|\]\]>)|[^\n]{1,300}?(?=\]\]>)")
# A bare value ends at a space, a closing quote, a tag, or the next key of a query or a connection string.
_BARE = regex.compile(rf"""[{QUOTES}]?+\K(?:(?![{QUOTES}](?!\w)|</|<br|[&;,|][\w.\-]{{1,40}}+[=:]|,["'])\S)++""")
_BRACKETS = {")": "(", "]": "[", "}": "{", ">": "<"}
_PLACEHOLDER = regex.compile(
    rf"""(?xi) [*•●x\#._\-?…]++ | null|none|nil|true|false|yes|no|undefined|unknown|empty|n/a|str|string
    | \[\]|\{{\}}|[|>]-?
    | [*\[<(]*+(?:redacted|hidden|masked|filtered|removed)[*\]>)]*+ | {SECRET_SURROGATE.pattern}
    | <[\w /|\-]*+>? | \[[a-z_ ]++(?:_\d++)?\] | \$?\{{\{{.* | \$\{{[\w.]++(?:\}}|:.*) | \{{[a-z_.]*+\}} | \$\(.* | <%.*
    | %[sd] | %\(\w++\)s | %\w++% | (?-i:\$[A-Z_]{{2}}[A-Z_]*+|\$\d) | your[_\- ][a-z_\- ]++ """
)
_CODE = regex.compile(
    r"""(?x) \$?[A-Za-z_][A-Za-z_]*+(?:\d\d[a-z]*+)?(?:(?:\??\.|::|->)\w++)*+
      [(\[](?:["')]|[a-z_.]++(?:[,)\](=]|\ )|\d++[)\]]|$)
    | (?:self|this|cls|os|process|args|env|var|req|request|config|settings|options|params|props|secrets)\.[A-Za-z_]
    | (?:await|new|lambda|function)\ | [\[{](?:["'\s]|$|\w++:)"""
)

# Cues that no dictionary has, where they stand as cues, and the scheme of a URL with credentials.
_TECHNICAL_CUE = regex.compile(
    r"""(?i)\b(?:(?:[a-z]{0,3}|mysql|admin|user)pass(?:w(?:or)?d|wort|code|phrase)|(?:api|secret|access)(?:key|token)"""
    r"""|pwd|(?-i:pw)|psk|uid|usr|user(?:name|id))(?=["']? ?[:=>]|["'] value)"""
    r"|\b(?:lic|extn?|pgr|acct|reg|mrn|vin(?-i:(?<=VIN))|dea(?-i:(?<=DEA)))(?=[.:# ]{1,3}(?:no\.? )?[a-z\-]{0,4}\d)"
    r"|\b(?:jdbc:)?[a-z][a-z\d+]{1,20}+(?=://)"
)


def find_cue_words(text: str) -> list[tuple[int, int]]:
    """The ranges of cues such as "Lic." and "PGPASSWORD", which must not be taken for names."""
    return [match.span() for match in _TECHNICAL_CUE.finditer(text)]


class Cue:
    """The words that announce one kind of value. The pattern is read in any case, and its spaces count."""

    def __init__(self, pattern: str) -> None:
        self._pattern = regex.compile(rf"(?i)(?P<cue>{pattern})(?x:{_LINK})")

    def values(self, text: str, accepts: Callable[[Value], bool]) -> Iterator[Value]:
        """The values that `accepts` takes, in order. Placeholders and code are never among them."""
        position = 0
        while cue := self._pattern.search(text, position):
            position = cue.end("cue")
            value = _read(cue, cue.end() + _JUDGED)
            if value and not is_placeholder(value.text) and not _is_code(value) and accepts(value):
                value = _read(cue, len(text)) or value
                position = value.end
                yield value


def is_placeholder(value: str) -> bool:
    """Whether a value only stands for one, as "********", "None" and "${PASSWORD}" do."""
    return bool(_PLACEHOLDER.fullmatch(value))


def _read(cue: "regex.Match[str]", limit: int) -> Value | None:
    text = cue.string
    if cue["element"]:
        inner = _ELEMENT.match(text, cue.end()) or _BARE.match(text, cue.end(), limit)
        if not inner or not text[inner.end() : inner.end() + 50].lstrip().startswith(("</", "]]>")):
            return None
        return Value(inner.start(), inner.start() + len(inner[0].rstrip()), inner[0].rstrip(), cue, Syntax.FIELD, True)
    syntax = next(syntax for syntax in Syntax if cue[syntax.value])
    if quoted := _QUOTED.match(text, cue.end()):
        return Value(*quoted.span(2), quoted[2], cue, syntax, True)
    if not (bare := _BARE.match(text, cue.end(), limit)) or regex.match(r"[,;:)\]}]*+$", bare[0]):
        return None
    written = _without_punctuation(bare[0], ".,;" if syntax is Syntax.FIELD else ".,;:?")
    value = Value(bare.start(), bare.start() + len(written), written, cue, syntax, False)
    is_next_key = bare[0].endswith(":") or (regex.match(r"[A-Za-z_]++=[^=]", written) and cue[0][-1].isspace())
    return value if written and not is_next_key and (value.ends_clause or not cue["next_line"]) else None


def _without_punctuation(value: str, marks: str) -> str:
    """The value without the marks at its end that belong to the sentence, such as a bracket that it did not open."""
    bare = value.rstrip(marks)
    extra = [closing for closing, opening in _BRACKETS.items() if bare.count(closing) > bare.count(opening)]
    return bare.rstrip(marks + "".join(extra))


def _is_code(value: Value) -> bool:
    """Whether a value is a call, an attribute, or a variable that is named after the cue."""
    if value.is_quoted:
        return False
    text, cue = value.cue.string, value.cue
    if _CODE.match(text, value.start, value.start + _JUDGED):
        return True
    name, own = (regex.sub(r"[\W_]", "", words).lower() for words in (value.text, cue["cue"]))
    if not (name.endswith(own) and regex.fullmatch(r"\$?[A-Za-z_.]++", value.text)):
        return False
    is_argument = text[value.end : value.end + 1] in (",", ")") or cue[0].endswith(" = ")
    return is_argument or "." in value.text or value.text[0] == "$"
