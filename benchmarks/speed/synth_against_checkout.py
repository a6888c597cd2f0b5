"""Time the `synth` command of this checkout against that of another, on sentences and on clinical notes.

Both run in one Python environment, with the same goal, speed and input. Each round runs both, and the one that goes
first alternates. A ratio is this checkout's figure over the other's, as a geometric mean over the rounds, with a
95% t interval. Wall time includes start-up. Words per second are as the command reports them, after loading the model.
"""

import os
import random
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.common import commands, report
from benchmarks.common.data import read_texts, sst2_sentences, write_rows
from maskwright.config.model import SPEEDS

THIS_CHECKOUT = Path(__file__).resolve().parents[2]
GOALS = ("paraphrase", "free", "share")  # those that need no labels


@dataclass(frozen=True)
class SynthRun:
    seconds: float
    words_per_second: int
    peak_megabytes: float
    output: bytes


def run_synth(python, checkout, texts, flags):
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")
        write_rows(source, [{"text": text} for text in texts])
        measured = commands.measure("synth", source, "-o", output, *flags, environment=environment, python=python)
        speed = re.search(r"([\d,]+)\s+words\s+a\s+second", measured.messages)
        if not speed:
            raise SystemExit(f"`synth` in {checkout} did not report its words a second:\n{measured.messages}")
        return SynthRun(measured.seconds, int(speed[1].replace(",", "")), measured.peak_megabytes, output.read_bytes())


def run_rounds(python, other_checkout, texts, flags, rounds):
    """The runs of this checkout, and those of the other. Alternating the order cancels a steady drift in speed."""
    ours, theirs = [], []
    order = [(THIS_CHECKOUT, ours), (other_checkout, theirs)]
    for _ in range(rounds):
        for checkout, runs in order:
            runs.append(run_synth(python, checkout, texts, flags))
        order.reverse()
    return ours, theirs


def format_ratio(ours, theirs):
    """A t interval is used because the bootstrap's is too narrow with so few rounds."""
    logs = np.log(np.divide(ours, theirs))
    margin = stats.t.ppf(0.975, len(logs) - 1) * stats.sem(logs)
    value, low, high = np.exp([logs.mean(), logs.mean() - margin, logs.mean() + margin])
    return f"{value:.3f} ({low:.3f} to {high:.3f})"


def print_comparison(ours, theirs):
    report.print_header("Measure", "This checkout", "The other", "Ratio (95% interval)")
    measures = {
        "Wall time, seconds": lambda run: run.seconds,
        "Words per second": lambda run: run.words_per_second,
        "Peak memory, MB": lambda run: run.peak_megabytes,
    }
    for name, measure in measures.items():
        values = [list(map(measure, runs)) for runs in (ours, theirs)]
        report.print_row(name, *(f"{stats.gmean(side):,.1f}" for side in values), format_ratio(*values))
    equal = len({run.output for run in ours + theirs}) == 1
    print(f"\nOutputs equal in all runs, byte for byte: {'yes' if equal else 'no'}.")


def main():
    parser = report.make_parser(__doc__)
    parser.add_argument("checkout", type=Path, help="the root folder of the other checkout")
    parser.add_argument("--python", default=sys.executable, help="another environment, such as one with no extras")
    parser.add_argument("--few", type=int, default=10, help="sentences in a run that is mostly start-up; 0 skips it")
    parser.add_argument("--varied", type=int, default=50, help="sentences to write 8 variants of; 0 skips them")
    parser.add_argument("--sentences", type=int, default=150, help="sentences of SST-2; 0 skips them")
    parser.add_argument("--notes", type=int, default=6, help="clinical notes of MTSamples; 0 skips them")
    parser.add_argument("--rounds", type=int, default=4, help="rounds on each corpus; an even number is fairest")
    parser.add_argument("--goal", choices=GOALS, default="paraphrase")
    parser.add_argument("--speed", choices=SPEEDS, default="balanced")
    parser.add_argument("--model", help="a model in place of the default")
    arguments = parser.parse_args()
    other_checkout = arguments.checkout.resolve()
    # Without this check, Python would silently import the installed maskwright.
    if not (other_checkout / "src/maskwright/__main__.py").exists():
        parser.error(f"{arguments.checkout} has no src/maskwright. Give the root folder of a checkout.")
    if arguments.rounds < 2:
        parser.error("An interval needs --rounds 2 or more.")
    report.print_environment()
    flags = ["--goal", arguments.goal, "--speed", arguments.speed]
    flags += ["--model", arguments.model] if arguments.model else []
    sentences = [row["text"] for row in sst2_sentences(arguments.data, "validation")]
    corpora = [
        ("sentences", sentences, arguments.few, []),
        ("sentences", sentences, arguments.sentences, []),
        ("clinical notes", read_texts(arguments.data, "mtsamples/test"), arguments.notes, []),
        ("sentences with -n 8", sentences, arguments.varied, ["-n", "8"]),
    ]
    for checkout in (THIS_CHECKOUT, other_checkout):  # download and prepare the models, and compile the bytecode
        run_synth(arguments.python, checkout, sentences[:1], flags)
    for name, corpus, count, own_flags in corpora:
        if texts := random.Random(0).sample(corpus, min(count, len(corpus))):
            words = sum(len(text.split()) for text in texts)
            print(f"\n{len(texts):,} {name}, {words:,} words, {arguments.rounds} rounds:", flush=True)
            print_comparison(*run_rounds(arguments.python, other_checkout, texts, flags + own_flags, arguments.rounds))


if __name__ == "__main__":
    main()
