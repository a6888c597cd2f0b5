"""Pseudo-log-likelihood against minicons (Misra 2022): agreement, speed, and the memory for one long text."""

import numpy as np

import maskwright
from benchmarks.common import commands, report
from benchmarks.common.data import masked_samples, read_split, read_texts
from benchmarks.peers import launch
from maskwright.config.model import DEFAULT_MODELS
from maskwright.model.loading import load_tokenizer

SENTENCES, LONG_TEXT_TOKENS = 50, 500
SPEEDS = {"fp32": "exact", "int8": "balanced"}  # by precision
METRICS = {"pll": "original", "pll-word": "within_word_l2r"}  # our methods, and their names in minicons


def main():
    parser = report.make_parser(__doc__)
    parser.add_argument("python", help=launch.MINICONS_HELP)
    parser.add_argument("--model", default=DEFAULT_MODELS["en"])
    parser.add_argument("--only", choices=["speed", "memory"])
    arguments = parser.parse_args()
    report.print_environment()
    if arguments.only != "speed":
        tokenizer = load_tokenizer(arguments.model)
        articles = read_texts(arguments.data, "wikipedia/validation")
        text = masked_samples(articles, tokenizer, LONG_TEXT_TOKENS + 2, 1)[0].original
        gigabytes = commands.measure("score", text, "--model", arguments.model).peak_kilobytes / 1e6
        print(f"\nPeak memory for a text of {LONG_TEXT_TOKENS} tokens: {gigabytes:.2f} GB.")
    if arguments.only == "memory":
        return
    texts = [row["sentence1"] for row in read_split(arguments.data, "glue_mrpc/validation")[:SENTENCES]]
    peer_results = launch.minicons(arguments.python, arguments.model, texts, METRICS)
    report.print_header("Method", "Precision", "Largest difference, nats", "minicons, s", "maskwright, s", "Speed")
    for precision, speed in SPEEDS.items():
        writer = maskwright.load(arguments.model, device="cpu", precision=precision, speed=speed)
        writer.score(texts[0])  # warm-up
        for method, peer in peer_results.items():
            scores, seconds = report.timed(writer.score, texts, method=method)
            difference = np.abs(np.subtract(scores, peer["scores"])).max()
            times = f"{peer['seconds']:.1f}", f"{seconds:.1f}", f"{peer['seconds'] / seconds:.2f}×"
            report.print_row(f"`{method}`", precision, f"{difference:.4f}", *times)


if __name__ == "__main__":
    main()
