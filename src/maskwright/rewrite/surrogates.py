"""The parts for `redact` and `replace`: a placeholder for each redacted word, and another mention for each mention."""

import random
import string
from collections.abc import Collection, Iterator, Sequence

from maskwright.result import Edit
from maskwright.rewrite.document import Document, Original, Region
from maskwright.rewrite.mentions import Mentions
from maskwright.text.characters import fold
from maskwright.text.words import recase


def plan_placeholders(document: Document) -> Iterator[Region]:
    for edit in placeholder_edits(document.original, document.key):
        yield Region(edit.start, edit.end, fallback=edit.new)


def plan_mentions(document: Document) -> Iterator[Region]:
    for span in document.original.swappable:
        padded = document.text[span.start : span.end]
        yield Region(span.end - len(padded.lstrip()), span.start + len(padded.rstrip()), span.label)


def swap_mentions(mentions: Mentions, documents: Sequence[Document], decoder: object) -> None:
    """Offer another mention of the same label. Within a text, a mention always becomes the same other one."""
    for document in documents:
        draw, chosen = random.Random(document.key + 1), dict[tuple[str, str], str | None]()
        for region, candidates in document.candidates.items():
            if region.label is None:
                continue
            old = document.text[region.start : region.end]
            if (region.label, fold(old)) not in chosen:
                starts_text = not document.text[: region.start].strip()
                chosen[region.label, fold(old)] = mentions.another(region.label, old, starts_text, draw)
            if new := chosen[region.label, fold(old)]:
                candidates.append([Edit(region.start, region.end, old, new)])


def placeholder_edits(original: Original, key: int = 0) -> list[Edit]:
    """Edits that hold nothing of the redacted text. A word becomes "xxx", and a number or code is scrambled."""
    draw, codes, edits = random.Random(key), dict[str, str](), []
    for start, end, folded, shape in original.hidden:
        if not shape:
            new = codes[folded] = codes.get(folded) or _scramble(original.text[start:end], original.secrets.words, draw)
        elif shape.script == "CJK" and folded != "某":
            new = "某"
        else:
            new = recase("zzz" if folded == "xxx" else "xxx", shape.case)
        edits.append(Edit(start, end, "", new))
    return edits


def _scramble(code: str, secrets: Collection[str], draw: random.Random) -> str:
    """Random digits for digits and letters for letters. It is never the code itself, and rarely another secret."""
    if not any(map(str.isalnum, code)):
        return "#" if "*" in code else "*"
    alphabets = [
        string.digits if c.isnumeric() else string.ascii_uppercase if c.isupper() else string.ascii_lowercase
        for c in code
    ]
    attempts = 0
    while True:
        new, attempts = "".join(alphabet[int(draw.random() * len(alphabet))] for alphabet in alphabets), attempts + 1
        if fold(new) != fold(code) and (attempts > 50 or fold(new) not in secrets):
            return new
