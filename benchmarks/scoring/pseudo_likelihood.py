"""Pseudo-log-likelihood against minicons (Misra 2022): agreement, speed, and the memory for one long text."""

import os
import subprocess
import sys

import numpy as np

import maskwright
from benchmarks.common import report
from benchmarks.common.data import masked_samples, read_split, texts_of
from benchmarks.peers import launch
from maskwright.config.model import DEFAULT_MODELS
from maskwright.model.loading import load_tokenizer

SENTENCES, LONG = 50, 500
PRECISIONS = "fp32", "int8"
METRICS = {"pll": "original", "pll-word": "within_word_l2r"}


def peak_gigabytes(model, text):
    """Of the command, in a process of its own."""
    process = subprocess.Popen([sys.executable, "-m", "maskwright", "score", text, "--model", model], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("The command failed.")
    return usage.ru_maxrss / 1e6


def main():
    parser = report.parser(__doc__)
    parser.add_argument("python", help="a Python that has minicons and transformers 4.57")
    parser.add_argument("--model", default=DEFAULT_MODELS["en"])
    parser.add_argument("--only", choices=["speed", "memory"])
    arguments = parser.parse_args()
    report.print_setting()
    if arguments.only != "speed":
        tokenizer = load_tokenizer(arguments.model)
        articles = texts_of(arguments.data, "wikipedia/validation")
        text = masked_samples(articles, tokenizer, LONG + 2, 1)[0].original
        print(f"\nA text of {LONG} tokens: {peak_gigabytes(arguments.model, text):.2f} GB at the peak.")
    if arguments.only == "memory":
        return
    texts = [row["sentence1"] for row in read_split(arguments.data, "glue_mrpc/validation")[:SENTENCES]]
    theirs = launch.minicons(arguments.python, arguments.model, texts, METRICS)
    report.print_header("Method", "Precision", "Largest difference, nats", "minicons, s", "maskwright, s", "Speed")
    for precision in PRECISIONS:
        writer = maskwright.load(arguments.model, device="cpu", precision=precision)
        writer.score(texts[0])
        for method, peer in theirs.items():
            scores, seconds = report.timed(writer.score, texts, method=method)
            difference = np.abs(np.subtract(scores, peer["scores"])).max()
            times = f"{peer['seconds']:.1f}", f"{seconds:.1f}", f"{peer['seconds'] / seconds:.2f}×"
            report.print_row(f"`{method}`", precision, f"{difference:.4f}", *times)


if __name__ == "__main__":
    main()
