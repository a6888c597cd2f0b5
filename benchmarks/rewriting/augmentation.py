"""How much synthetic rows improve a tagger and a classifier that have only 200 real rows to train on.

The control trains on the real rows alone for the same number of steps. nlpaug is a second baseline.
"""

import random
import re

import numpy as np

from benchmarks.common import report
from benchmarks.common.commands import synth_rows
from benchmarks.common.data import read_rows, read_split, sst2_sentences, write_rows
from benchmarks.peers import launch
from maskwright.config.evaluation import DEFAULT_LEARNER
from maskwright.eval.learners import Learner
from maskwright.eval.metrics.predictions import f1
from maskwright.eval.report.usefulness import f1_over_seeds, train_and_test
from maskwright.io.records import Record
from maskwright.model.encoder import Encoder
from maskwright.result import Span
from maskwright.text.classes import read_label

STEPS = 150
ROWS, SEEDS = 200, 5
TASKS = ("tagging", "classification")
FLAGS = {
    "tagging": {"both": "-n 2 --spans-column entities --replace PER,LOC,ORG,MISC"},
    "classification": {"labelled": "-n 2 --label-column label"},
}


def splits(data, task):
    """Disjoint training samples, one for each seed, and then the validation rows and the test rows."""
    if task == "tagging":  # split before shuffling, so that few articles are in two splits
        rows = read_split(data, "wikigold/all")
        pool, validation, test = rows[:1000], rows[1000:1300], rows[1300:]
    else:
        rows = sst2_sentences(data, "train")
        pool, validation, test = rows[:1000], rows[1000:], sst2_sentences(data, "validation")
    random.Random(0).shuffle(pool)
    return [pool[seed * ROWS : (seed + 1) * ROWS] for seed in range(SEEDS)], validation, test


def nlpaug_rows(python, rows, count, bf16=False):
    """Rewrite each row `count` times with nlpaug, with its entity mentions protected.

    nlpaug changes the spacing, so the mentions are searched for in its output. If one is lost, the row stays as it was.
    """
    mentions = [[row["text"][span["start"] : span["end"]] for span in row.get("entities", ())] for row in rows]
    protected = {row["text"]: [(span["start"], span["end"]) for span in row.get("entities", ())] for row in rows}
    texts, _ = launch.nlpaug(python, [row["text"] for row in rows] * count, 0.2, protected=protected, bf16=bf16)
    synthetic = []
    for row, row_mentions, text in zip(rows * count, mentions * count, texts, strict=True):
        spans = []
        for span, mention in zip(row.get("entities", ()), row_mentions, strict=True):
            pattern = re.compile(r"(?<!\w)" + r"\s*".join(map(re.escape, mention.replace(" ", ""))) + r"(?!\w)")
            if match := pattern.search(text, spans[-1]["end"] if spans else 0):
                spans.append(span | {"start": match.start(), "end": match.end()})
        labels = {"entities": spans} if "entities" in row else {}
        synthetic.append(row | {"text": text} | labels if len(spans) == len(row_mentions) else row)
    return synthetic


def as_records(rows):
    return [
        Record(row["text"], tuple(Span(**span) for span in row.get("entities", ())), read_label(row.get("label")))
        for row in rows
    ]


def training_sets(task, method, samples, work, nlpaug=None):
    """Yield each sample together with its synthetic rows. These are saved in `work`, so that a rerun skips them."""
    for seed, rows in enumerate(samples):
        path = work / f"{task}-{method}-{seed}.jsonl"
        if method == "nlpaug" and not path.exists():
            write_rows(path, nlpaug_rows(nlpaug, rows, 2))
        elif method != "control" and not path.exists():
            write_rows(path, synth_rows(rows, ["--goal", "free", *FLAGS[task][method].split()]))
        yield rows + (read_rows(path) if method != "control" else [])


def evaluate(task, sets, held_out, path, learner, steps=STEPS):
    """Train on each set, and return the counts for F1, of shape [seeds, held-out rows, 3]. They are saved to `path`."""
    if not path.exists():
        encoder, tagging, held_out = Encoder(learner), task == "tagging", as_records(held_out)
        runs = (
            train_and_test(Learner(encoder, steps, seed), tagging, as_records(rows), held_out)
            for seed, rows in enumerate(sets)
        )
        np.save(path, np.array(list(runs)))
    return np.load(path)


def print_table(task, counts, validation_rows):
    report.print_header(task.title(), "Validation F1", "Test F1", "Gap to the control", "Gap to nlpaug")
    test = {method: table[:, validation_rows:] for method, table in counts.items()}
    for method, table in counts.items():
        gaps = [
            f1_over_seeds(test[method], test[baseline]).show(1, True) if baseline in test and baseline != method else ""
            for baseline in ("control", "nlpaug")
        ]
        validation = np.mean([f1(seed[:validation_rows]) for seed in table])
        report.print_row(
            f"`{FLAGS[task][method]}`" if method in FLAGS[task] else method,
            f"{validation:.1f}",
            f1_over_seeds(test[method]).show(1),
            *gaps,
        )


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("--learner", default=DEFAULT_LEARNER, help="the encoder to fine-tune")
    parser.add_argument("--nlpaug", metavar="PYTHON", help=launch.NLPAUG_HELP)
    arguments = parser.parse_args()
    report.print_environment()
    arguments.work.mkdir(exist_ok=True)
    baselines = ["control", "nlpaug"] if arguments.nlpaug else ["control"]
    for task in TASKS:
        (samples, validation, test), counts = splits(arguments.data, task), {}
        for method in [*baselines, *FLAGS[task]]:
            sets = training_sets(task, method, samples, arguments.work, arguments.nlpaug)
            path = arguments.work / f"{task}-{method}.npy"
            counts[method] = evaluate(task, sets, validation + test, path, arguments.learner)
        print_table(task, counts, len(validation))


if __name__ == "__main__":
    main()
