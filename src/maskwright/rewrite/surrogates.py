"""The parts for `redact` and `replace`: a placeholder for each redacted word, and another mention for each mention."""

import random
from collections.abc import Iterator, Sequence
from functools import partial

from maskwright.result import Edit
from maskwright.rewrite.document import Document, Region
from maskwright.rewrite.pipeline import Context, Round
from maskwright.rewrite.placeholders import placeholder_edits
from maskwright.text.articles import article_edit
from maskwright.text.characters import fold
from maskwright.text.languages import detect_language
from maskwright.text.splice import RangeSet


def substitution_round(context: Context) -> Round:
    """`redact` and `replace` have a round of their own, so that no model sees the text that they remove."""
    return Round(plan=[plan_placeholders, plan_mentions], infill=[partial(swap_mentions, context)])


def plan_placeholders(document: Document) -> Iterator[Region]:
    for edit in placeholder_edits(document.original, document.key):
        yield Region(edit.start, edit.end, fallback=edit.new)


def plan_mentions(document: Document) -> Iterator[Region]:
    for span in document.original.swappable:
        padded = document.text[span.start : span.end]
        yield Region(span.end - len(padded.lstrip()), span.start + len(padded.rstrip()), span.label)


def swap_mentions(context: Context, documents: Sequence[Document], decoder: object) -> None:
    """Offer another mention of the same label. Within a text, a mention always becomes the same other one."""
    for document in documents:
        draw, chosen = random.Random(document.key + 1), dict[tuple[str, str], str | None]()
        for region, candidates in document.candidates.items():
            if region.label is None:
                continue
            old = document.text[region.start : region.end]
            if (region.label, fold(old)) not in chosen:
                starts_text = not document.text[: region.start].strip()
                chosen[region.label, fold(old)] = context.index.mentions.another(region.label, old, starts_text, draw)
            if new := chosen[region.label, fold(old)]:
                candidates.append([Edit(region.start, region.end, old, new)])
        _add_articles(context, document)


def _add_articles(context: Context, document: Document) -> None:
    """Make "a" or "an" agree with each new mention, unless the article is itself labelled, hidden or protected."""
    text, original = document.text, document.original
    articles = {region: article_edit(text, edit.start, edit.new) for region, edit in document.proposals()}
    if not any(articles.values()) or {context.settings.language, detect_language(text, "en")} != {"en"}:
        return
    ranges = [(span.start, span.end) for span in original.spans] + [(word.start, word.end) for word in original.hidden]
    fixed = RangeSet(len(text), [*ranges, *context.index.protected(text)])
    for region, article in articles.items():
        if article and not fixed.touches(article.start, article.end):
            document.candidates[region][0] = [article, *document.candidates[region][0]]
