"""The round that swaps each mention of some labels for another."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from maskwright.result import Edit
from maskwright.rewrite.document import Document, Region
from maskwright.rewrite.pipeline import Context, Round
from maskwright.text.articles import with_articles
from maskwright.text.characters import fold
from maskwright.text.splice import new_ranges

Another = Callable[[str, str, bool, random.Random], str | None]  # as `Mentions.another`


def substitution_rounds(context: Context, another: Another | None = None) -> list[Round]:
    """This round, if any mentions are swapped. `another` draws the new mention, by default from the corpus's."""
    swap = partial(_swap_mentions, context, another or context.index.mentions.another)
    return [Round(plan=[partial(_plan_mentions, context)], infill=[swap])] if context.index.swaps else []


def _plan_mentions(context: Context, document: Document) -> Iterator[Region]:
    for span in context.index.swappable(document.text, document.spans, new_ranges(document.edits)):
        padded = document.text[span.start : span.end]
        yield Region(span.end - len(padded.lstrip()), span.start + len(padded.rstrip()), span.label)


def _swap_mentions(context: Context, another: Another, documents: Sequence[Document], decoder: object) -> None:
    """Offers another mention of the same label. Within a text, a mention gets only one."""
    for document in documents:
        text, draw, chosen = document.text, random.Random(document.key + 1), dict[tuple[str, str], str | None]()
        swaps = {}
        for region in document.candidates:
            label, old = region.label or "", text[region.start : region.end]
            if (label, fold(old)) not in chosen:
                chosen[label, fold(old)] = another(label, old, not text[: region.start].strip(), draw)
            if new := chosen[label, fold(old)]:
                swaps[region] = Edit(region.start, region.end, old, new)
        fixed = [(span.start, span.end) for span in document.spans]
        fixed += [*new_ranges(document.edits), *context.index.protected(text)]
        offers = with_articles(text, list(swaps.values()), context.settings.language, fixed)
        for region, candidate in zip(swaps, offers, strict=True):
            document.candidates[region].append(candidate)
