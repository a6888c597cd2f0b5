"""Texts and tables as HTML, for a notebook or the playground, and as Markdown. Users' text is escaped in HTML."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from html import escape
from itertools import pairwise

# The tints are translucent, so that they suit a light page and a dark one.
_NEW = "text-decoration:none;background:rgba(46,160,67,.28);border-radius:3px"
_UNCOPIED = "user-select:none;-webkit-user-select:none"
_OLD = f"opacity:.6;margin-right:.2em;{_UNCOPIED}"
_SPAN = "border-bottom:2px solid #3b82f6"
_LABEL = f"font-size:.7em;color:#3b82f6;margin-left:.2em;{_UNCOPIED}"
_UNPRINTABLE = re.compile(r"[\0-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def escaped(text: str) -> str:
    return escape(_UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n")))


def block(content: str) -> str:
    """Wraps HTML in an element whose classes keep a notebook from reading dollar signs as mathematics."""
    style = "white-space:pre-wrap;overflow-wrap:anywhere;text-align:start;line-height:1.7"
    return f'<div class="tex2jax_ignore mathjax_ignore" dir="auto" style="{style}">{content}</div>'


def highlighted(text: str, new: Iterable[tuple[int, int, str]], spans: Iterable[tuple[int, int, object]] = ()) -> str:
    """Marks `new` (start, end, replaced text) and `spans` (start, end, label or None) in HTML. Spans may overlap."""
    before: dict[int, str] = defaultdict(str)
    depths: dict[str, Counter[int]] = {_NEW: Counter(), _SPAN: Counter()}
    for start, end, label in spans:
        depths[_SPAN][start] += 1
        depths[_SPAN][end] -= 1
        before[end] += "" if label is None else f'<sup style="{_LABEL}">{escaped(str(label))}</sup>'
    for start, end, old in new:
        depths[_NEW][start] += 1
        depths[_NEW][end] -= 1
        before[start] += f'<del style="{_OLD}">{escaped(old)}</del>' if old else ""
    pieces, in_new, in_span = [], 0, 0
    for start, end in pairwise([*sorted({0, *depths[_NEW], *depths[_SPAN]}), len(text)]):
        in_new, in_span, piece = in_new + depths[_NEW][start], in_span + depths[_SPAN][start], escaped(text[start:end])
        piece = f'<ins style="{_NEW}">{piece}</ins>' if in_new else piece
        pieces += [before[start], f'<span style="{_SPAN}">{piece}</span>' if in_span else piece]
    return block("".join(pieces))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Returns an HTML table of cells that are HTML already."""
    head = "".join(f'<th style="text-align:start">{escaped(name)}</th>' for name in header)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table><tr>{head}</tr>{body}</table>"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """Returns the lines of a table, after an empty line. The cells are not escaped."""
    return ["", *(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))]
