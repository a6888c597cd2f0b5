"""The whole `synth` command, with its defaults, on a sample of clinical notes, and how long 5,000 would take."""

import random
import tempfile
from pathlib import Path

from benchmarks.common import commands, report
from benchmarks.common.data import read_split, write_rows
from maskwright.config.model import DEFAULT_MODELS

PROJECTED = 5000


def main():
    parser = report.parser(__doc__)
    parser.add_argument("--count", type=int, default=100)
    arguments = parser.parse_args()
    report.print_setting()
    rows = random.Random(0).sample(read_split(arguments.data, "mtsamples/test"), arguments.count)
    with tempfile.TemporaryDirectory() as folder:
        write_rows(source := Path(folder, "in.jsonl"), rows)
        seconds, megabytes = commands.time_synth(source, Path(folder, "out.jsonl"), DEFAULT_MODELS["en"])
    words, hours = sum(len(row["text"].split()) for row in rows), seconds / len(rows) * PROJECTED / 3600
    report.print_header("Notes", "Words", "Seconds", "Words a second", f"Hours for {PROJECTED:,}", "Peak MB")
    report.print_row(
        len(rows), f"{words:,}", f"{seconds:.0f}", f"{words / seconds:.0f}", f"{hours:.1f}", f"{megabytes:.0f}"
    )


if __name__ == "__main__":
    main()
