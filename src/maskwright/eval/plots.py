"""Plots, as PNG. They use no global state of matplotlib, and read no text as mathematics."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from maskwright.eval.metrics.intervals import Estimate
from maskwright.eval.study.plan import FLOOR, REAL, Plan

_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9")  # Okabe and Ito's, for colour blindness
_GREY = "#8a8a8a"


def histogram(values: Sequence[float], label: str, whole: bool = False) -> bytes:
    figure, axes = _panels(1)
    width = max(1, int(max(values)) // 30)
    bins = np.arange(-0.5, max(values) + width, width) if whole else np.linspace(0, 1, 26)
    axes[0].hist(values, bins, color=_COLOURS[0], edgecolor="white")
    axes[0].set(xlabel=label, ylabel="Rows")
    axes[0].yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes[0].xaxis.set_major_locator(MaxNLocator(6, integer=whole))
    return _png(figure)


def bars(figures: Mapping[str, Estimate], label: str, scale: float = 1) -> bytes:
    """With their intervals, on an axis from 0 to 100."""
    figure, axes = _panels(1)
    values, errors = _with_errors(list(figures.values()))
    axes[0].barh(range(len(values)), scale * values, xerr=scale * errors, color=_COLOURS[0], height=0.6, capsize=3)
    axes[0].set_yticks(range(len(values)), list(figures), parse_math=False)
    axes[0].set(xlabel=label, xlim=(0, 100))
    axes[0].invert_yaxis()
    return _png(figure)


def study_figure(plan: Plan, corpus: str, summary: dict[str, Any]) -> bytes:
    """A panel for each measure, with the modes side by side and a colour for each model."""
    figure, axes = _panels(len(summary["measures"]))
    modes, models = [mode.name for mode in plan.modes], [*(entry.name for entry in plan.models), FLOOR]
    for panel, measure in zip(axes, summary["measures"], strict=True):
        for index, model in enumerate(models):
            if cells := [cell for cell in summary["cells"] if cell["model"] == model]:
                places = [modes.index(cell["mode"]) + 0.5 * (index + 0.5) / len(models) - 0.25 for cell in cells]
                values, errors = _with_errors([cell["figures"][measure] for cell in cells])
                colour = _GREY if model == FLOOR else _COLOURS[index % len(_COLOURS)]
                panel.errorbar(places, values, errors, fmt="o", markersize=4, color=colour, label=model)
        if check := summary["judge"].get(measure):
            panel.axhline(summary["cells"][0]["figures"][measure].value, color="black", linewidth=0.8, label=REAL)
        panel.set_title(measure + " (no verdict)" * bool(check and not check["valid"]), fontsize=11)
        ticks = [mode.replace("-", "\n", 1).replace("+", "\n+") for mode in modes]
        panel.set_xticks(range(len(modes)), ticks, fontsize=7)
    figure.legend(*axes[-1].get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
    figure.suptitle(corpus)
    return _png(figure)


def _with_errors(figures: Sequence[Estimate]) -> tuple[np.ndarray, np.ndarray]:
    value, low, high = np.array(figures).T
    return value, np.maximum([value - low, high - value], 0)


def _panels(count: int) -> tuple[Any, list[Any]]:
    columns = min(count, 3)
    rows = -(-count // columns)
    figure = Figure(figsize=(4.4 * columns, 2.9 * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _png(figure: Any) -> bytes:
    with warnings.catch_warnings(action="ignore"):  # a name may have letters that the font lacks
        figure.savefig(image := io.BytesIO(), format="png", dpi=150, metadata={"Software": None})
    return image.getvalue()
