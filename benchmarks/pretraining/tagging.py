"""Pretrain a tiny model on Wikipedia with each objective, and teach it to tag Wikipedia's entities from 200 rows.

Each model takes the learning rate that is best on the validation rows. Intervals resample the test rows, the same for
both sides of a gap, and the samples of training rows.
"""

from functools import partial
from itertools import product

import numpy as np

from benchmarks.common import commands, report
from benchmarks.common.data import write_rows
from benchmarks.pretraining.objectives import NO_PRETRAINING, SLOWEST_FIRST, VARIANTS, bootstrap, format_draws, pretrain
from benchmarks.teaching import samples
from maskwright.config.pretraining import OBJECTIVES
from maskwright.eval.metrics.predictions import f1, matches

LEARNING_RATES, STEPS = (1e-3, 3e-3), 120


def fine_tune(work, rows, case):
    """Return the counts for F1 of each held-out row."""
    variant, rate, sample, split = case
    objective, *flags = VARIANTS[variant]
    folder = work / f"tags-{variant.replace(' ', '-').replace(',', '')}-{rate}-{sample}-{split}"
    files = work / f"wikigold-{sample}.jsonl", "--validation", work / f"wikigold-{split}.jsonl"
    flags += "--kind", "tag", "--recipe", "plain", "--model", work / objective, "--seed", sample
    flags += "--max-steps", STEPS, "--learning-rate", rate
    predicted = commands.train_and_evaluate(folder, "task", *files, *flags)["items"]
    true = ([(span["start"], span["end"], span["label"]) for span in row["entities"]] for row in rows[split])
    return matches((list(map(tuple, spans)) for spans in predicted), true)


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("--jobs", type=int, default=1, help=commands.JOBS_HELP)
    parser.add_argument("--steps", type=int, default=3000, help="pretraining steps, of 1,024 tokens each")
    parser.add_argument("--samples", type=int, default=3, help="disjoint samples of training rows, up to 5")
    parser.add_argument("--objectives", nargs="+", choices=OBJECTIVES, default=OBJECTIVES, help="those to compare")
    arguments = parser.parse_args()
    objectives = [name for name in SLOWEST_FIRST if name in (*arguments.objectives, "none")]
    variants = [name for name, (objective, *_) in VARIANTS.items() if objective in objectives]
    work, chosen = arguments.work, range(arguments.samples)
    report.print_environment()
    work.mkdir(exist_ok=True)
    commands.in_parallel(partial(pretrain, arguments.data, work, arguments.steps), objectives, arguments.jobs)
    wikigold = samples.load(arguments.data, "wikigold")
    rows = {**dict(enumerate(wikigold.samples)), "validation": wikigold.validation, "test": wikigold.test}
    for name, own in rows.items():
        write_rows(work / f"wikigold-{name}.jsonl", own)
    run_all = partial(commands.in_parallel, partial(fine_tune, work, rows), jobs=arguments.jobs)
    tuning = run_all(list(product(variants, LEARNING_RATES, [0], ["validation"])))
    rates = {name: max(LEARNING_RATES, key=lambda rate: f1(tuning[name, rate, 0, "validation"])) for name in variants}
    tested = run_all([(name, rate, sample, "test") for name, rate in rates.items() for sample in chosen])
    scores = {  # every model gets the same draws of samples, so that gaps are paired
        name: bootstrap(f1, [tested[name, rate, sample, "test"] for sample in chosen], np.random.default_rng(0))
        for name, rate in rates.items()
    }
    report.print_header("Objective", "Learning rate", "F1", "Gap to no pretraining", "Gap to its own attention")
    for name, own in scores.items():
        others = NO_PRETRAINING, name.partition(",")[0]
        gaps = ("" if other == name else format_draws(own - scores[other], signed=True) for other in others)
        report.print_row(name, rates[name], format_draws(own), *gaps)


if __name__ == "__main__":
    main()
