"""A study's tables: each cell's figures, the gaps between models, and whether likeness predicts use."""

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
from maskwright.eval.metrics.likeness import STATISTICS
from maskwright.eval.study.cells import Cell
from maskwright.eval.study.plan import FLOOR, REAL, CorpusEntry, Plan
from maskwright.eval.study.uses import CHECKED_BY, MEASURES
from maskwright.io.paths import write_atomically
from maskwright.markup import markdown_table

FORMAT_VERSION = 1
_LIKENESS = ("bleu", "rouge_l", "meteor", "bertscore")
_FEWEST_CELLS = 5  # for a correlation

Measures = dict[str, tuple[str, Statistic]]  # by name: the table that it reads, and how


def write_results(plan: Plan, cells: Sequence[Cell], folder: Path) -> str:
    """Write the tables and plots of the measured cells. Gives the Markdown."""
    corpora = {}
    for entry in plan.corpora:
        if ours := [cell for cell in cells if cell.corpus == entry.name]:
            corpora[entry.name] = _summarise(plan, entry, ours)
            write_atomically(folder / f"{entry.name}.png", plots.study_figure(plan, entry.name, corpora[entry.name]))
    signatures = cells[0].held["signatures"] | {"intervals": intervals.SIGNATURE}
    head = {
        "format_version": FORMAT_VERSION,
        "package_version": __version__,
        "texts": plan.texts,
        "tokens": plan.tokens,
    }
    write_atomically(
        folder / "results.json", json.dumps(head | {"signatures": signatures, "corpora": as_json(corpora)}, indent=2)
    )
    table = io.StringIO()
    csv.writer(table).writerow(["corpus", "model", "mode", "measure", "value", "low", "high"])
    for name, summary in corpora.items():
        for cell in summary["cells"]:
            rows = (
                [name, cell["model"], cell["mode"], measure, *figure] for measure, figure in cell["figures"].items()
            )
            csv.writer(table).writerows(rows)
    write_atomically(folder / "results.csv", table.getvalue())
    lines = ["# Results", "", f"{plan.texts} texts of up to {plan.tokens} tokens in each cell, with 95% intervals."]
    lines += [line for name, summary in corpora.items() for line in _markdown(name, summary)]
    lines += ["", "## Signatures", "", *(f"- {name}: `{text}`" for name, text in signatures.items())]
    write_atomically(folder / "results.md", markdown := "\n".join(lines) + "\n")
    return markdown


def _summarise(plan: Plan, entry: CorpusEntry, cells: Sequence[Cell]) -> dict[str, Any]:
    names, uses = cells[0].held["names"], MEASURES.get(entry.use or "", {})
    measures: Measures = {names[key]: (key, STATISTICS[key]) for key in _LIKENESS}
    measures |= {name: ("use", statistic) for name, statistic in uses.items()}
    tables = {(c.model, c.mode): {key: np.array(rows) for key, rows in c.held["tables"].items()} for c in cells}
    summary: dict[str, Any] = {"use": entry.use, "measures": list(measures), "cells": [], "judge": {}, "gaps": {}}
    for (model, mode), held in tables.items():
        figures = {name: estimate(statistic, held[key]) for name, (key, statistic) in measures.items()}
        summary["cells"].append({"model": model, "mode": mode, "figures": figures})
    if (real := tables.get((REAL, ""))) and uses:
        summary["note"] = cells[0].held["note"]
        for name in uses:
            statistic = uses[CHECKED_BY.get(name, name)]
            margin = gap(statistic, [real["use"]], [real["trivial"]])
            valid = margin.low > 0 and cells[0].held["trusted"]
            summary["judge"][name] = {"trivial": statistic(real["trivial"]), "margin": margin, "valid": valid}
    first = plan.models[0].name
    for model in [*(other.name for other in plan.models[1:]), FLOOR]:
        if modes := [mode.name for mode in plan.modes if {(model, mode.name), (first, mode.name)} <= set(tables)]:
            summary["gaps"][f"{model} − {first}"] = {
                name: gap(statistic, *([tables[side, mode][key] for mode in modes] for side in (model, first)))
                for name, (key, statistic) in measures.items()
            }
    written = [cell["figures"] for cell in summary["cells"] if cell["model"] not in (REAL, FLOOR)]
    summary["correlations"] = {
        use: {names[key]: _correlation([[cell[names[key]][0], cell[use][0]] for cell in written]) for key in _LIKENESS}
        for use in (uses if len(written) >= _FEWEST_CELLS else ())
    }
    return summary


def _correlation(points: Sequence[Sequence[float]]) -> Estimate | None:
    """Spearman's, over cells; None if either side never varies."""
    with warnings.catch_warnings(action="ignore"):
        found = estimate(lambda rows: spearmanr(rows[:, 0], rows[:, 1]).statistic, np.array(points))
    return found if np.isfinite(found.value) else None


def _markdown(name: str, summary: dict[str, Any]) -> list[str]:
    measures, judge = summary["measures"], summary["judge"]
    heads = [measure + " (no verdict)" * (measure in judge and not judge[measure]["valid"]) for measure in measures]

    def shown(figures: dict[str, Estimate], signed: bool = False) -> list[str]:
        return [figures[m].show(3 if m in measures[1:4] else 1, signed) for m in measures]

    lines = ["", f"## {name}", "", f"![Figures by masking mode]({name}.png)"]
    lines += markdown_table(
        ["Model", "Mode", *heads], ([c["model"], c["mode"], *shown(c["figures"])] for c in summary["cells"])
    )
    if judge:
        lines += ["", f"Use: {summary['use']}. {summary['note']}"]
        verdicts = ("no: its figures mean nothing", "yes")
        rows = (
            [measure, f"{check['trivial']:.1f}", check["margin"].show(1, True), verdicts[check["valid"]]]
            for measure, check in judge.items()
            if measure not in CHECKED_BY
        )
        lines += markdown_table(["The judge on real text", "Trivial baseline", "Margin", "Has a verdict"], rows)
    if summary["gaps"]:
        rows = ([pair, *shown(figures, True)] for pair, figures in summary["gaps"].items())
        lines += markdown_table(["Paired gap, mean of the modes", *heads], rows)
    if summary["correlations"]:
        rows = (
            [heads[measures.index(use)], *(found.show(2) if found else "none" for found in by_metric.values())]
            for use, by_metric in summary["correlations"].items()
        )
        lines += markdown_table(["Rank correlation over the models' cells", *measures[:4]], rows)
    return lines
