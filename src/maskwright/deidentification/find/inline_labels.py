"""Finds the identifiers that a text labels itself, as in `[rose baker](person)`."""

import re
from collections.abc import Iterator

from maskwright.deidentification.labels import kind_named
from maskwright.result import Finding
from maskwright.text.patterns import find_inline_labels

_NAME = re.compile(r'\((?!tel:)([^:)]*)|"entity"\s*:\s*"([^"]*)')  # in (city), (city:NYC) and {"entity": "city"}


def inline_identifiers(text: str) -> Iterator[Finding]:
    """Yields each mention whose label names a kind of identifier."""
    for start, end, mention in find_inline_labels(text):
        mention_end = start + 1 + len(mention)
        name = _NAME.search(text, mention_end + 1, end)
        if name and (kind := kind_named(name[1] or name[2])):
            yield Finding(start + 1, mention_end, kind, 1.0, "inline_label")
