"""`synth`: a corpus in, a synthetic one out, in a run that can be stopped and resumed."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from maskwright.config.checks import check_integer
from maskwright.config.corpus import CorpusSettings
from maskwright.config.model import ModelSettings
from maskwright.config.option import declared
from maskwright.deidentification.settings import nothing_hidden
from maskwright.errors import OptionError, located, quote
from maskwright.io import formats
from maskwright.io.corpus import Corpus, ParsedRow, Variant
from maskwright.io.fields import TokenField
from maskwright.io.paths import Output, explain_os_errors, open_input
from maskwright.io.rows import InputPath, Reader, Sink
from maskwright.jobs.balancing import Balance
from maskwright.jobs.editing import EditingJob
from maskwright.jobs.executor import ChunkRequest, Executor
from maskwright.jobs.hiding import Hiding
from maskwright.jobs.journal import Journal
from maskwright.jobs.resumable import Progress, SameRun
from maskwright.jobs.summary import Summary
from maskwright.jobs.survey import Survey, survey
from maskwright.jobs.teaching import TaughtCorpus
from maskwright.rewrite.goal import Goal
from maskwright.rewrite.goals import make_goal
from maskwright.text.batches import batched
from maskwright.text.patterns import find_inline_labels

if TYPE_CHECKING:
    from maskwright.writer import Writer

# A row's chunk depends only on its position, so that a resumed run forms the same batches.
_CHUNK_CHARACTERS = 16_000


def preview(
    input: str, count: int, progress: Progress | None = None, writer: "Writer | None" = None, **options: Any
) -> tuple[list[tuple[ParsedRow, list[Variant]]], float, Summary]:
    """The first rows with their variants, and the seconds that the whole run would take. It writes nothing."""
    count = check_integer("preview", count, 1)
    run = SynthJob(writer, options, progress)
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


class SynthJob(EditingJob[Goal]):
    command = "synth"
    executor: Executor
    on_batch: Callable[[], None] | None = None  # called more often than `progress`, in a local run

    def __init__(
        self,
        writer: "Writer | None",
        options: Mapping[str, Any],
        progress: Progress | None,
        make_executor: Callable[[ModelSettings, ChunkRequest], Executor] | None = None,
    ) -> None:
        """Checks the options. Without `make_executor`, the model runs in this process."""
        loading, rest = ModelSettings.split(options)
        reading, self._options = CorpusSettings.split(rest)
        self._options |= {"language": loading.pop("language")} if writer and "language" in loading else {}
        self._resources = None
        if writer:
            from maskwright.writer import resources_of

            if loading:
                raise OptionError(f"Give a writer or {quote(next(iter(loading)))}, not both.")
            self._resources = resources_of(writer)
        model = self._resources.settings if self._resources else ModelSettings(**loading)
        self.files = files = _checked(CorpusSettings(**reading))
        goal = self.settings_with({}, model)
        for name in ("identifiers_column", "subject_column", "audit"):
            if getattr(files, name) and not goal.hiding:
                raise nothing_hidden(name)
        files = replace(files, is_sensitive=bool(goal.hiding))
        if files.per_class and not goal.hiding:
            files = replace(files, include_original=True)
        super().__init__(model, goal, files, options.get("seed", 0) is None, progress or (lambda *_: None))
        self.hiding = Hiding(goal.hiding, files, self.progress) if goal.hiding else None
        self.counts_rows = bool(files.per_class or goal.has_teacher)
        self._make_executor = make_executor
        self._balance: Balance | None = None

    def write(self, input: str | os.PathLike[str] | InputPath, output: str | os.PathLike[str], force: bool) -> Summary:
        if self.files.unlabelled and output != "-":
            Output(os.fspath(output)).check(Path(self.files.unlabelled))
        notes = self.execute(input if isinstance(input, InputPath) else os.fspath(input), os.fspath(output), force)
        self.summary.notes += notes
        return self.summary

    def settings_with(self, defaults: Mapping[str, Any], model: ModelSettings) -> Goal:
        options = self._options | {"goal": self._options.get("goal") or defaults.get("goal")}
        also = [*declared(ModelSettings), *declared(CorpusSettings)]
        return make_goal(options, model, bool(self.files.label_column), self.files, also)

    def corpus_of(self, reader: Reader, sink: type[Sink]) -> Corpus:
        if self.hiding:
            return self.hiding.open(reader, sink)
        return TaughtCorpus(reader, sink) if self.settings.has_teacher else Corpus(reader, sink)

    def check(self) -> None:
        goal, corpus, mentions = self.settings, self.corpus, set[str]()
        index = goal.corpus_index(has_tokens=isinstance(corpus.fields[0], TokenField))

        def add(item: ParsedRow) -> None:
            with located(f"{corpus.reader.name}, {item.row.place}"):
                index.add(item.passages, item.label)
            for text, spans in item.passages:
                mentions.update(text[span.start : span.end] for span in spans if span.label is not None)
                mentions.update(label.mention for label in find_inline_labels(text))
            if self.hiding:
                self.hiding.add(item)

        needed_labels = {"--replace": goal.replace, "--redact": goal.hiding.redact if goal.hiding else ()}
        found = survey(corpus, add, goal.changes_length, needed_labels)
        if corpus.label_column:
            index.labelled.check(f"column {quote(corpus.label_column)} of {corpus.reader.name}")
        index.check(corpus.reader.name)
        index.mentions.same_length = corpus.keeps_token_count
        self.start_summary(found)
        corpus.sink.prepare(found.columns, self._plan_rows(found))
        if self.hiding:
            self.hiding.add_file()
        detection = self.hiding.detection if self.hiding else None
        replacer = self.hiding.link() if self.hiding and not detection else None
        goal = replace(goal, avoid=(*goal.avoid, *mentions))  # the model must not write a mention without its label
        self._request = ChunkRequest(goal, index, self.files.n, corpus.sink.longest_text, detection, replacer)

    def items(self) -> Iterator[ParsedRow]:
        items = self.corpus.usable_rows()
        return self._balance.attach(items) if self._balance else items

    def items_to_write(self) -> Iterator[ParsedRow]:
        unlabelled = self.corpus.unlabelled_rows() if isinstance(self.corpus, TaughtCorpus) else ()
        return chain(super().items_to_write(), unlabelled)

    def work_of(self, item: ParsedRow) -> int:
        """The cost of a row in characters, for each of the run's `n` variants."""
        return item.size if item.variants is None else item.size * item.variants // self.files.n + 1

    def load(self, model: ModelSettings) -> dict[str, Any]:
        if self._make_executor:
            self.executor = self._make_executor(model, self._request)
        else:
            from maskwright.jobs.local import LocalExecutor  # imports torch, so it waits until the input is validated

            self.executor = LocalExecutor(self._resources or model, self._request, self.on_batch)
        description = dict(self.executor.describe())
        self.summary.teacher_scores = description.pop("teacher_scores", {})
        return description

    def prepare(self, scratch: Path, run: SameRun) -> None:
        if self.hiding and self.hiding.detection:
            self.executor.hide_with(self.hiding.find_and_link(self.executor.identify, scratch, run))

    def edit(
        self, items: Iterator[ParsedRow], journal: Journal | None
    ) -> Iterator[tuple[list[ParsedRow], list[list[Variant]]]]:
        self.executor.journal = journal
        return self.executor.stream(self.chunks(items))

    def chunks(self, items: Iterator[ParsedRow]) -> Iterator[list[ParsedRow]]:
        return batched(items, self.work_of, _CHUNK_CHARACTERS // self.files.n)

    def try_out(self, items: list[ParsedRow]) -> list[tuple[ParsedRow, list[Variant]]]:
        """Some rows and their variants, with no pass of a model over the others."""
        if self.hiding and self.hiding.detection:
            items, replacer = self.hiding.try_out(items, self.executor.identify)
            self.executor.hide_with(replacer)
        return list(zip(*next(self.executor.stream(iter([items]))), strict=True))

    def _plan_rows(self, found: Survey) -> int:
        """Works out which rows the run adds to the input's, notes that in the summary, and returns the most in all."""
        files, notes = self.files, self.summary.notes
        most = found.rows * (files.n + files.include_original)
        if files.per_class:
            self._balance = Balance(self.corpus.usable_rows(), files.per_class, bool(self.hiding))
            planned = [(item.variants or 0, self.work_of(item)) for item in self.items()]
            most, self.work = found.rows + sum(count for count, _ in planned), sum(work for _, work in planned)
            real = "A variant stands for each real row" if self.hiding else "The real rows are included"
            larger = f" Classes that had more, and keep them: {self._balance.larger:,}." * bool(self._balance.larger)
            notes.append(f"{real}, and each class is brought up to {files.per_class:,} rows.{larger}")
        if isinstance(self.corpus, TaughtCorpus):
            self.corpus.learn_cells()
            for item in self.corpus.unlabelled_rows():
                self.corpus.check_unlabelled(item)
                most, self.work = most + 1, self.work + self.work_of(item)
            notes.append("The new rows are model-labelled. Do not test a model on them.")
        if found.ids and (files.n > 1 or files.include_original):
            names = ", ".join(map(quote, found.ids))
            notes.append(f"Copied to each variant, so their values are no longer unique: {names}.")
        return most


def _checked(files: CorpusSettings) -> CorpusSettings:
    """The settings, with the label column that `per_class` implies."""
    if files.per_class and (files.n != 1 or files.unlabelled):
        other = "unlabelled" if files.unlabelled else "n"
        raise OptionError(f"per_class sets the number of rows in each class, so {other} cannot go with it.")
    return replace(files, label_column=files.label_column or "label") if files.per_class else files
