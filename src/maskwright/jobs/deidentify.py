"""`deidentify`: a corpus in, and the same corpus out with surrogates for its identifiers."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from maskwright.config.corpus import CorpusSettings
from maskwright.config.model import MachineSettings, ModelSettings
from maskwright.deidentification.find.loading import load_detector
from maskwright.deidentification.link.entities import LinkedRow
from maskwright.deidentification.record import record_of
from maskwright.deidentification.settings import DeidentifySettings
from maskwright.deidentification.verify.leaks import verify
from maskwright.io.corpus import Corpus, ParsedRow, Variant
from maskwright.io.rows import Reader, Sink
from maskwright.io.sensitive import SensitiveCorpus
from maskwright.jobs.editing import EditingJob
from maskwright.jobs.findings import Found, detector_entry, identify_with
from maskwright.jobs.hiding import Hiding
from maskwright.jobs.journal import Journal
from maskwright.jobs.resumable import Progress, SameRun
from maskwright.jobs.survey import survey
from maskwright.text.batches import batched

_CHUNK_CHARACTERS = 64_000


class DeidentifyJob(EditingJob[DeidentifySettings]):
    command = "deidentify"
    corpus: SensitiveCorpus
    hiding: Hiding

    def __init__(self, options: Mapping[str, Any], progress: Progress) -> None:
        settings, files = DeidentifySettings.among(options), replace(CorpusSettings.among(options), is_sensitive=True)
        super().__init__(MachineSettings.among(options), settings, files, False, progress)
        self.hiding = Hiding(settings, files, progress)

    def corpus_of(self, reader: Reader, sink: type[Sink]) -> Corpus:
        return self.hiding.open(reader, sink)

    def check(self) -> None:
        found = survey(self.corpus, self.hiding.add, True, {"--redact": self.settings.redact})
        self.start_summary(found)
        self.corpus.sink.prepare(found.columns, found.rows)
        self.hiding.add_file()

    def load(self, model: ModelSettings) -> dict[str, Any]:
        self._detector = load_detector(self.hiding.detection or self.settings, model)
        return detector_entry(self._detector)

    def prepare(self, scratch: Path, run: SameRun) -> None:
        self.hiding.find_and_link(self.identify, scratch, run)

    def identify(self, chunks: Iterator[list[ParsedRow]]) -> Iterator[tuple[list[ParsedRow], Found]]:
        return identify_with(self._detector, chunks)

    def edit(
        self, items: Iterator[ParsedRow], journal: Journal | None
    ) -> Iterator[tuple[list[ParsedRow], list[list[Variant]]]]:
        for chunk in batched(items, self.work_of, _CHUNK_CHARACTERS):
            link = self.hiding.replacer.entities.link
            yield chunk, [[self.variant_of(item, link(record_of(item)))] for item in chunk]

    def variant_of(self, item: ParsedRow, row: LinkedRow) -> Variant:
        edits, fault = verify(self.hiding.replacer, row, self.corpus.sink.longest_text)
        return Variant([[] for _ in item.passages], withheld=True, fault=fault) if fault else Variant.of(item, edits)
