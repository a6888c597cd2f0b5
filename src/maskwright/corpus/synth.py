"""`synth`: a corpus in, a synthetic one out, in a run that can be stopped and go on."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, fields, replace
from itertools import islice
from typing import TYPE_CHECKING, Any

from maskwright.checks import check_integer
from maskwright.corpus import formats, manifest
from maskwright.corpus.corpus import Corpus, Item, Variant, words_changed
from maskwright.corpus.journal import Journal, unpack_variants
from maskwright.corpus.paths import Output, explained, open_input, write_whole
from maskwright.corpus.rows import Location, Row
from maskwright.corpus.survey import Survey, survey
from maskwright.errors import InputError, OptionError, OutputError, quote
from maskwright.settings import CorpusSettings, ModelSettings, RewriteSettings
from maskwright.text.batches import batched

if TYPE_CHECKING:
    from maskwright.corpus.engine import Engine
    from maskwright.writer import Writer

Progress = Callable[[str, int, int], None]

# Rows go to the model in chunks that their position alone fixes, so that a resumed run forms the same batches.
_CHUNK_CHARACTERS = 16_000
_ROW_CHARACTERS = 20  # what a row costs beside its text


@dataclass
class Summary:
    """What a run of `synthesize` did. Counts cover the whole output, also the part that an earlier run made."""

    rows_in: int = 0
    rows_out: int = 0
    empty: int = 0  # input rows with no text
    unchanged: int = 0  # variants written as their source row is, since nothing else could be
    skipped: int = 0
    resumed: int = 0  # input rows that an earlier run had done
    changed: float = 0.0  # share of the variants' words
    words_per_second: float = 0.0  # in this run, after loading the model
    copied_text_columns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def synthesize(
    input: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    writer: "Writer | None" = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Summary:
    """Write `n` rewritten rows for each row of a corpus, with labels kept right. This is `maskwright synth`.

    Args:
        input: A file, a folder of text files, or "-" for standard input.
        output: A file whose extension names its format, a folder, or "-". It appears only when complete.
            After an interruption, the same call goes on from where it stopped.
        writer: A loaded model, in place of the options of `maskwright.load`.
        force: Replace an existing output, and discard a stopped run that had other input or settings.
        progress: Called with the stage ("checking", "loading" or "writing"), the work done, and the work in all.
        options: Any flag of the command, with underscores: `n=3, spans_column="entities", rate=0.2`.
    """
    name = os.fspath(output)
    with explained("standard output" if name == "-" else name), ExitStack() as stack:
        run = _Run(writer, options, progress)
        location = stack.enter_context(open_input(os.fspath(input)))
        source_format = formats.input_format(location, run.corpus_settings)
        target_format = formats.output_format(name, location.name, source_format, run.corpus_settings)
        run.open(location, source_format, target_format)
        if name == "-":
            run.check()
            run.load()
            run.corpus.sink.write(run.rows(None), sys.stdout.buffer)
            sys.stdout.buffer.flush()
            run.summary.notes += [f"Skipped {bad.place}: {bad.cause}" for bad in run.survey.skipped]
        else:
            target = Output(name)
            target.check(location.path)
            stack.enter_context(target.locked())
            _write_resumably(run, target, target_format == "folder", force)
        return run.summary


def preview(
    input: str, count: int, progress: Progress | None = None, **options: Any
) -> tuple[list[tuple[Item, list[Variant]]], float, Summary]:
    """The first rows with their variants, and the seconds that the whole run would take. It writes nothing."""
    count = check_integer("preview", count, 1)
    run = _Run(None, options, progress)
    with explained("the preview"), open_input(input) as location:
        run.open(location, formats.input_format(location, run.corpus_settings), "jsonl")
        run.check()
        run.load()
        items = list(islice(run.items(), count))
        shown = list(zip(items, run.engine.variants(items), strict=True))
        # Those rows paid for what is set up once, and a few rows fill no batch. So time a fair sample after them.
        spread = islice(run.items(), 0, None, max(1, run.work * run.corpus_settings.n // _CHUNK_CHARACTERS * 2))
        sample = next(run.chunks(spread))
        started = time.perf_counter()
        run.engine.variants(sample)
        return shown, (time.perf_counter() - started) * run.work / sum(map(_work, sample)), run.summary


def _write_resumably(run: "_Run", target: Output, folder: bool, force: bool) -> None:
    journal = Journal(target.resume)
    target.check_replaceable(folder, force or journal.complete)
    if journal.header and run.fresh_seed:
        run.rewrite_settings = replace(run.rewrite_settings, seed=journal.header["settings"]["seed"])
    reader = run.corpus.reader
    header = manifest.describe_run(reader, run.model_settings, run.rewrite_settings, run.corpus_settings)

    def settle_differences() -> None:
        if journal.header and (found := manifest.differences(journal.header, header)):
            if not force:
                raise OutputError(
                    f"A stopped run of {target.name} cannot go on, because {'; '.join(found)}. "
                    "Run it as before, or pass --force to discard it and start again."
                )
            journal.header = None

    settle_differences()
    run.check()
    run.load(journal.header["model"]["precision"] if journal.header else None)
    header["model"] = run.engine.describe()
    settle_differences()
    with closing(journal):
        journal.open(header)
        with target.draft(folder) as draft:
            run.corpus.sink.write(run.rows(journal), draft)
            if manifest.input_hash(reader) != header["input"]["sha256"]:
                raise InputError(f"{reader.name} changed during the run. Restore it, or pass --force to start again.")
            _write_side_files(run, target, header)
            journal.mark_complete()
    target.publish()
    target.resume.unlink()


def _write_side_files(run: "_Run", target: Output, header: dict[str, Any]) -> None:
    summary, name = run.summary, run.corpus.reader.name
    counts = {key: getattr(summary, key) for key in ("rows_in", "rows_out", "empty", "unchanged", "skipped", "changed")}
    write_whole(target.meta, json.dumps(header | {"counts": counts}, indent=2) + "\n")
    if run.survey.skipped:
        entries = ({"file": name, "place": bad.place, "cause": bad.cause} for bad in run.survey.skipped)
        write_whole(target.skipped, "".join(json.dumps(entry) + "\n" for entry in entries))
        summary.notes.append(f"The skipped rows are listed in {target.skipped.name}.")
    else:
        target.skipped.unlink(missing_ok=True)


class _Run:
    """The stages of a run, in order: `open`, `check`, `load`, `rows`."""

    corpus: Corpus
    survey: Survey
    engine: "Engine"

    def __init__(self, writer: "Writer | None", options: Mapping[str, Any], progress: Progress | None) -> None:
        rest = dict(options)
        for_model = {
            name: rest.pop(name) for name in ("model", "device", "precision", "trust_remote_code") if name in rest
        }
        if writer and for_model:
            raise OptionError(f"Give a writer or {quote(next(iter(for_model)))}, not both.")
        for_corpus = {option.name: rest.pop(option.name) for option in fields(CorpusSettings) if option.name in rest}
        language = rest.setdefault("language", writer._settings.language if writer else ModelSettings.language)
        self.corpus_settings = CorpusSettings(**for_corpus)
        if self.corpus_settings.label_column:
            rest["guide"] = True
        self.rewrite_settings = RewriteSettings.from_options(
            rest, also=[option.name for option in fields(CorpusSettings)]
        )
        self.model_settings = writer._settings if writer else ModelSettings(**for_model, language=language)
        self.fresh_seed = rest.get("seed", 0) is None
        self.summary = Summary()
        self._writer, self._progress = writer, progress or (lambda stage, done, total: None)

    def open(self, location: Location, source_format: str, target_format: str) -> None:
        self._progress("checking", 0, 0)
        reader = formats.reader_class(source_format)(location, self.corpus_settings)
        self.corpus = Corpus(reader, formats.sink_class(target_format))

    def check(self) -> None:
        found = self.survey = survey(self.corpus, self.rewrite_settings)
        self.work = found.characters + found.rows * _ROW_CHARACTERS
        self.summary.rows_in, self.summary.empty, self.summary.skipped = found.rows, found.empty, len(found.skipped)
        self.summary.copied_text_columns, self.summary.notes = found.free_text, list(self.corpus.reader.notes)

    def load(self, pinned: str | None = None) -> None:
        self._progress("loading", 0, 0)
        from maskwright.corpus.engine import Engine  # bad input is refused without waiting for torch

        model = self._writer or replace(self.model_settings, pinned=pinned)
        self.engine = Engine(model, self.rewrite_settings, self.corpus, self.survey)

    def items(self) -> Iterator[Item]:
        return (item for item in self.corpus.items() if isinstance(item, Item))

    def chunks(self, items: Iterator[Item]) -> Iterator[list[Item]]:
        return batched(items, _work, _CHUNK_CHARACTERS // self.corpus_settings.n)

    def rows(self, journal: Journal | None) -> Iterator[Row]:
        """The output's rows: first those that the journal has, and then new ones, which go into it."""
        summary, items = self.summary, self.items()
        self.engine.journal = journal
        done = changed = words = 0

        def counted(item: Item, variants: list[Variant]) -> list[Row]:
            nonlocal done, changed, words
            for variant in variants:
                counts = words_changed(item, variant)
                changed, words = changed + counts[0], words + counts[1]
                summary.unchanged += not any(variant.edits)
            rows = self.corpus.output_rows(item, variants)
            done += _work(item)
            summary.rows_out += len(rows)
            summary.changed = changed / max(words, 1)
            return rows

        for stored, item in zip(journal.finished_rows() if journal else (), items, strict=False):
            summary.resumed += 1
            yield from counted(item, unpack_variants(item, stored))
        started, earlier_words = time.perf_counter(), words
        self._progress("writing", done, self.work)
        for chunk in self.chunks(items):
            variants = self.engine.variants(chunk)
            if journal:
                journal.save_rows(variants)
            for pair in zip(chunk, variants, strict=True):
                yield from counted(*pair)
            summary.words_per_second = (words - earlier_words) / (time.perf_counter() - started)
            self._progress("writing", done, self.work)


def _work(item: Item) -> int:
    return _ROW_CHARACTERS + sum(len(passage.text) for passage in item.passages)
