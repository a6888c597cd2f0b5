"""What the defaults of `rewrite` rest on: each model's quality and speed, and what novelty and temperature buy."""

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
load = partial(maskwright.load, precision="fp32", speed="balanced")  # the same arithmetic on every CPU


def openings(data, count):
    """About 80 words from the start of `count` texts of each split, to the end of a sentence."""
    texts = []
    for split in SPLITS:
        for row in read_split(data, split)[:count]:
            opening = " ".join((row.get("text") or row["source"]).split()[:80])
            texts.append(opening[: opening.rfind(". ") + 1] or opening)
    return texts


def summarise(rows):
    """Percent of the words changed, percent more perplexity, and nats of surprise added for each changed word."""
    changed, words, before, tokens_before, after, tokens_after = rows.sum(0)
    perplexity = np.exp(after / tokens_after - before / tokens_before)
    return 100 * changed / words, 100 * (perplexity - 1), np.log(perplexity) * tokens_before / changed


def measure(name, rewrite, texts, surprises):
    rewrite(texts[:2])
    results, seconds = report.timed(rewrite, texts)
    triples = zip(texts, surprises, results, strict=True)
    rows = np.array(
        [[*count_words(text, result.edits), *old, *quality.surprise(result.text)] for text, old, result in triples]
    )
    figures = zip(summarise(rows), *quality.interval(summarise, rows), ("{:.0f}", "{:.0f}", "{:.2f}"), strict=True)
    cells = (f"{form} ({form} to {form})".format(value, low, high) for value, low, high, form in figures)
    report.print_row(name, f"{rows[:, 1].sum() / seconds:.0f}", *cells)


def main():
    parser = report.parser(__doc__)
    parser.add_argument("--count", type=int, default=8, help="texts from each of four splits")
    arguments = parser.parse_args()
    report.print_setting()
    texts = openings(arguments.data, arguments.count)
    surprises = [quality.surprise(text) for text in texts]
    figures = "Words a second", "Words changed, %", "Perplexity added, %", "Nats added per change"
    report.print_header("Model", *figures)
    for model in MODELS:
        measure(model, load(model).rewrite, texts, surprises)
    report.print_header("Setting", *figures)
    writer = load()
    for options in SETTINGS:
        name = ", ".join(f"`{option}={value}`" for option, value in options.items())
        measure(name, partial(writer.rewrite, **options), texts, surprises)


if __name__ == "__main__":
    main()
