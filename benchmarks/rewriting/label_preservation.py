"""How often an independent sentiment classifier predicts the same label for an SST-2 sentence and for its rewrite.

The rate of each method is set so that it changes about as many words as `--label-column` does by default.
"""

import re
from difflib import SequenceMatcher
from functools import partial

import numpy as np
import transformers

from benchmarks.common import quality, report
from benchmarks.common.commands import synth_rows
from benchmarks.common.data import sst2_sentences
from benchmarks.peers import launch
from maskwright.eval.metrics.intervals import estimate, gap, ratio

CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
CALIBRATION_ROWS, FLUENCY_ROWS = 150, 200


def count_changed(old, new):
    """A row of [words removed, all words] for each text. Case, spacing and punctuation are ignored."""
    counts = []
    for pair in zip(old, new, strict=True):
        first, second = (re.findall(r"\w+", text.lower()) for text in pair)
        kept = sum(block.size for block in SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks())
        counts.append([len(first) - kept, len(first)])
    return np.array(counts)


def rewrite_with_synth(rows, rate=None, flags=()):
    if rate:
        flags = [*flags, "--rate", str(rate)]
    return [row["text"] for row in synth_rows(rows, flags)]


def rewrite_to_share(rewrite, rows, calibration, share):
    """Find a rate that changes this share of the words of the calibration rows. Return the rewrites and that rate."""
    rate = 0.3 * share / ratio(count_changed([row["text"] for row in calibration], rewrite(calibration, 0.3)))
    return rewrite(rows, round(rate, 2)), round(rate, 2)


def surprisals(texts):
    return np.array([quality.surprisal(text) for text in texts[:FLUENCY_ROWS]])


def percent(counts):
    return 100 * ratio(counts)


def main():
    parser = report.make_parser(__doc__)
    parser.add_argument("--split", default="validation", choices=["train", "validation"])
    parser.add_argument("--nlpaug", metavar="PYTHON", help=launch.NLPAUG_HELP)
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
    labelled = rewrite_with_synth(rows, flags=["--label-column", "label"])
    report.print_header(
        "Method", "Rate", "Words changed, %", "Same prediction, %", "Gap to the first row", "Nats added per token"
    )
    print_method("`--label-column label`", labelled, "default")
    methods = {
        f"`{flags}`": partial(rewrite_with_synth, flags=flags.split()) for flags in ("--guide", "--novelty 0.99")
    }
    if arguments.nlpaug:
        methods["nlpaug"] = lambda rows, rate: launch.nlpaug(arguments.nlpaug, [row["text"] for row in rows], rate)[0]
    for name, rewrite in methods.items():
        print_method(name, *rewrite_to_share(rewrite, rows, calibration, ratio(count_changed(old, labelled))))


if __name__ == "__main__":
    main()
