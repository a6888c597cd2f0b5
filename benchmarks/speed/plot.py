"""Plot the results of `speed.fill`: quality against speed, with a panel for each text length."""

from typing import NamedTuple

from matplotlib.figure import Figure

from benchmarks.common.quality import MAX_PERPLEXITY_GAP

_OUR_COLOUR, _PEER_COLOUR = "#0072b2", "#666666"


class Point(NamedTuple):
    name: str
    speed: float  # as a multiple of the plain loop's speed
    perplexity: tuple  # percent above that of `serial`: the value, and the two ends of its interval
    ours: bool = False


def draw(panels, file):
    """`panels` maps each text length to its points."""
    figure = Figure(figsize=(4.6 * len(panels), 3.3), layout="constrained")
    all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (length, points) in zip(all_axes, panels.items(), strict=True):
        axes.axhspan(-10, MAX_PERPLEXITY_GAP, color="#009e73", alpha=0.12, linewidth=0)
        for point in [Point("published loop", 1, (0, 0, 0)), *points]:
            (value, low, high), colour = point.perplexity, _OUR_COLOUR if point.ours else _PEER_COLOUR
            axes.errorbar(point.speed, value, [[value - low], [high - value]], fmt="o", color=colour, markersize=5)
            style = {"xytext": (0, 4), "textcoords": "offset points", "ha": "center", "color": colour, "fontsize": 8}
            axes.annotate(point.name, (point.speed, high), **style)
        axes.set_xscale("log")
        axes.set_yscale("symlog", linthresh=20, linscale=1.5)
        axes.set_xticks(speeds := [1, 3, 10, 30, 100, 300], [f"{speed}×" for speed in speeds])
        axes.set_yticks(gaps := [0, MAX_PERPLEXITY_GAP, 20, 100, 1000], [f"+{gap}%" for gap in gaps])
        axes.set(title=f"{length} tokens", xlabel="Speed", xlim=(0.45, 700), ylim=(-7, 3500))
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    all_axes[0].set_ylabel("Perplexity added (green: the gate)")
    figure.savefig(file, dpi=130)
