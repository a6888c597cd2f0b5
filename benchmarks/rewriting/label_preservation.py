"""How often an outside sentiment model keeps its verdict on SST-2 sentences, after each way of rewriting them."""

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

JUDGE = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
TRIAL_ROWS, FLUENCY_ROWS = 150, 200


def changed(old, new):
    """For each text: how many of its words are gone, and how many it had. Case, spacing and marks do not count."""
    counts = []
    for pair in zip(old, new, strict=True):
        first, second = (re.findall(r"\w+", text.lower()) for text in pair)
        kept = sum(block.size for block in SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks())
        counts.append([len(first) - kept, len(first)])
    return np.array(counts)


def ours(rows, rate=None, flags=()):
    return [row["text"] for row in synth_rows(rows, [*flags, *(["--rate", str(rate)] if rate else [])])]


def at_share(rewrite, rows, trial, share):
    """With the rate that should change this share of the words, by a trial on other rows."""
    rate = 0.3 * share / ratio(changed([row["text"] for row in trial], rewrite(trial, 0.3)))
    return rewrite(rows, round(rate, 2)), round(rate, 2)


def surprises(texts):
    return np.array([quality.surprise(text) for text in texts[:FLUENCY_ROWS]])


def percent(counts):
    return 100 * ratio(counts)


def main():
    parser = report.parser(__doc__)
    parser.add_argument("--split", default="validation", choices=["train", "validation"])
    parser.add_argument("--nlpaug", metavar="PYTHON", help=launch.HELP)
    arguments = parser.parse_args()
    report.print_setting()
    rows, trial = sst2_sentences(arguments.data, arguments.split), sst2_sentences(arguments.data, "train")[-TRIAL_ROWS:]
    old, judge = [row["text"] for row in rows], transformers.pipeline("text-classification", JUDGE)

    def verdicts(texts):
        return np.array([found["label"] for found in judge(texts)])

    def show(name, new, rate):
        kept = np.column_stack([verdicts(new) == before, np.ones(len(new))])
        tables.append(kept)
        figures = estimate(percent, changed(old, new)), estimate(percent, kept)
        behind = gap(percent, [kept], tables[:1]).show(1, True) if len(tables) > 1 else ""
        added = gap(ratio, [surprises(new)], [fluent]).show(2, True)
        report.print_row(name, rate, *(figure.show(1) for figure in figures), behind, added)

    before, fluent, tables = verdicts(old), surprises(old), []
    labelled = ours(rows, flags=["--label-column", "label"])
    report.print_header("Method", "Rate", "Words changed, %", "Verdict kept, %", "Gap to the first", "Nats a token")
    show("`--label-column label`", labelled, "default")
    methods = {f"`{flags}`": partial(ours, flags=flags.split()) for flags in ("--guide", "--novelty 0.99")}
    if arguments.nlpaug:
        methods["nlpaug"] = lambda rows, rate: launch.nlpaug(arguments.nlpaug, [row["text"] for row in rows], rate)[0]
    for name, rewrite in methods.items():
        show(name, *at_share(rewrite, rows, trial, ratio(changed(old, labelled))))


if __name__ == "__main__":
    main()
