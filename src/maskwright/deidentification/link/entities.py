"""The entities that are hidden in a corpus, and every mention of them in each of its rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

import regex

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.find.readings import from_second_reading
from maskwright.deidentification.find.recognizers import find_by_form
from maskwright.deidentification.link import safe_harbor
from maskwright.deidentification.link.amounts import find_amounts
from maskwright.deidentification.link.date_order import DateOrder
from maskwright.deidentification.link.dates import Place, RowDates
from maskwright.deidentification.link.forms import TOKEN, Secrets
from maskwright.deidentification.normalise import PlainText
from maskwright.deidentification.record import Record
from maskwright.deidentification.settings import DetectSettings, RedactSettings
from maskwright.deidentification.words.days import DateContext
from maskwright.deidentification.words.eponyms import find_listed_eponyms
from maskwright.deidentification.words.gazetteer import is_name, known_places
from maskwright.deidentification.words.lexicon import plain
from maskwright.deidentification.words.numbers import find_figures
from maskwright.result import Edit, Finding, Span
from maskwright.text.languages import get_language
from maskwright.text.splice import RangeSet, apply_edits, merge_spans, without_ranges
from maskwright.text.titles import TITLE_BEFORE, TITLES
from maskwright.text.words import Phrases

# Where the detector runs, the user's own spans of these kinds are hidden too.
_TRUSTED_KINDS = {kinds.PERSON, kinds.LOCATION, kinds.STREET_ADDRESS, kinds.ORGANIZATION, kinds.EMAIL_ADDRESS}
_PARTIAL_DATE = regex.compile(r"\d(?:/\d|st|nd|rd|th)")
# The "ed" and the "4821" inside one of these are there by chance.
_HASH = regex.compile(r"\b(?:(?=\d*+[a-f])[\da-f]{16,}+|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})\b")


class Mention(NamedTuple):
    text: str
    label: str
    kind: str
    first_names: str = ""  # those that go with the title before it
    context: DateContext = DateContext()  # of a date


class _Secret(NamedTuple):
    """The arguments of `Secrets.add`."""

    mention: str
    label: str
    is_guess: bool = False


class Entities:
    """Everything that is hidden in a corpus. A string that is hidden once is hidden in all its forms, in every row."""

    def __init__(
        self,
        settings: DetectSettings | RedactSettings,
        records: Iterable[Record],
        unwritten: Iterable[tuple[str, object]] = (),
    ) -> None:
        """Reads all the records. `unwritten` has labelled mentions from rows that are left out."""
        self.language = get_language(settings.language)
        self.detection = settings if isinstance(settings, DetectSettings) else None
        self.redaction = settings if isinstance(settings, RedactSettings) else RedactSettings()
        self.is_safe_harbor = bool(self.detection and self.detection.profile)
        self.date_order = DateOrder(self.redaction.date_order, self.language.code)
        self._amounts: dict[str, set[Decimal]] = defaultdict(set)  # by subject
        self._allowed = Phrases(self.detection.allow if self.detection else ())
        self.secrets = Secrets(self.language, of_one_row=False)
        for record in records:
            readings, marked, secrets = self._mark(record)
            for secret in secrets:
                self.secrets.add(*secret)
            self.date_order.add(self.dates_of(readings, marked), record.subject)
            if record.subject:
                self._amounts[record.subject].update(self._amounts_in(readings, marked))
        for mention, label in unwritten:
            if hidden_as := self._hidden_label(label):
                self.secrets.add(PlainText(mention).text, hidden_as)

    def link(self, record: Record) -> "LinkedRow":
        """The row with every form of its own secrets, and of the corpus's, marked."""
        readings, marked, secrets = self._mark(record)
        own = Secrets(self.language, of_one_row=True)
        for secret in secrets:
            own.add(*secret)
        of_row, of_subject = set(self._amounts_in(readings, marked)), self._amounts.get(record.subject, set())
        if of_row or of_subject:
            for reading, found in zip(readings, marked, strict=True):
                amounts = list(find_amounts(reading.text, found, of_row, of_subject, self.language))
                found[:0] = self._unspared(reading.text, amounts)  # of two with one range, the first gives the label
        return LinkedRow(self, record, readings, marked, own)

    def holds_secret(self, text: str) -> bool:
        """Whether a short text, such as a mention, has something that is hidden anywhere in the corpus."""
        reading = PlainText(text)
        return self.secrets.holds(reading.text) or any(reading.matches(self.redaction.redact_regex))

    def spared(self, text: str) -> list[tuple[int, int]]:
        """The ranges that stay although they hold a secret: the user's allowed terms, and eponyms."""
        return [*self._allowed.find(text), *find_listed_eponyms(text)] if self.detection else []

    def kind_of(self, mention: str, label: object) -> str:
        """The kind that the label names or, if it names none, the kind that the mention's form suggests."""
        if kind := kinds.kind_named(label):
            return kind
        found = find_by_form(mention, self.language, is_medical=False)
        if len(found) == 1 and 2 * (found[0].end - found[0].start) > len(mention):
            return str(found[0].label)
        is_code = regex.search(r"\p{N}", mention) and not regex.search(r"\p{L}{3} ", mention)
        return kinds.ID if is_code else kinds.PERSON

    def dates_of(self, readings: Sequence[PlainText], found: Sequence[Sequence[Finding]]) -> RowDates:
        texts = [reading.text for reading in readings]
        dates = [self._of_kind(kinds.DATE_TIME, text, own) for text, own in zip(texts, found, strict=True)]
        return RowDates(texts, dates)

    def _unspared(self, text: str, found: list[Finding]) -> list[Finding]:
        return without_ranges(text, found, self.spared(text)) if found else []

    def _of_kind(self, kind: str, text: str, found: Iterable[Finding]) -> list[Finding]:
        return [span for span in merge_spans(found) if self.kind_of(text[span.start : span.end], span.label) == kind]

    def _amounts_in(self, readings: Sequence[PlainText], found: Sequence[Sequence[Finding]]) -> Iterator[Decimal]:
        for reading, own in zip(readings, found, strict=True):
            for span in self._of_kind(kinds.MONEY, reading.text, own):
                yield from (
                    figure.value for figure in find_figures(reading.text[span.start : span.end]) if figure.value
                )

    def _mark(self, record: Record) -> tuple[list[PlainText], list[list[Finding]], list[_Secret]]:
        """Each text's plain reading, what is marked in it, and the secrets that follow. Marks may overlap."""
        readings, marked, secrets = [], [], []
        if len(record.subject) > 3:
            secrets.append(_Secret(PlainText(record.subject).text, self.kind_of(record.subject, None)))
        identifiers = record.identifiers or [()] * len(record.passages)
        for (text, spans), found in zip(record.passages, identifiers, strict=True):
            own, detected = list(self._marked_by_user(text, spans)), list(map(_as_finding, found))
            readings.append(reading := PlainText.showing(text, [*own, *detected]))
            own, detected = list(map(reading.plain_span, own)), list(map(reading.plain_span, detected))
            if self.is_safe_harbor:
                detected = list(safe_harbor.to_remove(reading.text, merge_spans(detected)))
            marked.append(list(_whole_words(reading.text, [*own, *detected])))
            secrets += self._secrets_in(reading.text, marked[-1], list(map(reading.plain_span, spans)))
        # After a review, a "3/7" that is not listed was judged to be no date.
        has_dates = any(span.recognizer in ("date", "holiday") for own in marked for span in own)
        if self.detection and has_dates and any(_PARTIAL_DATE.search(reading.text) for reading in readings):
            for field, partial in self.dates_of(readings, marked).find_partial(marked, self.language).items():
                marked[field] += self._unspared(readings[field].text, partial)
        return readings, marked, secrets

    def _marked_by_user(self, text: str, spans: Iterable[Span]) -> Iterator[Finding]:
        for span in spans:
            if label := self._hidden_label(span.label):
                yield Finding(span.start, span.end, label, 1.0, "own_span")
        for span, mention in PlainText(text).matches(self.redaction.redact_regex):
            yield Finding(span.start, span.end, self.kind_of(mention, None), 1.0, "own_pattern")

    def _secrets_in(self, text: str, marked: Iterable[Finding], own_spans: Iterable[Span]) -> Iterator[_Secret]:
        labelled = {(span.start, span.end) for span in own_spans}
        for span in marked:
            mention = text[span.start : span.end]
            if span.recognizer == "column_name" and not regex.search(r"\p{L}|\d{4}", mention):
                continue  # a user's number 7 is not the 7 of "7 days"
            if not self.detection or (span.start, span.end) in labelled:
                yield _Secret(mention, span.label)
            # The detector judges each date and age in its own place, since "45" is also a dose.
            elif kinds.kind_named(span.label) not in kinds.SHIFTED:
                is_sure = TITLE_BEFORE.match(text, 0, span.start) or any(map(_is_listed, TOKEN.findall(mention)))
                is_full_name = span.label == kinds.PERSON and " " in mention
                yield _Secret(mention, span.label, span.label in kinds.NAMED and not (is_sure or is_full_name))

    def _hidden_label(self, given: object) -> str | None:
        """The first of a span's labels that is to be hidden."""
        for label in map(str, given if isinstance(given, list | tuple) else [] if given is None else [given]):
            kind = kinds.kind_named(label) or ""
            is_trusted = self.detection and kind in _TRUSTED_KINDS and self.detection.hides_label(kind)
            if is_trusted or self.redaction.redacts(label):
                return label
        return None


class LinkedRow:
    """One row, with every mention of a hidden entity in its texts."""

    def __init__(
        self,
        entities: Entities,
        record: Record,
        readings: Sequence[PlainText],
        marked: Sequence[Sequence[Finding]],
        secrets: Secrets,
    ) -> None:
        self.entities, self.record, self.readings, self.secrets = entities, record, readings, secrets
        # For each text, in order and without overlaps. The offsets of the first are into the plain reading.
        self.plain_findings = [self._with_forms(own, spans) for own, spans in zip(readings, marked, strict=True)]
        self.findings = [
            list(map(own.original_span, found)) for own, found in zip(readings, self.plain_findings, strict=True)
        ]

    def find(self, text: str) -> list[Span]:
        """Where any text has a form of one of this row's secrets, or of the corpus's."""
        reading = PlainText(text)
        return list(map(reading.original_span, self._forms_in_both(reading)))

    def mention(self, field: int, finding: Finding) -> Mention:
        """What the replace stage needs to know of one of the `plain_findings` of a text."""
        text = self.readings[field].text
        written, title = text[finding.start : finding.end], TITLE_BEFORE.match(text, 0, finding.start)
        first_names = TITLES[plain(title[1])].first_names if title else ""
        kind = self.entities.kind_of(written, finding.label)
        context = self._date_contexts[Place(field, finding.start)] if kind == kinds.DATE_TIME else DateContext()
        return Mention(written, finding.label, kind, first_names, context)

    def mentions(self) -> list[Mention]:
        return [self.mention(field, finding) for field, found in enumerate(self.plain_findings) for finding in found]

    def visible_text(self, field: int) -> str:
        """One of the texts, without what is hidden."""
        return apply_edits(self.readings[field].original, [Edit(f.start, f.end, "", "") for f in self.findings[field]])

    @cached_property
    def _date_contexts(self) -> dict[Place, DateContext]:
        dates = self.entities.dates_of(self.readings, self.plain_findings)
        return dates.contexts(*self.entities.date_order.of_row(dates, self.record.subject))

    def _forms_in_both(self, reading: PlainText) -> list[Span]:
        found = self._forms_in(reading)
        return found + from_second_reading(reading, self._forms_in, found, self.entities.language)

    def _forms_in(self, reading: PlainText) -> list[Span]:
        text = reading.text
        found = [*self.secrets.find(text), *self.entities.secrets.find(text)]
        if found and self.entities.is_safe_harbor:
            redacted = [span for span in found if self.entities.redaction.redacts(span.label)]
            found = [*redacted, *safe_harbor.without_regions(text, found)]
        if not found:
            return []
        hashes = RangeSet(len(text), (match.span() for match in _HASH.finditer(text)))
        found = [span for span in found if span.end - span.start > 7 or not hashes.touches(span.start, span.end)]
        return without_ranges(text, found, [*self.entities.spared(text), *reading.structure])

    def _with_forms(self, reading: PlainText, marked: Sequence[Finding]) -> list[Finding]:
        taken = RangeSet(len(reading.text), ((span.start, span.end) for span in marked))
        forms = [
            Finding(span.start, span.end, span.label, 1.0, "linked_form")
            for span in self._forms_in_both(reading)
            if not (taken.touches(span.start, span.start + 1) and taken.touches(span.end - 1, span.end))
        ]
        return merge_spans([*marked, *forms])


def _as_finding(span: Span) -> Finding:
    if isinstance(span, Finding):  # a tagger may have its own name for a kind
        return (
            span if kinds.kind_named(span.label) else replace(span, label=kinds.kind_of_tag(span.label) or span.label)
        )
    return Finding(span.start, span.end, kinds.MISC if span.label in (None, True) else span.label, 1.0, "review")


def _is_listed(word: str) -> bool:
    return is_name(plain(word)) or plain(word) in known_places()


def _whole_words(text: str, spans: Iterable[Finding]) -> Iterator[Finding]:
    """Each span without spaces at its ends, and with the rest of a word that it cuts, unless that is a plural's."""
    spans, inside = list(spans), dict[int, tuple[int, int]]()
    for token in TOKEN.finditer(text) if spans else ():
        inside.update(dict.fromkeys(range(token.start() + 1, token.end()), token.span()))
    for span in spans:
        written = text[span.start : span.end]
        start, end = span.end - len(written.lstrip()), span.start + len(written.rstrip())
        if end > start and kinds.kind_named(span.label) == kinds.SECRET:  # it may touch its cue, as in "mysql -pX"
            yield replace(span, start=start, end=end, label=str(span.label))
        elif end > start:
            word_end = inside.get(end, (end,))[-1]
            end = end if text[end:word_end].lower() in ("s", "es") else word_end
            yield replace(span, start=inside.get(start, (start,))[0], end=end, label=str(span.label))
