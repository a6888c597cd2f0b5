"""`train task --kind span` and `--kind choice`, from a stock model.

In SQuAD, every third question is paired with another passage of its article, one that holds none of
its answers, and counts as unanswerable. These are not SQuAD 2.0's questions, which people wrote to mislead.
RACE's high-school test set is split by article.
"""

import random
from collections import defaultdict
from pathlib import Path

from benchmarks import commands, report, samples
from benchmarks.few_rows import write_rows
from maskwright.settings import DEFAULT_LEARNER


def mismatched(rows):
    passages, draw = defaultdict(dict), random.Random(0)
    for row in rows:
        passages[row["title"]][row["context"]] = None
    for number, row in enumerate(rows):
        answers = [text.lower() for text in row["answers"]["text"]]
        others = [] if number % 3 else [p for p in passages[row["title"]] if not any(a in p.lower() for a in answers)]
        yield row | {"context": draw.choice(others), "answers": {"text": [], "answer_start": []}} if others else row


def by_article(rows):
    articles = sorted({row["article"] for row in rows})
    held = set(random.Random(0).sample(articles, len(articles) // 5))
    return [[row for row in rows if (row["article"] in held) == side] for side in (False, True)]


def main():
    parser = commands.parser(__doc__)
    parser.add_argument("--model", default=DEFAULT_LEARNER)
    parser.add_argument("--epochs", type=float, default=0.5)
    arguments = parser.parse_args()
    report.print_setting()
    (work := Path(arguments.work)).mkdir(exist_ok=True)
    squad = [samples.read_rows(arguments.data, f"squad/{split}") for split in ("train", "test")]
    tasks = {
        "RACE": ("choice", by_article(samples.read_rows(arguments.data, "race_high/test")), 128),
        "SQuAD with mismatched passages": ("span", [list(mismatched(rows)) for rows in squad], 384),
    }

    def tuned(name):
        (kind, splits, length), folder = tasks[name], work / name.lower().replace(" ", "-")
        files = [Path(f"{folder}-{split}.jsonl") for split in ("train", "test")]
        for file, rows in zip(files, splits, strict=True):
            write_rows(file, rows)
        flags = "--kind", kind, "--sequence-length", length, "--epochs", arguments.epochs, "--learning-rate", 1e-4
        return commands.judged(folder, "task", files[0], "--validation", files[1], "--model", arguments.model, *flags)

    results = commands.side_by_side(tuned, list(tasks), arguments.jobs)
    report.print_header("Task", "Rows trained on", "Rows tested on", "Metric", "Model", "Baseline")
    for name, result in results.items():
        for metric in result["figures"]["model"]:
            figures = (commands.show(side[metric]) for side in result["figures"].values())
            report.print_row(name, *(f"{len(rows):,}" for rows in tasks[name][1]), metric, *figures)


if __name__ == "__main__":
    main()
