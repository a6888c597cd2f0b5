"""Run `study`. The input is validated before torch is imported, so that errors are fast."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from maskwright.config.model import ModelSettings
from maskwright.errors import OptionError, OutputError, quote, require
from maskwright.eval.report.run import EVAL_MODULES
from maskwright.eval.study.corpora import StudyCorpus
from maskwright.eval.study.plan import CORRUPTED, Plan, read_plan
from maskwright.io.paths import explain_os_errors
from maskwright.io.permissions import folder_mode, output_mode
from maskwright.jobs.resumable import Progress


class StudyOutcome(NamedTuple):
    cells: int
    measured: int
    failures: dict[str, str]
    results: str  # in Markdown


def run_study(
    file: Path,
    output: str,
    data: Path | None,
    only: Sequence[str],
    measure: bool,
    model: str | None,
    machine: ModelSettings,
    debug: bool,
    progress: Progress,
) -> StudyOutcome:
    """`model`, if given, replaces every masked model in the file. `machine` gives the device and precision."""
    progress("checking", 0, 0)
    plan, folder = read_plan(file), Path(output).expanduser()
    if model:
        plan = replace(plan, models=[replace(m, model=model) if m.kind == "masked" else m for m in plan.models])
    _check_names(plan, only)
    if folder.exists() and not (folder / "cells").is_dir() and (folder.is_file() or any(folder.iterdir())):
        raise OutputError(f"{output} is not empty, and is not a study's folder. Choose another.")
    corpora = [StudyCorpus.read(entry, plan, data or file.parent) for entry in plan.corpora]
    progress("loading", 0, 0)
    for module in EVAL_MODULES:
        require(module, "A study", "eval")
    from maskwright.eval.study.grid import Grid
    from maskwright.eval.study.results import write_results

    grid = Grid(plan, folder, replace(machine, language=plan.settings(plan.modes[0]).language), debug, progress)
    with explain_os_errors(output):
        folder.mkdir(parents=True, exist_ok=True)
        rewritten = [(data or file.parent) / Path(entry.train).expanduser() for entry in plan.corpora]
        (folder / "cells").mkdir(folder_mode(output_mode(folder.resolve(), rewritten)), exist_ok=True)
        cells = grid.run(corpora, only, measure)
        measured = [cell for cell in cells if "tables" in cell.data]
        progress("Writing the results", 0, 0)
        results = write_results(plan, measured, folder) if measure and measured else ""
    return StudyOutcome(len(cells), len(measured), grid.failures, results)


def _check_names(plan: Plan, only: Sequence[str]) -> None:
    models = [CORRUPTED, *(entry.name for entry in plan.models)]
    names = [f"{corpus.name}/{model}/{mode.name}" for corpus in plan.corpora for model in models for mode in plan.modes]
    for part in only:
        if not any(part in name for name in names):
            raise OptionError(f"--only {quote(part)} matches no cell. Cell names look like {names[-1]!r}.")
