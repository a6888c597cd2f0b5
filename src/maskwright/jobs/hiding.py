"""De-identification in a run from file to file: its key, and its stages between checking the input and writing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from maskwright.config.corpus import CorpusSettings
from maskwright.deidentification.link.entities import Entities, LinkedRow
from maskwright.deidentification.record import record_of
from maskwright.deidentification.replace.key import Pseudonyms, derive, make_key
from maskwright.deidentification.replace.replacer import Replacer
from maskwright.deidentification.settings import DetectSettings, RedactSettings
from maskwright.deidentification.verify.columns import ColumnCheck
from maskwright.errors import OptionError
from maskwright.io.corpus import ParsedRow
from maskwright.io.rows import Reader, Sink
from maskwright.io.sensitive import SensitiveCorpus
from maskwright.jobs.findings import Findings, Identify, with_identifiers
from maskwright.jobs.frames import ROW_PLACE
from maskwright.jobs.resumable import Progress, SameRun

_EARLY_ROWS = 200  # these are searched as soon as they can be, so that most refusals do not wait for the detector


class Hiding:
    """Call `open`, then `add` for each row, and then `link` or `find_and_link`, which gives the replacer."""

    def __init__(self, settings: RedactSettings, files: CorpusSettings, progress: Progress) -> None:
        if files.include_original:
            what = "the identifiers" if settings.detection else "what is redacted"
            raise OptionError(f"--include-original would write {what}. Leave one of the two out.")
        unused = [
            name
            for name in ("hide", "detector")
            if vars(settings).get(name) not in (None, getattr(DetectSettings, name))
        ]
        if files.identifiers_column and unused:
            raise OptionError(
                f"No detector runs with identifiers_column, so {unused[0]} would do nothing. Leave it out."
            )
        self._settings, self._progress, self._key = settings, progress, make_key(settings.key_file)
        self.detection = None if files.identifiers_column else settings.detection  # None if no detector runs
        self.findings = Findings()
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
        """Takes a row from the check of the input, and refuses it if another column has a clear identifier."""
        self.findings.keep(item, self._columns.scan(item))

    def link(self) -> Replacer:
        """The replacer, in a run with no detector."""
        return self._replacer(self._entities(self._kept()), self._kept())

    def find_and_link(self, identify: Identify, scratch: Path, run: SameRun) -> Replacer:
        """The replacer, after the detector has read every row."""
        found = self.findings.detect(identify, scratch, run, self._progress)
        early = list(islice(found, _EARLY_ROWS))
        if len(early) == _EARLY_ROWS:
            self._replacer(Entities(self._settings, map(record_of, early)), early)
        return self._replacer(self._entities(chain(early, found)), self.findings.attach(self._kept()))

    def try_out(self, items: Sequence[ParsedRow], identify: Identify) -> tuple[list[ParsedRow], Replacer]:
        """For a preview, some rows with their identifiers, and a replacer that knows only those rows."""
        items = list(map(with_identifiers, *next(identify(iter([list(items)])))))
        return items, self._replacer(self._entities(items), items)

    def _kept(self) -> Iterator[ParsedRow]:
        return (item for item, _ in self.findings.kept())

    def _entities(self, items: Iterable[ParsedRow]) -> Entities:
        return Entities(self._settings, map(record_of, items), self._corpus.unwritten_mentions())

    def _replacer(self, entities: Entities, items: Iterable[ParsedRow]) -> Replacer:
        """Links each row, counts its mentions, and searches what it copies for them."""
        self.counts, kept = Counter(), self.findings.kept()

        def linked(item: ParsedRow) -> LinkedRow:
            row = entities.link(record_of(item))
            self._columns.search(item, next(copied for own, copied in kept if own.number == item.number), row)
            self.counts.update(finding.label for found in row.findings for finding in found)
            return row

        return Replacer(entities, self._key, map(linked, items), self._corpus.keeps_token_count)
