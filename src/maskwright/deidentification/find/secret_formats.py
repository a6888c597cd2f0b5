"""Finds the secrets that have a format of their own, or a fixed place in a header, a URL or a command."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

import regex

from maskwright.deidentification.find.patterns import Recognizer
from maskwright.deidentification.find.values import is_placeholder
from maskwright.deidentification.labels import SECRET
from maskwright.result import Finding

_ARMOUR = r"-{4,5} ?%s [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_BEGIN, _END = _ARMOUR % "BEGIN", _ARMOUR % "END"
_BREAK, _BASE64 = r"(?:[\s>]|\\[rn])*+", r"[A-Za-z\d+/=]"
_KEY_LINE = rf"{_BREAK}(?:{_BASE64}{{20,}}+|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{1,100}}+)"
_LAST_KEY_LINE = rf"(?:[\r\n]|\\[rn])++{_BASE64}++(?![^\S\r\n]*+\w)"
_ARGUMENT = r"""(?:"\K[^"\n]{1,300}+(?=")|'\K[^'\n]{1,300}+(?=')|\K[^\s"'`\-](?:[^\s"'`;]|;(?=\S))*+)"""
_OPTIONS = r"\b(?:[^\n|;&]|(?<=\\)\n){0,300}?\s"  # the rest of a command, up to one of its options
_LOGIN = r"[\w.@+\-]{1,80}+"
_STARTS = r"(?<![\w\-])"

_FORMATS = {
    "private_key": rf"{_BEGIN}(?:(?:[^\-]|-(?!---))*+{_END}|(?:(?:{_KEY_LINE})++(?:{_LAST_KEY_LINE})?)?)"
    rf"|(?<!{_BASE64})(?:{_BASE64}{{20,80}}+\s{{1,9}}+){{0,100}}+(?:(?<=\s){_BASE64}{{1,19}}+\n){{0,2}}{_END}",
    # Each line of a file may be a row of its own, and then a key's lines come without its first one.
    "line_of_key": r"(?m)^[ \t]{0,20}+\K(?=\S{0,75}[a-z])(?=\S{0,75}[A-Z])(?=\S{0,75}(?:[\d+]|==))"
    r"(?!(?:/?\w{1,25}/){4})"
    rf"(?:{_BASE64}{{60,76}}+|(?:[A-Za-z\d+/]{{4}}){{1,18}}{_BASE64}{{3}}=)(?=\r?$)",
    "json_web_token": rf"{_STARTS}eyJ[\w\-]{{8,}}+={{0,2}}(?:\.[\w\-]*[\w\-=]){{1,4}}",
    "prefixed_key": rf"{_STARTS}(?:sk-|[sr]k_(?:live|test)_|whsec_|hf_|gsk_|xai-|r8_|npm_|gh[pousr]_|github_pat_|glpat-"
    r"|xox[a-z]-|xapp-|AIza|GOCSPX-|ya29\.|shp(?:at|ss|ca)_|do[por]_v1_|dckr_pat_|hv[sb]\.|ATATT|AGE-SECRET-KEY-)"
    r"(?=[\w\-]{0,60}(?:\d|\p{Lu})|[\w\-]{0,20}?[a-z]{20})[\w\-]{16,}+(?:\.[\w\-]{8,}+)*+",
    "password_hash": r"\$(?:2[abxy]|[156y]|apr1|argon2i?d?|scrypt)\$[\w$./+=,]{20,}+(?<![.,])",
    "authorization": r"""(?i)authorization["']?\]? ?[:=,] ?["']?"""
    r"""(?:(?:bearer|basic|token|bot|api-?key|ntlm|negotiate) """
    r"|(?=[\w\-.~+/]{16})(?=\S{0,40}\d))\K[\w\-.~+/:|]*[\w\-~+/]=*+",
    "bearer_token": r"\b[Bb]earer \K(?=[\w\-.]{0,60}?(?:\d|\p{Ll}\p{Lu}))[\w\-.~+/]{7,}[\w\-~+/]=*+",
    "url_password": r"""://[^\s/:"<>]{0,100}+:(?!\d{1,5}+[/?#,])\K[^\s"<>]{1,300}?"""
    r"""(?=@[\w\[](?![^\s"<>?,@]{0,300}+@))""",
    "url_parameter": r"(?i)[?&](?:key|sig|signature|code|auth|jwt|sid|session|x-(?:amz|goog)-(?:signature|credential))="
    r"\K[\w\-.~+/%=]{11,}[\w\-=]",
    "command_password": rf"""\b(?:curl|wget|http){_OPTIONS}(?:-[uU] ?|--(?:proxy-)?user[ =])["']?{_LOGIN}:"""
    r"""(?:(?<=["'][^"'\s]{1,81})\K[^"'\n]{1,300}+|\K[^\s"'`]++)"""
    rf"|\b(?:mysql\w{{0,6}}|mariadb){_OPTIONS}-p{_ARGUMENT}"
    rf"|\b(?:sshpass(?= -p)|(?:docker|podman|az|oc) login|mongo(?:sh|dump)?){_OPTIONS}-p ?{_ARGUMENT}"
    rf"|\bredis-cli{_OPTIONS}-a {_ARGUMENT}",
    "sql_password": r"""(?i)\bidentified (?:with \w{1,30}+ )?by (?=["'])(?<=(?:user|grant)\b[^\n]{1,200})"""
    + _ARGUMENT,
    "login_pair": r"(?i)\b(?:cred(?:ential)?s|log-?in|user(?:name)?/pass(?:word)?)(?: are| is|:| =){1,2} "
    rf"{_LOGIN}(?: / |[/:](?!/))\K(?<!\d[/:])(?=\S{{0,40}}[\d!@#$%*\-])\S{{3,}}[^\s.,;\"')]",
}
_RECOGNIZERS = [Recognizer(name, SECRET, pattern) for name, pattern in _FORMATS.items()]
_COOKIES = regex.compile(
    r"""(?i)\b(?:set-cookie["']?: ?["']?[\w.\-]++="?(?P<value>[^\s;"']++)"""
    r"""|(?:cookies?["']?:|--cookie) ?["']?(?:[\w.\-]++="?(?P<value>[^\s;"']*+)(?:"?; ?)?)++)"""
)
_SHORTEST_COOKIE = 6  # a shorter value is a setting, as in "theme=dark"

# detect-secrets' other plugins need a cue, match ordinary words, or take quadratic time.
_PLUGINS = (
    "aws discord github_token gitlab_token mailchimp pypi_token sendgrid slack square_oauth stripe telegram_token"
)
_LONG_WORD = regex.compile(rf"{_STARTS}(?:\d{{8,10}}:)?[\w\-]{{2,}}+(?:\.[\w\-]{{6,}}+){{0,2}}+(?<=\S{{20}})")


def find_secrets_by_format(text: str) -> Iterator[Finding]:
    """The keys, tokens and passwords that need no cue. They may overlap, and the first should count."""
    for recognizer in _RECOGNIZERS:
        yield from (found for found in recognizer.find(text) if not is_placeholder(text[found.start : found.end]))
    for header in _COOKIES.finditer(text):
        for start, end in header.spans("value"):
            if end - start >= _SHORTEST_COOKIE and not is_placeholder(text[start:end]):
                yield Finding(start, end, SECRET, 1.0, "cookie")
    for word in _LONG_WORD.finditer(text):
        # The patterns often stop short of a key's end, so they only say whether the whole word is one.
        if len(word[0]) >= 20 and any(pattern.match(word[0], 0, 200) for pattern in _vendors_patterns()):
            yield Finding(*word.span(), SECRET, 1.0, "vendor_key")


@cache
def _vendors_patterns() -> list[re.Pattern[str]]:
    """The patterns of detect-secrets, or none without the `share` extra. Its online verification is never called."""
    try:
        modules = [import_module(f"detect_secrets.plugins.{name}") for name in _PLUGINS.split()]
    except ImportError:
        return []
    plugins = (item for module in modules for item in vars(module).values() if isinstance(item, type))
    return [
        pattern
        for plugin in plugins
        if plugin.__module__ != "detect_secrets.plugins.base"
        for pattern in getattr(plugin, "denylist", ())
    ]
