"""Path selection* against path selection: on summaries, and on a task whose answer is known.

The control trains for as many steps with the masked-token loss alone.
"""

import numpy as np

from benchmarks.common import report
from benchmarks.generation import known_answer
from benchmarks.generation.corpus import SCORE_NAMES, PairCorpus, Scores
from benchmarks.generation.policies import train_model
from maskwright.eval.metrics.intervals import estimate, gap

CONTROL = "--dpo-weight", 0, "--penalty-weight", 0
ROWS, STEPS, SEEDS = 400, 65, range(3)
DECODING = "--policy path-selection --length-beam 1"


def backwards(work):
    task = known_answer.Task(work)
    models = {
        "Path selection": [task.generator(seed) for seed in SEEDS],
        "Path selection*": [task.prefer(seed, f"backwards-prefer-{seed}") for seed in SEEDS],
        "The control": [task.prefer(seed, f"backwards-control-{seed}", *CONTROL) for seed in SEEDS],
    }
    scores = {name: [task.accuracies(model, "test") for model in own] for name, own in models.items()}
    report.print_header("Model", "Words right", "Each seed", "Gap to path selection", "Gap to the control")
    for name, own in scores.items():
        gaps = ("" if name == other else gap(np.mean, own, scores[other]).show(1, True) for other in list(scores)[::2])
        seeds = ", ".join(f"{one.mean():.1f}" for one in own)
        report.print_row(name, estimate(np.mean, np.mean(own, 0)).show(1), seeds, *gaps)


def summaries(data, work):
    corpus = PairCorpus(data, "samsum", ("source",), work)
    generator = train_model(corpus)
    models = {
        "Path selection": generator,
        "Path selection*": corpus.train("prefer", generator, None, "--max-steps", STEPS),
    }
    scores = [
        Scores(corpus.rows("test", ROWS), corpus.generate(own, "test", ROWS, DECODING)) for own in models.values()
    ]
    report.print_header("Model", *SCORE_NAMES, "Gap, ROUGE-L")
    for name, score in zip(models, scores, strict=True):
        report.print_row(name, *score.cells(), score.gap(scores[0]))


def main():
    arguments = report.make_parser(__doc__, work=True).parse_args()
    report.print_environment()
    arguments.work.mkdir(exist_ok=True)
    backwards(arguments.work)
    summaries(arguments.data, arguments.work)


if __name__ == "__main__":
    main()
