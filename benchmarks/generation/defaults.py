"""Whether the default policy of the order `any` loses ROUGE-L against Mask-Predict, on summaries and on questions."""

from benchmarks.common import report
from benchmarks.generation import policies
from benchmarks.generation.corpus import ANY_ORDER, BASE_MODEL, LARGER_MODEL, SCORE_NAMES, PairCorpus, Scores

ROWS = 400
TASKS = {  # the source columns, and the arguments of `PairCorpus.train`
    "samsum": (("source",), (BASE_MODEL, policies.MINUTES), None),
    "squad_qg": (("answer", "source"), (LARGER_MODEL, 10, "--batch-size", 16), "larger"),
}
FLAGS = {"Mask-Predict": "--policy mask-predict", "The default": "", "The default in int8": "--precision int8"}


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    report.print_environment()
    report.print_header("Data set", "Decoding", *SCORE_NAMES, "Gap to Mask-Predict, ROUGE-L")
    for task in arguments.tasks:
        columns, training, name = TASKS[task]
        corpus = PairCorpus(arguments.data, task, columns, arguments.work)
        model, rows = corpus.train("generator", *training, *ANY_ORDER, name=name), corpus.rows(arguments.split, ROWS)
        scores = [Scores(rows, corpus.generate(model, arguments.split, ROWS, flags)) for flags in FLAGS.values()]
        for decoding, score in zip(FLAGS, scores, strict=True):
            report.print_row(task, decoding, *score.cells(), score.gap(scores[0]))


if __name__ == "__main__":
    main()
