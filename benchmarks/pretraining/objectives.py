"""Pretrain a tiny model with each objective on the same number of tokens, and fine-tune it on three GLUE tasks.

A task's figure is the mean over seeds. Intervals resample the validation rows, the same for both sides of a gap, and
the fine-tuning seeds. Each objective is pretrained once.
"""

import os
from functools import partial
from itertools import product

import numpy as np

from benchmarks.common import commands, report
from benchmarks.common.data import read_split
from maskwright.config.pretraining import OBJECTIVES
from maskwright.eval.metrics import tasks as metrics
from maskwright.eval.metrics.intervals import DRAWS, with_interval

PRETRAINING = "--size", "tiny", "--batch-size", 8, "--learning-rate", 1e-3, "--warmup", 0.06
FINE_TUNING = "--batch-size", 32, "--learning-rate", 3e-4
TASKS = {  # the kind of each task, and its metric
    "glue_sst2": ("classify", metrics.accuracy),
    "glue_mrpc": ("classify", metrics.accuracy),
    "glue_stsb": ("regress", metrics.spearman),
}
EPOCHS = {"glue_sst2": 2, "glue_mrpc": 1, "glue_stsb": 1}  # few enough to run on two cores
NO_PRETRAINING = "No pretraining"
ABLATIONS = {f"{objective}, full attention": (objective, "--attention", "full") for objective in ("unidir", "bidir")}
UNTRAINED = "--objective", "mlm", "--max-steps", 1, "--learning-rate", 1e-20  # keeps the initial weights
# Each row of the table: the objective, and then any flags for fine-tuning.
VARIANTS = {NO_PRETRAINING: ("none",), **{objective: (objective,) for objective in OBJECTIVES}, **ABLATIONS}
SLOWEST_FIRST = sorted([*OBJECTIVES, "none"], key=lambda objective: (objective != "bidir", objective != "unidir"))


def pretrain(data, work, steps, objective):
    os.environ.update(commands.KEEP_MEMORY)
    if not commands.is_trained(work / objective):
        files = data / "wikipedia/train.jsonl.gz", "--validation", data / "wikipedia/validation.jsonl.gz"
        flags = UNTRAINED if objective == "none" else (*PRETRAINING, "--objective", objective, "--max-steps", steps)
        commands.run("train", "pretrain", *files, "-o", work / objective, "--packed", work / "packed", *flags)
    return commands.training_record(work / objective)["outcome"]


def fine_tune(data, work, epochs, case):
    """Return a row of [predicted, true] for each validation example."""
    seed, task, variant = case
    objective, *flags = VARIANTS[variant]
    folder = work / f"{task}-{variant.replace(' ', '-').replace(',', '')}-{seed}"
    files = data / task / "train.jsonl.gz", "--validation", data / task / "validation.jsonl.gz"
    flags += "--recipe", "plain"
    flags += "--kind", TASKS[task][0], "--model", work / objective, "--seed", seed, "--epochs", epochs or EPOCHS[task]
    predictions = commands.train_and_evaluate(folder, "task", *files, *FINE_TUNING, *flags)["items"]
    return np.array([predictions, [row["label"] for row in read_split(data, f"{task}/validation")]], dtype=float).T


def bootstrap(statistic, runs, seed_rng):
    """The mean score over seeds, followed by its bootstrap draws.

    Rows are resampled identically in every call, so that gaps are paired. Seeds are resampled with `seed_rng`.
    """
    rows = np.random.default_rng(len(runs[0])).integers(len(runs[0]), size=(DRAWS, len(runs[0])))
    scores = np.array([[statistic(run[chosen]) for run in runs] for chosen in [slice(None), *rows]])
    seeds = seed_rng.integers(len(runs), size=(DRAWS, len(runs)))
    return np.array([scores[0].mean(), *np.take_along_axis(scores[1:], seeds, 1).mean(1)])


def format_draws(values, signed=False):
    return with_interval(values[0], values[1:]).show(1, signed)


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("--jobs", type=int, default=1, help=commands.JOBS_HELP)
    parser.add_argument("--steps", type=int, default=3000, help="pretraining steps, of 1,024 tokens each")
    parser.add_argument("--epochs", type=float, help="fine-tuning epochs for every task")
    parser.add_argument("--seeds", type=int, default=3, help="fine-tuning seeds")
    parser.add_argument(
        "--ablations", action="store_true", help="also fine-tune `unidir` and `bidir` with full attention"
    )
    arguments = parser.parse_args()
    data, work, seeds = arguments.data, arguments.work, range(arguments.seeds)
    variants = [variant for variant in VARIANTS if arguments.ablations or variant not in ABLATIONS]
    report.print_environment()
    work.mkdir(exist_ok=True)
    outcomes = commands.in_parallel(partial(pretrain, data, work, arguments.steps), SLOWEST_FIRST, arguments.jobs)
    report.print_header("Objective", "Validation loss before", "Validation loss after")
    for objective in OBJECTIVES:
        report.print_row(objective, *(f"{outcomes[objective][name]:.2f}" for name in ("loss_before", "best_loss")))

    cases = list(product(seeds, TASKS, variants))
    predictions = commands.in_parallel(partial(fine_tune, data, work, arguments.epochs), cases, arguments.jobs)
    seed_rng = np.random.default_rng(0)
    scores = {}
    for variant in variants:
        runs = {task: [predictions[seed, task, variant] for seed in seeds] for task in TASKS}
        scores[variant] = np.array([bootstrap(metric, runs[task], seed_rng) for task, (_, metric) in TASKS.items()])
    report.print_header("Objective", *TASKS, "Mean", "Gap to no pretraining", "Gap to `mlm`")
    for variant, task_scores in scores.items():
        gaps = (
            "" if other == variant else format_draws((task_scores - scores[other]).mean(0), signed=True)
            for other in (NO_PRETRAINING, "mlm")
        )
        report.print_row(variant, *map(format_draws, task_scores), format_draws(task_scores.mean(0)), *gaps)


if __name__ == "__main__":
    main()
