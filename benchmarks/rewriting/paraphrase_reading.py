"""A blind reading of the paraphrases that `paraphrase` left in its work folder.

The first run writes `to-read.jsonl`. A reader writes `read.jsonl`, with each row's `number`, whether it is `usable`,
and whether it has the `same_facts` as its source. The next run scores those, and writes the rows to `reading.tsv`.
"""

import random

from benchmarks.common import report
from benchmarks.common.blind import shuffled_and_numbered, with_verdicts, write_table
from benchmarks.common.data import read_rows, write_rows
from benchmarks.rewriting.paraphrase import SETS, is_changed

METHODS = ("sentences", "words", "smollm2")
ROWS_OF_A_SET, CLINICAL_ROWS = 25, 200
COLUMNS = ("method", "part", "set", "text", "rewrite", "usable", "same_facts")


def mixed_rows(work, split, methods, seed):
    """Changed rows of each method, shuffled. Those of the part `clinical` are only for the count of changed facts."""
    draw, rows = random.Random(seed), []
    for method in methods:
        changed = [row | {"method": method} for row in read_rows(work / f"{method}-{split}.jsonl") if is_changed(row)]
        for name in SETS:
            own = [row for row in changed if row["set"] == name]
            wanted = CLINICAL_ROWS if (method, name) == ("sentences", "notes") else ROWS_OF_A_SET
            drawn = draw.sample(own, min(wanted, len(own)))
            rows += [row | {"part": "main" if at < ROWS_OF_A_SET else "clinical"} for at, row in enumerate(drawn)]
    return shuffled_and_numbered(rows, draw)


def print_scores(rows, methods):
    report.print_header("Method", "Usable", *SETS, "Clinical sentences with a changed fact")
    for method in methods:
        main = [row for row in rows if (row["method"], row["part"]) == (method, "main")]
        usable = [row["set"] for row in main if row["usable"]]
        changed = [not row["same_facts"] for row in rows if (row["method"], row["set"]) == (method, "notes")]
        shares = report.format_count(len(usable), len(main)), report.format_count(sum(changed), len(changed))
        report.print_row(method, shares[0], *map(usable.count, SETS), shares[1])


def main():
    parser = report.make_parser(__doc__, data=False, work=True)
    parser.add_argument("--split", default="test", choices=["validation", "test"])
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--seed", type=int, default=0, help="another one draws other rows")
    arguments = parser.parse_args()
    work, rows = arguments.work, mixed_rows(arguments.work, arguments.split, arguments.methods, arguments.seed)
    if not (work / "read.jsonl").exists():
        write_rows(
            work / "to-read.jsonl", [{name: row[name] for name in ("number", "text", "rewrite")} for row in rows]
        )
        return
    rows = with_verdicts(rows, work / "read.jsonl")
    print_scores(rows, arguments.methods)
    write_table(work / "reading.tsv", COLUMNS, sorted(rows, key=lambda row: (row["method"], row["set"], row["part"])))


if __name__ == "__main__":
    main()
