"""How good a classifier and a tagger 200 labelled rows give, with `train task` and with `synth --goal train`.

Every student's settings are chosen on validation rows. The whole takes many hours, so --methods and --sets run a part,
and the tables show whatever the work folder has.
"""

from contextlib import suppress
from pathlib import Path

import numpy as np

from benchmarks.common import report
from benchmarks.peers import launch
from benchmarks.teaching import samples
from benchmarks.teaching.runs import NotMeasured, Runs
from maskwright.eval.metrics.intervals import DRAWS, with_interval
from maskwright.eval.metrics.predictions import f1

STUDENTS, ROWS = ("minilm", "linear"), ("control", "variants", "unlabelled", "nlpaug")
METHODS = ["train-task", "teacher", "setfit", *(f"{student}-{rows}" for student in STUDENTS for rows in ROWS)]
COMPARISONS = [
    ("train-task", "minilm-control"),
    ("train-task", "setfit"),
    *((f"{student}-{rows}", f"{student}-control") for student in STUDENTS for rows in ROWS[1:]),
    *((f"{student}-variants", f"{student}-nlpaug") for student in STUDENTS),
]


def results(runs, method, count):
    """[samples, test rows, 3], or None unless all samples are measured."""
    if method != "setfit" or runs.name in samples.CLASSIFICATION:
        with suppress(NotMeasured):
            return np.array([runs.result(method, sample) for sample in range(count)])
    return None


def draws(counts, name):
    """The mean F1, and then its bootstrap draws. All methods of a data set get the same samples and rows in a draw."""
    rng, sizes = np.random.default_rng(list(name.encode())), counts.shape[:2]
    picks = [[np.arange(size) for size in sizes]] + [[rng.choice(size, size) for size in sizes] for _ in range(DRAWS)]
    return np.array([np.mean([f1(counts[sample, rows]) for sample in chosen]) for chosen, rows in picks])


def print_line(title, tables, signed):
    if any(table is not None for table in tables):
        mean = None if any(table is None for table in tables) else np.mean(tables, 0)
        shown = ("" if t is None else with_interval(t[0], t[1:]).show(1, signed) for t in [*tables, mean])
        report.print_row(title, *shown)


def print_tables(title, sets, count):
    scores = {}
    for method in METHODS:
        found = [results(runs, method, count) for runs in sets]
        scores[method] = [None if c is None else draws(c, runs.name) for c, runs in zip(found, sets, strict=True)]
    report.print_header(title, *(runs.name for runs in sets), "Mean")
    for method in METHODS:
        print_line(method, scores[method], False)
    for first, second in COMPARISONS:
        gaps = [None if a is None or b is None else a - b for a, b in zip(scores[first], scores[second], strict=True)]
        print_line(f"{first} − {second}", gaps, True)


def main():
    parser = report.make_parser(__doc__, work=True)
    names = [*samples.CLASSIFICATION, *samples.TAGGING]
    parser.add_argument("--sets", nargs="*", choices=names, default=names, help="the data sets to measure on")
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=METHODS, help="none only prints the tables")
    parser.add_argument("--samples", type=int, choices=range(1, samples.SAMPLES + 1), default=3)
    parser.add_argument("--nlpaug", metavar="PYTHON", help=launch.NLPAUG_HELP)
    parser.add_argument("--setfit", metavar="PYTHON", help=launch.SETFIT_HELP)
    parser.add_argument("--kept", type=Path, metavar="FILE", help="an .npz of all results, to go on from and add to")
    arguments = parser.parse_args()
    report.print_environment()
    arguments.work.mkdir(exist_ok=True)
    for name, counts in np.load(arguments.kept).items() if arguments.kept and arguments.kept.exists() else ():
        np.save(arguments.work / f"{name}.npy", counts.astype(int))
    sets = {name: Runs(name, arguments) for name in names}
    for method in arguments.methods:
        for name in arguments.sets:
            results(sets[name], method, arguments.samples)
    if arguments.kept:
        kept = {path.stem: np.load(path).astype(np.uint8) for path in sorted(arguments.work.glob("*.npy"))}
        np.savez_compressed(arguments.kept, **kept)
    for runs in sets.values():
        runs.computes = False
    for title, own in (("Accuracy", samples.CLASSIFICATION), ("F1", samples.TAGGING)):
        print_tables(title, [sets[name] for name in own], arguments.samples)


if __name__ == "__main__":
    main()
