"""Reads documents, and gives each sentence its neighbours, its place and its titles."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from more_itertools import split_before

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError
from maskwright.io.formats import extension
from maskwright.io.formats.plain import LinesReader
from maskwright.io.records import open_corpus
from maskwright.io.rows import Source
from maskwright.text.outline import Block, blocks_of
from maskwright.text.sentences import sentences_of

_DOCUMENT_FILES = (".md", ".markdown", ".txt", ".text", ".wiki")


class PlacedSentence(NamedTuple):
    text: str
    previous: str  # empty at the start of a document, as `following` is at its end
    following: str
    depth: int  # of its section; 0 before the first heading
    place: int  # in its paragraph, from 0
    paragraph: int  # in its document, from 0
    heading: str
    title: str


class Documents(NamedTuple):
    sentences: list[PlacedSentence]
    without_headings: int


def read_documents(name: Source, settings: CorpusSettings, title_column: str | None) -> Documents:
    """Reads each row as a document, or a whole file of plain text as one."""
    if extension(str(name)) in _DOCUMENT_FILES and not (settings.input_format or settings.text_column):
        settings = replace(settings, input_format="text")
    with open_corpus(name, settings) as corpus:
        column = corpus.columns.require(title_column, "--title-column") if title_column else corpus.columns.get("title")
        rows = [
            (str((column and item.row.values.get(column)) or "").strip(), passage.text)
            for item in corpus.usable_rows()
            for passage in item.passages
        ]
        if isinstance(corpus.reader, LinesReader):
            rows = [("", "\n".join(text for _, text in rows))]
    outlines = [(title, blocks_of(text)) for title, text in rows if text.strip()]
    bare = sum(not any(a.level and not b.level for a, b in pairwise(blocks)) for _, blocks in outlines)
    if bare == len(outlines):
        raise InputError(
            f"No document in {name} has a heading with text under it. Give whole documents, one in each row or file, "
            "with headings such as '## Methods' or '== Methods ==', or as short lines of their own."
        )
    documents = (document for outline in outlines for document in _titled(*outline))
    return Documents([sentence for document in documents for sentence in _placed(*document)], bare)


def _titled(title: str, blocks: Sequence[Block]) -> Iterator[tuple[str, Sequence[Block]]]:
    """Yields titled documents. Unless the row has a title, each heading of the first level starts one."""
    if title:
        repeats_title = bool(blocks) and blocks[0].level and blocks[0].text == title
        yield title, blocks[1:] if repeats_title else blocks
        return
    for part in split_before(blocks, lambda block: block.level == 1):
        yield (part[0].text, part[1:]) if part[0].level == 1 else ("", part)


def _placed(title: str, blocks: Sequence[Block]) -> Iterator[PlacedSentence]:
    found, open_levels, heading, paragraph = [], list[int](), "", 0
    for text, level in blocks:
        if level:
            open_levels, heading = [*(outer for outer in open_levels if outer < level), level], text
        elif sentences := sentences_of(text):
            found += [(own, (len(open_levels), place, paragraph, heading)) for place, own in enumerate(sentences)]
            paragraph += 1
    texts = ["", *(text for text, _ in found), ""]
    for index, (text, facts) in enumerate(found):
        yield PlacedSentence(text, texts[index], texts[index + 2], *facts, title)
