"""De-identification in a run from file to file: its key, and its stages between checking the input and writing."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from maskwright.config.corpus import CorpusSettings
from maskwright.deidentification.link.entities import Entities, LinkedRow
from maskwright.deidentification.record import record_of
from maskwright.deidentification.replace.key import Pseudonyms, derive, make_key
from maskwright.deidentification.replace.replacer import Replacer
from maskwright.deidentification.settings import RedactSettings
from maskwright.deidentification.verify.columns import ColumnCheck
from maskwright.errors import OptionError
from maskwright.io.corpus import ParsedRow
from maskwright.io.rows import Reader, Sink
from maskwright.io.sensitive import SensitiveCorpus
from maskwright.jobs.findings import Findings, Identify, with_identifiers
from maskwright.jobs.frames import ROW_PLACE
from maskwright.jobs.resumable import Progress, SameRun

_EARLY_ROWS = 200  # the other columns of these are checked at each stage, so that most refusals come early


class Hiding:
    """Call `open`, then `add` for each row, and then `link` or `find_and_link`, which gives the replacer."""

    def __init__(self, settings: RedactSettings, files: CorpusSettings, progress: Progress) -> None:
        if files.include_original:
            what = "the identifiers" if settings.detection else "what is redacted"
            raise OptionError(f"--include-original would write {what}. Leave one of the two out.")
        detection = settings.detection
        if files.identifiers_column and detection and (detection.hide or detection.detector != "auto"):
            name = "hide" if detection.hide else "detector"
            raise OptionError(f"No detector runs with identifiers_column, so {name} would do nothing. Leave it out.")
        self._settings, self._progress, self._key = settings, progress, make_key(settings.key_file)
        self.detection = None if files.identifiers_column else detection  # None if no detector runs
        self.findings, self._no_entities = Findings(), Entities(settings, [])
        self.counts: Counter[str] = Counter()  # of the hidden mentions, by label

    def open(self, reader: Reader, sink: type[Sink]) -> SensitiveCorpus:
        self._corpus = SensitiveCorpus(reader, sink, self._settings.redact)
        self._corpus.pseudonym = Pseudonyms(self._key)
        self._columns = ColumnCheck(self._corpus, self._settings, [ROW_PLACE])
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
        if self.detection and item.number < _EARLY_ROWS:
            self._columns(item, self._no_entities.link(record_of(item)))

    def link(self) -> Replacer:
        """The replacer, in a run with no detector."""
        return self._replacer(self._entities(self.findings.kept()), self.findings.kept())

    def find_and_link(self, identify: Identify, scratch: Path, run: SameRun) -> Replacer:
        """The replacer, after the detector has read every row."""
        found = self.findings.detect(identify, scratch, run, self._progress)
        early = list(islice(found, _EARLY_ROWS))
        entities = Entities(self._settings, map(record_of, early))
        for item in early if len(early) == _EARLY_ROWS else ():
            self._columns(item, entities.link(record_of(item)))
        entities = self._entities(chain(early, found))
        return self._replacer(entities, self.findings.attach(self.findings.kept()))

    def try_out(self, items: Sequence[ParsedRow], identify: Identify) -> tuple[list[ParsedRow], Replacer]:
        """For a preview, some rows with their identifiers, and a replacer that knows only those rows."""
        items = list(map(with_identifiers, *next(identify(iter([list(items)])))))
        return items, self._replacer(self._entities(items), items)

    def _entities(self, items: Iterable[ParsedRow]) -> Entities:
        return Entities(self._settings, map(record_of, items), self._corpus.unwritten_mentions())

    def _replacer(self, entities: Entities, items: Iterable[ParsedRow]) -> Replacer:
        """Links each row, checks its other columns, and counts its mentions."""

        def linked(item: ParsedRow) -> LinkedRow:
            self._columns(item, row := entities.link(record_of(item)))
            self.counts.update(finding.label for found in row.findings for finding in found)
            return row

        return Replacer(entities, self._key, map(linked, items), self._corpus.keeps_token_count)
