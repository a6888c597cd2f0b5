"""Words written a second by each goal of `synth`, on labelled sentences. The whole command is timed, with start-up."""

import random
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import commands, report
from benchmarks.common.data import read_rows, sst2_sentences, write_rows

FLAGS = {"paraphrase": (), "free": (), "share": (), "train": ("--label-column", "label")}


def run_goal(goal, rows):
    """The words written a second, and the peak memory in megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")
        write_rows(source, rows)
        run = commands.measure("synth", source, "-o", output, "--goal", goal, *FLAGS[goal])
        return sum(len(row["text"].split()) for row in read_rows(output)) / run.seconds, run.peak_megabytes


def main():
    parser = report.make_parser(__doc__)
    parser.add_argument("--sentences", type=int, default=400, help="of SST-2")
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    report.print_environment()
    rows = random.Random(0).sample(sst2_sentences(arguments.data, "validation"), arguments.sentences)
    for goal in FLAGS:  # download and prepare the models
        run_goal(goal, rows[:20])
    runs = np.array([[run_goal(goal, rows) for goal in FLAGS] for _ in range(arguments.rounds)])
    report.print_header("Goal", "Words written a second (range of rounds)", "Peak MB")
    for goal, (speeds, peaks) in zip(FLAGS, runs.transpose(1, 2, 0), strict=True):
        speed = f"{speeds.mean():.0f} ({speeds.min():.0f} to {speeds.max():.0f})"
        report.print_row(f"`{goal}`", speed, f"{peaks.max():,.0f}")


if __name__ == "__main__":
    main()
