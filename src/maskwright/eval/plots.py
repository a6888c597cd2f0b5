"""Plots as PNG bytes. They use none of matplotlib's global state, and parse no label as mathematics."""

import io
import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from maskwright.eval.metrics.intervals import Estimate

_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9")  # Okabe-Ito, colour-blind safe
_GREY = "#8a8a8a"


def histogram(values: Sequence[float], label: str, integers: bool = False) -> bytes:
    """Draws a histogram of integers, or else of values from 0 to 1."""
    figure, axes = _panels(1)
    width = max(1, int(max(values)) // 30)
    bins = np.arange(-0.5, max(values) + width, width) if integers else np.linspace(0, 1, 26)
    axes[0].hist(values, bins, color=_COLOURS[0], edgecolor="white")
    axes[0].set(xlabel=label, ylabel="Rows")
    axes[0].yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes[0].xaxis.set_major_locator(MaxNLocator(6, integer=integers))
    return _png(figure)


def distributions(values: Mapping[str, np.ndarray], label: str) -> bytes:
    """Draws the outlines of several histograms of values from 0 to 1, each as shares of its own rows."""
    figure, axes = _panels(1)
    for (name, own), colour in zip(values.items(), _COLOURS, strict=False):
        weights = np.full(len(own), 100 / len(own))
        axes[0].hist(own, np.linspace(0, 1, 26), weights=weights, histtype="step", color=colour, label=name)
    axes[0].set(xlabel=label, ylabel="Rows, %")
    axes[0].legend(frameon=False, loc="upper left")
    return _png(figure)


def bars(figures: Mapping[str, Estimate], label: str, scale: float = 1) -> bytes:
    """Draws a bar chart with confidence intervals, on an axis from 0 to 100."""
    figure, axes = _panels(1)
    values, errors = _with_errors(list(figures.values()))
    axes[0].barh(range(len(values)), scale * values, xerr=scale * errors, color=_COLOURS[0], height=0.6, capsize=3)
    axes[0].set_yticks(range(len(values)), list(figures), parse_math=False)
    axes[0].set(xlabel=label, xlim=(0, 100))
    axes[0].invert_yaxis()
    return _png(figure)


def study_figure(title: str, summary: dict[str, Any], modes: list[str], models: list[str]) -> bytes:
    """Draws a panel for each measure, with a colour for each model. The last of `models` is the baseline, in grey."""
    figure, axes = _panels(len(summary["measures"]))
    for panel, measure in zip(axes, summary["measures"], strict=True):
        for index, model in enumerate(models):
            if cells := [cell for cell in summary["cells"] if cell["model"] == model]:
                places = [modes.index(cell["mode"]) + 0.5 * (index + 0.5) / len(models) - 0.25 for cell in cells]
                values, errors = _with_errors([cell["figures"][measure] for cell in cells])
                colour = _GREY if model == models[-1] else _COLOURS[index % len(_COLOURS)]
                panel.errorbar(places, values, errors, fmt="o", markersize=4, color=colour, label=model)
        if check := summary["judge"].get(measure):
            real = summary["cells"][0]
            panel.axhline(real["figures"][measure].value, color="black", linewidth=0.8, label=real["model"])
        panel.set_title(f"{measure} (unreliable)" if check and not check["valid"] else measure, fontsize=11)
        ticks = [mode.replace("-", "\n", 1).replace("+", "\n+") for mode in modes]
        panel.set_xticks(range(len(modes)), ticks, fontsize=7)
    figure.legend(*axes[-1].get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
    figure.suptitle(title)
    return _png(figure)


def _with_errors(figures: Sequence[Estimate]) -> tuple[np.ndarray, np.ndarray]:
    value, low, high = np.array(figures).T
    return value, np.maximum([value - low, high - value], 0)


def _panels(count: int) -> tuple[Any, list[Any]]:
    columns = min(count, 3)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(4.4 * columns, 2.9 * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _png(figure: Any) -> bytes:
    with warnings.catch_warnings(action="ignore"):  # a name may have letters that the font lacks
        figure.savefig(image := io.BytesIO(), format="png", dpi=150, metadata={"Software": None})
    return image.getvalue()
