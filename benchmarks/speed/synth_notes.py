"""Time and peak memory of the `synth` command on a sample of clinical notes, and the time projected for 5,000."""

import random
import tempfile
from pathlib import Path

from benchmarks.common import commands, report
from benchmarks.common.data import read_split, write_rows

PROJECTED_NOTES = 5000


def main():
    parser = report.make_parser(__doc__)
    parser.add_argument("--count", type=int, default=100, help="notes in the sample")
    arguments = parser.parse_args()
    report.print_environment()
    rows = random.Random(0).sample(read_split(arguments.data, "mtsamples/test"), arguments.count)
    with tempfile.TemporaryDirectory() as folder:
        write_rows(source := Path(folder, "in.jsonl"), rows)
        run = commands.measure("synth", source, "-o", Path(folder, "out.jsonl"), "--goal", "free")
    words = sum(len(row["text"].split()) for row in rows)
    hours = run.seconds / len(rows) * PROJECTED_NOTES / 3600
    report.print_header("Notes", "Words", "Seconds", "Words per second", f"Hours for {PROJECTED_NOTES:,}", "Peak MB")
    speed = f"{run.seconds:.0f}", f"{words / run.seconds:.0f}", f"{hours:.1f}"
    report.print_row(len(rows), f"{words:,}", *speed, f"{run.peak_megabytes:.0f}")


if __name__ == "__main__":
    main()
