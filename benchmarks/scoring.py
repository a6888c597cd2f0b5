"""Pseudo-log-likelihood against minicons (Misra 2022): agreement, speed, and the memory for one long text."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import maskwright
from benchmarks import report, samples
from maskwright.config.model import DEFAULT_MODELS
from maskwright.model.loading import load_tokenizer

SENTENCES, LONG = 50, 500
PRECISIONS = "fp32", "int8"
METRICS = {"pll": "original", "pll-word": "within_word_l2r"}


def minicons(python, model, texts):
    job = json.dumps({"model": model, "texts": texts, "runs": {name: [metric, 1] for name, metric in METRICS.items()}})
    command = [python, Path(__file__).with_name("minicons_peer.py")]
    return json.loads(subprocess.run(command, input=job, stdout=subprocess.PIPE, text=True, check=True).stdout)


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
        articles = samples.texts_of(arguments.data, "wikipedia/validation")
        text = samples.masked_samples(articles, tokenizer, LONG + 2, 1)[0].original
        print(f"\nA text of {LONG} tokens: {peak_gigabytes(arguments.model, text):.2f} GB at the peak.")
    if arguments.only == "memory":
        return
    texts = [row["sentence1"] for row in samples.read_rows(arguments.data, "glue_mrpc/validation")[:SENTENCES]]
    theirs = minicons(arguments.python, arguments.model, texts)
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
