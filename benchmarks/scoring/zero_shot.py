"""Zero-shot accuracy through `harness`, for each scoring method or for each order of revealing the tokens.

A stopped run resumes, since `harness` saves its answers.
"""

import numpy as np

from benchmarks.common import report
from maskwright.config.model import ModelSettings
from maskwright.eval.harness.comparison import paired_gap
from maskwright.eval.harness.run import Harness
from maskwright.eval.harness.tasks import GEBERT
from maskwright.eval.metrics.intervals import mean_of_means

MODEL = ModelSettings(device="cpu", precision="fp32", speed="exact")
METHODS = {
    "`pll-ahead`": {"method": "pll-ahead"},
    "`pll`": {"method": "pll"},
    "`pll-word`": {"method": "pll-word"},
    "`left-to-right`, 2 extra masks": {"method": "left-to-right", "extra_masks": 2},
    "`reveal`": {"method": "reveal"},
}
ORDERS = {
    "Left to right": {"policy": "left-to-right"},
    "Right to left": {"policy": "right-to-left"},
    "Random": {"policy": "random"},
    "Hard first": {"policy": "hard-first"},
    "Easy first, or path selection with 1 beam": {"policy": "path-selection", "beams": 1},
    "Path selection, 3 beams": {"policy": "path-selection", "beams": 3},
    "Path selection, 5 beams": {"policy": "path-selection", "beams": 5},
}


def print_comparison(harness, settings):
    report.print_header("Scoring", *harness.names, "Mean", "Gap to the first row")
    first, keys = None, [(task, f"{GEBERT[task]},none") for task in harness.names]
    for name, options in settings.items():
        (evaluation,) = harness.run([MODEL], options, lambda *_: None)
        hits = [100 * np.array(evaluation.items[key]) for key in keys]
        first = first or evaluation
        gap = paired_gap(evaluation, first, keys)
        report.print_row(name, *(f"{task_hits.mean():.1f}" for task_hits in hits), mean_of_means(hits).show(1), gap)


def compare_methods(data):
    """Skip the first 200 items, so that these are separate from the items of any run with a limit of up to 200."""
    tasks = ["sciq", "arc_easy", "arc_challenge", "piqa", "social_iqa", "winogrande"]
    print_comparison(Harness(tasks, data, limit=50, offset=200), METHODS)


def compare_orders(data):
    print_comparison(Harness(["sciq", "arc_easy", "social_iqa"], data, limit=60), ORDERS)


def main():
    parser = report.make_parser(__doc__)
    parts = {"methods": compare_methods, "orders": compare_orders}
    parser.add_argument("part", choices=parts)
    arguments = parser.parse_args()
    report.print_environment()
    _, seconds = report.timed(parts[arguments.part], str(arguments.data))
    print(f"\nThe run took {seconds / 60:.0f} minutes.")


if __name__ == "__main__":
    main()
