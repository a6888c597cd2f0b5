"""What the runs from file to file share: validating, journalling, resuming, and publishing the output."""

import json
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from maskwright.config.corpus import CorpusSettings
from maskwright.config.model import ModelSettings
from maskwright.config.option import Settings
from maskwright.config.revisions import pinned_to
from maskwright.errors import InputError, OptionError, OutputError
from maskwright.io import formats
from maskwright.io.corpus import Corpus, ParsedRow, no_rows_error
from maskwright.io.paths import Output, explain_os_errors, open_input, write_atomically
from maskwright.io.permissions import PRIVATE, UNRESTRICTED
from maskwright.io.rows import BadRow, InputPath, Reader, Row, Sink
from maskwright.jobs import manifest, stopped_runs
from maskwright.jobs.journal import Journal
from maskwright.text.batches import batched

Progress = Callable[[str, int, int], None]  # takes the stage, the work done and the total work
S = TypeVar("S", bound=Settings)
_CHUNK_WORK = 32_000  # in characters


class SameRun(NamedTuple):
    """A run's description, for work that it saves outside its resume file, and a test for the same run."""

    description: dict[str, Any]
    matches: Callable[[dict[str, Any]], bool]


class ResumableJob(ABC, Generic[S]):
    """A run from one corpus to a new one. It calls `open`, `check`, `load`, `prepare` and `rows`, in that order."""

    command: ClassVar[str]
    corpus: Corpus
    work: int  # of the whole input, in characters
    loaded_at: float  # when the models had loaded, by `time.perf_counter`

    def __init__(
        self, model: ModelSettings, settings: S, files: CorpusSettings, random_seed: bool, progress: Progress
    ) -> None:
        self.model, self.settings, self.files, self.progress = model, settings, files, progress
        self._random_seed = random_seed
        self.skipped: list[BadRow] = []

    def corpus_of(self, reader: Reader, sink: type[Sink]) -> Corpus:
        return Corpus(reader, sink)

    def output_format(self, output: str, input_name: str, source_format: str) -> str:
        return formats.output_format(output, input_name, source_format, self.files)

    def settings_with(self, defaults: Mapping[str, Any], model: ModelSettings) -> S:
        """The settings, if the options that the caller left open were those that a stopped run had."""
        return self.settings

    @abstractmethod
    def check(self) -> None:
        """Validate the whole input, without importing torch."""

    @abstractmethod
    def load(self, model: ModelSettings) -> dict[str, Any]:
        """Load the model, and return its entry for the meta file."""

    def prepare(self, scratch: Path, run: SameRun) -> None:
        """Does the work with the model that comes before the first row. The file `scratch` outlives a stop."""

    def private_entries(self, before: Mapping[str, Any]) -> dict[str, Any]:
        """What the resume file has and the meta file must not. `before` is a stopped run's first line, or empty."""
        return {}

    def published(self, header: dict[str, Any]) -> dict[str, Any]:
        """The run's description, as the meta file has it."""
        return header

    @abstractmethod
    def rows(self, journal: Journal | None) -> Iterator[Row]:
        """The output's rows: first those that the journal has, and then new ones, which are added to it."""

    @abstractmethod
    def counts(self) -> dict[str, Any]:
        """The counts for the meta file."""

    def open(self, location: InputPath, source_format: str, target_format: str) -> None:
        self.progress("checking", 0, 0)
        reader = formats.make_reader(source_format, location, self.files)
        self.corpus = self.corpus_of(reader, formats.sink_class(target_format))

    def items(self) -> Iterator[ParsedRow]:
        return self.corpus.usable_rows()

    def work_of(self, item: ParsedRow) -> int:
        return item.size

    def check_copied_rows(
        self, example: Callable[[ParsedRow], Row], add: Callable[[ParsedRow], None] = lambda _: None
    ) -> int:
        """Checks the input of a job that copies rows and adds columns. Calls `add` with each, and counts them."""
        corpus, rows, self.work = self.corpus, 0, 0
        columns = dict.fromkeys(corpus.reader.columns)
        for item in corpus.parsed_rows():
            if isinstance(item, ParsedRow):
                corpus.refuse_overwriting(item)
                item = corpus.check_writable(item, example(item))
            if isinstance(item, BadRow):
                self.skipped.append(item)
                continue
            add(item)
            rows, self.work = rows + 1, self.work + self.work_of(item)
            columns.update(dict.fromkeys(item.row.values))
        if not rows:
            raise no_rows_error(corpus.reader, self.skipped)
        corpus.sink.prepare(
            list(dict.fromkeys([*(corpus.selected_columns or columns), *corpus.added_columns.values()])), rows
        )
        return rows

    def row_results(
        self,
        journal: Journal | None,
        compute: Callable[[list[ParsedRow]], Sequence[Any]],
        stage: str,
        chunk_work: int | None = None,
    ) -> Iterator[tuple[ParsedRow, Any, bool]]:
        """Each row, its result, and whether that is an earlier run's. `compute` gives plain data for a chunk."""
        items, done = self.items(), 0
        for stored, item in zip(journal.finished_rows() if journal else (), items, strict=False):
            done += self.work_of(item)
            yield item, stored, True
        self.progress(stage, done, self.work)
        for chunk in batched(items, self.work_of, chunk_work or _CHUNK_WORK):
            results = compute(chunk)
            if journal:
                journal.save_rows(results)
            done += sum(map(self.work_of, chunk))
            yield from ((item, result, False) for item, result in zip(chunk, results, strict=True))
            self.progress(stage, done, self.work)

    def start(self, stopped: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Checks the input and loads the model. `stopped` is the model's entry in the resume file, if there is one."""
        self.check()
        self.progress("loading", 0, 0)
        model = self.model.pinned_by(stopped or {})
        with pinned_to(model.pinned_revisions):
            entry = self.load(model)
        self.loaded_at = time.perf_counter()
        return entry

    def execute(self, input: str | InputPath, output: str, force: bool) -> list[str]:
        """Do the whole run, and return notes on the files for its summary."""
        with explain_os_errors("standard output" if output == "-" else output), open_input(input) as location:
            source_format = formats.input_format(location, self.files)
            target_format = self.output_format(output, location.name, source_format)
            self.open(location, source_format, target_format)
            if output == "-":
                self.start()
                with tempfile.TemporaryDirectory(prefix="maskwright-") as folder:
                    self.prepare(Path(folder, "found"), SameRun({}, lambda _: False))
                    self.corpus.sink.write(self.rows(None), sys.stdout.buffer)
                sys.stdout.buffer.flush()
                return [*self.corpus.reader.notes, *(f"Skipped {bad.place}: {bad.cause}" for bad in self.skipped)]
            target = Output(output, self.corpus.sink.companion_suffix)
            target.check(location.path)
            for path in () if location.path.is_dir() else self.corpus.reader.files():
                target.check(path)
            unlabelled = [Path(self.files.unlabelled)] if self.files.unlabelled else []
            target.restrict_to([location.path, *self.corpus.reader.files(), *unlabelled])
            with target.locked():
                self._write_resumably(target, target_format in formats.FOLDERS, force)
            listed = [f"The skipped rows are listed in {target.skipped.name}."] if self.skipped else []
            return [*self.corpus.reader.notes, *listed]

    def _write_resumably(self, target: Output, folder: bool, force: bool) -> None:
        journal, reader = Journal(target.resume), self.corpus.reader
        target.check_replaceable(folder, force or journal.complete)
        if journal.header:
            self._adopt_settings(journal.header, force)
        groups = self.model, self.settings, self.files
        header = manifest.describe_run(self.command, reader, groups)
        private = self.private_entries(journal.header or {})

        def check_resumable() -> None:
            if journal.header and (found := _differences(journal.header, header | private, groups)):
                if not force:
                    raise OutputError(
                        f"A stopped run of {target.name} cannot be resumed, because {'; '.join(found)}. "
                        "Run it as before, or pass --force to discard it and start again."
                    )
                journal.header = None

        check_resumable()  # once before the model loads, so that most refusals are fast
        header["model"] = self.start(journal.header["model"] if journal.header else None)
        check_resumable()
        unseeded = header | {"settings": {name: own for name, own in header["settings"].items() if name != "seed"}}
        run = SameRun(unseeded, lambda before: not _differences(before, unseeded, groups))
        try:
            with target.reserved(target.found):
                self.prepare(target.found, run)
        except (InputError, OptionError):
            target.found.unlink(missing_ok=True)
            raise
        with target.reserved(target.resume, PRIVATE if "key" in private else UNRESTRICTED), closing(journal):
            journal.open(header | private)
            if journal.header and stopped_runs.method_is_gone(journal.header, header):
                journal.mark_change_of_method()
            with target.draft(folder) as draft:
                self.corpus.sink.write(self.rows(journal), draft)
                if manifest.input_hash(reader) != header["input"]["sha256"]:
                    raise InputError(f"{reader.name} changed during the run. Restore it, or restart with --force.")
                self._write_side_files(target, header, journal.earlier_method_rows)
                journal.mark_complete()
        target.publish()
        target.resume.unlink()
        target.found.unlink(missing_ok=True)

    def _adopt_settings(self, header: dict[str, Any], force: bool) -> None:
        """Take what this call leaves open from the stopped run, unless that run is going to be discarded."""
        defaults = stopped_runs.chosen_defaults(header)
        model = self.model
        if model.speed == ModelSettings.speed:
            model = replace(model, speed=defaults.get("speed", model.speed))
        seed = {"seed": header["settings"].get("seed", 0)} if self._random_seed else {}
        self.settings, settings = replace(self.settings, **seed), replace(self.settings_with(defaults, model), **seed)
        if force:
            groups = model, settings, self.files
            now = manifest.describe_run(self.command, self.corpus.reader, groups) | self.private_entries(header)
            if _differences(header, now, groups):
                return
        self.model, self.settings = model, settings

    def _write_side_files(self, target: Output, header: dict[str, Any], earlier_method_rows: int | None) -> None:
        if target.companion:
            write_atomically(target.companion, self.corpus.sink.companion, target.mode)
        earlier = {"earlier_method_rows": earlier_method_rows} if earlier_method_rows else {}
        counts = self.counts() | _file_order(self.corpus.sink.written_files)
        write_atomically(
            target.meta, json.dumps(self.published(header) | earlier | {"counts": counts}, indent=2) + "\n", target.mode
        )
        if self.skipped:
            name = self.corpus.reader.name
            entries = ({"file": name, "place": bad.place, "cause": bad.cause} for bad in self.skipped)
            write_atomically(target.skipped, "".join(json.dumps(entry) + "\n" for entry in entries), target.mode)
        else:
            target.skipped.unlink(missing_ok=True)


def _file_order(names: Sequence[str]) -> dict[str, str]:
    """The meta file's entry for a folder whose names sort otherwise than its rows: each row's place among the names."""
    places = {name: place for place, name in enumerate(sorted(names))}
    return {} if list(places) == list(names) else {"file_order": " ".join(str(places[name]) for name in names)}


def _differences(before: dict[str, Any], now: dict[str, Any], groups: Sequence[Settings]) -> list[str]:
    return manifest.differences(stopped_runs.upgraded(before, now), now, groups)
