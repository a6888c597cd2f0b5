"""The round that writes a surrogate for each hidden mention, and another mention for each that `replace` swaps."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

from maskwright.result import Edit
from maskwright.rewrite.document import Document, Region
from maskwright.rewrite.pipeline import Context, Round
from maskwright.text.articles import article_edit
from maskwright.text.characters import fold
from maskwright.text.languages import detect_language
from maskwright.text.splice import RangeSet

Another = Callable[[str, str, bool, random.Random], str | None]  # as `Mentions.another`


def substitution_round(context: Context) -> Round:
    """It comes first, so that no model that writes sees the text that it removes."""
    swap = partial(swap_mentions, context, context.index.mentions.another)
    return Round(plan=[partial(plan_surrogates, context), plan_mentions], infill=[swap])


def plan_surrogates(context: Context, document: Document) -> Iterator[Region]:
    original, text, same_length = document.original, document.text, context.index.mentions.same_length
    edges = RangeSet(len(text), ((at, at) for span in original.spans for at in (span.start, span.end)))
    for edit in original.row.edits(original.place, document.variant):
        if not (context.index.hider.writes_labels and (same_length or edges.touches(edit.start, edit.end))):
            new = re.sub(r" \S+$", "", edit.new) if same_length and " " not in text[edit.start : edit.end] else edit.new
            yield Region(edit.start, edit.end, surrogate=new)
            continue
        # One label must not stand for words that have different tags, or for several tokens that must stay several.
        inner = range(edit.start + 1, edit.end)
        cuts = [at for at in inner if edges.touches(at - 1, at + 1) or (same_length and text[at] == " ")]
        for start, end in pairwise([edit.start, *cuts, edit.end]):
            if any(map(str.isalnum, piece := text[start:end])):
                yield Region(end - len(piece.lstrip()), start + len(piece.rstrip()), surrogate=edit.new)


def plan_mentions(document: Document) -> Iterator[Region]:
    for span in document.original.swappable:
        padded = document.text[span.start : span.end]
        yield Region(span.end - len(padded.lstrip()), span.start + len(padded.rstrip()), span.label)


def swap_mentions(context: Context, another: Another, documents: Sequence[Document], decoder: object) -> None:
    """Offer the surrogate, or another mention of the same label. Within a text, a mention gets only one."""
    for document in documents:
        draw, chosen = random.Random(document.key + 1), dict[tuple[str, str], str | None]()
        for region, candidates in document.candidates.items():
            if region.label is None:
                candidates.append([Edit(region.start, region.end, "", region.surrogate or "")])
                continue
            old = document.text[region.start : region.end]
            if (region.label, fold(old)) not in chosen:
                starts_text = not document.text[: region.start].strip()
                chosen[region.label, fold(old)] = another(region.label, old, starts_text, draw)
            if new := chosen[region.label, fold(old)]:
                candidates.append([Edit(region.start, region.end, old, new)])
        _add_articles(context, document)


def _add_articles(context: Context, document: Document) -> None:
    """Make "a" or "an" agree with each new mention, unless the article is itself labelled, hidden or protected."""
    text, original = document.text, document.original
    articles = {region: article_edit(text, edit.start, edit.new) for region, edit in document.proposals()}
    if not any(articles.values()) or {context.settings.language, detect_language(text, "en")} != {"en"}:
        return
    ranges = [(span.start, span.end) for span in original.spans] + [(span.start, span.end) for span in original.hidden]
    fixed = RangeSet(len(text), [*ranges, *context.index.protected(text)])
    for region, article in articles.items():
        if article and not fixed.touches(article.start, article.end):
            document.candidates[region][0] = [article, *document.candidates[region][0]]
