"""The pretraining objectives at the tiny size, on as many tokens each, and then on three tasks of GLUE.

A task's figure is the mean over seeds. Intervals resample the validation rows, the same for both sides of a gap, and
the fine-tuning seeds. Each objective is pretrained once.
"""

from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.common import commands, report
from benchmarks.common.data import read_split
from maskwright.config.pretraining import OBJECTIVES
from maskwright.eval.metrics import tasks as metrics
from maskwright.eval.metrics.intervals import DRAWS, around

PRETRAINING = "--size", "tiny", "--batch-size", 8, "--learning-rate", 1e-3, "--warmup", 0.06
FINE_TUNING = "--batch-size", 32, "--learning-rate", 3e-4
TASKS = {
    "glue_sst2": ("classify", metrics.accuracy),
    "glue_mrpc": ("classify", metrics.accuracy),
    "glue_stsb": ("regress", metrics.spearman),
}
EPOCHS = {"glue_sst2": 2, "glue_mrpc": 1, "glue_stsb": 1}  # what two cores can afford
NONE = "No pretraining"
ABLATIONS = {f"{objective}, full attention": (objective, "--attention", "full") for objective in ("unidir", "bidir")}
UNTRAINED = "--objective", "mlm", "--max-steps", 1, "--learning-rate", 1e-20  # the weights that every run starts from
ARMS = {NONE: ("none",), **{objective: (objective,) for objective in OBJECTIVES}, **ABLATIONS}
SLOWEST_FIRST = sorted([*OBJECTIVES, "none"], key=lambda objective: (objective != "bidir", objective != "unidir"))


def pretrained(data, work, steps, objective):
    if not (work / objective / "training.json").exists():
        files = data / "wikipedia/train.jsonl.gz", "--validation", data / "wikipedia/validation.jsonl.gz"
        flags = UNTRAINED if objective == "none" else (*PRETRAINING, "--objective", objective, "--max-steps", steps)
        commands.run("train", "pretrain", *files, "-o", work / objective, "--packed", work / "packed", *flags)
    return commands.record(work / objective)["outcome"]


def predictions(data, work, epochs, case):
    """Rows of [predicted, true]."""
    seed, task, arm = case
    (objective, *flags), folder = ARMS[arm], work / f"{task}-{arm.replace(' ', '-').replace(',', '')}-{seed}"
    files = data / task / "train.jsonl.gz", "--validation", data / task / "validation.jsonl.gz"
    flags += "--kind", TASKS[task][0], "--model", work / objective, "--seed", seed, "--epochs", epochs or EPOCHS[task]
    found = commands.judged(folder, "task", *files, *FINE_TUNING, *flags)["items"]
    return np.array([found, [row["label"] for row in read_split(data, f"{task}/validation")]], dtype=float).T


def resampled(statistic, runs, own):
    """The figure, and then its bootstrap draws. Every arm gets the same rows, and `own` draws of its seeds."""
    rows = np.random.default_rng(len(runs[0])).integers(len(runs[0]), size=(DRAWS, len(runs[0])))
    scores = np.array([[statistic(run[chosen]) for run in runs] for chosen in [slice(None), *rows]])
    seeds = own.integers(len(runs), size=(DRAWS, len(runs)))
    return np.array([scores[0].mean(), *np.take_along_axis(scores[1:], seeds, 1).mean(1)])


def shown(values, signed=False):
    return around(values[0], values[1:]).show(1, signed)


def main():
    parser = commands.parser(__doc__)
    parser.add_argument("--steps", type=int, default=3000, help="of pretraining, each of 1,024 tokens")
    parser.add_argument("--epochs", type=float, help="of fine-tuning, for every task")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--ablations", action="store_true", help="also fine-tune one-way models with full attention")
    arguments = parser.parse_args()
    data, work, seeds = arguments.data, Path(arguments.work), range(arguments.seeds)
    arms = [arm for arm in ARMS if arguments.ablations or arm not in ABLATIONS]
    report.print_setting()
    work.mkdir(exist_ok=True)
    outcomes = commands.side_by_side(partial(pretrained, data, work, arguments.steps), SLOWEST_FIRST, arguments.jobs)
    report.print_header("Objective", "Its validation loss, before", "After")
    for objective in OBJECTIVES:
        report.print_row(objective, *(f"{outcomes[objective][name]:.2f}" for name in ("loss_before", "best_loss")))

    cases = list(product(seeds, TASKS, arms))
    found = commands.side_by_side(partial(predictions, data, work, arguments.epochs), cases, arguments.jobs)
    own = np.random.default_rng(0)
    scores = {
        arm: np.array([resampled(TASKS[task][1], [found[seed, task, arm] for seed in seeds], own) for task in TASKS])
        for arm in arms
    }
    report.print_header("Objective", *TASKS, "Mean", "Against none", "Against `mlm`")
    for arm, own_scores in scores.items():
        gaps = ("" if other == arm else shown((own_scores - scores[other]).mean(0), True) for other in (NONE, "mlm"))
        report.print_row(arm, *map(shown, own_scores), shown(own_scores.mean(0)), *gaps)


if __name__ == "__main__":
    main()
