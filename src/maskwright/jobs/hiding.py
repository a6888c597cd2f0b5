"""De-identification in a run from file to file: its key, and its stages between checking the input and writing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import tee
from pathlib import Path
from typing import Any

from maskwright.config.corpus import CorpusSettings
from maskwright.deidentification.audit import Audit
from maskwright.deidentification.find.cells import is_free_text, may_identify
from maskwright.deidentification.link.entities import Entities, LinkedRow
from maskwright.deidentification.normalise import PlainText
from maskwright.deidentification.record import record_of
from maskwright.deidentification.replace.key import Pseudonyms, derive, make_key
from maskwright.deidentification.replace.replacer import Replacer
from maskwright.deidentification.settings import DetectSettings, RedactSettings
from maskwright.deidentification.verify.columns import ColumnCheck
from maskwright.errors import OptionError
from maskwright.io.corpus import ParsedRow, Variant
from maskwright.io.fields import Passage
from maskwright.io.rows import Reader, Sink
from maskwright.io.sensitive import Search, SensitiveCorpus
from maskwright.jobs import file_texts
from maskwright.jobs.findings import Findings, Found, Identify, with_identifiers
from maskwright.jobs.frames import ROW_PLACE
from maskwright.jobs.resumable import Progress, SameRun


class Hiding:
    """Call `open`, `add` for each row, `add_file`, and then `link` or `find_and_link`, which gives the replacer."""

    replacer: Replacer

    def __init__(self, settings: RedactSettings, files: CorpusSettings, progress: Progress) -> None:
        if files.include_original:
            what = "the identifiers" if settings.detection else "what is redacted"
            raise OptionError(f"--include-original would write {what}. Leave one of the two out.")
        self._settings, self._progress, self._key = settings, progress, make_key(settings.key_file)
        self.findings = Findings(settings.detection)
        self.counts: Counter[str] = Counter()  # of the hidden mentions, by label
        self.changed_columns: dict[str, ParsedRow] = {}  # other than the texts', each with a row in which it changes
        self.new_names: Mapping[str, str] = {}  # of the columns whose names hold an identifier
        self._reviewed_columns, self._free_text_columns, self._is_all_reviewed = set[str](), set[str](), True

    @property
    def detection(self) -> DetectSettings | None:
        """The detector's settings, once the rows are added. A review may have left no text for its tagger."""
        detection = self._settings.detection
        is_needed = not self._is_all_reviewed or self._free_text_columns - self._reviewed_columns
        return detection if is_needed or not detection else replace(detection, detector="none")

    def open(self, reader: Reader, sink: type[Sink]) -> SensitiveCorpus:
        is_redacted = self._settings.redacts if self._settings.redact else None
        self._corpus = SensitiveCorpus(reader, sink, Search(may_identify, PlainText, is_redacted), [ROW_PLACE])
        self._corpus.pseudonym = Pseudonyms(self._key)
        self._columns = ColumnCheck(self._corpus, self._settings)
        return self._corpus

    def key_entries(self, before: Mapping[str, Any]) -> dict[str, Any]:
        """The resume file's entry: a check of the user's key, or the random key, which a stopped run hands on."""
        if self._settings.key_file:
            return {"key_check": derive(self._key, "check").hex()}
        self._key = bytes.fromhex(before.get("key", "")) or self._key
        self._corpus.pseudonym = Pseudonyms(self._key)
        return {"key": self._key.hex()}

    def add(self, item: ParsedRow) -> None:
        """Takes a row from the check of the input."""
        self.findings.keep(item)
        self._columns.check_forms(item)
        self._is_all_reviewed &= item.is_reviewed
        if not item.is_reviewed:
            return
        for cell, listed in zip(item.cells, item.identifiers[len(item.passages) :], strict=True):
            if listed:
                self._reviewed_columns.add(cell.column)
            elif is_free_text(cell):
                self._free_text_columns.add(cell.column)

    def add_file(self) -> None:
        """Takes the header and the metadata, once the sink is prepared."""
        self._file = file_texts.FileTexts(self._corpus)
        self.findings.keep(self._file.item)

    def link(self) -> Replacer:
        """The replacer, in a run with no detector."""
        return self._replacer(self._entities(self.findings.kept()), self.findings.kept())

    def find_and_link(self, identify: Identify, scratch: Path, run: SameRun) -> Replacer:
        """The replacer, after the detector has read every row."""
        found = self.findings.detect(partial(self._in_unreviewed, identify), scratch, run, self._progress)
        return self._replacer(self._entities(found), self.findings.attach(self.findings.kept()))

    def try_out(self, items: Sequence[ParsedRow], identify: Identify) -> tuple[list[ParsedRow], Replacer]:
        """For a preview, some rows with their identifiers, and a replacer that knows only those rows."""
        items = list(map(with_identifiers, *next(self._in_unreviewed(identify, iter([list(items)])))))
        return items, self._replacer(self._entities(items), items, is_sample=True)

    def with_cells(self, item: ParsedRow, variant: Variant) -> Variant:
        """A stopped run's variant, with surrogates in the row's other cells. Version 1 stored none."""
        if variant.cell_edits or not (item.cells and self.changed_columns):
            return variant
        edits = self.replacer.edits(self.replacer.entities.link(record_of(item)))
        return replace(variant, cell_edits=Variant.of(item, edits).cell_edits)

    def own_files(self) -> list[Path]:
        """The files that the run reads beside its input."""
        return [Path(self._settings.key_file)] if self._settings.key_file else []

    def add_to(self, audit: Audit, item: ParsedRow, variant: Variant) -> None:
        """Writes a row's entries of the audit. Those of the header and the metadata go before the first."""
        while self._of_file:
            row = self._of_file.pop()
            audit.add(None, self._corpus.paths(self._file.item), row, self.replacer.edits(row))
        row = self.replacer.entities.link(record_of(item))
        audit.add(item.number, self._corpus.paths(item), row, () if variant.withheld else variant.all_edits(item))

    def _in_unreviewed(
        self, identify: Identify, chunks: Iterator[list[ParsedRow]]
    ) -> Iterator[tuple[list[ParsedRow], Found]]:
        """Has the detector read what no person has: rows without a review, and columns that no entry names."""

        def unreviewed(item: ParsedRow) -> ParsedRow:
            cells = [cell._replace(text="") if cell.column in self._reviewed_columns else cell for cell in item.cells]
            return item._replace(passages=[Passage("", ())] * len(item.passages), cells=cells)

        chunks, copies = tee(chunks)
        found = identify([unreviewed(item) if item.is_reviewed else item for item in chunk] for chunk in copies)
        return ((chunk, own) for (_, own), chunk in zip(found, chunks, strict=True))

    def _entities(self, items: Iterable[ParsedRow]) -> Entities:
        return Entities(self._settings, map(record_of, items), self._corpus.unwritten_mentions())

    def _replacer(self, entities: Entities, items: Iterable[ParsedRow], is_sample: bool = False) -> Replacer:
        """Links each row and counts its mentions. Whatever cannot be replaced is refused here, before any writing."""
        self._of_file: list[LinkedRow] = []  # the row of the header and the metadata, which a sample lacks

        def linked(item: ParsedRow) -> LinkedRow:
            row = entities.link(record_of(item))
            self.counts.update(finding.label for found in row.findings for finding in found)
            if item.number == file_texts.NUMBER:
                self._of_file.append(row)
                return row
            self._columns.check_links(item, row)
            for cell, found in zip(item.cells, row.findings[len(item.passages) :], strict=True):
                if found and cell.column:
                    self.changed_columns.setdefault(cell.column, item)
            return row

        self.replacer = Replacer(entities, self._key, map(linked, items), self._corpus.keeps_token_count, is_sample)
        for row in self._of_file:
            self._file.refuse_row_as_header(row.findings)
            self.new_names = self._file.write(self.replacer.edits(row))
        for item in self.changed_columns.values() if self._corpus.sink.has_types else ():
            self._corpus.output_rows(item, [Variant.of(item, self.replacer.edits(entities.link(record_of(item))))])
        return self.replacer
