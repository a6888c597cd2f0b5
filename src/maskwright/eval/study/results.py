"""A study's results: each cell's figures, gaps between models, and how similarity correlates with downstream scores."""

import csv
import io
import json
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from maskwright._version import __version__
from maskwright.eval import plots
from maskwright.eval.metrics import intervals
from maskwright.eval.metrics.intervals import Estimate, Statistic, as_json, estimate, gap
from maskwright.eval.metrics.references import STATISTICS
from maskwright.eval.study.downstream import CHECKED_BY, MEASURES
from maskwright.eval.study.grid import Cell
from maskwright.eval.study.plan import CORRUPTED, REAL, CorpusEntry, Plan
from maskwright.io.paths import write_atomically
from maskwright.markup import markdown_table

FORMAT_VERSION = 1
_SIMILARITY = ("bleu", "rouge_l", "meteor", "bertscore")
_MIN_CELLS = 5  # for a correlation

Measures = dict[str, tuple[str, Statistic]]  # for each measure: the key of its table, and its statistic


def write_results(plan: Plan, cells: Sequence[Cell], folder: Path) -> str:
    """Write the tables and plots of the measured cells. Returns the Markdown."""
    corpora, modes = {}, [mode.name for mode in plan.modes]
    models = [*(entry.name for entry in plan.models), CORRUPTED]
    for entry in plan.corpora:
        if corpus_cells := [cell for cell in cells if cell.corpus == entry.name]:
            corpora[entry.name] = summary = _summarise(entry, corpus_cells, modes, models)
            write_atomically(folder / f"{entry.name}.png", plots.study_figure(entry.name, summary, modes, models))
    signatures = cells[0].data["signatures"] | {"intervals": intervals.SIGNATURE}
    versions = {"format_version": FORMAT_VERSION, "package_version": __version__}
    results = {**versions, "texts": plan.texts, "tokens": plan.tokens, "signatures": signatures, "corpora": corpora}
    write_atomically(folder / "results.json", json.dumps(as_json(results), indent=2))
    table = io.StringIO()
    csv.writer(table).writerow(["corpus", "model", "mode", "measure", "value", "low", "high"])
    for name, summary in corpora.items():
        for cell in summary["cells"]:
            for measure, figure in cell["figures"].items():
                csv.writer(table).writerow([name, cell["model"], cell["mode"], measure, *figure])
    write_atomically(folder / "results.csv", table.getvalue())
    lines = ["# Results", "", f"{plan.texts} texts of up to {plan.tokens} tokens in each cell, with 95% intervals."]
    lines += [line for name, summary in corpora.items() for line in _markdown(name, summary)]
    lines += ["", "## Signatures", "", *(f"- {name}: `{text}`" for name, text in signatures.items())]
    write_atomically(folder / "results.md", markdown := "\n".join(lines) + "\n")
    return markdown


def _summarise(entry: CorpusEntry, cells: Sequence[Cell], modes: list[str], models: list[str]) -> dict[str, Any]:
    """One corpus's part of results.json. Under "judge", it checks the downstream task against its baseline."""
    names, downstream = cells[0].data["names"], MEASURES.get(entry.use or "", {})
    measures: Measures = {names[key]: (key, STATISTICS[key]) for key in _SIMILARITY}
    measures |= {name: ("use", statistic) for name, statistic in downstream.items()}
    tables = {(c.model, c.mode): {key: np.array(rows) for key, rows in c.data["tables"].items()} for c in cells}
    summary: dict[str, Any] = {"use": entry.use, "measures": list(measures), "cells": [], "judge": {}, "gaps": {}}
    for (model, mode), cell_tables in tables.items():
        figures = {name: estimate(statistic, cell_tables[key]) for name, (key, statistic) in measures.items()}
        summary["cells"].append({"model": model, "mode": mode, "figures": figures})
    if (real := tables.get((REAL, ""))) and downstream:
        summary["note"] = cells[0].data["note"]
        for name in downstream:
            statistic = downstream[CHECKED_BY.get(name, name)]
            margin = gap(statistic, [real["use"]], [real["trivial"]])
            valid = margin.low > 0 and cells[0].data["trusted"]
            summary["judge"][name] = {"trivial": statistic(real["trivial"]), "margin": margin, "valid": valid}
    first, *others = models
    for model in others:
        if shared := [mode for mode in modes if (model, mode) in tables and (first, mode) in tables]:
            summary["gaps"][f"{model} − {first}"] = {
                name: gap(statistic, *([tables[side, mode][key] for mode in shared] for side in (model, first)))
                for name, (key, statistic) in measures.items()
            }
    written = [cell["figures"] for cell in summary["cells"] if cell["model"] not in (REAL, CORRUPTED)]
    summary["correlations"] = {
        measure: {names[key]: _correlation(written, names[key], measure) for key in _SIMILARITY}
        for measure in (downstream if len(written) >= _MIN_CELLS else ())
    }
    return summary


def _correlation(cells: Sequence[dict[str, Estimate]], first: str, second: str) -> Estimate | None:
    """The Spearman correlation of two measures over cells, or None if either is constant."""
    points = np.array([[cell[first].value, cell[second].value] for cell in cells])
    with warnings.catch_warnings(action="ignore"):
        found = estimate(lambda rows: spearmanr(rows[:, 0], rows[:, 1]).statistic, points)
    return found if np.isfinite(found.value) else None


def _markdown(name: str, summary: dict[str, Any]) -> list[str]:
    measures, checks = summary["measures"], summary["judge"]
    heads = [f"{m} (unreliable)" if m in checks and not checks[m]["valid"] else m for m in measures]

    def shown(figures: dict[str, Estimate], signed: bool = False) -> list[str]:
        return [figures[m].show(3 if m in measures[1:4] else 1, signed) for m in measures]  # 1:4 range from 0 to 1

    lines = ["", f"## {name}", "", f"![Figures by masking mode]({name}.png)"]
    lines += markdown_table(
        ["Model", "Mode", *heads], ([c["model"], c["mode"], *shown(c["figures"])] for c in summary["cells"])
    )
    if checks:
        lines += ["", f"Downstream task: {summary['use']}. {summary['note']}"]
        answers = {True: "yes", False: "no: ignore its figures"}
        rows = (
            [
                measure,
                f"{check['trivial']:.1f}",
                check["margin"].show(1, signed=True),
                answers[check["valid"]],
            ]
            for measure, check in checks.items()
            if measure not in CHECKED_BY
        )
        lines += markdown_table(["Measure", "Trivial baseline", "Margin on real text", "Reliable"], rows)
    if summary["gaps"]:
        rows = ([pair, *shown(figures, signed=True)] for pair, figures in summary["gaps"].items())
        lines += markdown_table(["Paired gap, mean of the modes", *heads], rows)
    if summary["correlations"]:
        rows = (
            [heads[measures.index(measure)], *(found.show(2) if found else "none" for found in by_metric.values())]
            for measure, by_metric in summary["correlations"].items()
        )
        lines += markdown_table(["Rank correlation over the models' cells", *measures[:4]], rows)
    return lines
