"""How the time and peak memory of `synth` grow with the input. The model is tiny, so that the files dominate."""

import json
import random
import tempfile
from pathlib import Path

import maskwright
from benchmarks.common import commands, report
from tests import tiny


def sentence(draw):
    return " ".join(draw.choices(tiny.WORDS[:150], k=6)).capitalize() + "."


def print_growth(name, small, large):
    times, memories = f"{small[0]:.1f} to {large[0]:.1f}", f"{small[1]:.0f} to {large[1]:.0f}"
    report.print_row(name, times, f"{large[0] / small[0]:.1f}×", memories, f"{large[1] / small[1] - 1:+.1%}")


def main():
    parser = report.parser(__doc__, data=False)
    parser.add_argument("--formats", nargs="*", default=["jsonl"], help="also csv, parquet and so on")
    arguments = parser.parse_args()
    report.print_setting()
    report.print_header("Input", "Seconds", "Growth", "Peak MB", "Growth")
    draw = random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model = tiny.save(folder / "model", "roberta", positions=514)
        for extension in arguments.formats:
            runs = []
            for count in (10_000, 100_000):
                rows = (
                    {"id": i, "text": sentence(draw), "spans": [{"start": 0, "end": 1, "label": "X"}]}
                    for i in range(count)
                )
                with (folder / "rows.jsonl").open("w") as file:
                    file.writelines(json.dumps(row) + "\n" for row in rows)
                source = folder / f"in.{extension}"
                maskwright.synthesize(
                    folder / "rows.jsonl", source, model=model, rate=0, spans_column="spans", force=True
                )
                runs.append(commands.time_synth(source, folder / f"out.{extension}", model, "--spans-column", "spans"))
            print_growth(f"10,000 to 100,000 rows, {extension}", *runs)
        runs = []
        for length in (50_000, 500_000):
            (folder / "text.txt").write_text(" ".join(sentence(draw) for _ in range(length // 20))[:length])
            runs.append(commands.time_synth(folder / "text.txt", folder / "out.txt", model))
        print_growth("One text, 50,000 to 500,000 characters", *runs)


if __name__ == "__main__":
    main()
