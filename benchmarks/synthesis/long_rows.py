"""What `synth --goal new` makes of medical notes, cut to three lengths. Whole notes are past its limit."""

import random
from collections import Counter
from statistics import median

from benchmarks.common import report
from benchmarks.common.data import read_split
from benchmarks.synthesis.corpora import Corpus
from benchmarks.synthesis.runs import leakage, new_rows, student_counts
from maskwright.eval.metrics.predictions import f1
from maskwright.eval.report.usefulness import share_of

CLASSES, NOTES, NEW_NOTES, MINUTES = 4, 200, 60, 3
LENGTHS = 20, 50, 150  # words


def load(data, words):
    """Notes of the commonest specialties, each cut to this many words."""
    pool, test = (read_split(data, f"mtsamples/{split}") for split in ("train", "test"))
    classes = dict(Counter(row["label"] for row in pool).most_common(CLASSES))
    pool, test = (
        [{"text": " ".join(r["text"].split()[:words]), "label": r["label"]} for r in rows if r["label"] in classes]
        for rows in (pool, test)
    )
    random.Random(0).shuffle(pool)
    return Corpus(pool[:NOTES], pool[NOTES : 2 * NOTES], test)


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("--lengths", nargs="+", type=int, choices=LENGTHS, default=LENGTHS)
    arguments = parser.parse_args()
    report.print_environment()
    (work := arguments.work).mkdir(exist_ok=True)
    scores = f"Score of {NEW_NOTES} real notes", "% of it", "Copies", "Membership AUC"
    report.print_header("Length", "Median words, real", "New", "Minutes", *scores)
    for length in arguments.lengths:
        corpus, name = load(arguments.data, length), f"notes-{length}"
        rows, run = new_rows(work, name, corpus.rows, *corpus.flags, "--rows", NEW_NOTES, "--max-minutes", MINUTES)
        real = student_counts(work, f"{name}-real", "linear", corpus.rows[:NEW_NOTES], corpus.test)
        share = share_of(student_counts(work, name, "linear", rows, corpus.test), real)
        words = (round(median(len(row["text"].split()) for row in own)) for own in (corpus.rows, rows))
        figures = f"{run['seconds'] / 60:.1f}", f"{f1(real[0]):.1f}", share.show(1)
        report.print_row(length, *words, *figures, *leakage(corpus, rows))


if __name__ == "__main__":
    main()
