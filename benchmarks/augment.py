"""What synthetic rows add to 200 real ones, against repeating the real rows for as many steps, and against nlpaug."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import few_rows, peers, report
from maskwright.corpus.records import Record
from maskwright.model.encoder import Encoder
from maskwright.result import Span
from maskwright.settings import DEFAULT_LEARNER
from maskwright.study.learners import Learner
from maskwright.study.usefulness import over_seeds, trial
from maskwright.text.classes import read_label

STEPS = 300
FLAGS = {
    "tagging": {
        "rewritten": "-n 2 --spans-column entities",
    },
    "classification": {"labelled": "-n 2 --label-column label"},
}


def records(rows):
    return [
        Record(row["text"], tuple(Span(**span) for span in row.get("entities", ())), read_label(row.get("label")))
        for row in rows
    ]


def kept(path, make, rows):
    """Made once, so that the rows can be written on one machine and learnt from on another."""
    if not path.exists():
        few_rows.write_rows(path, make(rows))
    return few_rows.read_rows(path)


def main():
    parser = report.parser(__doc__)
    parser.add_argument("work", type=Path, help="a folder to keep the synthetic rows in")
    parser.add_argument("--split", default="test", choices=["validation", "test"])
    parser.add_argument("--task", action="append", choices=few_rows.TASKS)
    parser.add_argument("--learner", default=DEFAULT_LEARNER)
    parser.add_argument("--nlpaug", metavar="PYTHON", help=peers.HELP)
    parser.add_argument("--write-only", action="store_true", help="train nothing")
    arguments = parser.parse_args()
    report.print_setting()
    arguments.work.mkdir(exist_ok=True)
    for task in arguments.task or few_rows.TASKS:
        samples, validation, test = few_rows.splits(arguments.data, task)
        makers = {name: partial(few_rows.synth_rows, flags=flags.split()) for name, flags in FLAGS[task].items()}
        if arguments.nlpaug:
            makers["nlpaug"] = partial(few_rows.nlpaug_rows, arguments.nlpaug, count=2)
        arms = {"control": samples} | {
            name: [
                rows + kept(arguments.work / f"{task}-{name}-{i}.jsonl", make, rows) for i, rows in enumerate(samples)
            ]
            for name, make in makers.items()
        }
        if not arguments.write_only:
            compare(task, arms, records(test if arguments.split == "test" else validation), Encoder(arguments.learner))


def compare(task, arms, held_out, encoder):
    counts = {}
    report.print_header(f"{task}, {len(held_out)} rows", "Score", "Gap to the control", "Gap to nlpaug", "By seed")
    for name, sets in arms.items():
        learners = (Learner(encoder, STEPS, seed) for seed in range(len(sets)))
        runs = zip(learners, map(records, sets), strict=True)
        counts[name] = np.array([trial(learner, task == "tagging", rows, held_out) for learner, rows in runs])
    for name, table in counts.items():
        gaps = [
            over_seeds(table, counts[other]).show(1, True) if other in counts and other != name else ""
            for other in ("control", "nlpaug")
        ]
        each = ", ".join(f"{over_seeds(one[None]).value:.1f}" for one in table)
        report.print_row(
            f"`{FLAGS[task][name]}`" if name in FLAGS[task] else name, over_seeds(table).show(1), *gaps, each
        )


if __name__ == "__main__":
    main()
