"""The evidence for the defaults of `free`: its speed, share of changed words and fluency, by model and setting."""

from functools import partial

import numpy as np

import maskwright
from benchmarks.common import quality, report
from benchmarks.common.data import read_split
from maskwright.text.words import count_words

SPLITS = ["bc5cdr/validation", "wikipedia/validation", "mpst/train", "xsum/validation"]
MODELS = [
    "FacebookAI/roberta-base",
    "distilbert/distilroberta-base",
    "answerdotai/ModernBERT-base",
    "google-bert/bert-base-cased",
    "distilbert/distilbert-base-uncased",
]
SETTINGS = [
    *({"novelty": novelty} for novelty in (0, 0.99, 1)),
    {"temperature": 0},
    {"temperature": 1, "top_p": 1},
    {"refine": 1},
]
# In fp32, so that the arithmetic is the same on every CPU.
load_writer = partial(maskwright.load, precision="fp32", speed="balanced")


def openings(data, count):
    """The first 80 words of `count` texts from each split, cut back to the end of a sentence."""
    texts = []
    for split in SPLITS:
        for row in read_split(data, split)[:count]:
            opening = " ".join((row.get("text") or row["source"]).split()[:80])
            texts.append(opening[: opening.rfind(". ") + 1] or opening)
    return texts


def summarise(rows):
    """The percent of words changed, the percent rise in perplexity, and the surprisal added per changed word."""
    changed, words, nats_before, tokens_before, nats_after, tokens_after = rows.sum(0)
    perplexity_ratio = np.exp(nats_after / tokens_after - nats_before / tokens_before)
    return 100 * changed / words, 100 * (perplexity_ratio - 1), np.log(perplexity_ratio) * tokens_before / changed


def measure(name, rewrite, texts, surprisals):
    rewrite(texts[:2])  # warm-up
    results, seconds = report.timed(rewrite, texts)
    triples = zip(texts, surprisals, results, strict=True)
    rows = np.array(
        [[*count_words(text, result.edits), *old, *quality.surprisal(result.text)] for text, old, result in triples]
    )
    figures = zip(summarise(rows), *quality.interval(summarise, rows), (".0f", ".0f", ".2f"), strict=True)
    cells = (f"{value:{spec}} ({low:{spec}} to {high:{spec}})" for value, low, high, spec in figures)
    report.print_row(name, f"{rows[:, 1].sum() / seconds:.0f}", *cells)


def main():
    parser = report.make_parser(__doc__)
    parser.add_argument("--count", type=int, default=8, help="texts from each of four splits")
    arguments = parser.parse_args()
    report.print_environment()
    texts = openings(arguments.data, arguments.count)
    surprisals = [quality.surprisal(text) for text in texts]
    columns = "Words per second", "Words changed, %", "Perplexity added, %", "Nats added per change"
    report.print_header("Model", *columns)
    for model in MODELS:
        measure(model, partial(load_writer(model).rewrite, goal="free"), texts, surprisals)
    report.print_header("Setting", *columns)
    writer = load_writer()
    for options in SETTINGS:
        name = ", ".join(f"`{option}={value}`" for option, value in options.items())
        measure(name, partial(writer.rewrite, goal="free", **options), texts, surprisals)


if __name__ == "__main__":
    main()
