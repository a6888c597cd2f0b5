"""Chooses the surrogates of each row or subject, and gives the edits that write them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.labels import SECRET_PREFIX
from maskwright.deidentification.link.entities import Entities, LinkedRow, Mention
from maskwright.deidentification.link.forms import Secrets
from maskwright.deidentification.replace.key import Draws, derive
from maskwright.deidentification.replace.safe_harbor import SafeHarborSurrogates
from maskwright.deidentification.replace.shifts import Shifts
from maskwright.deidentification.replace.surrogates import LabelSurrogates, RealisticSurrogates
from maskwright.deidentification.replace.table import SurrogateTable
from maskwright.result import Edit
from maskwright.text.articles import with_articles
from maskwright.text.splice import RangeSet

_CACHED_SUBJECTS = 256

Surrogates = LabelSurrogates | SafeHarborSurrogates | RealisticSurrogates


class Replacer:
    """Replaces the entities of one corpus.

    A stored key must go on giving a subject the same surrogates, so what is derived from the key must not change.
    """

    def __init__(
        self,
        entities: Entities,
        key: bytes,
        rows: Iterable[LinkedRow],
        same_length: bool = False,
        is_sample: bool = False,
    ) -> None:
        """Reads all the rows, since a subject's surrogates are chosen together so that no two are the same.

        With `same_length`, the texts are joined tokens whose number must not change. With `is_sample`, the rows
        are only the first of a corpus, whose others may yet show the order of day and month.
        """
        self.entities, self._key, self._same_length = entities, key, same_length
        self.writes_labels = entities.redaction.surrogates == "label"
        if not (self.writes_labels or is_sample):
            entities.date_order.check()
        self._mentions: dict[str, dict[Mention, None]] = defaultdict(dict)  # by subject, in order
        self._surrogates: dict[str, Surrogates] = {}  # likewise
        for row in rows:
            if row.record.subject:
                self._mentions[row.record.subject].update(dict.fromkeys(row.mentions()))

    def edits(self, row: LinkedRow, variant: int = 0) -> list[list[Edit]]:
        """For each text of a row, the edits that write its surrogates. They hold nothing that is hidden."""
        if not any(row.findings):
            return [[] for _ in row.findings]
        surrogates = self._of_subject(row) if row.record.subject else self._choose(row, row.mentions(), variant)
        return [self._edits_of_text(row, field, surrogates) for field in range(len(row.findings))]

    def _edits_of_text(self, row: LinkedRow, field: int, surrogates: Surrogates) -> list[Edit]:
        """The edits for one text. An "a" or "an" agrees with the surrogate after it, or it would give that away."""
        (text, spans), edits = row.record.passages[field], list[Edit]()
        edges = RangeSet(len(text), ((at, at) for span in spans for at in (span.start, span.end)))
        for finding in row.plain_findings[field]:
            for edit in surrogates.edits(row.mention(field, finding)):
                in_text = Edit(finding.start + edit.start, finding.start + edit.end, "", edit.new)
                for in_original in row.readings[field].original_edits(in_text):
                    edits += self._fitted(in_original, text, edges)
        fixed = ((span.start, span.end) for span in [*spans, *row.findings[field]])
        return list(chain.from_iterable(with_articles(text, edits, self.entities.language.code, fixed)))

    def _fitted(self, edit: Edit, text: str, edges: RangeSet) -> Iterator[Edit]:
        """The edit, cut or shortened so that the user's spans and tokens keep their places."""
        is_label = self.writes_labels or edit.new.startswith(SECRET_PREFIX)
        if not (is_label and (self._same_length or edges.touches(edit.start, edit.end))):
            is_one_token = self._same_length and " " not in text[edit.start : edit.end]
            yield Edit(edit.start, edit.end, "", re.sub(r" \S+$", "", edit.new)) if is_one_token else edit
            return
        # One label must not stand for words that have different tags, or for several tokens that must stay several.
        inner = range(edit.start + 1, edit.end)
        cuts = [at for at in inner if edges.touches(at - 1, at + 1) or (self._same_length and text[at] == " ")]
        for start, end in pairwise([edit.start, *cuts, edit.end]):
            if any(map(str.isalnum, piece := text[start:end])):
                yield Edit(end - len(piece.lstrip()), start + len(piece.rstrip()), "", edit.new)

    def _of_subject(self, row: LinkedRow) -> Surrogates:
        if (subject := row.record.subject) not in self._surrogates:
            if len(self._surrogates) >= _CACHED_SUBJECTS:
                del self._surrogates[next(iter(self._surrogates))]
            self._surrogates[subject] = self._choose(row, list(self._mentions[subject]), 0)
        return self._surrogates[subject]

    def _choose(self, row: LinkedRow, mentions: list[Mention], variant: int) -> Surrogates:
        own, subject = row.secrets, row.record.subject
        everywhere, language = self.entities.secrets, self.entities.language
        if subject:
            own = Secrets(language, of_one_row=True)
            for mention in mentions:
                if mention.kind not in kinds.SHIFTED:
                    own.add(mention.text, mention.label)

        def split(word: str) -> list[tuple[int, int, str]]:
            return max(own.split(word), everywhere.split(word), key=lambda parts: sum(b - a for a, b, _ in parts))

        if self.entities.is_safe_harbor:
            return SafeHarborSurrogates(mentions, split)
        if self.writes_labels:
            return LabelSurrogates(mentions, split)
        texts = [text for text, _ in row.record.texts]
        key = derive(self._key, "subject", subject) if subject else derive(self._key, "row", texts)
        shifts = Shifts.draw(Draws(key, "shifts"), mentions, avoid_real=not subject)
        table = SurrogateTable(derive(key, "names", variant), language, [own, everywhere])
        return RealisticSurrogates(mentions, table, shifts, split)
