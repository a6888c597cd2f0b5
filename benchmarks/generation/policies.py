"""The policies of `generate` on dialogue summaries, and their quality against their time as steps and beams grow."""

from itertools import pairwise
from pathlib import Path

import numpy as np

import maskwright
from benchmarks.common import report
from benchmarks.generation.corpus import BASE, NAMES, Pairs, Scores, examples_seen

ROWS, TIMED = 200, 8
MINUTES = {"generator": 20, "prefer": 5}


def arm(policy, model="generator", length_beam=1, **options):
    return model, {"policy": policy, "length_beam": length_beam, **options}


ARMS = {
    "Mask-Predict, 10 steps": arm("mask-predict"),
    "Token beam, 3 beams": arm("token-beam"),
    "Path selection, 3 beams": arm("path-selection"),
    "Path selection*, 3 beams": arm("path-selection", "prefer"),
    "Mask-Predict, 2 steps": arm("mask-predict", steps=2),
    "Mask-Predict, 4 steps": arm("mask-predict", steps=4),
    "Path selection, 2 beams": arm("path-selection", beams=2),
    "Path selection, 5 beams": arm("path-selection", beams=5),
    "Spaced, radius 2": arm("spaced", radius=2),
    "Spaced, radius 2, 3 lengths": arm("spaced", radius=2, length_beam=3),
    "Mask-Predict, 10 steps, 3 lengths": arm("mask-predict", length_beam=3),
}
CANDIDATES = {  # for the default, on validation rows
    "Mask-Predict, 3 lengths": arm("mask-predict", length_beam=3),
    "Path selection": arm("path-selection"),
    "Path selection, 3 lengths": arm("path-selection", length_beam=3),
    "Spaced, radius 2, 3 lengths": arm("spaced", radius=2, length_beam=3),
}


def trained(corpus):
    generator = corpus.trained("generator", BASE, MINUTES["generator"])
    return {"generator": generator, "prefer": corpus.trained("prefer", generator, MINUTES["prefer"])}


def written(corpus, model, options, split="test"):
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in options.items())
    return corpus.generated(trained(corpus)[model], split, ROWS, flags)


def times(corpus):
    """[arms, sources], in seconds. The arms take turns, so that a slow spell of the machine falls on all."""
    writers = {name: maskwright.load(folder, device="cpu") for name, folder in trained(corpus).items()}
    warm_up, *sources = (row["source"] for row in corpus.rows("test", TIMED + 1))
    for writer in writers.values():
        writer.generate(warm_up)
    turns = [(writers[model].generate, options) for model, options in ARMS.values()]
    return np.array([[report.timed(write, source, **options)[1] for write, options in turns] for source in sources]).T


def stutter(texts):
    return np.mean([any(a == b for a, b in pairwise(text.split())) for text in texts])


def main():
    parser = report.parser(__doc__)
    parser.add_argument("work", type=Path, help="a folder that keeps the models and their texts")
    arguments = parser.parse_args()
    report.print_setting()
    arguments.work.mkdir(exist_ok=True)
    corpus = Pairs(arguments.data, "samsum", ("source",), arguments.work)
    texts = [written(corpus, *setting) for setting in ARMS.values()]
    scores, seconds = [Scores(corpus.rows("test", ROWS), own) for own in texts], times(corpus)
    report.print_header("Decoding", *NAMES, "Texts with a doubled word", "ROUGE-L against the first", "Speed")
    for name, own, score, time in zip(ARMS, texts, scores, seconds, strict=True):
        speed = report.speed(seconds[0], time)
        report.print_row(name, *score.cells(), f"{stutter(own):.0%}", score.gap(scores[0]), speed)
    print(f"\nPath selection* against path selection: {scores[3].gap(scores[2])}.")
    print(*(f"{name}: {examples_seen(folder):,} rows." for name, folder in trained(corpus).items()))
    rows = corpus.rows("validation", ROWS)
    scores = [Scores(rows, written(corpus, *setting, "validation")) for setting in CANDIDATES.values()]
    report.print_header("On validation", *NAMES, "ROUGE-L against the first")
    for name, score in zip(CANDIDATES, scores, strict=True):
        report.print_row(name, *score.cells(), score.gap(scores[0]))


if __name__ == "__main__":
    main()
