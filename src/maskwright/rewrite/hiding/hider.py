"""What must be hidden in a corpus, and in each of its rows."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec

import regex

from maskwright.config import identifiers as kinds
from maskwright.config.rewrite import RewriteSettings
from maskwright.errors import MaskwrightWarning
from maskwright.result import Edit, Span
from maskwright.rewrite.hiding.forms import TOKEN, Secrets
from maskwright.rewrite.hiding.key import Draws, derive, make_key
from maskwright.rewrite.hiding.shifts import Shifts
from maskwright.rewrite.hiding.surrogates import LabelSurrogates, Mention, RealisticSurrogates
from maskwright.rewrite.hiding.table import SurrogateTable
from maskwright.rewrite.identifiers.rules import find_by_form
from maskwright.rewrite.identifiers.spared import find_listed_eponyms
from maskwright.rewrite.patterns import find_patterns
from maskwright.text.classes import Passages
from maskwright.text.dates import MONTH_NUMBERS
from maskwright.text.gazetteer import SHARE_MODULES, is_name, known_places
from maskwright.text.languages import get_language
from maskwright.text.lexicon import plain
from maskwright.text.splice import RangeSet, apply_edits, merge_spans, without_ranges
from maskwright.text.words import Phrases

Identifiers = Sequence[Sequence[Span]]  # for each text of a row; empty if the row has none
Surrogates = LabelSurrogates | RealisticSurrogates

# `share` also hides the user's own spans, if their label names one of these kinds.
_TRUSTED_KINDS = {kinds.PERSON, kinds.LOCATION, kinds.STREET_ADDRESS, kinds.ORGANIZATION, kinds.EMAIL_ADDRESS}
_TITLE_BEFORE = regex.compile(r"(?ir)\b(mrs?|ms|miss|dr|prof|herr|frau)\.? ")
_CACHED_SUBJECTS, _SHORT_NUMBER = 256, 6


class Hider:
    """`add` each row first. False if nothing is hidden."""

    def __init__(self, settings: RewriteSettings, key: bytes | None = None) -> None:
        self.settings, self.language = settings, get_language(settings.language)
        self._key = key or make_key(settings.key_file)
        self.secrets = Secrets(self.language, of_one_row=False)
        self._labels, self._allowed = {label.casefold() for label in settings.redact}, Phrases(settings.allow)
        self._of_subject: dict[str, dict[Mention, None]] = defaultdict(dict)
        self._surrogates: dict[str, Surrogates] = {}
        self.writes_labels = settings.surrogates == "label"
        if settings.hides and not self.writes_labels and not all(map(find_spec, SHARE_MODULES)):
            self.writes_labels = True
            advice = 'For realistic surrogates, install: pip install "maskwright[share]"'
            warnings.warn(f"Redacted text is written as labels. {advice}", MaskwrightWarning, stacklevel=2)

    def __bool__(self) -> bool:
        return self.settings.hides

    def add(self, passages: Passages, identifiers: Identifiers = (), subject: str = "") -> None:
        for secret in self._secrets_in(passages, self._marked(passages, identifiers), subject):
            self.secrets.add(*secret)

    def add_labelled(self, mention: str, label: object) -> None:
        """For the mentions of a row that is not written."""
        if hidden_as := self._hidden_label(label):
            self.secrets.add(mention, hidden_as)

    def add_to_subject(self, row: "HiddenRow") -> None:
        """After the last `add`. A subject's surrogates are chosen together, so that no two are the same."""
        if row.subject:
            self._of_subject[row.subject].update(dict.fromkeys(row.mentions()))

    def row(self, passages: Passages, identifiers: Identifiers = (), subject: str = "") -> "HiddenRow":
        """A string that is hidden once is hidden in all its forms throughout its row, and in the other rows too."""
        marked, own = self._marked(passages, identifiers), Secrets(self.language, of_one_row=True)
        for secret in self._secrets_in(passages, marked, subject):
            own.add(*secret)
        row = HiddenRow(self, [text for text, _ in passages], own, subject)
        for text, spans in zip(row.texts, marked, strict=True):
            taken = RangeSet(len(text), ((span.start, span.end) for span in spans))
            forms = [
                span
                for span in row.find(text)
                if not (taken.touches(span.start, span.start + 1) and taken.touches(span.end - 1, span.end))
            ]
            row.hidden.append(merge_spans([*spans, *forms]))
        return row

    def spared(self, text: str) -> list[tuple[int, int]]:
        return [*self._allowed.find(text), *find_listed_eponyms(text)] if self.settings.goal == "share" else []

    def kind_of(self, mention: str, label: object) -> str:
        """By the label's name or, if that is not one that we know, by the mention's form."""
        if kind := kinds.kind_named(label):
            return kind
        found = find_by_form(mention, self.language, is_medical=False)
        if len(found) == 1 and 2 * (found[0].end - found[0].start) > len(mention):
            return str(found[0].label)
        is_code = regex.search(r"\p{N}", mention) and not regex.search(r"\p{L}{3} ", mention)
        return kinds.ID if is_code else kinds.PERSON

    def surrogates(self, row: "HiddenRow", variant: int) -> Surrogates:
        if not row.subject:
            return self._make_surrogates(row, list(row.mentions()), variant)
        if row.subject not in self._surrogates:
            if len(self._surrogates) >= _CACHED_SUBJECTS:
                del self._surrogates[next(iter(self._surrogates))]
            self._surrogates[row.subject] = self._make_surrogates(row, list(self._of_subject[row.subject]), 0)
        return self._surrogates[row.subject]

    def _make_surrogates(self, row: "HiddenRow", mentions: list[Mention], variant: int) -> Surrogates:
        own = row.secrets
        if row.subject:
            own = Secrets(self.language, of_one_row=True)
            for mention in mentions:
                if mention.kind not in kinds.SHIFTED:
                    own.add(mention.text, mention.label)

        def split(word: str) -> list[tuple[int, int, str]]:
            return max(own.split(word), self.secrets.split(word), key=lambda parts: sum(b - a for a, b, _ in parts))

        if self.writes_labels:
            return LabelSurrogates(mentions, split)
        key = derive(self._key, "subject", row.subject) if row.subject else derive(self._key, "row", row.texts)
        dates = [mention.text for mention in mentions if mention.kind == kinds.DATE_TIME]
        shifts = Shifts.draw(Draws(key, "shifts"), dates, self.language.code, avoid_real=not row.subject)
        # `redact` alone gives the same text for the same seed. Its names then depend only on what is left visible.
        is_seeded = self.settings.goal != "share" and not (self.settings.key_file or row.subject)
        key = derive(b"", self.settings.seed, row.visible_texts()) if is_seeded else key
        table = SurrogateTable(derive(key, "names", variant), self.language, [own, self.secrets], by_order=is_seeded)
        return RealisticSurrogates(mentions, table, shifts, split)

    def _marked(self, passages: Passages, identifiers: Identifiers) -> list[list[Span]]:
        """What the user's labels and patterns, and the detector, mark in each text. They may overlap."""
        marked = []
        for (text, spans), found in zip(passages, identifiers or [()] * len(passages), strict=True):
            own = [Span(s.start, s.end, label) for s in spans if (label := self._hidden_label(s.label))]
            for start, end in find_patterns(text, self.settings.redact_regex):
                own.append(Span(start, end, self.kind_of(text[start:end], None)))
            marked.append(list(_whole_words(text, [*own, *found])))
        return marked

    def _secrets_in(self, passages: Passages, marked: Identifiers, subject: str) -> Iterator[tuple[str, str, bool]]:
        """The arguments of `Secrets.add`."""
        if len(subject) > 3:
            yield subject, self.kind_of(subject, None), False
        for (text, own), spans in zip(passages, marked, strict=True):
            labelled = {(span.start, span.end) for span in own}
            for span in spans:
                mention = text[span.start : span.end]
                if self.settings.goal != "share" or (span.start, span.end) in labelled:
                    yield mention, span.label, False
                # The detector judges each date and age in its own place, since "45" is also a dose.
                elif kinds.kind_named(span.label) not in kinds.SHIFTED:
                    is_sure = _TITLE_BEFORE.match(text, 0, span.start) or any(map(_is_listed, TOKEN.findall(mention)))
                    is_full_name = span.label == kinds.PERSON and " " in mention
                    yield mention, span.label, span.label in kinds.NAMED and not (is_sure or is_full_name)

    def _hidden_label(self, given: object) -> str | None:
        for label in map(str, given if isinstance(given, list | tuple) else [] if given is None else [given]):
            kind = kinds.kind_named(label)
            is_trusted = self.settings.goal == "share" and kind in _TRUSTED_KINDS
            if label.casefold() in self._labels or (is_trusted and kind in (self.settings.hide or [kind])):
                return label
        return None


class HiddenRow:
    """What is hidden in the texts of one row. All its variants share this."""

    def __init__(self, hider: Hider, texts: list[str], secrets: Secrets, subject: str) -> None:
        self._hider, self.texts, self.secrets, self.subject = hider, texts, secrets, subject
        self.hidden: list[list[Span]] = []  # for each text, in order
        self._surrogates: dict[int, Surrogates] = {}

    def find(self, text: str) -> list[Span]:
        """Where a text has a form of one of this row's secrets, or of the corpus's."""
        found = [*self.secrets.find(text), *self._hider.secrets.find(text)]
        return without_ranges(text, found, self._hider.spared(text)) if found else []

    def leaks(self, text: str) -> list[Span]:
        """As `find`, for a finished text. A shifted date or a short number may equal a real one by chance."""

        def may_recur(found: str, label: str) -> bool:
            is_short = len(found) < _SHORT_NUMBER and not found.isalpha()
            return is_short or len(found) == 1 or self._hider.kind_of(found, label) in kinds.SHIFTED

        labels = [match.span() for match in regex.finditer(r"\[\w+_\d+\]", text)] if self._hider.writes_labels else []
        found = without_ranges(text, self.find(text), labels)
        if any(plain(text[span.start : span.end]) in MONTH_NUMBERS for span in found):  # a date moved into "May"
            dates = (span for span in find_by_form(text, self._hider.language, False) if span.label == kinds.DATE_TIME)
            found = without_ranges(text, found, ((span.start, span.end) for span in dates))
        return [span for span in found if not may_recur(text[span.start : span.end], span.label)]

    def mentions(self) -> Iterator[Mention]:
        return (
            self._mention(text, span) for text, spans in zip(self.texts, self.hidden, strict=True) for span in spans
        )

    def visible_texts(self) -> list[str]:
        return list(map(self.visible_text, range(len(self.texts))))

    def visible_text(self, field: int) -> str:
        return apply_edits(self.texts[field], [Edit(span.start, span.end, "", "") for span in self.hidden[field]])

    def edits(self, field: int, variant: int) -> Iterator[Edit]:
        """The edits that put surrogates into one of the texts. They hold nothing of the old text."""
        if self.hidden[field] and variant not in self._surrogates:
            self._surrogates[variant] = self._hider.surrogates(self, variant)
        for span in self.hidden[field]:
            for edit in self._surrogates[variant].edits(self._mention(self.texts[field], span)):
                yield Edit(span.start + edit.start, span.start + edit.end, "", edit.new)

    def _mention(self, text: str, span: Span) -> Mention:
        written = text[span.start : span.end]
        title = _TITLE_BEFORE.match(text, 0, span.start)
        return Mention(written, span.label, self._hider.kind_of(written, span.label), title[1].lower() if title else "")


def _is_listed(word: str) -> bool:
    return is_name(plain(word)) or plain(word) in known_places()


def _whole_words(text: str, spans: Iterable[Span]) -> Iterator[Span]:
    """Each span without spaces at its ends, and with the rest of a word that it cuts, unless that is a plural's."""
    spans, inside = list(spans), dict[int, tuple[int, int]]()
    for token in TOKEN.finditer(text) if spans else ():
        inside.update(dict.fromkeys(range(token.start() + 1, token.end()), token.span()))
    for span in spans:
        written = text[span.start : span.end]
        start, end = span.end - len(written.lstrip()), span.start + len(written.rstrip())
        if end > start:
            word_end = inside.get(end, (end,))[-1]
            end = end if text[end:word_end].lower() in ("s", "es") else word_end
            yield Span(inside.get(start, (start,))[0], end, str(span.label))
