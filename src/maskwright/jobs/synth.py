"""`synth`: a corpus in, a synthetic one out, in a run that can be stopped and resumed."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, overload

from maskwright.config.checks import check_integer
from maskwright.config.corpus import CorpusSettings
from maskwright.config.model import ModelSettings
from maskwright.config.option import declared
from maskwright.config.rewrite import RewriteSettings
from maskwright.errors import OptionError, quote
from maskwright.io import formats
from maskwright.io.corpus import Corpus, ParsedRow, Variant, count_changed_words
from maskwright.io.paths import Output, explain_os_errors, open_input
from maskwright.io.provenance import pack_written
from maskwright.io.rows import InputPath, Reader, Row, Sink
from maskwright.io.sensitive import SensitiveCorpus
from maskwright.jobs.balancing import Balance
from maskwright.jobs.executor import ChunkRequest, Executor
from maskwright.jobs.frames import synthesize_frame
from maskwright.jobs.hiding import Hiding
from maskwright.jobs.identifying import ROW_CHARACTERS, size_of
from maskwright.jobs.journal import Journal, pack_variants, unpack_variants
from maskwright.jobs.resumable import Progress, ResumableJob
from maskwright.jobs.summary import Summary
from maskwright.jobs.survey import Survey, is_empty
from maskwright.jobs.teaching import TaughtCorpus
from maskwright.rewrite.corpus_index import prepared
from maskwright.text.batches import batched

if TYPE_CHECKING:
    from maskwright.writer import Writer

# A row's chunk depends only on its position, so that a resumed run forms the same batches.
_CHUNK_CHARACTERS = 16_000

Frame = TypeVar("Frame")


@overload
def synthesize(
    input: Any,
    output: str | os.PathLike[str],
    *,
    writer: "Writer | None" = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Summary: ...


@overload
def synthesize(
    input: Frame, *, writer: "Writer | None" = None, progress: Progress | None = None, **options: Any
) -> Frame: ...


def synthesize(
    input: Any,
    output: str | os.PathLike[str] | None = None,
    *,
    writer: "Writer | None" = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Any:
    """Write `n` rewritten rows for each row of a corpus, with labels kept right. This is `maskwright synth`.

    Args:
        input: A file, a folder of text files, "-" for standard input, a pandas DataFrame or a `datasets.Dataset`.
        output: A file whose extension names its format, a folder, or "-". It appears only when complete.
            After an interruption, the same call resumes where it stopped.
            Without it, a DataFrame or a Dataset gives a new one, in place of the summary.
        writer: A loaded model, in place of the options of `maskwright.load`.
        force: Replace an existing output, and discard a stopped run that had other input or settings.
        progress: Called with the stage ("checking", "loading", "detecting" or "writing"), the work done, and the total.
        options: Any flag of the command, with underscores: `n=3, spans_column="entities", rate=0.2`.
    """

    def run(source: str | os.PathLike[str] | InputPath, target: str | os.PathLike[str]) -> Summary:
        return Synthesis(writer, options, progress).write(source, target, force)

    if not isinstance(input, str | os.PathLike):
        return synthesize_frame(input, None if output is None else os.fspath(output), options, run)
    if output is None:
        raise OptionError("Name the output. Only a DataFrame or a Dataset is returned.")
    return run(input, output)


def preview(
    input: str, count: int, progress: Progress | None = None, writer: "Writer | None" = None, **options: Any
) -> tuple[list[tuple[ParsedRow, list[Variant]]], float, Summary]:
    """The first rows with their variants, and the seconds that the whole run would take. It writes nothing."""
    count = check_integer("preview", count, 1)
    run = Synthesis(writer, options, progress)
    with explain_os_errors("the preview"), open_input(input) as location:
        run.open(location, formats.input_format(location, run.files), "jsonl")
        run.start()
        run.summary.notes += run.corpus.reader.notes
        shown = run.try_out(list(islice((item for item in run.items() if item.variants != 0), count)))
        # The first rows include one-off set-up and do not fill a batch, so time an evenly spread sample.
        spread = islice(run.items(), 0, None, max(1, run.work * run.files.n // _CHUNK_CHARACTERS * 2))
        sample = next(run.chunks(spread))
        started = time.perf_counter()
        run.try_out(sample)
        return shown, (time.perf_counter() - started) * run.work / sum(map(run.work_of, sample)), run.summary


class Synthesis(ResumableJob[RewriteSettings]):
    survey: Survey
    executor: Executor
    on_batch: Callable[[], None] | None = None  # called more often than `progress`, in a local run

    def __init__(
        self,
        writer: "Writer | None",
        options: Mapping[str, Any],
        progress: Progress | None,
        make_executor: Callable[[ModelSettings, ChunkRequest], Executor] | None = None,
    ) -> None:
        """Without `make_executor`, the model runs in this process."""
        loading, rest = ModelSettings.split(options)
        reading, rest = CorpusSettings.split(rest)
        self._resources = None
        if writer:
            from maskwright.writer import resources_of

            for name in loading.keys() - {"language"}:
                raise OptionError(f"Give a writer or {quote(name)}, not both.")
            self._resources = resources_of(writer)
        model = self._resources.settings if self._resources else ModelSettings(**loading)
        files, rest["language"] = CorpusSettings(**reading), loading.get("language", model.language)
        if rest.get("goal") == "train":  # a file has each row's label beside it, so a new one cannot be missed
            rest.setdefault("relabel", not files.per_class)
        if files.per_class:
            files = replace(files, label_column=files.label_column or "label")
        others = [*declared(ModelSettings), *declared(CorpusSettings)]
        self._settings_for = partial(
            RewriteSettings.for_call, model=model, labelled=bool(files.label_column), also=others
        )
        settings, self._options = prepared(self._settings_for(rest)), rest
        _check_combination(settings, files)
        if files.per_class and not settings.hides:
            files = replace(files, include_original=True)
        super().__init__(model, settings, files, rest.get("seed", 0) is None, progress or (lambda *_: None))
        self._make_executor, self.summary = make_executor, Summary()
        self._hiding, self._withheld_rows = Hiding(settings, files, self.progress), list[int]()
        self._balance: Balance | None = None
        self._written: list[int] = []  # the rows written for each input row, where that varies

    def write(self, input: str | os.PathLike[str] | InputPath, output: str | os.PathLike[str], force: bool) -> Summary:
        if self.files.unlabelled and output != "-":
            Output(os.fspath(output)).check(Path(self.files.unlabelled))
        notes = self.execute(input if isinstance(input, InputPath) else os.fspath(input), os.fspath(output), force)
        self.summary.notes += notes
        return self.summary

    def settings_to_resume(self, recorded: Mapping[str, Any]) -> RewriteSettings:
        """A run that names no goal goes on with `free` if that is how it started, as it did before there were goals."""
        if "goal" in recorded or any(self._options.get(name) for name in ("goal", "phrases", "checker")):
            return self.settings
        return self._settings_for(self._options | {"goal": "free"})

    def corpus_of(self, reader: Reader, sink: type[Sink]) -> Corpus:
        if self.settings.goal == "train":
            return TaughtCorpus(reader, sink)
        return SensitiveCorpus(reader, sink, self.settings.redact) if self.settings.hides else Corpus(reader, sink)

    def private_entries(self, before: Mapping[str, Any]) -> dict[str, Any]:
        return self._hiding.key_entries(before)

    def check(self) -> None:
        found = self.survey = self._hiding.survey(self.corpus, self.settings)
        self.work, self.skipped = found.characters + found.rows * ROW_CHARACTERS, found.skipped
        self.summary.rows_in, self.summary.empty, self.summary.skipped = found.rows, found.empty, len(found.skipped)
        self.summary.copied_text_columns = found.free_text
        most = found.rows * (self.files.n + self.files.include_original)
        if self.files.per_class:
            self._balance = Balance(self.corpus.usable_rows(), self.files.per_class, self.settings.hides)
            planned = [(item.variants or 0, self.work_of(item)) for item in self.items()]
            most, self.work = found.rows + sum(count for count, _ in planned), sum(work for _, work in planned)
            real = "A variant stands for each real row" if self.settings.hides else "The real rows are included"
            larger = f" Classes that had more, and keep them: {self._balance.larger:,}." * bool(self._balance.larger)
            self.summary.notes.append(f"{real}, and each class is brought up to {self.files.per_class:,} rows.{larger}")
        if isinstance(self.corpus, TaughtCorpus):
            self.corpus.learn_cells()
            for item in self.corpus.unlabelled_rows():
                self.corpus.check_unlabelled(item)
                most, self.work = most + 1, self.work + self.work_of(item)
            self.summary.notes.append("The new rows are model-labelled. Do not test a model on them.")
        if found.ids and (self.files.n > 1 or self.files.include_original):
            names = ", ".join(map(quote, found.ids))
            self.summary.notes.append(f"Copied to each variant, so their values are no longer unique: {names}.")
        self.corpus.sink.prepare(found.columns, most)

    def items(self) -> Iterator[ParsedRow]:
        items = self.corpus.usable_rows()
        return self._balance.attach(items) if self._balance else items

    def work_of(self, item: ParsedRow) -> int:
        """In characters, for each of the run's `n` variants."""
        return size_of(item) if item.variants is None else size_of(item) * item.variants // self.files.n + 1

    def load(self, model: ModelSettings) -> dict[str, Any]:
        found = self.survey
        settings = replace(self.settings, avoid=(*self.settings.avoid, *found.mentions))
        request = ChunkRequest(settings, found.index, self.files.n, self.corpus.sink.longest_text, self._hiding.detects)
        if self._make_executor:
            self.executor = self._make_executor(model, request)
        else:
            from maskwright.jobs.local import LocalExecutor  # imports torch, so it waits until the input is validated

            self.executor = LocalExecutor(self._resources or model, request, self.on_batch)
        description = dict(self.executor.describe())
        self.summary.teacher_scores = description.pop("teacher_scores", {})
        return description

    def prepare(self, scratch: Path, run: dict[str, Any]) -> None:
        started = time.perf_counter()
        self._hiding.detect(self.executor.identify, scratch, run, self.work)
        self._detecting_seconds = time.perf_counter() - started

    def try_out(self, items: list[ParsedRow]) -> list[tuple[ParsedRow, list[Variant]]]:
        """Some rows and their variants, with no pass over the others."""
        items = self._hiding.detect_in(items, self.executor.identify)
        return list(zip(*next(self.executor.stream(iter([items]))), strict=True))

    def counts(self) -> dict[str, Any]:
        names: tuple[str, ...] = "rows_in", "rows_out", "empty", "unchanged", "skipped", "changed"
        names += () if self.settings.goal == "free" else ("short",)  # the meta file of `free` is as in format 1
        names += ("withheld", "identifiers", "long_runs") if self.settings.hides else ()
        names += ("refused", "relabelled", "from_unlabelled", "teacher_scores") if self.settings.goal == "train" else ()
        withheld = {"withheld_rows": self._withheld_rows} if self._withheld_rows else {}
        written = {"rows_written": pack_written(self._written)} if self._written else {}
        return {name: getattr(self.summary, name) for name in names} | withheld | written

    def chunks(self, items: Iterator[ParsedRow]) -> Iterator[list[ParsedRow]]:
        return batched(items, self.work_of, _CHUNK_CHARACTERS // self.files.n)

    def rows(self, journal: Journal | None) -> Iterator[Row]:
        summary, items = self.summary, self._hiding.attach(self.items())
        if isinstance(self.corpus, TaughtCorpus):
            items = chain(items, self.corpus.unlabelled_rows())
        summary.identifiers = dict(self._hiding.counts.most_common())
        self.executor.journal = journal
        done = changed = words = 0

        def output_rows(item: ParsedRow, variants: list[Variant]) -> list[Row]:
            """Also adds them to the summary."""
            nonlocal done, changed, words
            rows = self.corpus.output_rows(item, variants)
            done += self.work_of(item)
            summary.rows_out += len(rows)
            summary.refused += sum(variant.refused for variant in variants)
            if item.is_unlabelled:
                summary.from_unlabelled += len(rows)
                return rows
            if self._balance or self.settings.goal == "train":
                self._written.append(len(rows))
            for variant in (variant for variant in variants if not variant.refused):
                summary.relabelled += bool(variant.label)
                if variant.withheld:
                    summary.withheld += 1
                    self._withheld_rows.append(item.number)
                    continue
                counts = count_changed_words(item, variant)
                changed, words = changed + counts[0], words + counts[1]
                summary.unchanged += not any(variant.edits)
                summary._unchanged_empty += not any(variant.edits) and is_empty(item)
                summary.long_runs += variant.long_runs
            summary.short += not is_empty(item) and not all(any(v.edits) and not v.repeats for v in variants)
            summary.changed = changed / max(words, 1)
            return rows

        for stored, item in zip(journal.finished_rows() if journal else (), items, strict=False):
            summary.resumed += 1
            yield from output_rows(item, unpack_variants(item, stored))
        started, earlier_words = time.perf_counter() - self._detecting_seconds, words
        self.progress("writing", done, self.work)
        for chunk, variants in self.executor.stream(self.chunks(items)):
            if journal:
                journal.save_rows(list(map(pack_variants, variants)))
            for pair in zip(chunk, variants, strict=True):
                yield from output_rows(*pair)
            summary.words_per_second = (words - earlier_words) / (time.perf_counter() - started)
            self.progress("writing", done, self.work)


def _check_combination(settings: RewriteSettings, files: CorpusSettings) -> None:
    if files.unlabelled and settings.goal != "train":
        raise OptionError(
            "unlabelled is only for goal 'train', which has a teacher. Pass --goal train, or leave it out."
        )
    others = {"n": files.n != 1, "relabel": settings.relabel, "unlabelled": files.unlabelled}
    for name in (name for name, is_given in others.items() if is_given and files.per_class):
        raise OptionError(f"per_class sets the number of rows in each class, so {name} cannot go with it.")
