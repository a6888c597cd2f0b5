"""`synth --goal new`, from file to file: learn, write and filter, in a run that can be stopped and resumed."""

import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from maskwright.config.model import ModelSettings
from maskwright.config.revisions import pinned_to, revisions_in
from maskwright.deidentification.find.loading import load_detector, unload_tagger
from maskwright.deidentification.link.entities import Entities
from maskwright.deidentification.record import record_of
from maskwright.deidentification.replace.key import derive, make_key
from maskwright.errors import InputError, OptionError, OutputError, quote
from maskwright.io.corpus import Corpus, ParsedRow, no_rows_error
from maskwright.io.paths import Output
from maskwright.io.rows import BadRow, InputPath, Reader, Row, Sink, path_of
from maskwright.jobs.findings import Findings, identify_with
from maskwright.jobs.journal import Journal
from maskwright.jobs.resumable import Progress, ResumableJob, SameRun
from maskwright.jobs.summary import Summary
from maskwright.jobs.survey import SeenLabels, is_empty
from maskwright.synthesis import limits, notes
from maskwright.synthesis.corpus import NewRowCorpus, TextRow
from maskwright.synthesis.drawing import Drawing
from maskwright.synthesis.filtering import RealCorpus
from maskwright.synthesis.keywords import Keywords
from maskwright.synthesis.learning import Learning, starting_model
from maskwright.synthesis.overlap import RealTexts
from maskwright.synthesis.quotas import for_each_class, in_proportion
from maskwright.synthesis.real_rows import RealRow, linked_rows, separate_records
from maskwright.synthesis.record import CONFIG_KEY, WriterRecord
from maskwright.synthesis.settings import New
from maskwright.synthesis.writing import RowRequest, RowSource, RowWriter
from maskwright.text.classes import Label
from maskwright.train.folder import RunFolder

_TRAINING = ("steps", "best_step", "loss_before", "best_loss")  # what the meta file tells of it
_SHOWN_ROWS = 10


class NewRowsJob(ResumableJob[New]):
    """Its resume file has what was learnt, and then the outcome of each draw."""

    command = "synth"
    corpus: NewRowCorpus
    summary: Summary
    first_rows: Sequence[TextRow]  # of the output, to show once it is written

    def __init__(
        self,
        options: Mapping[str, Any],
        progress: Progress | None,
        make_writer: Callable[[ModelSettings, RowRequest], RowSource] = RowWriter,
    ) -> None:
        loading, rest = ModelSettings.split(options)
        model = ModelSettings(**loading)
        settings, files = New.read({**rest, "language": model.language})
        super().__init__(model, settings, files, options.get("seed", 0) is None, progress or (lambda *_: None))
        self._make_writer, self._key, self._force = make_writer, make_key(None), False
        self._saved = WriterRecord.in_folder(model.model)
        for name in ("epsilon", "max_minutes", "save_model") if self._saved else ():
            if getattr(settings, name):
                raise OptionError(f"{quote(model.model, 200)} is a trained writer already, so {name} has no use.")
        self._is_private = bool(settings.epsilon or (self._saved and self._saved.privacy))

    def write(self, input: str | os.PathLike[str] | InputPath, output: str | os.PathLike[str], force: bool) -> Summary:
        source, self._force = input if isinstance(input, InputPath) else os.fspath(input), force
        if self.settings.save_model:
            Output(os.fspath(output)).check_further(self.settings.save_model, [path_of(source)], is_folder=True)
        file_notes = self.execute(source, os.fspath(output), force)
        self.summary.notes += file_notes
        return self.summary

    def corpus_of(self, reader: Reader, sink: type[Sink]) -> Corpus:
        return NewRowCorpus(reader, sink, self.settings, reads_cells=not self._is_private)

    def private_entries(self, before: Mapping[str, Any]) -> dict[str, Any]:
        """Only differential privacy needs a key that cannot be worked out from the corpus."""
        if not self._is_private:
            return {}
        self._key = bytes.fromhex(before.get("key", "")) or self._key
        return {"key": self._key.hex()}

    def check(self) -> None:
        corpus, name, labels = self.corpus, self.corpus.reader.name, SeenLabels(self.corpus)
        parsed = list(corpus.parsed_rows())
        self.skipped = [item for item in parsed if isinstance(item, BadRow)]
        self._items = [item for item in parsed if isinstance(item, ParsedRow) and not is_empty(item)]
        if not self._items:
            raise no_rows_error(corpus.reader, self.skipped)
        for item in self._items:
            corpus.add(item)
            labels.add(item)
        if not self._is_private:  # the same corpus gives the same rows
            self._key = derive(b"", "new rows", sorted(item.passages[0].text for item in self._items))
        labels.check({"--redact": self.settings.redact})
        if self._saved:
            limits.check_same_corpus(self._saved, self.model.model, self._items, name)
            corpus.check_columns_for(self._saved.counts, self._saved.span_labels)
        else:
            limits.check_learnable_corpus(self._items, name, corpus.label_column)
        corpus.prepare_output(self._items, self.settings.rows or len(self._items))
        self.summary = Summary(len(parsed) - len(self.skipped), skipped=len(self.skipped))
        empty = self.summary.rows_in - len(self._items)
        self.summary.notes += notes.on_corpus(corpus.left_out_columns(), empty, limits.median_words(self._items))

    def load(self, model: ModelSettings) -> dict[str, Any]:
        from maskwright.model.hardware import limit_kernel_caches
        from maskwright.model.loading import load_config, revision

        limit_kernel_caches()
        self._start = starting_model(model)
        load_config(self._start.model, model.trust_remote_code)  # so that a wrong name is refused before detection
        self._detector = None if self._saved and self._is_private else load_detector(self.settings, model)
        self._models = {"name": self._start.model, "revision": revision(self._start.model)}
        return self._models | ({"detector": self._detector.describe()} if self._detector else {})

    def prepare(self, scratch: Path, run: SameRun) -> None:
        self._scratch, self._run_id = scratch, derive(self._key, "run", run.description, self.settings.seed).hex()
        kept = self.model.model if self._saved else self.settings.save_model
        self._folder = kept or str(scratch.with_suffix(".learning"))
        self._keeps_model = bool(kept)
        if not self._is_trained():
            RunFolder(self._folder).check_free(self._force or not kept)
        if self._detector:
            findings = Findings(self.settings)
            for item in self._items:
                findings.keep(item)
            self._items = list(findings.detect(partial(identify_with, self._detector), scratch, run, self.progress))
            self._detector = None
            unload_tagger()

    def rows(self, journal: Journal | None) -> Iterator[Row]:
        stored = journal.finished_rows() if journal else iter(())
        try:
            with pinned_to(revisions_in(self._models)):
                self._learnt = next(stored, None) or self._learn(journal)
                record = WriterRecord.of(self._folder, self._learnt)
                assert record
                drawing = Drawing(self._wanted(record), self.corpus.can_hold, self.progress)
                drawing.run(lambda: self._writer, stored, journal, record.most_passages)
            self._summarise(drawing, record)
        except InputError:  # running it again could not help, so nothing is kept to resume from
            self._discard_model()
            for path in (self._scratch, *([journal.path] if journal else ())):
                path.unlink(missing_ok=True)
            raise
        self._discard_model()
        rows = drawing.shuffled_rows(self.settings.seed)
        self.first_rows = rows[:_SHOWN_ROWS]
        return map(self.corpus.output_row, rows)

    def published(self, header: dict[str, Any]) -> dict[str, Any]:
        """Under differential privacy, the input's hash is left out, since it would confirm a guess at the input."""
        learnt = {"training": self._learnt["training"], "writer": self._described}
        private = {"input": {}, "privacy": self.summary.privacy} if self._is_private else {}
        return header | {"model": header["model"] | learnt} | private

    def counts(self) -> dict[str, Any]:
        of_input = [] if self._is_private else ["rows_in", "skipped", "identifiers", "teacher_scores"]
        return {name: getattr(self.summary, name) for name in [*of_input, "rows_out", "filtered", "short_classes"]}

    @cached_property
    def _entities(self) -> Entities:
        return Entities(self.settings, map(record_of, self._items), self.corpus.unwritten_mentions())

    @cached_property
    def _real_rows(self) -> list[RealRow]:
        return linked_rows(self._items, self._entities)

    @cached_property
    def _real(self) -> RealCorpus:
        texts = ((item.passages[0].text, item.subject or item.number) for item in self._items)
        hidden = [row for own in self._real_rows if (row := own.hidden(self._key, 0))]
        language = self._entities.language
        return RealCorpus(RealTexts(texts, language), self._entities, hidden, Keywords(hidden, language))

    def _is_trained(self) -> bool:
        return bool(self._saved) or RunFolder(self._folder).finished_record().get("input") == {"run": self._run_id}

    def _learn(self, journal: Journal | None) -> dict[str, Any]:
        """Trains, unless that is done, and returns what the rest of the run must know without the model's folder."""
        if not self._is_trained():
            force, name = self._force or not self._keeps_model, self.corpus.reader.name
            seed, minutes, epsilon = self.settings.seed, self.settings.max_minutes, self.settings.epsilon
            learning = Learning(self._start, seed, minutes, self._folder, self._key, self._run_id, force, self.progress)
            if epsilon:
                records = separate_records(self._items, self.settings)
                learning.privately(records, epsilon, bool(self.corpus.subject_column), name)
            else:
                learning.from_rows(self._real_rows, self._real.keywords, name)
        record = WriterRecord.in_folder(self._folder)
        assert record
        outcome = RunFolder(self._folder).finished_record().get("outcome", {})
        training = {name: outcome[name] for name in _TRAINING if name in outcome}
        learnt = {CONFIG_KEY: record.as_config(), "training": training}
        if journal:
            journal.save_rows([learnt])
        return learnt

    def _wanted(self, record: WriterRecord) -> dict[Label, int]:
        counts = record.counts if self._is_private else Counter(item.label for item in self._items)
        counts = {label: counts[label] for label in record.counts if counts.get(label)}
        if self.files.per_class:
            return for_each_class(counts, self.files.per_class)
        return in_proportion(counts, self.settings.rows or sum(counts.values()))

    @cached_property
    def _writer(self) -> RowSource:
        if not self._is_trained():
            raise OutputError(f"The stopped run's model is no longer in {self._folder}. Pass --force to start again.")
        self.progress("loading", 0, 0)
        real = None if self._is_private else self._real
        return self._make_writer(self._start, RowRequest.for_folder(self._folder, self.settings, real))

    def _summarise(self, drawing: Drawing, record: WriterRecord) -> None:
        summary, quotas = self.summary, drawing.quotas
        on_filter = list(notes.on_filter(drawing.refused, quotas.short(), quotas.wanted))
        if not quotas.kept.total():
            raise InputError(
                f"No new row passed the filter. {on_filter[0]} More rows, or more varied ones, would help."
            )
        self._described = dict(self._writer.describe()) if "_writer" in vars(self) else {}
        summary.teacher_scores = self._described.pop("teacher_scores", {})
        summary.rows_out, summary.resumed = quotas.kept.total(), drawing.resumed
        summary.words_per_second, summary.privacy = drawing.words_per_second, record.privacy
        summary.filtered = {fault.value: count for fault, count in sorted(drawing.refused.items())}
        summary.short_classes = {notes.shown_label(label): count for label, count in quotas.short().items()}
        if not self._is_private:
            found = (finding for real in self._real_rows if real.linked for finding in real.linked.findings[0])
            summary.identifiers = dict(Counter(finding.label for finding in found).most_common())
        summary.notes[:0] = [*on_filter, *notes.on_privacy(record.privacy, summary.identifiers)]
        if self.settings.save_model:
            care = "" if self._is_private else " It is as sensitive as the input."
            summary.notes.append(f"Saved the writer in {self.settings.save_model}.{care}")

    def _discard_model(self) -> None:
        if not self._keeps_model:
            shutil.rmtree(self._folder, ignore_errors=True)
