"""A study's grid, with a cell for each corpus, model and mode. Every cell is written first, and then measured."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from maskwright.config.model import ModelSettings
from maskwright.config.option import hash_of
from maskwright.config.training import AdaptSettings
from maskwright.errors import OutputError
from maskwright.eval.metrics.bertscore import BertScore
from maskwright.eval.metrics.references import Similarity
from maskwright.eval.study.causal import CausalBaseline
from maskwright.eval.study.corpora import StudyCorpus
from maskwright.eval.study.corruption import Corruption
from maskwright.eval.study.downstream import TASKS, DownstreamTask
from maskwright.eval.study.plan import CORRUPTED, REAL, Mode, ModelEntry, Plan
from maskwright.io.paths import write_atomically
from maskwright.jobs.resumable import Progress
from maskwright.model.encoder import Encoder
from maskwright.train.examples import hold_out
from maskwright.train.finetuning import adapt_spec
from maskwright.train.folder import RunFolder
from maskwright.train.runs import train
from maskwright.train.spec import TrainingSpec
from maskwright.writer import Writer

CELL_FORMAT_VERSION = 1

Write = Callable[[Mode], list[str]]


class Cell:
    """One cell's file, named by a hash of its inputs.

    `data` gets "texts" once they are written, and "tables" once they are measured. "judges" is a hash of the
    rows and settings that measured them.
    """

    def __init__(self, folder: Path, corpus: str, model: str, mode: str, inputs: object) -> None:
        self.corpus, self.model, self.mode = corpus, model, mode
        self.name = "/".join(filter(None, (corpus, model, mode)))
        self._path = folder / "cells" / f"{self.name.replace('/', '--')}--{hash_of(inputs)[:10]}.json"
        try:
            self.data: dict[str, Any] = dict(json.loads(self._path.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):  # a damaged cell is made again
            self.data = {}
        if self.data.get("format_version", 0) > CELL_FORMAT_VERSION:
            raise OutputError(f"{self._path} was written by a newer maskwright. Upgrade, or choose another folder.")

    def save(self, **parts: Any) -> None:
        self.data |= {"format_version": CELL_FORMAT_VERSION, **parts}
        write_atomically(self._path, json.dumps(self.data))


class Grid:
    def __init__(self, plan: Plan, folder: Path, machine: ModelSettings, debug: bool, progress: Progress) -> None:
        """`machine` gives the device and precision for every model."""
        self._plan, self._folder, self._machine, self._debug, self._progress = plan, folder, machine, debug, progress
        self._corruption = Corruption(plan, replace(machine, model=plan.mask_model))
        self.failures: dict[str, str] = {}

    def run(self, corpora: Sequence[StudyCorpus], only: Sequence[str], measure: bool) -> list[Cell]:
        """Finish the cells whose names contain one of `only`, or all if it is empty. Returns every cell."""
        plan, cells, writing, measuring = self._plan, [], [], []
        for whole in corpora:
            corpus = whole.truncated(plan.tokens, self._corruption.token_ranges)
            texts, name = [row.text for row in corpus.sample], corpus.entry.name
            new_cells = [Cell(self._folder, name, REAL, "", texts)]
            if "texts" not in new_cells[0].data:
                new_cells[0].save(texts=texts)
            for entry in (None, *plan.models):  # None is the corrupted baseline
                model_inputs = self._model_inputs(entry, corpus)
                writer = _Lazy(partial(self._writer, entry, corpus, hash_of(model_inputs)))
                for mode in plan.modes:
                    inputs = [texts, model_inputs, plan.options(mode)]
                    new_cells.append(Cell(self._folder, name, entry.name if entry else CORRUPTED, mode.name, inputs))
                    if "texts" not in new_cells[-1].data:
                        writing.append((new_cells[-1], partial(self._write, writer, mode, mode == plan.modes[-1])))
            evaluation_key, task = self._evaluation_key(corpus), _Lazy(partial(self._task, corpus))
            for cell in new_cells:
                if cell.data.get("judges") != evaluation_key:
                    cell.data.pop("tables", None)
                    measuring.append((cell, partial(self._measure, texts, task, evaluation_key)))
            cells += new_cells
        wanted = {cell.name for cell in cells if not only or any(part in cell.name for part in only)}
        wanted |= {f"{cell.corpus}/{REAL}" for cell in cells if cell.name in wanted}
        for stage, steps in (("Writing", writing), ("Measuring", measuring if measure else [])):
            chosen = [(c, step) for c, step in steps if c.name in wanted and (stage == "Writing" or "texts" in c.data)]
            for done, (cell, step) in enumerate(chosen):
                self._progress(f"{stage}: {cell.name}", done, len(chosen))
                try:
                    step(cell)
                except Exception as error:  # the other cells may still run
                    if self._debug or isinstance(error, OSError):
                        raise
                    self.failures[cell.name] = str(error) or type(error).__name__
        return cells

    def _model_inputs(self, entry: ModelEntry | None, corpus: StudyCorpus) -> list[Any]:
        """Everything that a model's texts depend on, apart from the sample and the mode."""
        plan = self._plan
        if entry is None or entry.train is None:
            return [entry.model] if entry else [CORRUPTED, plan.mask_model]
        masks = [plan.mask_model, plan.tokens, list(map(plan.options, plan.modes))] if entry.kind == "causal" else []
        settings = {name: value for name, value in asdict(entry.training(plan.seed)).items() if value is not None}
        return [entry.model, entry.kind, settings, hash_of([row.text for row in corpus.rest]), *masks]

    def _evaluation_key(self, corpus: StudyCorpus) -> str:
        plan, parts = self._plan, (corpus.sample, corpus.test, corpus.teacher, corpus.rest)
        rows = repr([[(row.text, row.spans, row.label) for row in part] for part in parts])
        return hash_of([rows, corpus.entry.use, plan.encoder, plan.learner_steps, plan.teacher_steps, plan.seed])[:10]

    def _write(self, writer: "_Lazy", mode: Mode, is_last_mode: bool, cell: Cell) -> None:
        write, started = writer.get(), time.perf_counter()
        cell.save(texts=write(mode), seconds=round(time.perf_counter() - started, 1))
        if is_last_mode:
            writer.release()

    def _writer(self, entry: ModelEntry | None, corpus: StudyCorpus, key: str) -> Write:
        plan, texts = self._plan, [row.text for row in corpus.sample]

        def corrupted(mode: Mode) -> list[str]:
            return [self._corruption.corrupt(text, mode) for text in texts]

        if entry is None:
            return corrupted
        model = replace(self._machine, model=entry.model)
        if entry.train is not None:
            model = replace(model, model=self._trained_folder(entry, model, corpus, key))
        if entry.kind == "causal":
            causal = CausalBaseline(model, plan, self._corruption)
            return lambda mode: causal.write(corrupted(mode))
        writer = Writer(model)
        _ = writer.device  # loads the model, so that loading is not timed as writing
        return lambda mode: [result.text for result in writer.rewrite(texts, **plan.call_options(mode))]

    def _trained_folder(self, entry: ModelEntry, model: ModelSettings, corpus: StudyCorpus, key: str) -> str:
        folder = self._folder / "models" / f"{corpus.entry.name}--{entry.name}--{key[:10]}"
        if not RunFolder(str(folder)).record.exists():
            folder.parent.mkdir(exist_ok=True)
            settings = entry.training(self._plan.seed)
            if isinstance(settings, AdaptSettings):
                spec = adapt_spec(model, settings)
            else:
                build = partial(CausalBaseline, model, self._plan, self._corruption)
                spec = TrainingSpec(
                    "causal", "trained to write a text from some of its tokens", "text-generation", build
                )
            texts = hold_out([row.text for row in corpus.rest], None, corpus.entry.train)
            train(spec, texts, str(folder), model, settings, self._progress, force=True)
        return str(folder)

    def _task(self, corpus: StudyCorpus) -> DownstreamTask | None:
        return TASKS[corpus.entry.use](corpus, self._plan, self._encoder) if corpus.entry.use else None

    def _measure(self, originals: list[str], lazy_task: "_Lazy", key: str, cell: Cell) -> None:
        similarity, texts, task = Similarity(originals, BertScore(self._encoder)), cell.data["texts"], lazy_task.get()
        tables = similarity.word_tables(originals, texts) | {"bertscore": similarity.bertscore_table(originals, texts)}
        extra: dict[str, Any] = {"names": similarity.names, "signatures": similarity.signatures}
        if task:
            tables["use"] = task.evaluate(texts)
        if task and cell.model == REAL:
            tables["trivial"], extra["note"], extra["trusted"] = task.baseline(), task.note, task.trusted
        cell.save(judges=key, tables={name: table.round(5).tolist() for name, table in tables.items()}, **extra)

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self._plan.encoder, self._machine.device, self._machine.trust_remote_code)


class _Lazy:
    """A value that several cells share, built on first use. If building fails, each use raises the same error."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = cache(make)
        self._error: Exception | None = None

    def get(self) -> Any:
        if self._error:
            raise self._error
        try:
            return self._make()
        except Exception as error:
            self._error = error
            raise

    def release(self) -> None:
        self._make.cache_clear()
