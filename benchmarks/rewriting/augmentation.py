"""What synthetic rows add to 200 real ones, against repeating the real rows for as many steps, and against nlpaug."""

import random
import re
from pathlib import Path

import numpy as np

from benchmarks.common import report
from benchmarks.common.commands import synth_rows
from benchmarks.common.data import read_rows, read_split, sst2_sentences, write_rows
from benchmarks.peers import launch
from maskwright.config.evaluation import DEFAULT_LEARNER
from maskwright.eval.learners import Learner
from maskwright.eval.metrics.predictions import f1
from maskwright.eval.report.usefulness import over_seeds, trial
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
    """The samples, and the validation and test rows."""
    if task == "tagging":  # in order, so that few articles are in two splits
        rows = read_split(data, "wikigold/all")
        pool, validation, test = rows[:1000], rows[1000:1300], rows[1300:]
    else:
        rows = sst2_sentences(data, "train")
        pool, validation, test = rows[:1000], rows[1000:], sst2_sentences(data, "validation")
    random.Random(0).shuffle(pool)
    return [pool[seed * ROWS : (seed + 1) * ROWS] for seed in range(SEEDS)], validation, test


def nlpaug_rows(python, rows, count):
    """It is told to leave the mentions. It respaces its output, so they are found again, in order."""
    mentions = [[row["text"][span["start"] : span["end"]] for span in row.get("entities", ())] for row in rows]
    spared = {row["text"]: [(span["start"], span["end"]) for span in row.get("entities", ())] for row in rows}
    texts, _ = launch.nlpaug(python, [row["text"] for row in rows] * count, 0.2, spared=spared)
    made = []
    for row, found, text in zip(rows * count, mentions * count, texts, strict=True):
        spans = []
        for span, mention in zip(row.get("entities", ()), found, strict=True):
            pattern = re.compile(r"(?<!\w)" + r"\s*".join(map(re.escape, mention.replace(" ", ""))) + r"(?!\w)")
            if match := pattern.search(text, spans[-1]["end"] if spans else 0):
                spans.append(span | {"start": match.start(), "end": match.end()})
        labels = {"entities": spans} if "entities" in row else {}
        made.append(row | {"text": text} | labels if len(spans) == len(found) else row)
    return made


def records(rows):
    return [
        Record(row["text"], tuple(Span(**span) for span in row.get("entities", ())), read_label(row.get("label")))
        for row in rows
    ]


def training_sets(task, arm, samples, work, nlpaug=None):
    """Each sample with its synthetic rows, which are made once and kept."""
    for seed, rows in enumerate(samples):
        path = work / f"{task}-{arm}-{seed}.jsonl"
        if arm == "nlpaug" and not path.exists():
            write_rows(path, nlpaug_rows(nlpaug, rows, 2))
        elif arm != "control" and not path.exists():
            write_rows(path, synth_rows(rows, FLAGS[task][arm].split()))
        yield rows + (read_rows(path) if arm != "control" else [])


def scored(task, sets, held_out, path, learner, steps=STEPS):
    """Counts [seeds, held-out rows, 3], which are kept too."""
    if not path.exists():
        encoder, tagging, held_out = Encoder(learner), task == "tagging", records(held_out)
        runs = (
            trial(Learner(encoder, steps, seed), tagging, records(rows), held_out) for seed, rows in enumerate(sets)
        )
        np.save(path, np.array(list(runs)))
    return np.load(path)


def show(task, counts, validation_rows):
    report.print_header(task.title(), "Validation", "Test", "Gap to the control", "Gap to nlpaug")
    test = {arm: table[:, validation_rows:] for arm, table in counts.items()}
    for arm, table in counts.items():
        others = ("control", "nlpaug")
        gaps = [over_seeds(test[arm], test[o]).show(1, True) if o in test and o != arm else "" for o in others]
        validation = np.mean([f1(seed[:validation_rows]) for seed in table])
        report.print_row(
            f"`{FLAGS[task][arm]}`" if arm in FLAGS[task] else arm,
            f"{validation:.1f}",
            over_seeds(test[arm]).show(1),
            *gaps,
        )


def main():
    parser = report.parser(__doc__)
    parser.add_argument("work", type=Path, help="a folder that keeps the synthetic rows and the scores")
    parser.add_argument("--learner", default=DEFAULT_LEARNER)
    parser.add_argument("--nlpaug", metavar="PYTHON", help=launch.HELP)
    arguments = parser.parse_args()
    report.print_setting()
    arguments.work.mkdir(exist_ok=True)
    for task in TASKS:
        (samples, validation, test), counts = splits(arguments.data, task), {}
        for arm in ["control", *["nlpaug"] * bool(arguments.nlpaug), *FLAGS[task]]:
            sets = training_sets(task, arm, samples, arguments.work, arguments.nlpaug)
            counts[arm] = scored(task, sets, validation + test, arguments.work / f"{task}-{arm}.npy", arguments.learner)
        show(task, counts, len(validation))


if __name__ == "__main__":
    main()
