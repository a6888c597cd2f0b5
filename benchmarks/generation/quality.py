"""Questions and summaries by a masked model and by bart-base, each trained for the same time on the same rows.

Each tries three learning rates on the questions. The best by ROUGE-L on validation rows serves both tasks. The
smaller masked model takes the rate of the larger.
"""

from collections import Counter

import numpy as np
import regex
from more_itertools import windowed

from benchmarks.common import commands, report
from benchmarks.common.data import read_rows, write_rows
from benchmarks.generation.corpus import BASE_MODEL, LARGER_MODEL, SCORE_NAMES, PairCorpus, Scores, examples_seen
from benchmarks.peers import bart
from maskwright.config.training import TrainSettings

ROWS, VALIDATION_ROWS, EXAMPLES = 500, 300, 5
TASKS = {"squad_qg": (("answer", "source"), 10), "samsum": (("source",), 30)}  # the source columns, and the minutes
BART_BATCH_SIZE = 16


def train_ours(corpus, rate, model=LARGER_MODEL, name="generator"):
    return corpus.train("generator", model, TASKS[corpus.name][1], "--learning-rate", rate, name=f"{name}-{rate:g}")


def train_bart(corpus, rate):
    folder = corpus.work / f"{corpus.name}-bart-{rate:g}"
    if not commands.is_trained(folder):
        rows = ([tuple(row.values()) for row in part] for part in corpus.training_and_validation_rows())
        kind = bart.InHalfBatches if corpus.name == "samsum" else TrainSettings
        settings = kind(max_minutes=TASKS[corpus.name][1], batch_size=BART_BATCH_SIZE, learning_rate=rate)
        bart.fine_tune(*rows, folder, settings)
    return folder


RATES = {train_bart: (5e-5, 1e-4, 2e-4), train_ours: (4e-4, 7e-4, 1.2e-3)}


def open_corpus(arguments, task):
    return PairCorpus(arguments.data, task, TASKS[task][0], arguments.work)


def validation_scores(arguments, train):
    corpus = open_corpus(arguments, "squad_qg")
    generate = generate_with_bart if train is train_bart else PairCorpus.generate
    texts = {rate: generate(corpus, train(corpus, rate), "validation", VALIDATION_ROWS) for rate in RATES[train]}
    return {rate: Scores(corpus.rows("validation", VALIDATION_ROWS), own).rouge_l.mean() for rate, own in texts.items()}


def best_models(arguments, task):
    """The folders of bart-base, roberta-base and distilroberta-base."""
    scores = (validation_scores(arguments, train) for train in RATES)
    corpus, (peer_rate, rate) = open_corpus(arguments, task), (max(own, key=own.get) for own in scores)
    return train_bart(corpus, peer_rate), train_ours(corpus, rate), train_ours(corpus, rate, BASE_MODEL, "smaller")


def generate_with_bart(corpus, folder, split, count):
    saved = folder.with_name(f"{folder.name}_{split}_{count}.jsonl")
    if not saved.exists():
        sources = [[row[column] for column in corpus.columns] for row in corpus.rows(split, count)]
        write_rows(saved, bart.Bart(str(folder)).generate(sources))
    return read_rows(saved)


def share_repeating(texts, size):
    """The share of the texts that have a run of this many words twice."""
    runs = (Counter(windowed(regex.findall(r"[\w'’]+", text.lower()), size)) for text in texts)
    return f"{np.mean([max(own.values(), default=0) > 1 for own in runs]):.1%}"


def print_scores(arguments, task):
    corpus = open_corpus(arguments, task)
    rows, (peer, ours, smaller) = corpus.rows("test", ROWS), best_models(arguments, task)
    systems = {
        "bart-base, 4 beams": (peer, generate_with_bart(corpus, peer, "test", ROWS)),
        "maskwright": (ours, corpus.generate(ours, "test", ROWS)),
        "maskwright, greedy": (ours, corpus.generate(ours, "test", ROWS, "--beams 1")),
        "maskwright, distilroberta-base": (smaller, corpus.generate(smaller, "test", ROWS)),
        "Copying the source": (None, [row["source"] for row in rows]),
        "The references": (None, [row["target"] for row in rows]),
    }
    scores = [Scores(rows, texts) for _, texts in systems.values()]
    report.print_header(task, "Rows trained on", *SCORE_NAMES, "Gap to BART, ROUGE-L", "Repeat 2 words", "Repeat 3")
    for (name, (folder, texts)), score in zip(systems.items(), scores, strict=True):
        seen, repeats = f"{examples_seen(folder):,}" if folder else "", (share_repeating(texts, n) for n in (2, 3))
        report.print_row(name, seen, *score.cells(), score.gap(scores[0]), *repeats)
    report.print_header("Reference", "BART", "maskwright")
    for row, *texts in zip(rows[:EXAMPLES], systems["bart-base, 4 beams"][1], systems["maskwright"][1], strict=False):
        report.print_row(row["target"], *texts)


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    arguments = parser.parse_args()
    report.print_environment()
    report.print_header("System", "ROUGE-L on validation rows at each learning rate")
    for train in RATES:
        scores = validation_scores(arguments, train).items()
        report.print_row(train.__name__.removeprefix("train_"), "; ".join(f"{a:g}: {b:.1f}" for a, b in scores))
    for task in arguments.tasks:
        print_scores(arguments, task)


if __name__ == "__main__":
    main()
