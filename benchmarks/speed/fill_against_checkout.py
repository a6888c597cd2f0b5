"""Time `fill` in this checkout against another's, in the same precision and speed, on the texts of the quality gate.

Each checkout runs in a process of its own, and they take turns. A ratio is the other's time over ours, as a geometric
mean over the rounds, with a 95% t interval. Loading is not timed.
"""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from itertools import product
from pathlib import Path

import numpy as np
import transformers

from benchmarks.common import report
from benchmarks.speed.gate import MODEL, TEXTS, gate_samples
from benchmarks.speed.synth_against_checkout import THIS_CHECKOUT, format_ratio
from maskwright.config.model import PRECISIONS, SPEEDS

WORKER = """
import json, sys, time, maskwright
writer = maskwright.load(sys.argv[1], device="cpu", precision=sys.argv[2], speed=sys.argv[3])
for texts in map(json.loads, sys.stdin):
    started = time.perf_counter()
    writer.fill(texts)
    print(time.perf_counter() - started, flush=True)
"""
BATCHES = {128: 12, 512: 4}  # texts in a round, by their number of tokens


def start_worker(checkout, model, precision, speed):
    command, pipe = [sys.executable, "-c", WORKER, model, precision, speed], subprocess.PIPE
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, text=True)


def time_fill(worker, texts):
    print(json.dumps(texts), file=worker.stdin, flush=True)
    return float(worker.stdout.readline()) / len(texts)


def time_rounds(workers, texts, size, rounds):
    """Seconds for each text, of shape [workers, rounds]. The order of the workers is reversed in every second round."""
    seconds = np.zeros((len(workers), rounds))
    for number in range(rounds):
        start = number * size % len(texts)
        for index, worker in list(enumerate(workers))[:: -1 if number % 2 else 1]:
            seconds[index, number] = time_fill(worker, texts[start : start + size])
    return seconds


def main():
    parser = report.make_parser(__doc__)
    parser.add_argument("checkout", type=Path, help="the root folder of the other checkout")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--precision", choices=PRECISIONS, default="auto")
    parser.add_argument("--speed", choices=SPEEDS, default="balanced")
    parser.add_argument("--splits", nargs="+", default=["mpst/test"])
    parser.add_argument("--rounds", type=int, default=4, help="an even number is fairest")
    arguments = parser.parse_args()
    if not (arguments.checkout / "src/maskwright/__main__.py").exists():
        parser.error(f"{arguments.checkout} has no src/maskwright. Give the root folder of a checkout.")
    report.print_environment()
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
    with ExitStack() as stack:
        workers = [
            stack.enter_context(start_worker(checkout, arguments.model, arguments.precision, arguments.speed))
            for checkout in (THIS_CHECKOUT, arguments.checkout.resolve())
        ]
        for worker in workers:
            time_fill(worker, ["A short [MASK] to warm up with."])
        report.print_header("Split", "Tokens", "Our seconds per text", "The other's", "Our speed (95% interval)")
        for split, length in product(arguments.splits, TEXTS):
            texts = [sample.masked for sample in gate_samples(arguments.data, split, tokenizer, length)]
            ours, theirs = time_rounds(workers, texts, BATCHES[length], arguments.rounds)
            report.print_row(split, length, f"{ours.mean():.2f}", f"{theirs.mean():.2f}", format_ratio(theirs, ours))


if __name__ == "__main__":
    main()
