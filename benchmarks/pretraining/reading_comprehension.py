"""Fine-tune a public model for reading comprehension, with `train task --kind span` and `--kind choice`.

In SQuAD, a passage is cut to the sentence of its first answer. Every third question is paired with another such
passage from its article that contains none of its answers, and counts as unanswerable. These are not the unanswerable
questions of SQuAD 2.0, which people wrote to mislead.

RACE's high-school test set is split by article. Whole articles take too long on two cores, so each question
gets the one sentence that shares the most words with the question and its options.
"""

import random
import re
from collections import defaultdict
from pathlib import Path

from benchmarks.common import commands, report
from benchmarks.common.data import read_split, write_rows
from maskwright.text.languages import is_stopword
from maskwright.text.words import words_of

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"  # already trained on pairs of texts
SENTENCE_BREAK = r"(?<=[.!?])\s*(?=[A-Z])|\n+"


def cut_to_answer_sentence(row):
    context, answers = row["context"], list(zip(row["answers"]["text"], row["answers"]["answer_start"], strict=True))
    (text, offset), breaks = answers[0], [match.end() for match in re.finditer(SENTENCE_BREAK, context)]
    start = max((cut for cut in breaks if cut <= offset), default=0)
    end = min((cut for cut in breaks if cut >= offset + len(text)), default=len(context))
    texts, starts = zip(
        *((text, offset - start) for text, offset in answers if start <= offset <= end - len(text)), strict=True
    )
    return row | {"context": context[start:end], "answers": {"text": texts, "answer_start": starts}}


def with_unanswerable(rows):
    passages, rng = defaultdict(dict), random.Random(0)
    for row in rows:
        passages[row["title"]][row["context"]] = None  # a dict as an ordered set
    for number, row in enumerate(rows):
        answers = [text.lower() for text in row["answers"]["text"]]
        others = [text for text in passages[row["title"]] if not any(answer in text.lower() for answer in answers)]
        if number % 3 == 0 and others:
            yield row | {"context": rng.choice(others), "answers": {"text": [], "answer_start": []}}
        else:
            yield row


def split_by_article(rows):
    articles = sorted({row["article"] for row in rows})
    held_out = set(random.Random(0).sample(articles, len(articles) // 5))
    train = [cut_to_best_sentence(row) for row in rows if row["article"] not in held_out]
    test = [cut_to_best_sentence(row) for row in rows if row["article"] in held_out]
    return train, test


def cut_to_best_sentence(row):
    question_words = {word for word in words_of(" ".join([row["question"], *row["options"]])) if not is_stopword(word)}
    sentences = re.split(SENTENCE_BREAK, row["article"])
    return row | {"article": max(sentences, key=lambda sentence: len(question_words.intersection(words_of(sentence))))}


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("--jobs", type=int, default=1, help=commands.JOBS_HELP)
    parser.add_argument("--model", default=MODEL, help="the model for both tasks")
    parser.add_argument("--epochs", type=float, default=1, help="epochs for both tasks")
    parser.add_argument("--only", choices=["choice", "span"])
    arguments = parser.parse_args()
    report.print_environment()
    arguments.work.mkdir(exist_ok=True)
    squad = [
        list(map(cut_to_answer_sentence, read_split(arguments.data, f"squad/{split}"))) for split in ("train", "test")
    ]
    tasks = {  # the kind of task, its training and test rows, and its sequence length
        "RACE": ("choice", split_by_article(read_split(arguments.data, "race_high/test")), 64),
        "SQuAD with mismatched passages": ("span", [list(with_unanswerable(rows)) for rows in squad], 128),
    }

    def fine_tune(name):
        (kind, splits, length), folder = tasks[name], arguments.work / name.lower().replace(" ", "-")
        files = [Path(f"{folder}-{split}.jsonl") for split in ("train", "test")]
        for file, rows in zip(files, splits, strict=True):
            write_rows(file, rows)
        flags = "--kind", kind, "--sequence-length", length, "--epochs", arguments.epochs
        flags += "--model", arguments.model, "--learning-rate", 1e-4
        return commands.train_and_evaluate(folder, "task", files[0], "--validation", files[1], *flags)

    chosen = [name for name, (kind, *_) in tasks.items() if arguments.only in (None, kind)]
    results = commands.in_parallel(fine_tune, chosen, arguments.jobs)
    report.print_header("Task", "Rows trained on", "Rows tested on", "Metric", "Model", "Baseline")
    for name, result in results.items():
        for metric in result["figures"]["model"]:
            figures = (report.format_estimate(side[metric]) for side in result["figures"].values())
            report.print_row(name, *(f"{len(rows):,}" for rows in tasks[name][1]), metric, *figures)


if __name__ == "__main__":
    main()
