"""The speed and memory of `deidentify` and `share` beside `paraphrase`, and how those of `share` grow with the rows."""

import random
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import commands, report
from benchmarks.common.data import write_rows
from benchmarks.sharing.corpus import sample
from benchmarks.speed.synth_scaling import print_growth, random_sentence
from maskwright.deidentification.words.gazetteer import names_to_write
from maskwright.text.words import words_of
from tests import tiny

ROW_COUNTS, PEOPLE = (2_000, 20_000), 200
COMMANDS = {
    "paraphrase": ("synth", "--goal", "paraphrase"),
    "deidentify": ("deidentify",),
    "share": ("synth", "--goal", "share"),
}


def run_each(folder, notes):
    write_rows(source := folder / "notes.jsonl", notes)
    return [commands.measure(*command, source, "-o", folder / "out.jsonl", "--force") for command in COMMANDS.values()]


def compare_commands(folder, notes, parts):
    """Each part of the notes is one command, start-up included."""
    run_each(folder, notes[:1])  # download and prepare the models
    by_part = [run_each(folder, notes[part::parts]) for part in range(parts)]
    runs = dict(zip(COMMANDS, zip(*by_part, strict=True), strict=True))
    seconds = {name: np.array([run.seconds for run in own]) for name, own in runs.items()}
    count = sum(len(words_of(note["text"])) for note in notes)
    report.print_header("Goal or command", "Words a second", "Speed over `paraphrase`", "Peak MB")
    for name, own in runs.items():
        speedup = report.format_speedup(seconds["paraphrase"], seconds[name])
        peak = max(run.peak_megabytes for run in own)
        report.print_row(f"`{name}`", f"{count / seconds[name].sum():.0f}", speedup, f"{peak:.0f}")


def measure_rows(folder, models, count):
    """The same people in more rows. The models are tiny, so that the rest of the work shows."""
    rng, names = random.Random(0), names_to_write("last_names", "en", "LATIN")[:PEOPLE]
    texts = (
        f"Mr. {rng.choice(names)} came on {rng.randint(1, 28)} May 2019. {random_sentence(rng)}" for _ in range(count)
    )
    write_rows(folder / "rows.jsonl", ({"id": number, "text": text} for number, text in enumerate(texts)))
    return commands.measure(
        "synth", folder / "rows.jsonl", "-o", folder / "out.jsonl", "--goal", "share", "--force", *models
    )


def main():
    parser = report.make_parser(__doc__)
    parser.add_argument("--notes", type=int, default=60)
    parser.add_argument("--parts", type=int, default=3)
    arguments = parser.parse_args()
    report.print_environment()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compare_commands(folder, sample(arguments.data, "mtsamples/test", arguments.notes, "text"), arguments.parts)
        models = "--model", tiny.save(folder / "model", "roberta"), "--detector", tiny.save_tagger(folder / "tagger")
        report.print_header("Input", "Seconds", "Growth in time", "Peak MB", "Growth in memory")
        runs = [measure_rows(folder, [*models, "--checker", "none"], count) for count in ROW_COUNTS]
        print_growth("{:,} to {:,} rows".format(*ROW_COUNTS), *runs)


if __name__ == "__main__":
    main()
