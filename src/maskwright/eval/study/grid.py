"""Running a study: first each cell's texts are written, and then they are measured."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from maskwright.config.model import ModelSettings
from maskwright.config.option import hash_of
from maskwright.config.training import AdaptSettings
from maskwright.eval.metrics.bertscore import BertScore
from maskwright.eval.metrics.likeness import Likeness
from maskwright.eval.study.causal import Causal
from maskwright.eval.study.cells import Cell
from maskwright.eval.study.corpora import StudyCorpus
from maskwright.eval.study.corruption import Corruption
from maskwright.eval.study.plan import FLOOR, REAL, Mode, ModelEntry, Plan
from maskwright.eval.study.uses import USES, Use
from maskwright.jobs.resumable import Progress
from maskwright.model.encoder import Encoder
from maskwright.train import adapt
from maskwright.train.examples import hold_out
from maskwright.train.folder import RunFolder
from maskwright.train.outcome import Recipe
from maskwright.train.runs import train
from maskwright.writer import Writer

Write = Callable[[Mode], list[str]]


class Grid:
    def __init__(self, plan: Plan, folder: Path, machine: ModelSettings, debug: bool, progress: Progress) -> None:
        """`machine` gives the device and precision for every model."""
        self._plan, self._folder, self._machine, self._debug, self._progress = plan, folder, machine, debug, progress
        self._corruption = Corruption(plan, replace(machine, model=plan.masker))
        self.failures: dict[str, str] = {}

    def run(self, corpora: Sequence[StudyCorpus], only: Sequence[str], measure: bool) -> list[Cell]:
        """Do what is left of the cells whose names hold one of `only`. Gives all cells, finished or not."""
        plan, cells, writing, measuring = self._plan, [], [], []
        for whole in corpora:
            corpus = whole.cut(plan.tokens, self._corruption.token_ranges)
            texts, name = [row.text for row in corpus.sample], corpus.entry.name
            ours = [Cell(self._folder, name, REAL, "", texts)]
            if "texts" not in ours[0].held:
                ours[0].save(texts=texts)
            for entry in (None, *plan.models):
                made_by = self._origin(entry, corpus)
                write = _Once(partial(self._writer, entry, corpus, hash_of(made_by)))
                for mode in plan.modes:
                    inputs = [texts, made_by, plan.options(mode)]
                    ours.append(Cell(self._folder, name, entry.name if entry else FLOOR, mode.name, inputs))
                    if "texts" not in ours[-1].held:
                        writing.append((ours[-1], partial(self._write, write, mode, mode == plan.modes[-1])))
            rows = [[row[:3] for row in part] for part in (corpus.sample, corpus.test, corpus.teacher, corpus.rest)]
            learning = [plan.encoder, plan.learner_steps, plan.teacher_steps, plan.seed]
            judges = hash_of([repr(rows), corpus.entry.use, *learning])[:10]
            use = _Once(partial(self._use, corpus))
            for cell in ours:
                if cell.held.get("judges") != judges:
                    cell.held.pop("tables", None)
                    measuring.append((cell, partial(self._measure, texts, use, judges)))
            cells += ours
        wanted = {cell.name for cell in cells if not only or any(part in cell.name for part in only)}
        wanted |= {f"{cell.corpus}/{REAL}" for cell in cells if cell.name in wanted}
        for stage, steps in (("Writing", writing), ("Measuring", measuring if measure else [])):
            chosen = [(c, step) for c, step in steps if c.name in wanted and (stage == "Writing" or "texts" in c.held)]
            for done, (cell, step) in enumerate(chosen):
                self._progress(f"{stage}: {cell.name}", done, len(chosen))
                try:
                    step(cell)
                except Exception as error:  # the other cells may still run
                    if self._debug or isinstance(error, OSError):
                        raise
                    self.failures[cell.name] = str(error) or type(error).__name__
        return cells

    def _origin(self, entry: ModelEntry | None, corpus: StudyCorpus) -> list[Any]:
        """All that a model's texts depend on, beside the sample and the mode."""
        plan = self._plan
        if entry is None or entry.train is None:
            return [entry.model] if entry else [FLOOR, plan.masker]
        masks = [plan.masker, plan.tokens, list(map(plan.options, plan.modes))] * (entry.kind == "causal")
        settings = {name: value for name, value in asdict(entry.training(plan.seed)).items() if value is not None}
        return [entry.model, entry.kind, settings, hash_of([row.text for row in corpus.rest]), *masks]

    def _write(self, write: "_Once", mode: Mode, last: bool, cell: Cell) -> None:
        writer, started = write(), time.perf_counter()
        cell.save(texts=writer(mode), seconds=round(time.perf_counter() - started, 1))
        if last:
            write.release()

    def _writer(self, entry: ModelEntry | None, corpus: StudyCorpus, key: str) -> Write:
        plan, texts = self._plan, [row.text for row in corpus.sample]

        def kept(mode: Mode) -> list[str]:
            return [self._corruption.kept(text, mode) for text in texts]

        if entry is None:
            return kept
        model = replace(self._machine, model=entry.model)
        if entry.train is not None:
            model = replace(model, model=self._trained(entry, model, corpus, key))
        if entry.kind == "causal":
            causal = Causal(model, plan, self._corruption)
            return lambda mode: causal.write(kept(mode))
        writer = Writer(model)
        writer._loaded()
        return lambda mode: [result.text for result in writer.rewrite(texts, **plan.options(mode))]

    def _trained(self, entry: ModelEntry, model: ModelSettings, corpus: StudyCorpus, key: str) -> str:
        folder = self._folder / "models" / f"{corpus.entry.name}--{entry.name}--{key[:10]}"
        if not RunFolder(str(folder)).record.exists():
            folder.parent.mkdir(exist_ok=True)
            settings = entry.training(self._plan.seed)
            if isinstance(settings, AdaptSettings):
                recipe = adapt.recipe(model, settings)
            else:
                build = partial(Causal, model, self._plan, self._corruption)
                recipe = Recipe("causal", "trained to write a text from some of its tokens", "text-generation", build)
            texts = hold_out([row.text for row in corpus.rest], None, corpus.entry.train)
            train(recipe, texts, str(folder), model, settings, self._progress, force=True)
        return str(folder)

    def _use(self, corpus: StudyCorpus) -> Use | None:
        return USES[corpus.entry.use](corpus, self._plan, self._encoder) if corpus.entry.use else None

    def _measure(self, originals: list[str], use: "_Once", judges: str, cell: Cell) -> None:
        likeness, texts, judge = Likeness(originals, BertScore(self._encoder)), cell.held["texts"], use()
        tables = likeness.by_words(originals, texts) | likeness.by_model(originals, texts)
        extra: dict[str, Any] = {"names": likeness.names, "signatures": likeness.signatures}
        if judge:
            tables["use"] = judge.judge(texts)
        if judge and cell.model == REAL:
            tables["trivial"], (extra["note"], extra["trusted"]) = judge.trivial(), judge.note()
        cell.save(judges=judges, tables={name: table.round(5).tolist() for name, table in tables.items()}, **extra)

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self._plan.encoder, self._machine.device, self._machine.trust_remote_code)


class _Once:
    """Something that several cells share, made when the first needs it. If that fails, it fails for all at once."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = cache(make)
        self._error: Exception | None = None

    def __call__(self) -> Any:
        if self._error:
            raise self._error
        try:
            return self._make()
        except Exception as error:
            self._error = error
            raise

    def release(self) -> None:
        self._make.cache_clear()
