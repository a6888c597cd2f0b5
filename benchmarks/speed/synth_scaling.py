"""How the time and peak memory of `synth` grow with its input. The model is tiny, so that file handling dominates."""

import json
import random
import tempfile
from pathlib import Path

import maskwright
from benchmarks.common import commands, report
from tests import tiny

ROW_COUNTS = 10_000, 100_000
TEXT_LENGTHS = 50_000, 500_000  # characters


def random_sentence(rng):
    return " ".join(rng.choices(tiny.WORDS[:150], k=6)).capitalize() + "."


def measure_rows(folder, model, rng, extension, count):
    rows, source, output = folder / "rows.jsonl", folder / f"in.{extension}", folder / f"out.{extension}"
    with rows.open("w") as file:
        for number in range(count):
            row = {"id": number, "text": random_sentence(rng), "spans": [{"start": 0, "end": 1, "label": "X"}]}
            file.write(json.dumps(row) + "\n")
    maskwright.synthesize(rows, source, model=model, rate=0, spans_column="spans", force=True)  # converts the format
    return commands.measure(
        "synth", source, "-o", output, "--model", model, "--force", "--spans-column", "spans", "--goal", "free"
    )


def measure_long_text(folder, model, rng, length):
    source = folder / "text.txt"
    source.write_text(" ".join(random_sentence(rng) for _ in range(length // 20))[:length])
    return commands.measure("synth", source, "-o", folder / "out.txt", "--model", model, "--force", "--goal", "free")


def print_growth(name, small, large):
    report.print_row(
        name,
        f"{small.seconds:.1f} to {large.seconds:.1f}",
        f"{large.seconds / small.seconds:.1f}×",
        f"{small.peak_megabytes:.0f} to {large.peak_megabytes:.0f}",
        f"{large.peak_megabytes / small.peak_megabytes - 1:+.1%}",
    )


def main():
    parser = report.make_parser(__doc__, data=False)
    parser.add_argument("--formats", nargs="*", default=["jsonl"], help="file extensions, such as csv or parquet")
    arguments = parser.parse_args()
    report.print_environment()
    report.print_header("Input", "Seconds", "Growth in time", "Peak MB", "Growth in memory")
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model = tiny.save(folder / "model", "roberta", positions=514)
        for extension in arguments.formats:
            runs = [measure_rows(folder, model, rng, extension, count) for count in ROW_COUNTS]
            print_growth("{:,} to {:,} rows, {}".format(*ROW_COUNTS, extension), *runs)
        runs = [measure_long_text(folder, model, rng, length) for length in TEXT_LENGTHS]
        print_growth("One text, {:,} to {:,} characters".format(*TEXT_LENGTHS), *runs)


if __name__ == "__main__":
    main()
