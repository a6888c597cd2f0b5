"""Texts a second of `generate`, against bart-base in transformers and in CTranslate2 with int8.

The models are those of `generation.quality`, and each writes until it ends its text. Loading is not timed.
"""

from functools import partial

import numpy as np
import torch
from more_itertools import chunked

import maskwright
from benchmarks.common import report
from benchmarks.generation import quality
from benchmarks.peers import bart, launch
from maskwright.model.hardware import fastest_precision

MODELS = "roberta-base", "distilroberta-base"
ROUNDS = 3  # each on other rows; the systems take turns
ROWS = {"squad_qg": 64, "samsum": 32}  # in a round
ALONE = 4  # rows of a round that are also written one at a time
BATCH_SIZES = 8, 32  # a peer counts with the faster


def time_ours(writer, rows, beams, alone):
    calls = rows if alone else [rows]
    return sum(report.timed(writer.generate, call, beams=beams)[1] for call in calls)


def time_transformers(peer, sources, beams, size):
    return report.timed(peer.generate, sources, size, num_beams=beams)[1]


def seconds_of_rounds(rounds, columns, writers, peers, beams, alone):
    """Returns the seconds of each writer and then of each peer, as [systems, rounds]."""
    seconds, sizes = [], [(1,) if alone else BATCH_SIZES] * len(peers)
    for rows in rounds:
        sources = [[row[column] for column in columns] for row in rows]
        tried = [{size: run(sources, beams, size) for size in own} for run, own in zip(peers, sizes, strict=True)]
        sizes = [(min(own, key=own.get),) for own in tried]
        ours = [time_ours(writer, rows, beams, alone) for writer in writers]
        seconds.append([*ours, *(min(own.values()) for own in tried)])
    return np.array(seconds).T


def print_speeds(arguments, task):
    corpus, (folder, *generators) = quality.open_corpus(arguments, task), quality.best_models(arguments, task)
    writers, peer = list(map(maskwright.load, generators)), bart.Bart(str(folder))
    peer.model.to(torch.bfloat16 if fastest_precision(torch.device("cpu")) == "bf16" else torch.float32)
    peers = partial(time_transformers, peer), partial(launch.ctranslate2, arguments.python, folder)
    warm_up, *rows = corpus.rows("test", 1 + ROUNDS * ROWS[task])
    for writer in writers:
        writer.generate(warm_up)
    for beams, alone in ((bart.BEAMS, False), (1, False), (bart.BEAMS, True)):
        rounds = [own[:ALONE] if alone else own for own in chunked(rows, ROWS[task])]
        seconds = seconds_of_rounds(rounds, corpus.columns, writers, peers, beams, alone)
        manner, count = "One at a time" if alone else "In a batch", sum(map(len, rounds))
        for name, ours in zip(MODELS, seconds, strict=False):
            ratios = (
                f"{own.sum() / ours.sum():.2f} ({min(own / ours):.2f} to {max(own / ours):.2f})"
                for own in seconds[len(writers) :]
            )
            report.print_row(task, beams, manner, name, f"{count / ours.sum():.1f}", *ratios)


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("python", help=launch.CTRANSLATE2_HELP)
    parser.add_argument("--tasks", nargs="+", choices=ROWS, default=list(ROWS))
    arguments = parser.parse_args()
    report.print_environment()
    report.print_header("Task", "Beams", "Rows", "Model", "Texts a second", "Against transformers", "CTranslate2")
    for task in arguments.tasks:
        print_speeds(arguments, task)


if __name__ == "__main__":
    main()
