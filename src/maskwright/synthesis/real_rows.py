"""The real rows as training sees them: without duplicates, and with new surrogates each time that one is read."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from maskwright.config.option import hash_of
from maskwright.deidentification.link.entities import Entities, LinkedRow
from maskwright.deidentification.record import record_of
from maskwright.deidentification.replace.key import derive
from maskwright.deidentification.replace.replacer import Replacer
from maskwright.deidentification.settings import DeidentifySettings
from maskwright.deidentification.verify.leaks import verify
from maskwright.io.corpus import ParsedRow
from maskwright.synthesis.corpus import TextRow
from maskwright.text.splice import apply_edits, move_spans
from maskwright.text.words import words_of


class RealRow(NamedTuple):
    row: TextRow
    linked: LinkedRow | None = None  # if it has identifiers

    def hidden(self, key: bytes, draw: int) -> TextRow | None:
        """Returns the row with the surrogates of this draw, or None if something hidden would still be in it."""
        if not self.linked:
            return self.row
        edits, fault = verify(Replacer(self.linked.entities, derive(key, draw), (), is_sample=True), self.linked)
        if fault:
            return None
        text, spans, label = self.row
        return TextRow(apply_edits(text, edits[0]), move_spans(spans, edits[0]), label)


def wording_of(text: str) -> str:
    """Returns what a text shares with its copies."""
    return " ".join(words_of(text)) or text.strip()


def corpus_hash(texts: Iterable[str]) -> str:
    """Returns a hash that is the same for the same texts, in any order and any format."""
    return hash_of(sorted(set(map(wording_of, texts))))


def linked_rows(items: Sequence[ParsedRow], entities: Entities) -> list[RealRow]:
    """Returns the first of the rows that have the same words and label, each with its identifiers."""
    distinct: dict[object, ParsedRow] = {}
    for item in items:
        distinct.setdefault((wording_of(item.passages[0].text), item.label), item)
    return [_linked(item, entities) for item in distinct.values()]


def separate_records(items: Sequence[ParsedRow], settings: DeidentifySettings) -> list[list[RealRow]]:
    """Returns the rows of each subject, or each row that has none. No record has any effect on another."""
    groups = defaultdict(list)
    for item in items:
        groups[item.subject or item.number].append(item)
    return [linked_rows(own, Entities(settings, map(record_of, own))) for own in groups.values()]


def _linked(item: ParsedRow, entities: Entities) -> RealRow:
    linked = entities.link(record_of(item))
    linked.record = linked.record._replace(subject="")  # a subject would keep its surrogates in every draw
    return RealRow(TextRow.of(item), linked if linked.findings[0] else None)
