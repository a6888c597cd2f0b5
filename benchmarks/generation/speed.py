"""Texts a second of `generate`, against bart-base in transformers and in CTranslate2 with int8.

The models are those of `generation.quality`, and each writes until it ends its text. Loading is not timed.
"""

from functools import partial

import numpy as np
import torch

import maskwright
from benchmarks.common import report
from benchmarks.generation import quality
from benchmarks.peers import bart, launch
from maskwright.model.hardware import fastest_precision

ROUNDS = 3  # each on other rows; the systems take turns
ROWS = {"squad_qg": 64, "samsum": 32}  # in a round
ALONE = 4  # rows of a round that are also written one at a time
BATCH_SIZES = 8, 32  # a peer counts with the faster


def time_ours(writer, rows, beams, alone):
    calls = rows if alone else [rows]
    return sum(report.timed(writer.generate, call, beams=beams)[1] for call in calls)


def time_transformers(peer, sources, beams, size):
    return report.timed(peer.generate, sources, size, num_beams=beams)[1]


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("python", help=launch.CTRANSLATE2_HELP)
    parser.add_argument("--tasks", nargs="+", choices=ROWS, default=list(ROWS))
    arguments = parser.parse_args()
    report.print_environment()
    report.print_header("Task", "Beams", "Rows", "Texts a second", "Against transformers", "Against CTranslate2")
    for task in arguments.tasks:
        corpus, folder = quality.open_corpus(arguments, task), quality.best_model(arguments, task, quality.train_bart)
        writer, peer = maskwright.load(quality.best_model(arguments, task, quality.train_ours)), bart.Bart(str(folder))
        peer.model.to(torch.bfloat16 if fastest_precision(torch.device("cpu")) == "bf16" else torch.float32)
        peers = partial(time_transformers, peer), partial(launch.ctranslate2, arguments.python, folder)
        warm_up, *rows = corpus.rows("test", 1 + ROUNDS * ROWS[task])
        writer.generate(warm_up)
        for beams, alone in ((bart.BEAMS, False), (1, False), (bart.BEAMS, True)):
            seconds, sizes, count = [], [(1,) if alone else BATCH_SIZES] * 2, ALONE if alone else ROWS[task]
            for start in range(0, len(rows), ROWS[task]):
                part = rows[start : start + count]
                sources = [[row[column] for column in corpus.columns] for row in part]
                tried = [
                    {size: run(sources, beams, size) for size in own} for run, own in zip(peers, sizes, strict=True)
                ]
                sizes = [(min(own, key=own.get),) for own in tried]
                seconds.append([time_ours(writer, part, beams, alone), *(min(own.values()) for own in tried)])
            ours, *others = np.array(seconds).T
            ratios = (
                f"{own.sum() / ours.sum():.2f} ({min(own / ours):.2f} to {max(own / ours):.2f})" for own in others
            )
            manner = "One at a time" if alone else "In a batch"
            report.print_row(task, beams, manner, f"{ROUNDS * count / ours.sum():.1f}", *ratios)


if __name__ == "__main__":
    main()
