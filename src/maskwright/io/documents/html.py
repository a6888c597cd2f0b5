"""The text that a browser would show for an e-mail's HTML."""

import re

from maskwright.errors import InputError, require

MAX_DEPTH = 2_000  # a stray end tag is compared with every open element
_UNSEEN = ("style", "script", "title", "xml")
_BLOCKS = {"address", "article", "blockquote", "center", "dd", "div", "dt", "footer", "header", "hr", "li", "p", "pre"}
_BLOCKS |= {"section", "table", "tr", *(f"h{level}" for level in range(1, 7))}
_SPACES = re.compile(r"[ \t\r\n]+")


def html_text(html: str) -> str:
    # Python's own parser takes quadratic time on broken markup.
    parser = require("lxml.etree", "An e-mail with HTML", "data").HTMLParser(
        target=_Lines(), encoding="utf-8", huge_tree=True
    )
    parser.feed(html.encode(errors="replace") + b" ")
    return str(parser.close())


class _Lines:
    """Takes the parser's events, and writes a line for each block, with tabs between the cells of a table."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._depth = self._unseen = self._preformatted = 0  # how many elements are open, of any and of these kinds
        self._is_new_line = True

    def start(self, tag: str, attributes: object) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise InputError(f"Its HTML nests past the limit of {MAX_DEPTH:,} levels. Save it as plain text.")
        self._unseen += tag in _UNSEEN
        self._preformatted += tag == "pre"
        if tag == "br" or (tag in _BLOCKS and not self._is_new_line):
            self._end_line()
        elif tag in ("td", "th") and not self._is_new_line:
            self._pieces[-1] = self._pieces[-1].rstrip(" ")
            self._pieces.append("\t")

    def end(self, tag: str) -> None:
        self._depth -= 1
        self._unseen -= tag in _UNSEEN
        self._preformatted -= tag == "pre"
        if tag in _BLOCKS and not self._is_new_line:
            self._end_line()

    def data(self, text: str) -> None:
        if not self._preformatted:
            text = _SPACES.sub(" ", text)
            text = text.lstrip(" ") if self._is_new_line or self._pieces[-1][-1] in " \t" else text
        if text and not self._unseen:
            self._pieces.append(text)
            self._is_new_line = False

    def close(self) -> str:
        return "\n".join(line.rstrip() for line in "".join(self._pieces).split("\n"))

    def _end_line(self) -> None:
        self._pieces.append("\n")
        self._is_new_line = True
