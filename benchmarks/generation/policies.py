"""Quality and speed of each policy of `generate` on dialogue summaries, with different numbers of steps and beams."""

from functools import partial
from itertools import pairwise

import numpy as np

import maskwright
from benchmarks.common import report
from benchmarks.generation.corpus import ANY_ORDER, BASE_MODEL, SCORE_NAMES, PairCorpus, Scores, examples_seen

ROWS, TIMED_ROWS = 200, 8
MINUTES = 20


def decoding(policy, length_beam=1, **options):
    """The options for `generate`."""
    return {"policy": policy, "length_beam": length_beam, **options}


METHODS = {
    "Mask-Predict, 10 steps": decoding("mask-predict"),
    "Token beam, 3 beams": decoding("token-beam"),
    "Path selection, 3 beams": decoding("path-selection"),
    "Mask-Predict, 2 steps": decoding("mask-predict", steps=2),
    "Mask-Predict, 4 steps": decoding("mask-predict", steps=4),
    "Path selection, 2 beams": decoding("path-selection", beams=2),
    "Path selection, 5 beams": decoding("path-selection", beams=5),
    "Spaced, radius 2": decoding("spaced", radius=2),
    "Spaced, radius 2, 3 lengths": decoding("spaced", radius=2, length_beam=3),
    "Mask-Predict, 10 steps, 3 lengths": decoding("mask-predict", length_beam=3),
}
ON_VALIDATION = {  # compared on validation rows
    "Mask-Predict, 3 lengths": decoding("mask-predict", length_beam=3),
    "Path selection": decoding("path-selection"),
    "Path selection, 3 lengths": decoding("path-selection", length_beam=3),
    "Spaced, radius 2, 3 lengths": decoding("spaced", radius=2, length_beam=3),
}


def train_model(corpus):
    return corpus.train("generator", BASE_MODEL, MINUTES, *ANY_ORDER)


def generate(corpus, method, split="test"):
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in method.items())
    return corpus.generate(train_model(corpus), split, ROWS, flags)


def time_methods(corpus):
    """Seconds, of shape [methods, sources]. Methods take turns, so that a drift in speed affects all equally."""
    writer = maskwright.load(train_model(corpus), device="cpu")
    warm_up, *sources = (row["source"] for row in corpus.rows("test", TIMED_ROWS + 1))
    writer.generate(warm_up)
    functions = [partial(writer.generate, **method) for method in METHODS.values()]
    return np.array([[report.timed(function, source)[1] for function in functions] for source in sources]).T


def share_with_doubled_word(texts):
    return np.mean([any(a == b for a, b in pairwise(text.split())) for text in texts])


def main():
    parser = report.make_parser(__doc__, work=True)
    arguments = parser.parse_args()
    report.print_environment()
    corpus = PairCorpus(arguments.data, "samsum", ("source",), arguments.work)
    texts = [generate(corpus, method) for method in METHODS.values()]
    scores, seconds = [Scores(corpus.rows("test", ROWS), method_texts) for method_texts in texts], time_methods(corpus)
    report.print_header("Decoding", *SCORE_NAMES, "Texts with a doubled word", "Gap to the first row, ROUGE-L", "Speed")
    for name, method_texts, score, time in zip(METHODS, texts, scores, seconds, strict=True):
        speed = report.format_speedup(seconds[0], time)
        doubled = f"{share_with_doubled_word(method_texts):.0%}"
        report.print_row(name, *score.cells(), doubled, score.gap(scores[0]), speed)
    print(f"\nThe model saw {examples_seen(train_model(corpus)):,} rows.")
    rows = corpus.rows("validation", ROWS)
    scores = [Scores(rows, generate(corpus, method, "validation")) for method in ON_VALIDATION.values()]
    report.print_header("On validation", *SCORE_NAMES, "Gap to the first row, ROUGE-L")
    for name, score in zip(ON_VALIDATION, scores, strict=True):
        report.print_row(name, *score.cells(), score.gap(scores[0]))


if __name__ == "__main__":
    main()
