"""Quality against speed, with a panel for each length of text."""

from typing import NamedTuple

from matplotlib.figure import Figure

from benchmarks.common.quality import MAX_PERPLEXITY_GAP

_OURS, _PEERS = "#0072b2", "#666666"


class Point(NamedTuple):
    name: str
    speed: float  # times the plain loop's
    perplexity: tuple  # percent above `serial`'s: the figure, and the ends of its interval
    ours: bool = False


def draw(panels, file):
    """`panels` has the points for each length."""
    figure = Figure(figsize=(4.6 * len(panels), 3.3), layout="constrained")
    all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (length, points) in zip(all_axes, panels.items(), strict=True):
        axes.axhspan(-10, MAX_PERPLEXITY_GAP, color="#009e73", alpha=0.12, linewidth=0)
        for point in [Point("published loop", 1, (0, 0, 0)), *points]:
            (value, low, high), colour = point.perplexity, _OURS if point.ours else _PEERS
            axes.errorbar(point.speed, value, [[value - low], [high - value]], fmt="o", color=colour, markersize=5)
            place = {"xytext": (0, 4), "textcoords": "offset points", "ha": "center", "color": colour, "fontsize": 8}
            axes.annotate(point.name, (point.speed, high), **place)
        axes.set_xscale("log")
        axes.set_yscale("symlog", linthresh=20, linscale=1.5)
        axes.set_xticks(speeds := [1, 3, 10, 30, 100, 300], [f"{speed}×" for speed in speeds])
        axes.set_yticks(gaps := [0, MAX_PERPLEXITY_GAP, 20, 100, 1000], [f"+{gap}%" for gap in gaps])
        axes.set(title=f"{length} tokens", xlabel="Speed", xlim=(0.45, 700), ylim=(-7, 3500))
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    all_axes[0].set_ylabel("Perplexity added (green: the gate)")
    figure.savefig(file, dpi=130)
