"""How often an independent sentiment classifier predicts the same label for an SST-2 sentence and for its rewrite.

`paraphrase` runs with its defaults. Each other method's rate is set so that it changes about as many words as `free`
does with `--label-column`.
"""

from functools import partial

import numpy as np
import transformers

from benchmarks.common import quality, report
from benchmarks.common.changes import count_changed, percent, rewrite_to_share
from benchmarks.common.commands import synth_rows
from benchmarks.common.data import sst2_sentences
from benchmarks.peers import launch
from maskwright.eval.metrics.intervals import estimate, gap, ratio

CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
FREE_WITH_LABELS = "--goal free --label-column label"
FREE_WITHOUT_LABELS = ("--goal free --guide", "--goal free --novelty 0.99")
PARAPHRASE = ("--goal paraphrase", "--goal paraphrase --label-column label")
CALIBRATION_ROWS, FLUENCY_ROWS = 150, 200


def rewrite_with_synth(rows, rate=None, flags=()):
    if rate:
        flags = [*flags, "--rate", str(rate)]
    return [row["text"] for row in synth_rows(rows, flags)]


def surprisals(texts):
    return np.array([quality.surprisal(text) for text in texts[:FLUENCY_ROWS]])


def main():
    parser = report.make_parser(__doc__)
    parser.add_argument("--split", default="validation", choices=["train", "validation"])
    parser.add_argument("--nlpaug", metavar="PYTHON", help=launch.NLPAUG_HELP)
    parser.add_argument("--paraphrase-only", action="store_true", help="compare `paraphrase` with the first row alone")
    arguments = parser.parse_args()
    report.print_environment()
    rows = sst2_sentences(arguments.data, arguments.split)
    calibration = sst2_sentences(arguments.data, "train")[-CALIBRATION_ROWS:]
    old, classifier = [row["text"] for row in rows], transformers.pipeline("text-classification", CLASSIFIER)

    def predict(texts):
        return np.array([result["label"] for result in classifier(texts)])

    def print_method(name, new, rate):
        kept = np.column_stack([predict(new) == original_predictions, np.ones(len(new))])
        kept_by_method.append(kept)
        figures = estimate(percent, count_changed(old, new)), estimate(percent, kept)
        gap_to_first = gap(percent, [kept], kept_by_method[:1]).show(1, True) if len(kept_by_method) > 1 else ""
        added = gap(ratio, [surprisals(new)], [original_surprisals]).show(2, True)
        report.print_row(name, rate, *(figure.show(1) for figure in figures), gap_to_first, added)

    original_predictions, original_surprisals, kept_by_method = predict(old), surprisals(old), []
    labelled = rewrite_with_synth(rows, flags=FREE_WITH_LABELS.split())
    report.print_header(
        "Method", "Rate", "Words changed, %", "Same prediction, %", "Gap to the first row", "Nats added per token"
    )
    print_method(f"`{FREE_WITH_LABELS}`", labelled, "default")
    for flags in PARAPHRASE:
        print_method(f"`{flags}`", rewrite_with_synth(rows, flags=flags.split()), "default")
    if arguments.paraphrase_only:
        return
    methods = {f"`{flags}`": partial(rewrite_with_synth, flags=flags.split()) for flags in FREE_WITHOUT_LABELS}
    if arguments.nlpaug:
        methods["nlpaug"] = lambda rows, rate: launch.nlpaug(arguments.nlpaug, [row["text"] for row in rows], rate)[0]
    for name, rewrite in methods.items():
        print_method(name, *rewrite_to_share(rewrite, rows, calibration, ratio(count_changed(old, labelled))))


if __name__ == "__main__":
    main()
