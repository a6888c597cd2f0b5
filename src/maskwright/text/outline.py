"""A document's sections and paragraphs, from Markdown, wiki markup, or plain text with headings."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import regex
from markdown_it import MarkdownIt

from maskwright.text.sentences import sentences_of

_FRONT_MATTER = regex.compile(r"---\n(?=[\w-]+:)(?:.*\n)*?---\n")
_TITLE = regex.compile(r"(?m)^title: *+(\S.*)")
_WIKI_HEADING = regex.compile(r"((?:= ?)++) *+([^=].*?) *(?:= ?)++")
_NO_HEADING = regex.compile(r"^(?:[-*+•]\s|[|>])|(?:[,;!?。！？]|[.!?][\"”’])$")  # a list's item, or speech
_HEADING_WORDS, _HEADING_CHARACTERS = 8, 80  # the most in a heading that has no markup
_WRAPPED_WIDTH = 130  # a longer line is a whole paragraph
_MARKDOWN = MarkdownIt("commonmark").enable("table")


class Block(NamedTuple):
    text: str
    level: int = 0  # of a heading, from 1; a paragraph has 0


def blocks_of(document: str) -> list[Block]:
    """Returns the headings and paragraphs in order. Markdown loses its markup, code and tables."""
    document = "\n".join(document.removeprefix("\ufeff").replace("\xa0", " ").splitlines()) + "\n"
    front = _FRONT_MATTER.match(document)
    body = document[front.end() :] if front else document
    blocks = list(_markdown_blocks(body))
    if not any(block.level for block in blocks):
        blocks = list(_plain_blocks(body))
    if not any(block.level for block in blocks):
        blocks = list(_with_unmarked_headings(blocks))
    if front and (title := _TITLE.search(front[0])) and not (blocks and blocks[0].level == 1):
        blocks = [Block(title[1].strip("\"' "), 1), *(Block(text, level and level + 1) for text, level in blocks)]
    return blocks


def _markdown_blocks(document: str) -> Iterator[Block]:
    for opening, content in pairwise(_MARKDOWN.parse(document)):
        if opening.type in ("heading_open", "paragraph_open"):
            words = (
                " " if child.type.endswith("break") else child.content
                for child in content.children or ()
                if child.type not in ("html_inline", "image")
            )
            if text := " ".join("".join(words).split()):
                yield Block(text, int(opening.tag[1]) if opening.type == "heading_open" else 0)


def _plain_blocks(document: str) -> Iterator[Block]:
    """Yields plain text's paragraphs. Short lines between blank ones are one; any other line is its own."""
    groups = regex.split(r"\n\s*\n", document.strip())
    for group in groups:
        lines = [" ".join(line.split()) for line in group.splitlines()]
        is_wrapped, paragraph = len(groups) > 1 and max(map(len, lines)) <= _WRAPPED_WIDTH, []
        for line, following in pairwise([*lines, ""]):
            if heading := len(line) <= _WRAPPED_WIDTH and _WIKI_HEADING.fullmatch(line):
                yield Block(heading[2], heading[1].count("="))
                continue
            paragraph.append(line)
            ends_early = len(paragraph) == 1 and 2 * len(line) < len(following)  # as a heading above its text does
            if not is_wrapped or not following or following.startswith("=") or ends_early:
                yield Block(" ".join(paragraph))
                paragraph = []


def _with_unmarked_headings(blocks: list[Block]) -> Iterator[Block]:
    """Yields the blocks, with one or two short lines before a paragraph as headings. More are a list."""
    runs = [(is_short, list(run)) for is_short, run in groupby(blocks, _may_be_heading)]
    for number, (is_short, run) in enumerate(runs, 1):
        are_headings = is_short and len(run) <= 2 and number < len(runs)
        if are_headings and run[-1].text.endswith("."):  # in a file with a sentence on each line, it is one of them
            are_headings = len(sentences_of(runs[number][1][0].text)) > 1
        yield from (Block(block.text.rstrip(".:"), 2) if are_headings else block for block in run)


def _may_be_heading(block: Block) -> bool:
    is_short = len(block.text) <= _HEADING_CHARACTERS and len(block.text.split()) <= _HEADING_WORDS
    return is_short and not _NO_HEADING.search(block.text) and len(sentences_of(block.text)) == 1
