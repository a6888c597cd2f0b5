"""Training speed of each pretraining objective at the tiny size, and the share of the time spent waiting for data.

The objectives take turns, one at a time.
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import commands, report
from benchmarks.common.data import read_texts, write_rows
from benchmarks.pretraining.objectives import PRETRAINING
from maskwright.config.pretraining import OBJECTIVES


def main():
    parser = report.make_parser(__doc__)
    parser.add_argument("--steps", type=int, default=32, help="steps in each round, of 1,024 tokens each")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    report.print_environment()
    rates, waits = ({objective: [] for objective in OBJECTIVES} for _ in range(2))
    with tempfile.TemporaryDirectory() as name:
        work, held_out = Path(name), read_texts(arguments.data, "wikipedia/validation")[0][:1000]
        write_rows(work / "held.jsonl", [{"text": held_out}])
        files = arguments.data / "wikipedia/train.jsonl.gz", "--validation", work / "held.jsonl", "-o", work / "model"
        for objective in OBJECTIVES * arguments.rounds:
            flags = "--objective", objective, "--max-steps", arguments.steps, "--packed", work / "packed", "--force"
            commands.run("train", "pretrain", *files, *PRETRAINING, *flags)
            record = commands.training_record(work / "model")
            rates[objective].append(record["outcome"]["rows_a_second"] * record["settings"]["sequence_length"])
            waits[objective].append(record["outcome"]["waiting"])
    report.print_header(
        "Objective", "Tokens per second (range of rounds)", "Relative to `mlm`", "Time spent waiting for data"
    )
    for objective, speeds in rates.items():
        rate = f"{np.mean(speeds):,.0f} ({min(speeds):,.0f} to {max(speeds):,.0f})"
        ratio = sum(speeds) / sum(rates["mlm"])
        report.print_row(f"`{objective}`", rate, f"{ratio:.2f}", f"{np.mean(waits[objective]):.1%}")


if __name__ == "__main__":
    main()
