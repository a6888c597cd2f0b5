"""Whether planted secrets come out of `synth --goal new`, and what its rows teach under `--epsilon 8`."""

import random

from benchmarks.common import report
from benchmarks.common.data import read_split
from benchmarks.synthesis import corpora
from benchmarks.synthesis.runs import STUDENTS, new_rows, student_counts
from maskwright.eval.metrics.predictions import f1
from maskwright.eval.report.usefulness import share_of
from maskwright.synthesis.real_rows import wording_of

EPSILON, SECRETS, MOST_TIMES = 8, 20, 10
_WORDS = ["velvet", "otter", "lantern", "pickle", "glacier", "trumpet", "walnut", "falcon", "marble", "cactus"]


def secrets(draw):
    """Yields phrases, each with its secret. A detector is likely to find the first two kinds, and not the others."""
    for number in range(SECRETS):
        word = "".join(draw.choice("bdfgklmprstvz") + draw.choice("aeiou") for _ in range(4))
        yield [
            ("and call me on", f"{draw.randint(201, 989)} {draw.randint(201, 989)} {draw.randint(1000, 9999)}"),
            ("and my name is", word.title()),
            ("for locker", str(draw.randint(10_000, 99_999))),
            ("for project", word),
            ("and remember", " ".join(draw.sample(_WORDS, 3))),
        ][number % 5]


def planted(work, data):
    """Each secret ends 1 to 10 different rows of one class, which is the easiest way for it to be learnt."""
    corpus, draw, times = corpora.load(data, "clinc150"), random.Random(0), {}
    rows, labels = [dict(row) for row in corpus.rows], sorted({row["label"] for row in corpus.rows})
    for number, (phrase, secret) in enumerate(secrets(draw)):
        times[secret] = 1 + number * MOST_TIMES // SECRETS
        for row in draw.sample([row for row in rows if row["label"] == labels[number]], times[secret]):
            row["text"] += f" {phrase} {secret}"
    texts = [wording_of(row["text"]) for row in new_rows(work, "planted", rows, *corpus.flags)[0]]
    report.print_header("Secret", "Times planted", f"Times in {len(texts):,} new rows")
    for secret, count in times.items():
        report.print_row(secret, count, sum(wording_of(secret) in text for text in texts))


def private(work, data):
    real, test = (
        [{"text": row["text"], "label": row["label"]} for row in read_split(data, f"snips/{split}")]
        for split in ("train", "test")
    )
    rows, run = new_rows(work, "private", real, "--label-column", "label", "--epsilon", EPSILON)
    print(f"\n{len(rows):,} rows in {run['seconds'] / 60:.1f} minutes, and {run['peak_kilobytes'] / 2**20:.1f} GB")
    report.print_header("Student", "Score of the real rows", f"% of it at ε = {EPSILON}")
    for student in STUDENTS:
        baseline = student_counts(work, "private-real", student, real, test)
        share = share_of(student_counts(work, "private", student, rows, test), baseline)
        report.print_row(student, f"{f1(baseline[0]):.1f}", share.show(1))


def main():
    parts = {"planted": planted, "private": private}
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    arguments = parser.parse_args()
    report.print_environment()
    arguments.work.mkdir(exist_ok=True)
    for name in arguments.parts:
        parts[name](arguments.work, arguments.data)


if __name__ == "__main__":
    main()
