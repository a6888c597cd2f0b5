"""`train task --kind span` and `--kind choice`, from a stock model.

In SQuAD, a passage is cut to the sentence of its first answer. Every third question is paired with another such
passage of its article, one that holds none of its answers, and counts as unanswerable. These are not SQuAD 2.0's
questions, which people wrote to mislead.
RACE's high-school test set is split by article. Whole articles are beyond two cores, so each question gets the
sentence that shares most words with it and with all its options.
"""

import random
import re
from collections import defaultdict
from pathlib import Path

from benchmarks.common import commands, report
from benchmarks.common.data import read_split, write_rows
from maskwright.eval.metrics.words import words
from maskwright.text.languages import is_stopword

RANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"  # it has learnt to read two texts together
SENTENCE_BREAK = r"(?<=[.!?])\s*(?=[A-Z])|\n+"


def answering_sentence(row):
    context, answers = row["context"], list(zip(row["answers"]["text"], row["answers"]["answer_start"], strict=True))
    (text, at), cuts = answers[0], [match.end() for match in re.finditer(SENTENCE_BREAK, context)]
    start = max((cut for cut in cuts if cut <= at), default=0)
    end = min((cut for cut in cuts if cut >= at + len(text)), default=len(context))
    texts, starts = zip(*((text, at - start) for text, at in answers if start <= at <= end - len(text)), strict=True)
    return row | {"context": context[start:end], "answers": {"text": texts, "answer_start": starts}}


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
    return [[narrowed(row) for row in rows if (row["article"] in held) == side] for side in (False, True)]


def narrowed(row):
    asked = {word for word in words(" ".join([row["question"], *row["options"]])) if not is_stopword(word)}
    sentences = re.split(SENTENCE_BREAK, row["article"])
    return row | {"article": max(sentences, key=lambda sentence: len(asked.intersection(words(sentence))))}


def main():
    parser = commands.parser(__doc__)
    parser.add_argument("--model", default=RANKER, help="for both tasks")
    parser.add_argument("--epochs", type=float, default=1, help="for both tasks")
    parser.add_argument("--only", choices=["choice", "span"])
    arguments = parser.parse_args()
    report.print_setting()
    (work := Path(arguments.work)).mkdir(exist_ok=True)
    squad = [list(map(answering_sentence, read_split(arguments.data, f"squad/{s}"))) for s in ("train", "test")]
    tasks = {
        "RACE": ("choice", by_article(read_split(arguments.data, "race_high/test")), 64),
        "SQuAD with mismatched passages": ("span", [list(mismatched(rows)) for rows in squad], 128),
    }

    def tuned(name):
        (kind, splits, length), folder = tasks[name], work / name.lower().replace(" ", "-")
        files = [Path(f"{folder}-{split}.jsonl") for split in ("train", "test")]
        for file, rows in zip(files, splits, strict=True):
            write_rows(file, rows)
        flags = "--kind", kind, "--sequence-length", length, "--epochs", arguments.epochs
        flags += "--model", arguments.model, "--learning-rate", 1e-4
        return commands.judged(folder, "task", files[0], "--validation", files[1], *flags)

    chosen = [name for name, (kind, *_) in tasks.items() if arguments.only in (None, kind)]
    results = commands.side_by_side(tuned, chosen, arguments.jobs)
    report.print_header("Task", "Rows trained on", "Rows tested on", "Metric", "Model", "Baseline")
    for name, result in results.items():
        for metric in result["figures"]["model"]:
            figures = (commands.show(side[metric]) for side in result["figures"].values())
            report.print_row(name, *(f"{len(rows):,}" for rows in tasks[name][1]), metric, *figures)


if __name__ == "__main__":
    main()
